//! Rules and skills that may no longer earn their place.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{SessionStatus, Timestamp};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum CurationReason {
    Contradictory,
    NoMeasuredHelp,
    OftenSuppressed,
    Stale,
    Redundant,
    Unused,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", content = "name", rename_all = "snake_case")]
pub enum Curated {
    Rule(String),
    Skill(String),
}

/// A reason to revise or retire something.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Observation {
    pub subject: Curated,
    pub reason: CurationReason,
    /// What it repeats or contradicts.
    pub other: Option<Curated>,
    /// Each is one line.
    pub evidence: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Suggestion {
    /// The same for as long as the subject, the reason and `other` are.
    pub key: String,
    #[serde(flatten)]
    pub observation: Observation,
    /// The id of the skill, if the subject is one.
    pub skill_id: Option<String>,
    /// Whether the subject is a rule that was approved on this server, and so has a page.
    pub is_indexed: bool,
    pub dismissal: Option<Dismissal>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Dismissal {
    pub by: String,
    pub at: Timestamp,
    pub note: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CurationQuery {
    /// The `next` of the page before.
    pub cursor: Option<u32>,
    /// 50 if absent. The dismissed suggestions among them do not count.
    #[schemars(range(min = 1, max = 200))]
    pub limit: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Curation {
    /// The gravest first.
    pub suggestions: Vec<Suggestion>,
    /// The cursor of the next page, if there is one.
    pub next: Option<u32>,
    /// The last survey that was started. Without one, only what is counted is suggested.
    pub survey: Option<SurveyState>,
    pub hold_out: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SurveyState {
    pub session_id: String,
    pub status: SessionStatus,
    pub summary: Option<String>,
    pub at: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewDismissal {
    pub key: String,
    /// False brings the suggestion back.
    pub dismissed: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}
