//! What a Build session finds and delivers. `repository` is always a repository's name.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{FileDiff, Level, Outcome};

/// One of Verify's checks.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct CheckResult {
    /// What a person calls it: "ruff", "pytest in api", "learned rules".
    pub name: String,
    pub kind: CheckKind,
    pub command: Option<String>,
    pub outcome: Outcome,
    /// One line. For a check that did not run, the reason.
    pub summary: String,
    /// The end of a failed check's output, redacted.
    pub output: String,
    /// Whether it fails, or cannot run, without the change too.
    pub failed_on_base: bool,
    pub duration_ms: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CheckKind {
    Lint,
    Types,
    Tests,
    Rules,
}

/// A place where a change breaks a learned rule.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Breach {
    pub rule: String,
    pub statement: String,
    pub level: Level,
    pub path: String,
    /// Lines count from 1.
    pub line: u32,
    /// The same for the same violation, wherever its line moves.
    pub fingerprint: String,
}

/// A branch that is ready for a human, with its description.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Delivery {
    pub repository: String,
    pub branch: String,
    pub commit: String,
    /// The commit that the branch starts from.
    pub base: String,
    pub title: String,
    /// Markdown, for a pull request.
    pub description: String,
    /// Why it is a draft. Empty if it is not one.
    pub draft_reasons: Vec<String>,
    /// Whether every one of those reasons may lie with the sandbox, so that green CI overrules them.
    #[serde(default)]
    pub ci_decides: bool,
    /// What needs a human's judgment.
    pub concerns: Vec<String>,
}

/// A session's work in one repository, as of its last checkpoint.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SavedWork {
    pub repository: String,
    pub branch: String,
    /// Whether the branch has been pushed. If so, `commit` is its tip.
    pub pushed: bool,
    /// The commit that `patch` applies to.
    pub commit: String,
    /// What is in no commit yet, for `git apply`, in Base64. Empty if there is nothing.
    pub patch: String,
}

/// An agent's first attempt at a task, with the repository's memory or without it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Attempt {
    pub with_memory: bool,
    /// The model's name, or what stands in for one.
    pub agent: String,
    /// Whether a script played the agent. It must be labelled so wherever it is shown.
    pub scripted: bool,
    pub files: Vec<FileDiff>,
    pub breaches: Vec<Breach>,
}
