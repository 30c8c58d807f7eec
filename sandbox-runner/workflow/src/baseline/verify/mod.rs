//! The lint checks, type checks and tests that a change touches, each in a fresh sandbox.

mod check;
mod repeat;
mod test_suite;

use std::collections::BTreeSet;
use std::num::NonZero;
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};
use std::{iter, thread};

use reflex_git::{Entry, Oid};
use reflex_schema::{CheckKind, CheckResult, Outcome, TestComparison};

use super::comparison::Comparison;
use super::edits::Edits;
use super::gate::{self, GateEdit};
use super::runner::Runner;
use super::suite::{self, Check, Suite};
use super::{Baseline, NO_SUITES, Result};
use crate::Workspace;
use crate::config::{self, Config};
use crate::environment::{Environment, Progress};

/// Checks also wait for files and services, so even a small machine runs this many at once.
const MIN_AT_ONCE: usize = 4;

pub struct Verify<'a> {
    pub workspace: &'a Workspace,
    /// The tree that the config and the commands come from.
    pub base: &'a Oid,
    pub changed: &'a Oid,
    pub deadline: Instant,
    pub is_cancelled: &'a (dyn Fn() -> bool + Sync),
    pub progress: Progress<'a>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Verified {
    /// Lint and type checks, then test suites. With no suite to run, one entry says so.
    pub checks: Vec<CheckResult>,
    /// All suites together, if any ran.
    pub tests: Option<TestComparison>,
    pub gate_edits: Vec<GateEdit>,
}

/// What one check or suite came to.
struct Finding {
    outcome: Outcome,
    summary: String,
    output: String,
    failed_on_base: bool,
    comparison: Option<Comparison>,
}

impl Finding {
    /// The first line of `text` is the summary, and the rest is output.
    fn new(outcome: Outcome, text: &str) -> Self {
        let (summary, output) = text.split_once('\n').unwrap_or((text, ""));
        let (summary, output) = (summary.to_owned(), output.trim().to_owned());
        Self { outcome, summary, output, failed_on_base: false, comparison: None }
    }

    /// It cannot run on the base either, so the change is not to blame.
    fn beyond_reach(text: &str) -> Self {
        Self { failed_on_base: true, ..Self::new(Outcome::NotRun, text) }
    }

    fn result(&self, name: &str, suite: Option<&Suite>, duration: Duration) -> CheckResult {
        CheckResult {
            name: name.to_owned(),
            kind: suite.map_or(CheckKind::Tests, |suite| suite.kind),
            command: suite.map(|suite| suite.label.clone()),
            outcome: self.outcome,
            summary: self.summary.clone(),
            output: self.output.clone(),
            failed_on_base: self.failed_on_base,
            duration_ms: duration.as_millis() as u32,
        }
    }
}

