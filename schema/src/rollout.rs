//! Rules that are promoted from one repository to others.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Lesson, Level, Match, RepositoryName, Role, Timestamp};

pub const MAX_APPROVALS: u32 = 10;

/// What it takes for a rule to warn across repositories, and again for it to block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RolloutPolicy {
    /// How many members must approve. The rule's authors never count.
    #[schemars(range(min = 1, max = MAX_APPROVALS))]
    pub approvals: u32,
    /// The least role that they have in every repository: `maintainer` or `admin`.
    pub role: Role,
}

impl Default for RolloutPolicy {
    fn default() -> Self {
        Self { approvals: 1, role: Role::Maintainer }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewRollout {
    /// The id or name of the repository whose default branch holds the rule.
    pub repository: String,
    pub rule: String,
    /// Where it goes. If absent, to every other repository, present and future.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub targets: Option<Vec<String>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RolloutStage {
    /// A runner has yet to read the rule.
    Reading,
    /// The rule could not be read.
    Unread,
    /// It is previewed, and waits for approval.
    Proposed,
    Warn,
    Block,
    /// It was withdrawn or turned down before its approval.
    Rejected,
    /// It is retired wherever it was adopted.
    Ended,
    /// A later rollout of the rule has been approved.
    Replaced,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RolloutQuery {
    pub stage: Option<RolloutStage>,
    /// A rule's id.
    pub rule: Option<String>,
    /// Only those that the caller could approve to warn, second to block, or accept in a repository.
    pub waits_for_me: Option<bool>,
    /// The `next` of the page before.
    pub cursor: Option<u32>,
    /// 50 if absent.
    #[schemars(range(min = 1, max = 200))]
    pub limit: Option<u32>,
}

/// Its counts are of the repositories that the caller sees.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct RolloutSummary {
    pub id: String,
    pub rule: String,
    /// Null until the rule has been read.
    pub statement: Option<String>,
    pub stage: RolloutStage,
    /// Null for a caller who does not see that repository.
    pub source: Option<RepositoryName>,
    /// Whether repositories join as they are registered.
    pub everywhere: bool,
    pub runs_commands: bool,
    pub proposed_by: String,
    pub proposed_at: Timestamp,
    pub repositories: u32,
    /// In how many of those it warns or blocks.
    pub in_force: u32,
    /// The mistakes that it has prevented in them.
    pub prevented: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct RolloutPage {
    pub rollouts: Vec<RolloutSummary>,
    /// The cursor of the next page, if there is one.
    pub next: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RolloutDetail {
    #[serde(flatten)]
    pub summary: RolloutSummary,
    /// The version that is promoted, and the source's commit that held it. Neither ever changes.
    pub lesson: Option<Lesson>,
    pub commit: Option<String>,
    /// Why it is `unread`, `rejected` or `ended`.
    pub note: Option<String>,
    pub policy: RolloutPolicy,
    pub authors: Vec<RolloutAuthor>,
    pub approvals: Vec<RolloutApproval>,
    /// The level that approvals are now for.
    pub next_level: Option<Level>,
    /// Why the caller cannot give one.
    pub objection: Option<String>,
    pub targets: Vec<RolloutTarget>,
    /// Newest first.
    pub exemptions: Vec<Exemption>,
}

/// Whoever proposed the rollout, or taught or revised its rule on this server.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct RolloutAuthor {
    pub id: String,
    pub name: String,
    pub proposed: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct RolloutApproval {
    pub level: Level,
    pub member_id: String,
    pub name: String,
    pub at: Timestamp,
    /// Whether its giver has the role that the policy now asks for.
    pub counts: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct RolloutTarget {
    pub repository_id: String,
    pub repository_name: String,
    /// What a runner last found, and when.
    pub standing: Option<Standing>,
    pub looked_at: Option<Timestamp>,
    /// Whether another look is on its way.
    pub is_looking: bool,
    /// Why the last look did not finish.
    pub problem: Option<String>,
    /// Whether the whole repository is exempt.
    pub is_exempt: bool,
    /// The maintainer who lets the rule's commands run here.
    pub accepted_by: Option<String>,
    /// These three are null until something has been pushed.
    pub session_id: Option<String>,
    pub branch: Option<String>,
    pub pull: Option<RolloutPull>,
    pub prevented: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct RolloutPull {
    pub url: String,
    pub is_open: bool,
}

/// Where a repository's default branch stands with a rule.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Standing {
    pub commit: String,
    pub holds: Holding,
    /// What the rollout's branch would do to it. Null if it is as it should be.
    pub lacks: Option<RolloutStep>,
    /// In existing code, outside exempt paths. Null for a rule that only a change can break.
    pub matches: Option<u32>,
    /// Files in the rule's scope that could not be checked.
    pub unread: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Holding {
    Nothing,
    Warn,
    Block,
    /// A version that an earlier rollout brought.
    Earlier,
    /// The rule, retired by an exemption or by the end of a rollout.
    Retired,
    /// The same checks under another id.
    Twin,
    /// Another rule of this id, or this one with edits of the repository's own. It is left alone.
    Clash,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RolloutStep {
    Warn,
    Block,
    /// Brings its exempt paths up to date.
    Scope,
    Retire,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct RolloutMatches {
    /// The first of `total`.
    pub matches: Vec<Match>,
    pub total: u32,
}

/// `repository` is an id or a name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "action", rename_all = "snake_case", deny_unknown_fields)]
pub enum RolloutDecision {
    /// `warn` comes first, and `block` takes approvals of its own.
    Approve { level: Level },
    /// Turns a proposal down, or has a promoted rule retired.
    End { reason: String },
    /// Adds a repository.
    Join { repository: String },
    /// Lets the rule's commands run in a repository.
    Accept { repository: String },
    /// Reads a repository again, and sends what it lacks. With none named, each that the caller
    /// maintains and whose last look did not finish.
    Refresh {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        repository: Option<String>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewExemption {
    /// An id or a name.
    pub repository: String,
    /// Globs, as in a rule's scope. With none, the whole repository is exempt.
    #[serde(default)]
    pub paths: Vec<String>,
    pub reason: String,
    /// At most 366 days from now.
    pub until: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Exemption {
    pub id: String,
    pub repository_id: String,
    pub repository_name: String,
    /// Empty for the whole repository.
    pub paths: Vec<String>,
    pub reason: String,
    pub granted_by: String,
    pub granted_at: Timestamp,
    pub until: Timestamp,
    pub revoked_by: Option<String>,
    /// When it ran out or was revoked.
    pub ended_at: Option<Timestamp>,
}

/// What a runner is to bring about in one repository, as of the moment that its job is claimed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RolloutOrder {
    pub goal: RolloutGoal,
    pub lesson: Lesson,
    /// The versions that earlier rollouts promoted, which this one may replace.
    pub earlier: Vec<Lesson>,
    /// All that the repository has had for this rule, ended ones included.
    pub exemptions: Vec<Exemption>,
    /// Who decided, for commits and pull requests.
    pub account: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RolloutGoal {
    /// Push nothing.
    Preview,
    /// Bring no new version, and keep the one that is there in line with the exemptions.
    Keep,
    Warn,
    Block,
    Retire,
    /// Take back what waits on the branch, and leave the default branch as it is.
    Leave,
}
