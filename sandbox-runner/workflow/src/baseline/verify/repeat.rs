//! Running the tests that a change adds again and again, to catch those that pass by chance.

use std::collections::{BTreeMap, HashSet};
use std::time::Instant;

use reflex_schema::{CheckResult, Outcome};

use super::{Finding, Verify};
use crate::baseline::report::{Status, failures_in_words};
use crate::baseline::runner::{Run, Runner};
use crate::baseline::{Baseline, Result, gate, suite};
use crate::config::{self, Config};
use crate::count;
use crate::environment::Environment;

const RUNS: usize = 10;
/// Slow suites get fewer, once they have had half of the time that is left.
const LEAST_RUNS: usize = 3;

/// One new test, over all the runs.
#[derive(Default)]
struct Record {
    passes: usize,
    runs: usize,
    failure: String,
}

impl Verify<'_> {
    /// Fails unless the change adds a test, and each one passes every time in a fresh sandbox.
    pub fn repeat_new_tests(&self) -> anyhow::Result<CheckResult> {
        let Self { workspace, base, changed, progress, .. } = *self;
        let (repo, checkout, started) =
            (&workspace.repo, workspace.checkout.as_deref(), Instant::now());
        let (config, changes) = (&Config::in_tree(repo, base)?, repo.changes(base, changed)?);
        let paths: Vec<_> = changes.iter().flat_map(|it| &it.after).map(|it| &*it.path).collect();
        let files = [&repo.entries(base, &[])?[..], &repo.entries(changed, &[])?];
        let suites = suite::touched_suites(repo, files, config, &paths)?;
        let (after, _) = gate::guard(repo, base, changed, &gate::scripts_of(suites.iter()))?;

        let environment = Environment::new(workspace.sandbox_settings()?, repo, checkout, config)?;
        let cache_dir = &repo.private_dir().join("tests");
        let versions = Baseline { repo, checkout, config, cache_dir, before: base, after: &after };
        let hurry = started + self.deadline.saturating_duration_since(started) / 2;
        let mut records = BTreeMap::new();
        let ran: Result<()> =
            environment.sandbox.halt().when(&|| self.reason_to_stop().is_some(), || {
                for suite in &suites {
                    let runner = Runner::new(&versions, &environment, suite, progress)?;
                    records.extend(self.repeat(&versions, &runner, hurry)?);
                }
                Ok(())
            });
        let finding = match self.reason_to_stop() {
            Some(reason) => Finding::new(Outcome::NotRun, reason),
            None => ran.map(|()| judge(&records))?,
        };
        Ok(finding.result("new tests, repeated", None, started.elapsed()))
    }

    fn repeat(
        &self,
        versions: &Baseline,
        runner: &Runner,
        hurry: Instant,
    ) -> Result<BTreeMap<String, Record>> {
        let before = runner.recall_or_run(versions.before)?;
        let old: HashSet<_> = before.report.tests.iter().map(|test| &test.id).collect();
        let (mut records, mut runs) = (BTreeMap::<String, Record>::new(), 0);
        while runs < LEAST_RUNS || (runs < RUNS && Instant::now() < hurry) {
            runs += 1;
            (self.progress)(&format!("Repeating {}: run {runs} of {RUNS}", runner.suite.label));
            let Run { report, .. } = runner.run(versions.after)?;
            for test in report.tests.iter().filter(|test| !old.contains(&test.id)) {
                let record = records.entry(test.id.clone()).or_default();
                match test.status {
                    Status::Passed => record.passes += 1,
                    Status::Failed => record.failure.clone_from(&test.detail),
                    Status::Skipped => record.failure = "It was skipped.".to_owned(),
                }
            }
            if records.is_empty() {
                break;
            }
        }
        records.values_mut().for_each(|record| record.runs = runs);
        Ok(records)
    }
}

fn judge(records: &BTreeMap<String, Record>) -> Finding {
    let Some(runs) = records.values().map(|record| record.runs).min() else {
        let advice = format!("A suite that is not detected needs a [[test]] in {}.", config::PATH);
        return Finding::new(Outcome::Failed, &format!("No new test ran\n{advice}"));
    };
    let unsteady: Vec<_> = records.iter().filter(|(_, it)| it.passes < it.runs).collect();
    let all = count(records.len(), "new test");
    if unsteady.is_empty() {
        return Finding::new(Outcome::Passed, &format!("{all} passed {runs} times in a row"));
    }
    let flaky = unsteady.iter().filter(|(_, record)| record.passes > 0).count();
    let named =
        |(id, it): &(&String, &Record)| format!("{id} (passed {} of {} runs)", it.passes, it.runs);
    let names: Vec<_> = unsteady.iter().map(named).collect();
    let failures = names.iter().zip(&unsteady).map(|(name, (_, it))| (&**name, &*it.failure));
    let summary = format!("Of {all}, {flaky} flaky and {} never passing", unsteady.len() - flaky);
    Finding::new(Outcome::Failed, &format!("{summary}\n{}", failures_in_words(failures)))
}
