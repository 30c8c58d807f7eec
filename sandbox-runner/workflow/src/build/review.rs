//! Review: other models read the change, and none of the author's reasoning.

use anyhow::Result;
use reflex_agent::Work;
use reflex_schema::{Criterion, Evidence, Outcome, Phase, ReviewFinding, SessionKind};

use super::implement::Attempt;
use super::session::Session;
use super::verify::Verdict;
use crate::bench::Start;
use crate::context;
use crate::review::change::{Change, Subject};
use crate::review::outcome;
use crate::review::panel::{Brief, Panel};
use crate::timeline::Finding;

const REVISE: &str = include_str!("prompts/revise.md");

pub(super) struct Review {
    /// Those that nothing has spoken against.
    pub findings: Vec<ReviewFinding>,
    pub unmet: Vec<Criterion>,
    /// Why it is not a review of the whole change.
    pub gaps: Vec<String>,
    /// Whether the findings are about the change as it is now.
    is_new: bool,
}

pub(super) fn run(
    session: &Session,
    attempt: &Attempt,
    verdicts: &[Verdict],
    author: &mut Work,
) -> Result<(Finding, Review)> {
    let not_run = |reason: &str| {
        let (findings, gaps) = (session.state().findings.clone(), vec![reason.to_owned()]);
        Ok((Finding::not_run(reason), Review { findings, unmet: Vec::new(), gaps, is_new: false }))
    };
    let is_red = |verdict: &Verdict| verdict.with(Outcome::Failed).any(|it| !it.failed_on_base);
    if attempt.stopped.is_some() || verdicts.iter().any(is_red) {
        return not_run("The work is a draft");
    }
    if session.request.model(Phase::Review)?.is_none() {
        return not_run("No model is chosen for review");
    }

    let changes = session.changes();
    let subjects = changes.iter().map(|(line, change)| Subject {
        start: Start { tree: &change.tree, ..line.start() },
        before: &line.base_tree,
    });
    let subjects: Vec<_> = subjects.collect();
    let intent = {
        let state = session.state();
        let asked = state.requests.iter().map(String::as_str).chain(context::briefings(author));
        format!("{}\n\n## The plan\n\n{}", asked.collect::<Vec<_>>().join("\n\n"), state.plan)
    };
    let checks = verdicts.iter().flat_map(|verdict| {
        let place = &verdict.repository;
        verdict.checks.iter().map(move |it| format!("- {} ({place}): {}\n", it.name, it.summary))
    });
    let (change, checks) = (Change::read(&subjects)?, checks.collect::<String>());
    let brief = Brief {
        kind: SessionKind::Build,
        models: session.request.models,
        change: &change,
        commit: "",
        intent: &intent,
        confidential: "",
        checks: &checks,
        earlier: &[],
        bench: session.bench,
        spent: author.spent,
    };
    let mut panel = Panel::new(session.timeline.host, brief)?;
    let judged = panel.examine().and_then(|()| panel.refute(Phase::Review));
    let has_lost_a_reviewer = panel.has_lost_a_reviewer;
    let (review, spent) = panel.finish();
    author.spent = spent;
    judged?;
    // Verified work is not thrown away for want of a review.
    if review.files_read == 0 && !review.gaps.is_empty() && review.findings.is_empty() {
        return not_run(&review.gaps.join(". "));
    }

    let mut findings: Vec<_> = review.findings.iter().filter(|it| it.stands()).cloned().collect();
    if has_lost_a_reviewer {
        let mut earlier = session.state().findings.clone();
        earlier.retain(|old| findings.iter().all(|new| new.place() != old.place()));
        findings.extend(earlier);
    }
    session.state().findings.clone_from(&findings);
    let (unmet, gaps) = (review.unmet().cloned().collect(), review.gaps.clone());
    let (outcome, summary) = (outcome(&review), review.headline());
    let finding = Finding { outcome, summary, evidence: vec![Evidence::Review(review)] };
    Ok((finding, Review { findings, unmet, gaps, is_new: true }))
}

/// What to tell the author, who gets one chance to answer serious findings.
pub(super) fn to_revise(session: &Session, review: &Review) -> Option<String> {
    let serious = review.findings.iter().filter(|finding| finding.is_serious());
    let serious = serious.map(|it| format!("\n- {}: {} {}", it.place(), it.problem, it.reason));
    let unmet = review.unmet.iter().map(|it| format!("\n- Not met: {} {}", it.text, it.reason));
    let points: String = serious.chain(unmet).collect();
    let may = review.is_new
        && !points.is_empty()
        && !std::mem::replace(&mut session.state().tries.revised, true);
    may.then(|| format!("{REVISE}{points}"))
}
