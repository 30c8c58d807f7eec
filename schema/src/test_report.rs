//! What the repository's own tests said before and after a change.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct TestComparison {
    /// The isolation that the tests ran in, such as "bubblewrap".
    pub isolation: String,
    pub commands: Vec<String>,
    pub before: TestCounts,
    pub after: TestCounts,
    /// Tests that passed before and still pass.
    pub kept: u32,
    /// Tests that passed before and no longer do, even when retried.
    pub broken: Vec<BrokenTest>,
    /// Tests that failed once after the change and passed when retried.
    pub flaky: Vec<String>,
    /// Tests that the change itself renamed, rewrote or removed.
    pub changed: Vec<ChangedTest>,
}

/// One version's results, counted from the test runner's report.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct TestCounts {
    pub passed: u32,
    pub failed: u32,
    pub skipped: u32,
    pub duration_ms: u32,
    /// Whether the results come from an earlier run on the same tree.
    pub cached: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct BrokenTest {
    pub name: String,
    /// The end of the test's failure output, or why it has no result.
    pub detail: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ChangedTest {
    pub name: String,
    pub change: TestChange,
    /// The new name of a renamed test.
    pub renamed_to: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TestChange {
    Renamed,
    Rewritten,
    Removed,
}
