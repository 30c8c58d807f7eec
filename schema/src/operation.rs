//! What an operator watches and sets.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The work in hand, and what there is to do it with.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Queue {
    pub queued: u32,
    pub running: u32,
    /// Queued and running together. Scale on this, so that a runner at work is not taken for spare.
    pub depth: u32,
    /// The runner processes that are online.
    pub runners: u32,
    /// How many jobs they can work on at once.
    pub slots: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Retention {
    /// How long a session's request, log and work are kept after it has ended. Null keeps them.
    #[serde(default)]
    #[schemars(range(min = 1, max = 3650))]
    pub days: Option<u32>,
}
