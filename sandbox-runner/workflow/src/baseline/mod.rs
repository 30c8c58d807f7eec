//! Whether a change keeps the repository's own tests and checks passing.

mod cache;
mod comparison;
mod definitions;
mod edits;
mod gate;
mod judge;
mod live;
mod report;
mod runner;
mod suite;
mod verify;

use std::io;
use std::path::Path;

use reflex_git::{Oid, Repo, TreeEdit};
use reflex_sandbox::Settings;
use reflex_schema::TestComparison;

use self::comparison::Comparison;
use self::edits::Edits;
pub use self::gate::GateEdit;
pub use self::live::{LiveResult, LiveTests};
use self::runner::Runner;
use self::suite::Suite;
pub use self::verify::{Verified, Verify};
use crate::config::{self, Config};
use crate::environment::{Environment, Progress};

const NO_SUITES: &str =
    "No pytest, node:test, Jest, Vitest, Mocha, cargo, go, Maven or Gradle tests were found";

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
                "{NO_SUITES}. Name a test command in {}.",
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
            let compared = Comparison::make(self, &runner, edits, progress)?;
            match compared.before.unusable() {
                None => {
                    compared.add_to(&mut total);
                    total.commands.push(suite.label.clone());
                }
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
}
