//! From a word and a request, as people give them in Slack, on a forge or in a schedule, to a task.

use crate::{Message, PlanApproval, SessionKind, Task};

impl SessionKind {
    /// The words that people type, and the kind that each asks for.
    pub const WORDS: &[(&str, Self)] = &[
        ("build", Self::Build),
        ("triage", Self::Triage),
        ("ask", Self::Insights),
        ("insights", Self::Insights),
        ("review", Self::Review),
        ("qa", Self::Qa),
        ("coverage", Self::Coverage),
        ("learn", Self::Learn),
    ];

    pub fn from_word(word: &str) -> Option<Self> {
        Self::WORDS.iter().find(|(known, _)| known.eq_ignore_ascii_case(word)).map(|it| it.1)
    }

    /// Gives words to a `request` that has none, if this kind needs none.
    pub fn fill_in(self, request: &mut Message) {
        let usual = match self {
            Self::Qa => "Explore the whole application",
            Self::Coverage => "Add the end-to-end tests that are most needed",
            _ => return,
        };
        if request.text.trim().is_empty() {
            request.text = usual.to_owned();
        }
    }

    /// The kind that the first word of `text` asks for, and the rest of the text.
    pub fn split_word(text: &str) -> Option<(Self, &str)> {
        let text = text.trim();
        let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
        Some((Self::from_word(word.trim_end_matches([':', ',']))?, rest.trim_start()))
    }
}

impl Task {
    /// What carries out `request` as `kind`. With no kind, or one that needs more than words, it is
    /// routed first.
    pub fn asked(kind: Option<SessionKind>, request: Message) -> Self {
        let approve_plan = PlanApproval::default();
        match kind {
            Some(SessionKind::Build) => Self::Build { request, approve_plan },
            Some(SessionKind::Triage) => Self::Triage { request },
            Some(SessionKind::Insights) => Self::Insights { request },
            Some(SessionKind::Review) => Self::Review { request, revision: None, base: None },
            Some(SessionKind::Qa) => Self::Qa { request },
            Some(SessionKind::Coverage) => Self::Coverage { request, approve_plan },
            into => Self::Route { request, approve_plan, into },
        }
    }

    /// The task for a session that names no repository.
    pub fn routed(self) -> Self {
        let into = Some(self.kind());
        match self {
            Self::Build { request, approve_plan } | Self::Coverage { request, approve_plan } => {
                Self::Route { request, approve_plan, into }
            }
            Self::Triage { request } | Self::Insights { request } | Self::Qa { request } => {
                Self::Route { request, approve_plan: PlanApproval::default(), into }
            }
            Self::Review { request, revision: None, base: None } => {
                Self::Route { request, approve_plan: PlanApproval::default(), into }
            }
            other => other,
        }
    }
}
