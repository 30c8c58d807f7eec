//! What a phase shows in support of its outcome. `lesson` is always a rule's id.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Amendment, Attempt, Breach, Bug, CheckResult, Delivery, Eval, EvalCase, Examples, Observation,
    RegressionTest, Replayed, Report, Review, ReviewFinding, Rule, Sighting, Standing,
    TestComparison, Version,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Evidence {
    /// The correction itself.
    Correction {
        before: Version,
        after: Version,
        files: Vec<FileDiff>,
        /// Changed files that are not shown: binary ones, and those past the size limit.
        omitted_files: u32,
    },
    Statement {
        lesson: String,
        statement: String,
        rationale: String,
        scope: String,
    },
    /// An edit that teaches nothing.
    Skipped {
        path: String,
        line: u32,
        reason: String,
    },
    /// A lesson's assertions, as YAML, and its examples.
    Assertions {
        lesson: String,
        yaml: String,
        examples: Examples,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        test: Option<RegressionTest>,
    },
    /// Where a lesson fires. `matches` holds the first of `total`.
    Matches {
        lesson: String,
        matches: Vec<Match>,
        total: u32,
    },
    /// The variants and look-alikes that a lesson was tried on.
    Cases {
        lesson: String,
        results: Vec<CaseResult>,
    },
    /// Why a lesson goes no further.
    Refusal {
        lesson: String,
        reason: String,
    },
    Tests(TestComparison),
    /// What counts towards mistakes prevented, as in a report from CI.
    Sightings {
        open: Vec<Sighting>,
        /// The ids of the rules that have no violation, not even a suppressed one.
        clean: Vec<String>,
    },
    Amendments {
        amendments: Vec<Amendment>,
    },
    /// The memory that was written, and where.
    Memory {
        paths: Vec<String>,
        branch: Option<String>,
        commit: Option<String>,
    },
    /// The plan that is followed, in Markdown.
    Plan {
        plan: String,
    },
    /// What Verify found in one repository.
    Checks {
        repository: String,
        checks: Vec<CheckResult>,
        breaches: Vec<Breach>,
    },
    /// As sessions had them before each was verified.
    Findings {
        findings: Vec<ReviewFinding>,
    },
    Review(Review),
    /// What a QA session suspected, and what became of each.
    Bugs {
        bugs: Vec<Bug>,
    },
    Delivery(Delivery),
    Attempt(Attempt),
    Replayed(Replayed),
    /// A rule as a commit holds it.
    RuleFile {
        commit: String,
        rule: Box<Rule>,
        eval: Eval,
    },
    Standing(Standing),
    Observations {
        observations: Vec<Observation>,
    },
    /// It becomes the session's report, in place of any earlier one.
    Report(Report),
    /// The text files that a revision changed, whole.
    Files {
        /// The commit that it is compared with, which a correction of these files takes as `base`.
        base: Option<String>,
        commit: String,
        files: Vec<FileText>,
        /// Changed files that are not shown: binary ones, and those past the size limit.
        omitted_files: u32,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct FileText {
    pub path: String,
    /// Absent if the revision deleted the file.
    pub text: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct FileDiff {
    pub path: String,
    /// A unified diff with its `---` and `+++` lines. A missing side is `/dev/null`.
    pub patch: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Match {
    pub path: String,
    /// Lines count from 1.
    pub start_line: u32,
    pub end_line: u32,
    /// The first line of the match.
    pub code: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct CaseResult {
    pub case: EvalCase,
    /// Whether the rule gave the expected answer.
    pub held: bool,
}
