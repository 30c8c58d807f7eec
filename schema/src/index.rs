//! What the server lists and counts. Git stays the authority on which rules are in force.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Eval, Level, Phase, PullHead, Rule, Session, SessionKind, SessionStatus, Task, Timestamp, Usage,
};

/// Every filter that is given must hold.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SessionQuery {
    /// Words that the title, request, follow-ups or summary all hold, in any case.
    pub text: Option<String>,
    /// A repository's id or name.
    pub repository: Option<String>,
    pub status: Option<SessionStatus>,
    pub kind: Option<SessionKind>,
    /// A session's id.
    pub parent: Option<String>,
    /// A member's id.
    pub created_by: Option<String>,
    /// A model that it has used.
    pub model: Option<String>,
    /// A rule that it revises, or reports a false alarm of.
    pub rule: Option<String>,
    /// Only those that are `waiting`, and that the caller started or has written to.
    pub waits_for_me: Option<bool>,
    /// Started at this time or later.
    pub from: Option<Timestamp>,
    /// Started before this time.
    pub to: Option<Timestamp>,
    /// The `next` of the page before.
    pub cursor: Option<u32>,
    /// 50 if absent.
    #[schemars(range(min = 1, max = 200))]
    pub limit: Option<u32>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RuleQuery {
    /// A repository's id or name.
    pub repository: Option<String>,
    pub status: Option<RuleStatus>,
    /// The `next` of the page before.
    pub cursor: Option<u32>,
    /// 50 if absent.
    #[schemars(range(min = 1, max = 200))]
    pub limit: Option<u32>,
}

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
    /// The pull request that it works on.
    pub pull: Option<PullHead>,
    /// The steps of its timeline, in order.
    pub phases: Vec<PhaseTitle>,
    /// Its `usage`, by phase and model.
    pub spending: Vec<PhaseUsage>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PhaseUsage {
    pub phase: Phase,
    pub model: String,
    pub usage: Usage,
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
    /// Learned from a pull request. Merging the lessons' pull request approves it.
    Proposed,
    /// The lessons' pull request was closed, or merged without it.
    Rejected,
    /// Approved, not yet merged: it is on its `reflex/…` branch and not in force.
    Approved,
    /// In force on the default branch.
    Merged,
    /// Its retirement is on a `reflex/…` branch, not yet merged.
    Retiring,
    /// It was in force, and has been retired or deleted.
    Removed,
}

/// A rule that was proposed or approved on this server.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct RuleSummary {
    pub id: String,
    pub statement: String,
    pub level: Level,
    pub status: RuleStatus,
    pub eval_cases: u32,
    /// The mistakes that it has prevented. `GET catches` lists them.
    pub catches: u32,
    /// The false alarms that were reported. `GET sessions?kind=learn&rule=…` lists them.
    pub false_alarms: u32,
    pub repository_id: String,
    pub repository_name: String,
    /// The session that last proved it, which holds the evidence.
    pub session_id: String,
    pub branch: String,
    pub commit: String,
    /// The pull request of that branch.
    pub pull_url: Option<String>,
    /// These two say who proposed it and when, until someone approves it.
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
    /// The session that first taught it.
    pub origin: Session,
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
    pub cancelled: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct RuleCounts {
    pub proposed: u32,
    pub rejected: u32,
    pub approved: u32,
    pub merged: u32,
    pub retiring: u32,
    pub removed: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Health {
    /// The release that is running.
    pub version: String,
}
