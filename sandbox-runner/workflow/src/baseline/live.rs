//! The repository's tests in a session that is being worked in. This proves nothing: it is for
//! whoever is writing the change.

use std::time::{Duration, Instant};

use reflex_git::{Oid, Repo};
use reflex_sandbox::{REPORTS_DIR, Session, Task};

use super::report::{Status, failures_in_words};
use super::runner::Run;
use super::suite::{self, FILTER};
use super::{NO_SUITES, Result};
use crate::config::Config;

/// Runs the suites that the changes in `session` touch, and gives counts and failures as text.
/// `filter` is a part of the wanted tests' names, or for pytest also a path.
pub fn run_tests(
    session: &Session,
    repo: &Repo,
    base: &Oid,
    config: &Config,
    filter: Option<&str>,
    time_limit: Duration,
) -> Result<String> {
    let started = Instant::now();
    let filter = filter.map(str::trim).filter(|filter| !filter.is_empty());
    let now = session.patches()?.swap_remove(0).tree;
    let changes = if filter.is_some() { Vec::new() } else { repo.changes(base, &now)? };
    let sides = changes.iter().flat_map(|change| [&change.before, &change.after]).flatten();
    let paths: Vec<_> = sides.map(|entry| entry.path.as_str()).collect();
    let files = [&repo.entries(base, &[])?[..], &repo.entries(&now, &[])?];
    let suites = suite::touched_suites(repo, files, config, &paths)?;
    if suites.is_empty() {
        return Ok(format!("{NO_SUITES} for these files."));
    }

    let mut text = String::new();
    for suite in suites {
        let left = time_limit.saturating_sub(started.elapsed()).min(config.timeout_seconds.0);
        if left.is_zero() {
            text += &format!("{}: not run, because the time ran out\n", suite.label);
            continue;
        }
        let mut task = suite.task(left);
        task.env.extend(filter.map(|filter| (FILTER.to_owned(), filter.to_owned())));
        session.run(&Task::shell(&format!("rm -rf {REPORTS_DIR}/*")))?;
        let Run { report, .. } = Run::read(&suite, session, &session.run(&task)?)?;
        let [passed, failed, skipped] =
            [Status::Passed, Status::Failed, Status::Skipped].map(|status| report.count(status));
        text += &format!("{}: {passed} passed, {failed} failed, {skipped} skipped\n", suite.label);
        text += &failures_in_words(report.failures());
    }
    Ok(text.trim_end().to_owned())
}
