//! The append-only log of a session.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Decision, Evidence, Proposal, SessionStatus, Timestamp};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Event {
    /// Counts from 1 within the session, with no gaps. It is the SSE event id.
    pub seq: u32,
    pub at: Timestamp,
    pub body: EventBody,
}

/// Where a stream of events starts. A `Last-Event-ID` header takes precedence.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EventQuery {
    /// The `seq` of the last event that the reader has.
    pub after: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum EventBody {
    /// Written by the server.
    StatusChanged {
        status: SessionStatus,
        message: Option<String>,
    },
    /// A phase starts again when another runner takes over; its earlier result no longer counts.
    PhaseStarted {
        phase: Phase,
    },
    PhaseProgress {
        phase: Phase,
        message: String,
    },
    PhaseFinished(PhaseReport),
    /// Written by the server.
    ApprovalRequested {
        proposal: Proposal,
    },
    /// Written by the server. `by` is the approver's name.
    Decided {
        decision: Decision,
        by: String,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PhaseReport {
    pub phase: Phase,
    pub outcome: Outcome,
    /// One line. For a phase that did not run, the reason.
    pub summary: String,
    pub evidence: Vec<Evidence>,
    pub duration_ms: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Passed,
    Failed,
    NotRun,
}

/// A step of a session. [`crate::SessionKind::phases`] gives each kind's steps in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    Capture,
    Generalize,
    WriteEval,
    FailsBefore,
    PassesAfter,
    HoldsElsewhere,
    BaselineKept,
    Remember,
}

impl Phase {
    pub fn title(self) -> &'static str {
        match self {
            Self::Capture => "Capture",
            Self::Generalize => "Generalize",
            Self::WriteEval => "Write eval",
            Self::FailsBefore => "Fails before",
            Self::PassesAfter => "Passes after",
            Self::HoldsElsewhere => "Holds elsewhere",
            Self::BaselineKept => "Baseline kept",
            Self::Remember => "Remember",
        }
    }
}
