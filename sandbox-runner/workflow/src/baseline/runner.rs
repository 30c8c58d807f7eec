//! One suite's runs in the sandbox.

use std::thread;
use std::time::Duration;

use reflex_git::{Oid, Repo};
use reflex_sandbox::{Exit, Outcome, Sandbox, Task, Toolchains, Workspace};
use serde::{Deserialize, Serialize};

use super::cache::Cache;
use super::report::{Report, Status, excerpt};
use super::suite::Suite;
use super::{Baseline, Result};
use crate::config;

#[derive(Serialize, Deserialize)]
pub struct Run {
    pub report: Report,
    pub duration_ms: u32,
    pub timed_out: bool,
    #[serde(skip)]
    pub cached: bool,
}

impl Run {
    /// Why this run cannot be what a change is compared with.
    pub fn unusable(&self) -> Option<String> {
        let Report { tests, faults } = &self.report;
        if self.timed_out {
            return Some(format!(
                "the tests ran out of time before the change. Raise `timeout_seconds` in {}.",
                config::PATH
            ));
        }
        if self.report.count(Status::Passed) > 0 {
            return None;
        }
        let failure = tests.iter().find(|test| test.status == Status::Failed);
        let detail = faults.first().map(|fault| &fault.detail).or(failure.map(|t| &t.detail));
        Some(match detail {
            None => "no test ran before the change.".to_owned(),
            Some(detail) => format!(
                "no test passed before the change. Install the project's dependencies, or name \
                 its test command in {}.\n{detail}",
                config::PATH
            ),
        })
    }
}

pub struct Runner<'a> {
    repo: &'a Repo,
    sandbox: &'a Sandbox,
    toolchains: &'a Toolchains,
    suite: &'a Suite,
    time_limit: Duration,
    cache: Cache,
}

impl<'a> Runner<'a> {
    pub fn new(
        baseline: &Baseline<'a>,
        sandbox: &'a Sandbox,
        toolchains: &'a Toolchains,
        suite: &'a Suite,
    ) -> Self {
        let Baseline { repo, config, cache_dir, .. } = *baseline;
        let cache = Cache::new(cache_dir, repo, suite, toolchains);
        Self { repo, sandbox, toolchains, suite, time_limit: config.timeout_seconds.0, cache }
    }

    /// The results for both trees, or why `before` gives nothing to compare with.
    pub fn run_both(
        &self,
        before: &Oid,
        after: &Oid,
    ) -> Result<std::result::Result<(Run, Run), String>> {
        thread::scope(|scope| {
            // A compiler already uses every core, and the second build reuses the first.
            let beside = (!self.suite.compiles).then(|| scope.spawn(|| self.recall_or_run(after)));
            let before = self.recall_or_run(before)?;
            if let Some(reason) = before.unusable() {
                return Ok(Err(reason));
            }
            let after = match beside {
                Some(thread) => thread.join().expect("a run does not panic"),
                None => self.recall_or_run(after),
            };
            Ok(Ok((before, after?)))
        })
    }

    pub fn run(&self, tree: &Oid) -> Result<Run> {
        // Locked before the files are written: cargo rebuilds only what is newer than its last
        // build, which may have been of another version.
        let builds = self.suite.compiles.then(|| self.cache.lock_builds()).transpose()?;
        let workspace = Workspace::of_tree(self.repo, tree, self.toolchains)?;
        let task = Task {
            dir: self.suite.dir.clone().into(),
            env: self.suite.env.clone(),
            time_limit: self.time_limit,
            cache: builds.as_ref().map(|builds| builds.dir.clone()),
            ..Task::shell(&self.suite.script)
        };
        let outcome = self.sandbox.run(&workspace, &task)?;
        let run = Run {
            report: self.read_report(&workspace, &outcome)?,
            duration_ms: outcome.duration.as_millis() as u32,
            timed_out: outcome.exit == Exit::TimedOut,
            cached: false,
        };
        // A fault is often a missing dependency, which the user is about to install.
        if run.report.faults.is_empty() && run.unusable().is_none() {
            self.cache.store(tree, &run)?;
        }
        Ok(run)
    }

    fn recall_or_run(&self, tree: &Oid) -> Result<Run> {
        match self.cache.load(tree) {
            Some(run) => Ok(Run { cached: true, ..run }),
            None => self.run(tree),
        }
    }

    fn read_report(&self, workspace: &Workspace, outcome: &Outcome) -> Result<Report> {
        let files = workspace.reports()?;
        let mut report = Report::read(self.suite, self.toolchains.root(), &files);
        let ending = match outcome.exit {
            Exit::TimedOut => format!("ran out of time after {} s", self.time_limit.as_secs()),
            Exit::Code(code) if files.is_empty() => format!("exited with {code} and no report"),
            Exit::Code(code) if code != 0 && report.is_clean() => format!("exited with {code}"),
            Exit::Code(_) => return Ok(report),
        };
        let detail = format!("The test command {ending}.\n{}", excerpt(&outcome.output));
        report.fault("the test command", detail.trim_end());
        Ok(report)
    }
}
