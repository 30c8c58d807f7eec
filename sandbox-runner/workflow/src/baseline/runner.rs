//! One suite's runs in the sandbox.

use std::path::Path;
use std::thread;
use std::time::Duration;

use reflex_git::{Oid, Repo};
use reflex_sandbox::{Access, Error, Exit, Outcome, Session, Workspace};
use reflex_schema::CheckKind;
use serde::{Deserialize, Serialize};

use super::cache::Cache;
use super::report::{Report, Status, excerpt};
use super::suite::Suite;
use super::{Baseline, Result};
use crate::config;
use crate::environment::{Environment, Focus, Plan, Progress, report_refusals};

/// The place of the fault in a run whose set-up or services failed.
const PREPARATION: &str = "the preparation";

#[derive(Serialize, Deserialize)]
pub struct Run {
    pub report: Report,
    pub duration_ms: u32,
    pub timed_out: bool,
    #[serde(skip)]
    pub cached: bool,
}

impl Run {
    /// What `suite` reported in `session`, where it ended with `outcome`.
    pub fn read(suite: &Suite, session: &Session, root: &Path, outcome: &Outcome) -> Result<Self> {
        let files = session.reports()?;
        let mut report = Report::read(suite, root, &files);
        let seconds = outcome.duration.as_secs();
        let ending = match outcome.exit {
            Exit::TimedOut => Some(format!("ran out of time after {seconds} s")),
            Exit::Code(_) if outcome.limit.is_some() => Some(outcome.ending().to_owned()),
            Exit::Code(code) if files.is_empty() => {
                Some(format!("exited with {code} and no report"))
            }
            Exit::Code(code) => {
                (code != 0 && report.is_clean()).then(|| format!("exited with {code}"))
            }
        };
        if let Some(ending) = ending {
            let detail = format!("The test command {ending}.\n{}", excerpt(&outcome.output));
            report.fault("the test command", detail.trim_end());
        }
        let duration_ms = outcome.duration.as_millis() as u32;
        Ok(Self { report, duration_ms, timed_out: outcome.exit == Exit::TimedOut, cached: false })
    }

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
        if let Some(fault) = faults.iter().find(|fault| fault.place == PREPARATION) {
            return Some(fault.detail.clone());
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
    environment: &'a Environment<'a>,
    pub suite: &'a Suite,
    progress: Progress<'a>,
    time_limit: Duration,
    pub cache: Cache,
}

impl<'a> Runner<'a> {
    pub fn new(
        baseline: &Baseline<'a>,
        environment: &'a Environment<'a>,
        suite: &'a Suite,
        progress: Progress<'a>,
    ) -> Result<Self> {
        let cache = Cache::new(baseline, &environment.sandbox, suite)?;
        let time_limit = baseline.config.timeout_seconds.0;
        Ok(Self { repo: baseline.repo, environment, suite, progress, time_limit, cache })
    }

    /// The results for both trees. The later one is missing if it was not worth waiting for,
    /// because `before` gives nothing to compare with.
    pub fn run_both(&self, before: &Oid, after: &Oid) -> Result<(Run, Option<Run>)> {
        thread::scope(|scope| {
            // A compiler already uses every core, and the second build reuses the first.
            let beside = (!self.suite.compiles).then(|| scope.spawn(|| self.recall_or_run(after)));
            let before = self.recall_or_run(before)?;
            let after = match beside {
                Some(thread) => Some(thread.join().expect("a run does not panic")),
                None => before.unusable().is_none().then(|| self.recall_or_run(after)),
            };
            Ok((before, after.transpose()?))
        })
    }

    pub fn run(&self, tree: &Oid) -> Result<Run> {
        self.run_planned(tree, &self.plan(tree)?)
    }

    pub fn recall_or_run(&self, tree: &Oid) -> Result<Run> {
        let plan = self.plan(tree)?;
        match self.cache.load(tree, &plan.toolchains) {
            Some(run) => Ok(Run { cached: true, ..run }),
            None => self.run_planned(tree, &plan),
        }
    }

    pub fn plan(&self, tree: &Oid) -> Result<Plan> {
        Ok(self.environment.plan(tree, self.focus())?)
    }

    /// Runs the suite's script in a fresh sandbox. The inner error is a set-up or a service that
    /// failed, which a change can cause as it can any test's failure.
    pub fn execute(
        &self,
        tree: &Oid,
        plan: &Plan,
    ) -> Result<std::result::Result<(Session, Outcome), String>> {
        // Locked before the files are written: cargo rebuilds only what is newer than its last
        // build, which may have been of another version.
        let builds = self.suite.compiles.then(|| self.cache.lock_builds()).transpose()?;
        let access = Access {
            cache: builds.as_ref().map(|builds| builds.dir.clone()),
            ..self.environment.access()
        };
        let session = match self.prepare(tree, plan, &access) {
            Err(failure @ (Error::SetUp { .. } | Error::Service { .. })) => {
                let failure = failure.to_string();
                let (summary, output) = failure.split_once('\n').unwrap_or((&failure, ""));
                return Ok(Err(format!("{summary}\n{}", excerpt(output)).trim_end().to_owned()));
            }
            session => session?,
        };
        let outcome = match session.run(&self.suite.task(self.time_limit)) {
            // Its folder is gone.
            Err(failure @ Error::NotStarted(_)) => return Ok(Err(failure.to_string())),
            outcome => outcome?,
        };
        report_refusals(&session, self.progress);
        // No process may write the builds once they are unlocked.
        session.stop();
        Ok(Ok((session, outcome)))
    }

    fn run_planned(&self, tree: &Oid, plan: &Plan) -> Result<Run> {
        let run = match self.execute(tree, plan)? {
            Ok((session, outcome)) => Run::read(self.suite, &session, &session.root(), &outcome)?,
            Err(failure) => {
                let mut report = Report::default();
                report.fault(PREPARATION, &failure);
                Run { report, duration_ms: 0, timed_out: false, cached: false }
            }
        };
        // A fault is often a missing dependency, which the user is about to install.
        if run.report.faults.is_empty() && run.unusable().is_none() {
            self.cache.store(tree, &plan.toolchains, &run)?;
        }
        Ok(run)
    }

    fn prepare(&self, tree: &Oid, plan: &Plan, access: &Access) -> reflex_sandbox::Result<Session> {
        let toolchains = self.environment.install(plan, self.progress)?;
        let workspace = Workspace::new()?.with_tree(self.repo, tree, &toolchains)?;
        let session = self.environment.sandbox.start(workspace, access)?;
        if self.suite.kind == CheckKind::Tests {
            self.environment.start_services(&session, &toolchains, self.focus(), self.progress)?;
        }
        Ok(session)
    }

    fn focus(&self) -> Focus<'_> {
        Focus { dir: &self.suite.dir, registry: self.suite.registry }
    }
}
