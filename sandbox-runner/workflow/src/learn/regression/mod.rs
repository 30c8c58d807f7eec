//! A lesson's executable test. It runs only in the sandbox, under a harness that tells a failed
//! assertion from a crash.

use std::time::Duration;

use anyhow::Result;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use reflex_git::Oid;
use reflex_sandbox::{Exit, Sandbox, Task};
use reflex_schema::{RegressionTest, TestLanguage};

use super::corrected::Correction;
use crate::Workspace;

const TIME_LIMIT: Duration = Duration::from_secs(60);
/// No interpreter exits with this by itself.
const ASSERTION_FAILED: u8 = 97;
const SHOWN_LINES: usize = 20;
const SHOWN_LINE_CHARS: usize = 200;

/// Both kinds of failure carry the end of the test's output.
#[derive(Debug)]
pub enum TestResult {
    Passed,
    Failed(String),
    Crashed(String),
}

pub(super) fn can_run(workspace: &Workspace) -> bool {
    workspace.sandbox_settings().and_then(Sandbox::detect).is_ok()
}

pub fn run(workspace: &Workspace, tree: &Oid, test: &RegressionTest) -> Result<TestResult> {
    let failed = ASSERTION_FAILED.to_string();
    let task = match test.language {
        TestLanguage::Python => {
            Task::new(["python3", "-c", include_str!("harness.py"), &failed, &test.code])
        }
        TestLanguage::Javascript => {
            let harness = utf8_percent_encode(include_str!("harness.mjs"), NON_ALPHANUMERIC);
            let harness = format!("--import=data:text/javascript,{harness}");
            Task::new([
                "node",
                &harness,
                "--input-type=module",
                &format!("--eval={}", test.code),
                &failed,
            ])
        }
    };
    let outcome = workspace.run(tree, &Task { time_limit: TIME_LIMIT, ..task })?;
    let lines: Vec<_> = outcome.output.lines().collect();
    let last = lines[lines.len().saturating_sub(SHOWN_LINES)..].iter();
    let output: String = last.map(|line| format!("{line:.SHOWN_LINE_CHARS$}\n")).collect();
    Ok(match outcome.exit {
        Exit::Code(0) => TestResult::Passed,
        Exit::Code(ASSERTION_FAILED) => TestResult::Failed(output),
        Exit::Code(_) => TestResult::Crashed(output),
        Exit::TimedOut => TestResult::Crashed(format!("{output}Stopped after {TIME_LIMIT:?}\n")),
    })
}

/// Stage 4's objection to `test`, if it has one.
pub(super) fn before(correction: &Correction, test: &RegressionTest) -> Result<Option<String>> {
    Ok(match run(correction.workspace, &correction.pair.before.tree, test)? {
        TestResult::Failed(_) => None,
        TestResult::Passed => Some("Its test passes on the agent's version".to_owned()),
        TestResult::Crashed(output) => Some(format!(
            "Its test crashes on the agent's version instead of failing an assertion\n{output}"
        )),
    })
}

/// Stage 5's objection to `test`, if it has one.
pub(super) fn after(correction: &Correction, test: &RegressionTest) -> Result<Option<String>> {
    Ok(match run(correction.workspace, &correction.pair.after.tree, test)? {
        TestResult::Passed => None,
        TestResult::Failed(output) | TestResult::Crashed(output) => {
            Some(format!("Its test does not pass on the accepted version\n{output}"))
        }
    })
}

/// Runs `test` twice on each version. The stages then run it once more.
pub(super) fn objection(correction: &Correction, test: &RegressionTest) -> Result<Option<String>> {
    for (run, stage) in [before, after, after, before].into_iter().enumerate() {
        if let Some(objection) = stage(correction, test)? {
            let unsteady = || "Its test answers differently a second time".to_owned();
            return Ok(Some(if run < 2 { objection } else { unsteady() }));
        }
    }
    Ok(None)
}
