//! Sessions, and the approvals that they wait for.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Correction, FileDiff, Lesson, Phase, Timestamp};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SessionKind {
    Learn,
}

impl SessionKind {
    pub fn phases(self) -> &'static [Phase] {
        match self {
            Self::Learn => &[
                Phase::Capture,
                Phase::Generalize,
                Phase::WriteEval,
                Phase::FailsBefore,
                Phase::PassesAfter,
                Phase::HoldsElsewhere,
                Phase::BaselineKept,
                Phase::Remember,
            ],
        }
    }
}

/// What a session is asked to do.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
pub enum Task {
    Learn { correction: Correction },
}

impl Task {
    pub fn kind(&self) -> SessionKind {
        match self {
            Self::Learn { .. } => SessionKind::Learn,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewSession {
    /// A registered repository's id or name.
    pub repository: String,
    pub task: Task,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Session {
    pub id: String,
    pub kind: SessionKind,
    pub title: String,
    pub status: SessionStatus,
    /// How the session ended, once it has.
    pub summary: Option<String>,
    pub repository_id: String,
    pub repository_name: String,
    /// The name of whoever started it.
    pub created_by: String,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SessionStatus {
    Queued,
    Running,
    /// It waits for a human, and holds no runner.
    Waiting,
    /// It did its job. "Nothing to learn" ends here too.
    Completed,
    /// The proof did not hold.
    Refused,
    /// A human said no.
    Rejected,
    /// An error stopped it.
    Failed,
}

impl SessionStatus {
    pub fn is_final(self) -> bool {
        !matches!(self, Self::Queued | Self::Running | Self::Waiting)
    }
}

/// What a human is asked to approve.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Proposal {
    Lessons {
        lessons: Vec<Lesson>,
        /// What approving every lesson unchanged would write.
        files: Vec<FileDiff>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "verdict", rename_all = "snake_case", deny_unknown_fields)]
pub enum Decision {
    Approve {
        /// The lessons to keep. Absent means all of them, unchanged.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        lessons: Option<Vec<ApprovedLesson>>,
    },
    Reject {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        reason: Option<String>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ApprovedLesson {
    pub id: String,
    /// The approver's own wording.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub statement: Option<String>,
}

impl Decision {
    /// The proposed lessons that this decision keeps, in the approver's words.
    pub fn kept(&self, proposed: &[Lesson]) -> Vec<Lesson> {
        match self {
            Self::Reject { .. } => Vec::new(),
            Self::Approve { lessons: None } => proposed.to_vec(),
            Self::Approve { lessons: Some(approved) } => proposed
                .iter()
                .filter_map(|lesson| {
                    let choice = approved.iter().find(|choice| choice.id == lesson.rule.id)?;
                    let mut lesson = lesson.clone();
                    if let Some(statement) = &choice.statement {
                        lesson.rule.statement = statement.trim().to_owned();
                    }
                    Some(lesson)
                })
                .collect(),
        }
    }
}
