//! Review: a second model reads the change, and none of the author's reasoning.

use std::fmt::Write;

use anyhow::Result;
use reflex_agent::{Error, Work};
use reflex_schema::{Evidence, Outcome, Phase, ReviewFinding, Severity};
use schemars::JsonSchema;
use serde::Deserialize;

use super::implement::Attempt;
use super::session::Session;
use super::verify::Verdict;
use crate::timeline::{Finding, count};

const ROLE: (Phase, &str) = (Phase::Review, include_str!("prompts/review.md"));
const REVISE: &str = include_str!("prompts/revise.md");
const LISTED_FILES: usize = 200;

pub(super) struct Review {
    pub findings: Vec<ReviewFinding>,
    /// Why it is not a review of the whole change.
    pub gap: Option<String>,
    /// Whether the findings are about the change as it is now.
    is_new: bool,
}

#[derive(Deserialize, JsonSchema)]
struct Answer {
    #[schemars(length(max = 20))]
    findings: Vec<ReviewFinding>,
}

pub(super) fn run(
    session: &Session,
    attempt: &Attempt,
    verdicts: &[Verdict],
    author: &mut Work,
) -> Result<(Finding, Review)> {
    let not_run = |reason: &str| {
        let findings = session.state().findings.clone();
        Ok((
            Finding::not_run(reason),
            Review { findings, gap: Some(reason.to_owned()), is_new: false },
        ))
    };
    let is_red = |verdict: &Verdict| verdict.with(Outcome::Failed).any(|it| !it.failed_on_base);
    if attempt.stopped.is_some() || verdicts.iter().any(is_red) {
        return not_run("The work is a draft");
    }
    let Some(model) = session.request.model(Phase::Review)? else {
        return not_run("No model is chosen for review");
    };

    let (briefing, unshown) = briefing(session, verdicts)?;
    // One budget covers both of them.
    let mut work = Work { spent: author.spent, ..Work::on(briefing) };
    let answer = session.with_agent(ROLE, &model, &mut work, |agent, _, work| agent.ask(work));
    author.spent = work.spent;
    let mut findings = match answer {
        Ok(Answer { findings }) => findings,
        Err(error @ (Error::Cancelled | Error::Host(_))) => return Err(error.into()),
        // Verified work is not thrown away for want of a review.
        Err(error) => return not_run(&error.to_string()),
    };
    for finding in &mut findings {
        finding.problem = session.bench.secrets().redact(&finding.problem);
    }
    findings.sort_by_key(|finding| finding.severity as u8);
    session.state().findings.clone_from(&findings);

    let gap =
        (unshown > 0).then(|| format!("The diff of {} was not shown", count(unshown, "file")));
    let serious = findings.iter().filter(|finding| finding.severity != Severity::Minor).count();
    let found = match findings.len() {
        0 => "No findings".to_owned(),
        all => format!("{}, {serious} serious", count(all, "finding")),
    };
    let (outcome, summary) = match &gap {
        _ if serious > 0 => (Outcome::Failed, found),
        Some(gap) => (Outcome::NotRun, format!("{gap}. {found} in the rest")),
        None => (Outcome::Passed, found),
    };
    let evidence = vec![Evidence::Findings { findings: findings.clone() }];
    Ok((Finding { outcome, summary, evidence }, Review { findings, gap, is_new: true }))
}

/// What the reviewer is told, and the number of changed files whose diff is not in it.
fn briefing(session: &Session, verdicts: &[Verdict]) -> Result<(String, usize)> {
    let state = session.state();
    let mut text =
        format!("# Request\n\n{}\n\n# Plan\n\n{}\n", state.requests.join("\n\n"), state.plan);
    let mut unshown = 0;
    for ((line, change), verdict) in session.changed().iter().zip(verdicts) {
        writeln!(text, "\n# The change in {}\n", line.repository)?;
        for check in &verdict.checks {
            writeln!(text, "- {}: {}", check.name, check.summary)?;
        }
        text.extend(change.diffs.shown.iter().flat_map(|file| ["\n", &file.patch]));
        let is_shown = |path: &&str| change.diffs.shown.iter().any(|file| file.path == *path);
        let paths = change.diffs.changes.iter().map(|change| change.path());
        let others: Vec<_> = paths.filter(|path| !is_shown(path)).collect();
        for path in others.iter().take(LISTED_FILES) {
            writeln!(text, "Also changed, and not shown: {path}")?;
        }
        unshown += others.len();
    }
    Ok((session.bench.secrets().redact(&text), unshown))
}

/// What to tell the author, who gets one chance to answer serious findings.
pub(super) fn to_revise(session: &Session, review: &Review) -> Option<String> {
    let serious = review.findings.iter().filter(|finding| finding.severity != Severity::Minor);
    let points: String = serious.map(|it| format!("\n- {}: {}", place(it), it.problem)).collect();
    let may = review.is_new
        && !points.is_empty()
        && !std::mem::replace(&mut session.state().tries.revised, true);
    may.then(|| format!("{REVISE}{points}"))
}

pub(super) fn place(finding: &ReviewFinding) -> String {
    finding.line.map_or_else(|| finding.path.clone(), |line| format!("{}:{line}", finding.path))
}
