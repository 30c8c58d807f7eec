//! One suite on two versions, with retries for what seems broken.

use reflex_schema::{BrokenTest, ChangedTest, TestComparison, TestCounts};

use super::edits::Edits;
use super::judge::{Fate, judge};
use super::report::Status;
use super::runner::{Run, Runner};
use super::{Baseline, Result};
use crate::environment::Progress;

/// How often a suite is run again before a test that stopped passing counts as broken.
const RETRIES: u32 = 2;

pub struct Comparison {
    pub before: Run,
    /// It can be missing only if `before` is unusable.
    pub after: Option<Run>,
    /// For each test that passed before, unless `before` is unusable.
    fates: Vec<Fate>,
    pub flaky: Vec<String>,
}

impl Comparison {
    pub fn make(
        versions: &Baseline,
        runner: &Runner,
        edits: &Edits,
        progress: Progress,
    ) -> Result<Self> {
        let (before, after) = runner.run_both(versions.before, versions.after)?;
        let mut this = Self { before, after, fates: Vec::new(), flaky: Vec::new() };
        this.judge(edits);
        if this.before.cached && this.broken().next().is_some() {
            // The date or the machine may have broken them since.
            progress("Running the earlier version again");
            this.before = runner.run(versions.before)?;
            this.judge(edits);
        }

        let mut timed_out = this.after.as_ref().is_some_and(|run| run.timed_out);
        for retry in 1..=RETRIES {
            let suspects = this.broken().count();
            if suspects == 0 || timed_out {
                break;
            }
            progress(&format!("{suspects} stopped passing; retry {retry} of {RETRIES}"));
            // The whole suite: a test that another one now disturbs would pass on its own.
            let again = runner.run(versions.after)?;
            timed_out = again.timed_out;
            let earlier = &this.before.report;
            let second_fates = judge(earlier, &again.report, edits);
            for ((test, fate), second) in earlier.passed().zip(&mut this.fates).zip(second_fates) {
                if fate.is_broken() && !second.is_broken() {
                    this.flaky.push(test.id.clone());
                    *fate = second;
                }
            }
        }
        Ok(this)
    }

    /// The name of each broken test, and why.
    pub fn broken(&self) -> impl Iterator<Item = (&str, &str)> {
        self.before.report.passed().zip(&self.fates).filter_map(|(test, fate)| match fate {
            Fate::Broken(detail) => Some((test.id.as_str(), detail.as_str())),
            _ => None,
        })
    }

    pub fn add_to(self, total: &mut TestComparison) {
        add_counts(&mut total.before, &self.before);
        self.after.iter().for_each(|after| add_counts(&mut total.after, after));
        total.flaky.extend(self.flaky);
        for (test, fate) in self.before.report.passed().zip(self.fates) {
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
    }

    fn judge(&mut self, edits: &Edits) {
        let after = self.after.as_ref().filter(|_| self.before.unusable().is_none());
        let fates = after.map(|after| judge(&self.before.report, &after.report, edits));
        self.fates = fates.unwrap_or_default();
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
