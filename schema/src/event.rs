//! The append-only log of a session.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Breach, Decision, Evidence, FetchedItem, FileDiff, Message, OfferedSkill, Proposal, Role,
    Screenshot, SessionKind, SessionStatus, SkillText, StudioNews, StudioOrder, Timestamp, Usage,
};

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
    /// Keeps the stream open when the session ends, since a follow-up or a retry may start it again.
    pub follow: Option<bool>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum EventBody {
    /// Written by the server.
    StatusChanged {
        status: SessionStatus,
        message: Option<String>,
    },
    /// A phase starts again after a failed check, a follow-up or a change of runner. Its earlier
    /// result no longer counts.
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
    /// Written by the server: a follow-up, or the answer to a question.
    PersonSaid {
        message: Message,
        by: String,
    },
    /// Written by the server.
    StudioOrdered {
        order: StudioOrder,
        by: String,
    },
    Studio {
        news: StudioNews,
    },
    /// Written by the server: the session has become another kind, with that kind's phases.
    Routed {
        kind: SessionKind,
        repositories: Vec<String>,
    },
    /// Markdown from a model.
    AgentSaid {
        phase: Phase,
        text: String,
    },
    ToolStarted {
        /// Names this call within the session.
        call: String,
        phase: Phase,
        /// Such as `read_file`, `edit_file`, `run_tests` or `shell`.
        tool: String,
        /// The path, pattern or command.
        subject: String,
    },
    /// The next piece of a command's output, redacted.
    Console {
        call: String,
        text: String,
    },
    /// What a call got from a context source. From here on, it takes the role `readers` to see the
    /// session. `guest` means anyone.
    Fetched {
        call: String,
        source: String,
        readers: Role,
        items: Vec<FetchedItem>,
    },
    ToolFinished {
        call: String,
        failed: bool,
        /// One line.
        summary: String,
        duration_ms: u32,
    },
    /// What a browser in the sandbox showed.
    Screenshot(Screenshot),
    /// How the diff against the base has changed since the last such event.
    DiffChanged {
        repository: String,
        /// Each replaces the earlier diff of its path.
        files: Vec<FileDiff>,
        /// Paths that no longer differ.
        reverted: Vec<String>,
    },
    /// What a model has used since the last such event.
    Spent {
        phase: Phase,
        model: String,
        usage: Usage,
    },
    /// Violations that a rule caught and that were then fixed, or that only a control made.
    Prevented {
        repository: String,
        breaches: Vec<Breach>,
        /// Whether a script played the agent that made them.
        #[serde(default)]
        scripted: bool,
    },
    /// The skills that a Build's repository has.
    SkillsOffered {
        repository: String,
        skills: Vec<OfferedSkill>,
        /// Whether chance decided which of them the agent is given.
        by_chance: bool,
    },
    /// It waits in the library for a maintainer's decision.
    SkillProposed {
        repository: String,
        skill: SkillText,
    },
}

impl EventBody {
    /// That of a phase's result. No other event has any.
    pub fn evidence(&self) -> &[Evidence] {
        match self {
            Self::PhaseFinished(report) => &report.evidence,
            _ => &[],
        }
    }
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
    Branch,
    Plan,
    Implement,
    Verify,
    Review,
    Refute,
    Prepare,
    Monitor,
    Gather,
    Investigate,
    Report,
    ChooseTask,
    Control,
    WithMemory,
    Compare,
    Route,
    Rules,
    FindCorrections,
    FirstAttempt,
    SecondAttempt,
    Survey,
    Contradictions,
    Matches,
    Revise,
    Read,
    Boot,
    Explore,
    Reproduce,
    Deduplicate,
    File,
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
            Self::Branch => "Branch",
            Self::Plan => "Plan",
            Self::Implement => "Implement",
            Self::Verify => "Verify",
            Self::Review => "Review",
            Self::Refute => "Verdict",
            Self::Prepare => "Prepare",
            Self::Monitor => "Monitor",
            Self::Gather => "Gather",
            Self::Investigate => "Investigate",
            Self::Report => "Report",
            Self::ChooseTask => "Choose a task",
            Self::Control => "Without memory",
            Self::WithMemory => "With memory",
            Self::Compare => "Compare",
            Self::Route => "Route",
            Self::Rules => "Learned rules",
            Self::FindCorrections => "Find corrections",
            Self::FirstAttempt => "First attempt",
            Self::SecondAttempt => "Second attempt",
            Self::Survey => "Survey",
            Self::Contradictions => "Compare wording",
            Self::Matches => "Find matches",
            Self::Revise => "Revise",
            Self::Boot => "Boot",
            Self::Explore => "Explore",
            Self::Reproduce => "Reproduce",
            Self::Deduplicate => "Deduplicate",
            Self::File => "File",
            Self::Read => "Read files",
        }
    }
}
