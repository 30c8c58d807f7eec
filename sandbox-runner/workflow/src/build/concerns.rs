//! What no check can settle, so that a human must look at it. Each is a line of Markdown.

use reflex_agent::one_line;
use reflex_rules::markdown::{as_text, code_span};
use reflex_rules::memory::is_memory_path;
use reflex_schema::{
    Breach, CheckKind, Outcome, ReviewFinding, Room, SKILLS_DIR, TestChange, TestComparison,
};

use super::review::Review;
use super::session::Change;
use super::verify::Verdict;
use crate::timeline::count;

/// Where the usual CI services look for their jobs.
const CI_PATHS: [&str; 6] =
    [".github/", ".gitea/", ".gitlab-ci.yml", ".circleci/", ".buildkite/", "Jenkinsfile"];
/// Each kind has room of its own, so that many of one cannot hide another.
const KIND_BYTES: usize = 3_000;
const LINE_CHARS: usize = 600;

/// The review's findings are a model's words, so a confidential session leaves them out.
pub(super) fn of(
    change: &Change,
    verdict: &Verdict,
    review: &Review,
    is_confidential: bool,
) -> Vec<String> {
    let left_out = change.left_out.iter().map(|(path, why)| {
        format!("{} was left out of the branch: {why}.", code_span(&path.to_string_lossy()))
    });
    let kinds = [
        verdict.tests.as_ref().map(tests).unwrap_or_default(),
        gate(change, verdict),
        gaps(verdict, review),
        rules(verdict),
        left_out.collect(),
        if is_confidential { Vec::new() } else { findings(review) },
    ];
    kinds.into_iter().flat_map(fitted).collect()
}

fn fitted(mut lines: Vec<String>) -> Vec<String> {
    let mut room = Room(KIND_BYTES);
    let fitting = lines.iter().take_while(|line| room.takes(line));
    let rest = lines.split_off(fitting.count());
    lines.extend((!rest.is_empty()).then(|| format!("And {} more of that kind.", rest.len())));
    lines
}

fn tests(tests: &TestComparison) -> Vec<String> {
    let skipped = tests.after.skipped.saturating_sub(tests.before.skipped) as usize;
    let skipped =
        (skipped > 0).then(|| format!("{} skipped than before.", count(skipped, "more test")));
    let mut changed: Vec<_> = tests.changed.iter().collect();
    changed.sort_by_key(|test| (test.change != TestChange::Removed, test.renamed_to.is_some()));
    let changed = changed.into_iter().map(|test| {
        let what = match (test.change, &test.renamed_to) {
            (_, Some(name)) => format!("renamed to {}", code_span(name)),
            (TestChange::Removed, _) => "removed".to_owned(),
            _ => "edited".to_owned(),
        };
        format!("Test {} was {what}.", code_span(&test.name))
    });
    let flaky = tests.flaky.iter().map(|name| format!("Test {} is flaky.", code_span(name)));
    skipped.into_iter().chain(changed).chain(flaky).collect()
}

/// Edits to whatever judges or directs a change.
fn gate(change: &Change, verdict: &Verdict) -> Vec<String> {
    const OVERRULED: &str = " The base's version was used.";
    let of_checks = verdict.gate_edits.iter().map(|edit| {
        (
            &edit.path,
            "the checks",
            if edit.overruled { OVERRULED } else { " The results depend on it." },
        )
    });
    let paths = change.diffs.changes.iter().flat_map(|it| it.sides());
    let mut paths: Vec<_> = paths.map(|entry| &entry.path).collect();
    paths.dedup();
    let others = paths.into_iter().filter_map(|path| match path {
        _ if verdict.gate_edits.iter().any(|edit| edit.path == *path) => None,
        _ if is_memory_path(path) || path.starts_with(SKILLS_DIR) => {
            Some((path, "agents", OVERRULED))
        }
        _ => CI_PATHS.iter().any(|prefix| path.starts_with(prefix)).then_some((path, "CI", "")),
    });
    let line = |(path, what, effect): (&String, _, _)| {
        format!("{} steers {what}, and was changed.{effect}", code_span(path))
    };
    of_checks.chain(others).map(line).collect()
}

fn gaps(verdict: &Verdict, review: &Review) -> Vec<String> {
    let is_tested = verdict.checks.iter().any(|check| check.kind == CheckKind::Tests);
    let untested = (!is_tested).then(|| "No tests cover the changed files.".to_owned());
    let unread = review.gaps.iter().map(|gap| format!("The review is incomplete. {gap}."));
    let not_run =
        verdict.with(Outcome::NotRun).map(|it| format!("{} did not run: {}", it.name, it.summary));
    unread
        .chain(untested)
        .chain(not_run)
        .map(|line| as_text(&one_line(&line, LINE_CHARS)))
        .collect()
}

fn rules(verdict: &Verdict) -> Vec<String> {
    let line = |breach: &Breach, what| {
        let place = code_span(&format!("{}:{}", breach.path, breach.line));
        format!("Rule {} is {what} at {place}.", code_span(&breach.rule))
    };
    let suppressed = verdict.suppressed.iter().map(|breach| line(breach, "suppressed"));
    suppressed.chain(verdict.breaches.iter().map(|breach| line(breach, "broken"))).collect()
}

fn findings(review: &Review) -> Vec<String> {
    let unmet = review.unmet.iter().map(|it| {
        format!(
            "Not met: {}",
            as_text(&one_line(&format!("{} ({})", it.text, it.reason), LINE_CHARS))
        )
    });
    let line = |finding: &ReviewFinding| {
        let place = code_span(&one_line(&finding.place(), LINE_CHARS));
        let problem = as_text(&one_line(&finding.problem, LINE_CHARS));
        format!("{:?} finding at {place}: {problem}", finding.severity)
    };
    let (serious, minor): (Vec<_>, Vec<_>) = review.findings.iter().partition(|it| it.is_serious());
    serious.into_iter().map(line).chain(unmet).chain(minor.into_iter().map(line)).collect()
}
