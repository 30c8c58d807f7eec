//! How a workflow sees the outside. A runner serves it over HTTP, the CLI in its own process.

use anyhow::Result;
use reflex_rules::memory::Plan;
use reflex_schema::{Decision, EventBody, Proposal, Published};
use serde_json::Value;

pub trait Host: Sync {
    /// Adds to the session's timeline. It never blocks on the network.
    fn emit(&self, event: EventBody);

    /// Saves what another runner needs in order to carry on from here.
    fn checkpoint(&self, state: Value) -> Result<()>;

    /// Puts a proposal to a human. `None` means that the answer will come in a later turn.
    fn ask(&self, proposal: &Proposal) -> Result<Option<Decision>>;

    /// Writes approved memory, wholly or not at all. `message` is for a commit.
    fn write(&self, plan: &Plan, message: &str) -> Result<Written>;

    /// Whether a human has stopped the session. It is asked many times a second.
    fn is_cancelled(&self) -> bool {
        false
    }
}

/// Where a host put the memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Written {
    WorkingTree,
    Commit(String),
    Branch(Published),
}
