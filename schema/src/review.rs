//! A review of a change: what was claimed about it, and what became of each claim.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Timestamp;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Review {
    /// The commit that was judged, or the tree of files that were never committed.
    pub commit: String,
    /// This round's, refuted ones included. The most severe come first.
    pub findings: Vec<ReviewFinding>,
    /// Findings of earlier rounds that still stand.
    pub open: Vec<ReviewFinding>,
    /// Findings of earlier rounds that this change has fixed.
    pub fixed: Vec<ReviewFinding>,
    pub criteria: Vec<Criterion>,
    /// Whether the criteria draw on tickets that not everyone may read. If so, they are not posted.
    pub confidential: bool,
    /// Why it is not a review of the whole change. With any, it is never clean.
    pub gaps: Vec<String>,
    pub files_changed: u32,
    /// Those whose diff a lead reviewer was given, and answered on.
    pub files_read: u32,
}

/// Something that a reviewer or a learned rule objects to.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ReviewFinding {
    #[serde(default)]
    pub id: String,
    pub severity: Severity,
    pub path: String,
    /// Where `quote` starts, from 1.
    pub line: Option<u32>,
    /// What is wrong, and what follows from it.
    pub problem: String,
    /// Whole lines, as the host read them from the file.
    #[serde(default)]
    pub quote: String,
    /// Whether the change removes those lines. If so, line numbers are the base's.
    #[serde(default)]
    pub removed: bool,
    /// One of those lines that is inside the diff, where a comment can go.
    pub anchor: Option<u32>,
    /// How it could be fixed, in words.
    pub remedy: Option<String>,
    /// Either this or `rule` is set.
    pub reviewer: Option<Reviewer>,
    pub rule: Option<String>,
    #[serde(default)]
    pub verdict: FindingVerdict,
    /// Why it got that verdict.
    #[serde(default)]
    pub reason: String,
    /// The commands that its verifier ran, as the host saw them.
    #[serde(default)]
    pub ran: Vec<String>,
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Critical,
    Major,
    #[default]
    Minor,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FindingVerdict {
    /// A verifier failed to refute it, or a learned rule found it.
    Confirmed,
    /// Its verifier failed, or could not tell.
    Unverified,
    /// It is minor, so no verifier was asked.
    #[default]
    Unchallenged,
    Refuted,
    /// Its file, symbol or quoted lines do not exist.
    Unfounded,
    /// Another finding says the same, in this round or an earlier one.
    Repeated,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Reviewer {
    Lead,
    Skeptic,
    Architect,
    Minimalist,
    Verifier,
}

/// One of the acceptance criteria in the request or its ticket.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Criterion {
    pub text: String,
    pub state: CriterionState,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CriterionState {
    Met,
    Unmet,
    Unclear,
}

/// A confirmed finding of an earlier round, which is open or was dismissed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct EarlierFinding {
    pub finding: ReviewFinding,
    /// The commit in which it was found.
    pub commit: String,
    pub dismissed: bool,
}

/// Every review of one pull request or branch, and what has become of their findings.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ReviewRounds {
    /// Oldest first.
    pub rounds: Vec<ReviewRound>,
    pub findings: Vec<FindingStatus>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ReviewRound {
    pub session_id: String,
    pub at: Timestamp,
    /// Null until it has a result.
    pub headline: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct FindingStatus {
    pub id: String,
    pub state: FindingState,
    /// Who dismissed it, and why.
    pub dismissed_by: Option<String>,
    pub note: Option<String>,
    /// Its comment on the forge.
    pub url: Option<String>,
    /// The session that was last asked to fix it.
    pub fix_session: Option<String>,
    /// The session in which the learner was offered that fix.
    pub learn_session: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FindingState {
    Open,
    Fixed,
    Dismissed,
}

/// Why a finding is dismissed, or how it is to be fixed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct FindingNote {
    pub text: Option<String>,
}

/// A repository's setting.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Reviewing {
    /// Whether each pull request is reviewed unasked, when it is opened and after each push.
    pub automatic: bool,
}

impl Review {
    /// This round's serious findings that were confirmed. Only these become comments.
    pub fn survivors(&self) -> impl Iterator<Item = &ReviewFinding> {
        self.findings.iter().filter(|it| it.verdict == FindingVerdict::Confirmed && it.is_serious())
    }

    /// What stands in the way of merging, from this round and earlier ones.
    pub fn serious(&self) -> impl Iterator<Item = &ReviewFinding> {
        self.survivors().chain(&self.open)
    }

    pub fn unmet(&self) -> impl Iterator<Item = &Criterion> {
        self.criteria.iter().filter(|it| it.state == CriterionState::Unmet)
    }

    pub fn is_clean(&self) -> bool {
        self.gaps.is_empty() && self.serious().next().is_none() && self.unmet().next().is_none()
    }

    /// One line, such as "Incomplete: 2 serious findings, 1 refuted".
    pub fn headline(&self) -> String {
        let with = |verdict| self.findings.iter().filter(|it| it.verdict == verdict).count();
        let minor = self.findings.iter().filter(|it| it.stands() && !it.is_serious()).count();
        let unclear = self.criteria.iter().filter(|it| it.state == CriterionState::Unclear);
        let serious = match self.serious().count() {
            0 if self.gaps.is_empty() => "No serious findings".to_owned(),
            0 => "nothing confirmed so far".to_owned(),
            1 => "1 serious finding".to_owned(),
            number => format!("{number} serious findings"),
        };
        let criteria = |number, state| {
            (number, format!("{} {state}", if number == 1 { "criterion" } else { "criteria" }))
        };
        let more = [
            (with(FindingVerdict::Unverified), "unverified".to_owned()),
            (minor, "minor".to_owned()),
            (with(FindingVerdict::Refuted), "refuted".to_owned()),
            (self.fixed.len(), "fixed".to_owned()),
            criteria(self.unmet().count(), "unmet"),
            criteria(unclear.count(), "unclear"),
        ];
        let more = more.iter().filter(|(number, _)| *number > 0);
        let more: String = more.map(|(number, what)| format!(", {number} {what}")).collect();
        format!("{}{serious}{more}", if self.gaps.is_empty() { "" } else { "Incomplete: " })
    }
}

impl ReviewFinding {
    pub fn is_serious(&self) -> bool {
        self.severity != Severity::Minor
    }

    /// Whether nothing has spoken against it.
    pub fn stands(&self) -> bool {
        use FindingVerdict::{Confirmed, Unchallenged, Unverified};
        matches!(self.verdict, Confirmed | Unverified | Unchallenged)
    }

    /// `path:line`.
    pub fn place(&self) -> String {
        self.line.map_or_else(|| self.path.clone(), |line| format!("{}:{line}", self.path))
    }
}

impl Reviewer {
    pub fn title(self) -> &'static str {
        match self {
            Self::Lead => "lead reviewer",
            Self::Skeptic => "skeptic",
            Self::Architect => "architect",
            Self::Minimalist => "minimalist",
            Self::Verifier => "verifier",
        }
    }
}