impl Verify<'_> {
    pub fn run(&self) -> anyhow::Result<Verified> {
        let Self { workspace, base, changed, progress, .. } = *self;
        let (repo, checkout) = (&workspace.repo, workspace.checkout.as_deref());
        let ((config, edits), (old_files, new_files)) = rayon::join(
            || rayon::join(|| Config::in_tree(repo, base), || Edits::between(repo, base, changed)),
            || rayon::join(|| repo.entries(base, &[]), || repo.entries(changed, &[])),
        );
        let (config, edits, files) = (&config?, &edits?, [&old_files?[..], &new_files?]);
        let paths: Vec<_> = edits.paths().collect();
        let (checks, suites) = rayon::join(
            || suite::touched_checks(repo, files[0], config, &paths),
            || suite::touched_suites(repo, files, config, &paths),
        );
        let (mut checks, suites) = (checks?, suites?);
        let (guarded, mut gate_edits) =
            gate::guard(repo, base, changed, &gate::scripts_of(suites.iter()))?;
        let edited = |scripts: BTreeSet<String>| -> Vec<_> {
            paths.iter().copied().filter(|path| scripts.contains(*path)).collect()
        };
        let of_checks = edited(gate::scripts_of(checks.iter().map(|check| &check.suite)));
        gate_edits.extend(
            of_checks.iter().map(|&path| GateEdit { path: path.to_owned(), overruled: true }),
        );
        gate_edits.sort_by(|one, other| one.path.cmp(&other.path));
        gate_edits.dedup_by(|one, other| one.path == other.path);
        let has_suites = !suites.is_empty();
        checks.extend(suites.into_iter().map(|suite| Check { name: suite.label.clone(), suite }));

        let environment = Environment::new(workspace.sandbox_settings()?, repo, checkout, config)?;
        let (isolation, cache_dir) =
            (environment.sandbox.name(), &repo.private_dir().join("tests"));
        let versions =
            Baseline { repo, checkout, config, cache_dir, before: base, after: &guarded };
        let findings = self.run_all(&environment, &checks, |Check { name, suite }| {
            let holds =
                |files: &[Entry]| files.iter().any(|f| Path::new(&f.path).starts_with(&suite.dir));
            if holds(files[0]) && !holds(files[1]) {
                return Ok(Finding::new(Outcome::NotRun, "The change removes its folder"));
            }
            progress(&format!("Running {name}, in {isolation}"));
            let runner = Runner::new(&versions, &environment, suite, progress)?;
            match suite.kind {
                CheckKind::Tests => test_suite::find(&versions, &runner, edits, progress),
                _ => {
                    let scripts = edited(gate::scripts_of([suite].into_iter()));
                    let after = &gate::with_scripts_of(repo, base, &guarded, &scripts)?;
                    check::find(&Baseline { after, ..versions }, &runner, &paths)
                }
            }
        })?;

        let mut verified = Verified { checks: Vec::new(), tests: None, gate_edits };
        for (check, (finding, duration)) in checks.iter().zip(findings) {
            verified.checks.push(finding.result(&check.name, Some(&check.suite), duration));
            if let Some(comparison) = finding.comparison {
                let total = verified.tests.get_or_insert_default();
                total.isolation = isolation.to_owned();
                total.commands.push(check.name.clone());
                comparison.add_to(total);
            }
        }
        if !has_suites {
            let reason = format!("{NO_SUITES}. Name a test command in {}.", config::PATH);
            let finding = Finding::beyond_reach(&reason);
            verified.checks.push(finding.result("tests", None, Duration::ZERO));
        }
        Ok(verified)
    }

    /// Runs `checks` side by side. Those that the deadline or a cancellation cuts off are not run.
    fn run_all(
        &self,
        environment: &Environment,
        checks: &[Check],
        find: impl Fn(&Check) -> Result<Finding> + Sync,
    ) -> Result<Vec<(Finding, Duration)>> {
        let (next, stopped_for) = (AtomicUsize::new(0), OnceLock::new());
        let is_due = || self.reason_to_stop().map(|why| stopped_for.get_or_init(|| why)).is_some();
        let take_next = || {
            let number = next.fetch_add(1, Ordering::Relaxed);
            let (started, found) = (Instant::now(), find(checks.get(number)?));
            // A halt can look like any failure, so nothing that ends after it counts.
            let not_run = |reason: &&str| Ok(Finding::new(Outcome::NotRun, reason));
            Some((number, stopped_for.get().map_or(found, not_run), started.elapsed()))
        };
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        let mut findings: Vec<_> = environment.sandbox.halt().when(&is_due, || {
            thread::scope(|scope| {
                let work = |_| scope.spawn(|| Vec::from_iter(iter::from_fn(take_next)));
                let workers: Vec<_> =
                    (0..checks.len().min(cores.max(MIN_AT_ONCE))).map(work).collect();
                workers
                    .into_iter()
                    .flat_map(|worker| worker.join().expect("a check does not panic"))
                    .collect()
            })
        });
        findings.sort_by_key(|(number, ..)| *number);
        findings.into_iter().map(|(_, found, duration)| Ok((found?, duration))).collect()
    }

    fn reason_to_stop(&self) -> Option<&'static str> {
        if (self.is_cancelled)() {
            return Some("The session was cancelled before it ended");
        }
        (Instant::now() >= self.deadline).then_some("The session's time ran out before it ended")
    }
}
