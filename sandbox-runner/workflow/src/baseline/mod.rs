//! Whether a change keeps the repository's own tests passing.

mod cache;
mod definitions;
mod edits;
mod judge;
mod report;
mod runner;
mod suite;

use std::io;
use std::path::Path;

use reflex_git::{Oid, Repo, TreeEdit};
use reflex_sandbox::Settings;
use reflex_schema::{BrokenTest, ChangedTest, TestComparison, TestCounts};

use self::edits::Edits;
use self::judge::{Fate, judge};
use self::report::Status;
use self::runner::{Run, Runner};
use self::suite::Suite;
use crate::config::{self, Config};
use crate::environment::{Environment, Progress};

/// How often a suite is run again before a test that stopped passing counts as broken.
const RETRIES: u32 = 2;

pub struct Baseline<'a> {
    pub repo: &'a Repo,
    /// Where the dependencies are installed, and the path at which each version is mounted.
    pub checkout: Option<&'a Path>,
    /// It must come from before the change, or the change would choose its own gate.
    pub config: &'a Config,
    /// Holds results and compilers' builds. It may be deleted between comparisons.
    pub cache_dir: &'a Path,
    pub before: &'a Oid,
    pub after: &'a Oid,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Kept(TestComparison),
    Broken(TestComparison),
    NotRun(String),
}

#[derive(Debug, thiserror::Error)]
pub enum BaselineError {
    #[error(transparent)]
    Sandbox(#[from] reflex_sandbox::Error),
    #[error(transparent)]
    Git(#[from] reflex_git::Error),
    #[error("cannot write the test cache in {dir} ({cause}). Make that folder writable")]
    Cache { dir: String, cause: io::Error },
}

type Result<T> = std::result::Result<T, BaselineError>;

/// The test commands that a proof would run on the working tree.
pub fn commands(repo: &Repo, config: &Config) -> Result<Vec<String>> {
    let files = repo.entries(&repo.working_tree()?, &[])?;
    Ok(suite::find(repo, &files, config)?.into_iter().map(|suite| suite.label).collect())
}

impl Baseline<'_> {
    /// Runs the tests that the change touches on both versions. `added` are files for the later
    /// version that hold no tests.
    pub fn compare(
        &self,
        added: &[TreeEdit],
        settings: &Settings,
        progress: Progress,
    ) -> Result<Verdict> {
        let Self { repo, config, before, after, .. } = *self;
        let find_suites = || suite::find(repo, &repo.entries(before, &[])?, config);
        let (extended, (suites, edits)) = rayon::join(
            || repo.edit_tree(after, added),
            || rayon::join(find_suites, || Edits::between(repo, before, after)),
        );
        Baseline { after: &extended?, ..*self }.run(&suites?, &edits?, settings, progress)
    }

    fn run(
        &self,
        suites: &[Suite],
        edits: &Edits,
        settings: &Settings,
        progress: Progress,
    ) -> Result<Verdict> {
        if suites.is_empty() {
            return Ok(Verdict::NotRun(format!(
                "No pytest, node:test, Jest, Vitest, Mocha, cargo, go, Maven or Gradle tests were \
                 found. Name a test command in {}.",
                config::PATH
            )));
        }
        let environment =
            Environment::new(settings.clone(), self.repo, self.checkout, self.config)?;
        let isolation = environment.sandbox.name();

        let mut total = TestComparison { isolation: isolation.into(), ..Default::default() };
        let mut not_run = Vec::new();
        let changed: Vec<_> = edits.paths().collect();
        for suite in suites {
            if !suite::is_touched(suite, suites, &changed) {
                total.commands.push(format!("{} (not touched)", suite.label));
                continue;
            }
            progress(&format!("Running {} on both versions, in {isolation}", suite.label));
            let runner = Runner::new(self, &environment, suite, progress)?;
            match self.compare_suite(&runner, edits, progress, &mut total)? {
                None => total.commands.push(suite.label.clone()),
                Some(reason) => {
                    total.commands.push(format!("{} (not run)", suite.label));
                    not_run.push((suite, reason));
                }
            }
        }
        if !total.broken.is_empty() {
            return Ok(Verdict::Broken(total));
        }
        // Other suites cannot vouch for code that only the missing one tests.
        let needed = |suite: &Suite| edits.paths().any(|path| suite.covers(path));
        let missed = not_run.iter().find(|(suite, _)| needed(suite));
        Ok(match missed.or(not_run.first().filter(|_| total.before.passed == 0)) {
            Some((suite, reason)) => Verdict::NotRun(format!("{}: {reason}", suite.label)),
            None if total.kept == 0 => {
                Verdict::NotRun("The change removes or skips every test that passed.".to_owned())
            }
            None => Verdict::Kept(total),
        })
    }

    /// Adds one suite's results to `total`, or says why it has nothing to compare.
    fn compare_suite(
        &self,
        runner: &Runner,
        edits: &Edits,
        progress: Progress,
        total: &mut TestComparison,
    ) -> Result<Option<String>> {
        let (mut before, after) = match runner.run_both(self.before, self.after)? {
            Ok(runs) => runs,
            Err(reason) => return Ok(Some(reason)),
        };
        let mut fates = judge(&before.report, &after.report, edits);
        if before.cached && fates.iter().any(Fate::is_broken) {
            // The date or the machine may have broken them since.
            progress("Running the earlier version again");
            before = runner.run(self.before)?;
            if let Some(reason) = before.unusable() {
                return Ok(Some(reason));
            }
            fates = judge(&before.report, &after.report, edits);
        }

        let mut timed_out = after.timed_out;
        for retry in 1..=RETRIES {
            let suspects = fates.iter().filter(|fate| fate.is_broken()).count();
            if suspects == 0 || timed_out {
                break;
            }
            progress(&format!("{suspects} stopped passing; retry {retry} of {RETRIES}"));
            // The whole suite: a test that another one now disturbs would pass on its own.
            let again = runner.run(self.after)?;
            timed_out = again.timed_out;
            let second_fates = judge(&before.report, &again.report, edits);
            for ((test, fate), second) in before.report.passed().zip(&mut fates).zip(second_fates) {
                if fate.is_broken() && !second.is_broken() {
                    total.flaky.push(test.id.clone());
                    *fate = second;
                }
            }
        }

        add_counts(&mut total.before, &before);
        add_counts(&mut total.after, &after);
        for (test, fate) in before.report.passed().zip(fates) {
            let name = test.id.clone();
            match fate {
                Fate::Kept => total.kept += 1,
                Fate::Changed { change, renamed_to, passes } => {
                    total.kept += u32::from(passes);
                    total.changed.push(ChangedTest { name, change, renamed_to });
                }
                Fate::Broken(detail) => total.broken.push(BrokenTest { name, detail }),
            }
        }
        Ok(None)
    }
}

fn add_counts(total: &mut TestCounts, run: &Run) {
    let is_first = *total == TestCounts::default();
    total.cached = run.cached && (is_first || total.cached);
    total.passed += run.report.count(Status::Passed);
    total.failed += run.report.count(Status::Failed) + run.report.faults.len() as u32;
    total.skipped += run.report.count(Status::Skipped);
    total.duration_ms += run.duration_ms;
}
