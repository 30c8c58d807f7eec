//! What the server lists and counts. Git stays the authority on which rules are in force.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Eval, Level, Phase, Rule, Session, SessionStatus, Task, Timestamp};

/// The query of every list that comes in pages. Lists start with the newest.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListQuery<State> {
    /// A repository's id or name.
    pub repository: Option<String>,
    pub status: Option<State>,
    /// The `next` of the page before.
    pub cursor: Option<u32>,
    /// 50 if absent.
    #[schemars(range(min = 1, max = 200))]
    pub limit: Option<u32>,
}

pub type SessionQuery = ListQuery<SessionStatus>;
pub type RuleQuery = ListQuery<RuleStatus>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SessionPage {
    pub sessions: Vec<Session>,
    /// The cursor of the next page, if there is one.
    pub next: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SessionDetail {
    #[serde(flatten)]
    pub session: Session,
    pub task: Task,
    /// The steps of its timeline, in order.
    pub phases: Vec<PhaseTitle>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PhaseTitle {
    pub phase: Phase,
    pub title: String,
}

/// Where a rule stood when a runner last read the repository's default branch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RuleStatus {
    /// Approved, not yet merged: it is on its `reflex/…` branch and not in force.
    Approved,
    /// In force on the default branch.
    Merged,
    /// It was in force, and has been retired or deleted.
    Removed,
}

/// A rule that was approved on this server.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct RuleSummary {
    pub id: String,
    pub statement: String,
    pub level: Level,
    pub status: RuleStatus,
    pub eval_cases: u32,
    pub repository_id: String,
    pub repository_name: String,
    /// The session that proved it, which holds the evidence.
    pub session_id: String,
    pub branch: String,
    pub commit: String,
    pub approved_by: String,
    pub approved_at: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct RulePage {
    pub rules: Vec<RuleSummary>,
    /// The cursor of the next page, if there is one.
    pub next: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RuleDetail {
    #[serde(flatten)]
    pub summary: RuleSummary,
    pub rule: Rule,
    pub eval: Eval,
}

/// Counts of what has happened in the workspace.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Metrics {
    pub sessions: SessionCounts,
    pub rules: RuleCounts,
    /// The regression cases of the rules that have not been removed.
    pub eval_cases: u32,
    pub repositories: u32,
    pub runners_online: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SessionCounts {
    pub queued: u32,
    pub running: u32,
    pub waiting: u32,
    pub completed: u32,
    pub refused: u32,
    pub rejected: u32,
    pub failed: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct RuleCounts {
    pub approved: u32,
    pub merged: u32,
    pub removed: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Health {
    /// The release that is running.
    pub version: String,
}
