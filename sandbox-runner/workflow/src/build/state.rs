//! A Build's checkpoint: all that another runner needs in order to carry on, days later if need be.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use anyhow::Result;
use reflex_agent::{Spent, Work};
use reflex_schema::{Breach, ReviewFinding, SavedWork};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::monitor::Merge;
use crate::context::Ledger;
use crate::host::read_checkpoint;

const CONVERSATION: &str = "agent";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Stage {
    #[default]
    Planning,
    /// Verify, Review and Prepare save no stage: they are safe to run again.
    Working,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct State {
    pub stage: Stage,
    /// All that the person has said, in order.
    pub requests: Vec<String>,
    pub plan: String,
    /// Once a plan has had to wait, so does each revision of it, however small it calls itself.
    pub needs_approval: bool,
    pub work: Vec<SavedWork>,
    /// By repository, the merge of the trunk that `work` holds.
    pub merges: BTreeMap<String, Merge>,
    /// By repository, the paths whose diff the timeline shows.
    pub shown: BTreeMap<String, Vec<String>>,
    /// The agent's account of each commit on the branch.
    pub accounts: Vec<String>,
    pub read: BTreeSet<String>,
    pub ran: Vec<String>,
    /// By repository, the violations that Verify last found.
    pub caught: BTreeMap<String, Vec<Breach>>,
    /// Those of the last review that was finished. Only another such review clears them.
    pub findings: Vec<ReviewFinding>,
    /// What earlier requests cost. Each request has a budget of its own.
    pub spent_earlier: Spent,
    pub tries: Tries,
    pub skill: Option<crate::skills::proposal::Proposed>,
    pub context: Ledger,
    /// That of the Triage which this Build carries on from, until the agent has been told.
    pub assessment: Option<String>,
    /// That Triage's request and follow-ups, likewise.
    pub asked: Vec<String>,
    /// Whether `work` was made in a Studio, until the first turn has taken it up.
    pub is_handed_over: bool,
}

/// What the current request has used up.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Tries {
    pub repairs: u32,
    pub revised: bool,
    pub verifying: Duration,
}

impl State {
    pub fn restore(checkpoint: Option<Value>) -> Result<(Self, Work)> {
        let Some(mut checkpoint) = checkpoint else { return Ok(Default::default()) };
        let conversation = checkpoint.get_mut(CONVERSATION).map(Value::take);
        let state = read_checkpoint(Some(&checkpoint))?.unwrap_or_default();
        Ok((state, read_checkpoint(conversation.as_ref())?.unwrap_or_default()))
    }

    pub fn checkpoint(&self, work: &Work) -> Result<Value> {
        let mut checkpoint = serde_json::to_value(self)?;
        checkpoint[CONVERSATION] = serde_json::to_value(work)?;
        Ok(checkpoint)
    }
}
