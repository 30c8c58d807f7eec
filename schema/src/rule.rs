//! Rules and their evals, as stored under `.reflex/` and as sent over the API.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The version of the rule and eval formats that this release writes.
pub const FORMAT_VERSION: u32 = 1;

pub const MAX_STATEMENT_CHARS: usize = 500;

/// One convention of a repository: `.reflex/rules/<id>.yml`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    pub version: u32,
    /// Lower-case letters, digits and hyphens. It is also the file's name.
    #[schemars(pattern(r"^[a-z0-9][a-z0-9-]{0,79}$"))]
    pub id: String,
    /// The convention in one line.
    #[schemars(length(min = 1, max = MAX_STATEMENT_CHARS))]
    pub statement: String,
    /// Why the convention exists.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub rationale: String,
    #[serde(default)]
    pub level: Level,
    #[serde(default, skip_serializing_if = "Scope::is_everywhere")]
    pub scope: Scope,
    /// The assertions. Each one that fires is a violation; a rule with none is guidance.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<Check>,
    #[serde(default, skip_serializing_if = "Examples::is_empty")]
    pub examples: Examples,
    /// Absent from a rule that was imported or written by hand: such a rule is unproven.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proof: Option<ProofSummary>,
    /// Why the rule is no longer enforced.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retired: Option<String>,
}

impl Rule {
    /// An unproven rule that blocks everywhere.
    pub fn new(id: impl Into<String>, statement: impl Into<String>, checks: Vec<Check>) -> Self {
        Self {
            version: FORMAT_VERSION,
            id: id.into(),
            statement: statement.into(),
            rationale: String::new(),
            level: Level::default(),
            scope: Scope::default(),
            checks,
            examples: Examples::default(),
            proof: None,
            retired: None,
        }
    }
}

/// What a violation does to `reflex check`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    /// It is shown, and the check passes.
    Warn,
    /// It fails the check.
    #[default]
    Block,
}

/// The paths that a rule covers, as globs from the repository's root.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Scope {
    /// Empty means every file that the checks can read.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub include: Vec<String>,
    /// Exceptions to `include`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub exclude: Vec<String>,
}

impl Scope {
    pub fn is_everywhere(&self) -> bool {
        self.include.is_empty() && self.exclude.is_empty()
    }
}

/// One assertion of a rule.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
pub enum Check {
    /// Code that matches is a violation.
    ForbiddenSyntax(SyntaxCheck),
    /// A file in which nothing matches is a violation, reported on its first line.
    RequiredSyntax(SyntaxCheck),
    /// Text that matches the regular expression is a violation.
    ForbiddenText { regex: String },
    /// A file in which the regular expression matches nowhere is a violation.
    RequiredText { regex: String },
    /// A file whose path matches the regular expression is a violation.
    ForbiddenPath { regex: String },
    /// A file whose path does not match the regular expression is a violation.
    RequiredPath { regex: String },
    /// Any change to a file in scope is a violation.
    Protected {},
    /// A change to a file in scope is a violation unless a file that matches `with` changes too.
    ChangeTogether { with: Vec<String> },
    /// A message that matches the regular expression is a violation.
    ForbiddenMessage { of: MessageKind, regex: String },
    /// A message that does not match the regular expression is a violation.
    RequiredMessage { of: MessageKind, regex: String },
    /// A change to a file in scope is a violation if this shell command fails in the sandbox.
    Command { run: String },
}

impl Check {
    pub fn syntax(&self) -> Option<&SyntaxCheck> {
        match self {
            Self::ForbiddenSyntax(syntax) | Self::RequiredSyntax(syntax) => Some(syntax),
            _ => None,
        }
    }

    /// Whether it fires where nothing matches.
    pub fn is_requirement(&self) -> bool {
        matches!(
            self,
            Self::RequiredSyntax(_)
                | Self::RequiredText { .. }
                | Self::RequiredPath { .. }
                | Self::RequiredMessage { .. }
        )
    }

    /// Whether its violations are places in a file, rather than whole files or changes.
    pub fn points_at_text(&self) -> bool {
        matches!(self, Self::ForbiddenSyntax(_) | Self::ForbiddenText { .. })
    }

    pub fn is_about_messages(&self) -> bool {
        matches!(self, Self::ForbiddenMessage { .. } | Self::RequiredMessage { .. })
    }
}

/// A structural check. All its fields but `fix_needs` are ast-grep's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SyntaxCheck {
    /// A language name that ast-grep knows, such as `python`.
    pub language: String,
    pub rule: Value,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub constraints: Option<Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub utils: Option<Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub transform: Option<Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fix: Option<Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rewriters: Option<Value>,
    /// The names that `fix` brings into a file.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fix_needs: Vec<NeededName>,
}

/// A name that must be in scope before a fix may use it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NeededName {
    pub name: String,
    /// The statement that imports it. Without one, the fix applies only where the name is bound.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub import: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum MessageKind {
    Commit,
    /// A pull request's title, a blank line, then its description.
    PullRequest,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Examples {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub bad: Vec<Example>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub good: Vec<Example>,
}

impl Examples {
    pub fn is_empty(&self) -> bool {
        self.bad.is_empty() && self.good.is_empty()
    }
}

/// A very small change: it writes `code` to `path`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Example {
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub path: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub code: String,
    /// Other paths that the same change touches.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changed_with: Vec<String>,
    /// The change's commit or pull-request message.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
}

impl Example {
    pub fn new(path: impl Into<String>, code: impl Into<String>) -> Self {
        Self { path: path.into(), code: code.into(), ..Self::default() }
    }
}

/// What the proof established when the rule was approved.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ProofSummary {
    /// The day of the proof, in UTC, as `YYYY-MM-DD`.
    pub date: String,
    /// The git tree of the agent's version.
    pub before: String,
    /// The git tree of the accepted version.
    pub after: String,
    /// Places in the agent's version that the rule caught and the human corrected.
    pub corrected: u32,
    /// Variants and look-alikes on which the rule gave the right answer.
    pub cases: u32,
    /// What the repository's tests showed, or why they did not run.
    pub baseline: String,
}

/// A rule's regression test: `.reflex/evals/<id>.yml`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Eval {
    pub version: u32,
    pub rule: String,
    pub cases: Vec<EvalCase>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub test: Option<RegressionTest>,
}

/// A script that fails an assertion on the agent's version and passes on the accepted one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RegressionTest {
    pub language: TestLanguage,
    #[schemars(length(min = 1, max = 8_000), pattern(r"^[^\x00]*$"))]
    pub code: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TestLanguage {
    Python,
    Javascript,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EvalCase {
    /// What the case tries, such as "renamed" or "in a comment".
    pub name: String,
    pub expect: Expectation,
    pub example: Example,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Expectation {
    Violation,
    Clean,
}

/// A rule together with its eval: what one approval adds to a repository's memory.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Lesson {
    pub rule: Rule,
    pub eval: Eval,
}
