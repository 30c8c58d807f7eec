//! A test suite. Unlike a correction, a change must also pass the tests that it adds.

use std::collections::HashSet;

use reflex_schema::Outcome;

use super::Finding;
use crate::baseline::comparison::Comparison;
use crate::baseline::edits::Edits;
use crate::baseline::report::{Status, failures_in_words};
use crate::baseline::runner::Runner;
use crate::baseline::{Baseline, Result};
use crate::environment::Progress;
use crate::{config, count};

pub fn find(
    versions: &Baseline,
    runner: &Runner,
    edits: &Edits,
    progress: Progress,
) -> Result<Finding> {
    let mut comparison = Comparison::make(versions, runner, edits, progress)?;
    if comparison.after.is_none() {
        comparison.after = Some(runner.recall_or_run(versions.after)?);
    }
    let finding = judge(&comparison);
    let comparison = (finding.outcome != Outcome::NotRun).then_some(comparison);
    Ok(Finding { comparison, ..finding })
}

fn judge(comparison: &Comparison) -> Finding {
    let (before, after) = (&comparison.before, comparison.after.as_ref().expect("it has run"));
    if before.timed_out {
        let advice = format!("Raise `timeout_seconds` in {}", config::PATH);
        return Finding::beyond_reach(&format!("The base's tests ran out of time. {advice}"));
    }
    let old_failures: HashSet<_> = before.report.failures().map(|(name, _)| name).collect();
    let mut failures: Vec<_> = comparison.broken().collect();
    let mut judged: HashSet<_> = before.report.passed().map(|test| test.id.as_str()).collect();
    judged.extend(&old_failures);
    // A fault that broke tests is already in their details, unless a retry got past it.
    let explains = !failures.is_empty() || !comparison.flaky.is_empty();
    judged
        .extend(after.report.faults.iter().filter(|_| explains).map(|fault| fault.place.as_str()));
    let broken = failures.len();
    failures.extend(after.report.failures().filter(|(name, _)| !judged.contains(name)));

    let passed = after.report.count(Status::Passed) as usize + comparison.flaky.len();
    let still_failing = after.report.failures().filter(|(name, _)| old_failures.contains(name));
    let counts = [
        (broken, "stopped passing"),
        (failures.len() - broken, "new and failing"),
        (comparison.flaky.len(), "passed only on a retry"),
        (still_failing.count(), "failed on the base too"),
    ];
    let mut summary = format!("{} passed", count(passed, "test"));
    for (number, what) in counts.into_iter().filter(|(number, _)| *number > 0) {
        summary += &format!("; {number} {what}");
    }
    if !failures.is_empty() {
        let output = failures_in_words(failures.into_iter());
        return Finding::new(Outcome::Failed, &format!("{summary}\n{output}"));
    }
    match before.unusable() {
        _ if passed > 0 => Finding::new(Outcome::Passed, &summary),
        Some(reason) => Finding::beyond_reach(&format!("Nothing passes: {reason}")),
        None => Finding::new(Outcome::Failed, "The change removes or skips every test that passed"),
    }
}
