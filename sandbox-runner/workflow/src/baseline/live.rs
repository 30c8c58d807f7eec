//! The repository's tests in a session that is being worked in. This proves nothing: it is for
//! whoever is writing the change.

use std::path::Path;
use std::time::{Duration, Instant};

use reflex_git::{Oid, Repo};
use reflex_sandbox::{REPORTS_DIR, Session, Task};

use super::report::{Status, failures_in_words};
use super::runner::Run;
use super::suite::{self, FILTER};
use super::{NO_SUITES, Result};
use crate::config::Config;

/// One repository of a session.
pub struct LiveTests<'a> {
    pub session: &'a Session,
    /// Its path inside the sandbox.
    pub root: &'a Path,
    pub repo: &'a Repo,
    pub config: &'a Config,
    pub base: &'a Oid,
    /// The tree of its files as they are now.
    pub now: &'a Oid,
}

pub struct LiveResult {
    /// Each suite's counts and failures.
    pub text: String,
    /// Whether some test passed, and nothing failed or was left out.
    pub passed: bool,
}

impl LiveTests<'_> {
    /// Runs the suites that the changes touch. A `filter` is looked for in all suites: it is a
    /// part of the wanted tests' names, or for pytest also a path.
    pub fn run(&self, filter: Option<&str>, time_limit: Duration) -> Result<LiveResult> {
        let Self { session, root, repo, config, base, now } = *self;
        let started = Instant::now();
        let filter = filter.map(str::trim).filter(|filter| !filter.is_empty());
        let changes = if filter.is_some() { Vec::new() } else { repo.changes(base, now)? };
        let sides = changes.iter().flat_map(|change| change.sides());
        let paths: Vec<_> = sides.map(|entry| entry.path.as_str()).collect();
        let files = [&repo.entries(base, &[])?[..], &repo.entries(now, &[])?];
        let suites = suite::touched_suites(repo, files, config, &paths)?;
        if suites.is_empty() {
            return Ok(LiveResult { text: format!("{NO_SUITES}."), passed: false });
        }

        let (mut text, mut any_passed, mut is_clean) = (String::new(), false, true);
        for suite in suites {
            let left = time_limit.saturating_sub(started.elapsed()).min(config.timeout_seconds.0);
            if left.is_zero() {
                text += &format!("{}: not run, because the time ran out\n", suite.label);
                is_clean = false;
                continue;
            }
            let mut task = Task { dir: root.join(&suite.dir), ..suite.task(left) };
            task.env.extend(filter.map(|filter| (FILTER.to_owned(), filter.to_owned())));
            session.run(&Task::shell(&format!("rm -rf {REPORTS_DIR}/*")))?;
            let Run { report, .. } = Run::read(&suite, session, root, &session.run(&task)?)?;
            let [passed, failed, skipped] =
                [Status::Passed, Status::Failed, Status::Skipped].map(|kind| report.count(kind));
            text +=
                &format!("{}: {passed} passed, {failed} failed, {skipped} skipped\n", suite.label);
            text += &failures_in_words(report.failures());
            any_passed |= passed > 0;
            is_clean &= report.is_clean();
        }
        Ok(LiveResult { text: text.trim_end().to_owned(), passed: any_passed && is_clean })
    }
}
