//! Prepare: commit, describe and push. What is red or unfinished goes out as a draft that says so.

use anyhow::Result;
use reflex_agent::{Work, one_line};
use reflex_schema::{Delivery, Evidence, Outcome, Severity};

use super::branch::Line;
use super::concerns;
use super::description::Description;
use super::implement::{Attempt, UNFINISHED};
use super::review::Review;
use super::session::Session;
use super::verify::Verdict;
use crate::timeline::Finding;
use crate::{Push, branches};

const DRAFT_TRAILER: &str = "\nReflex-Draft: ";
const REASON_CHARS: usize = 1000;

pub(super) struct Found<'a> {
    pub attempt: &'a Attempt,
    pub verdicts: &'a [Verdict],
    pub review: &'a Review,
}

impl Found<'_> {
    pub fn is_ready(&self) -> bool {
        draft_reasons(self).is_empty()
    }
}

/// Returns a line about what was delivered.
pub(super) fn run(session: &Session, found: &Found, work: &Work) -> Result<(Finding, String)> {
    let (changed, account) = (session.changed(), &found.attempt.account);
    // Repositories that change together are ready together.
    let draft_reasons = draft_reasons(found);
    let trailers: String =
        draft_reasons.iter().map(|why| format!("{DRAFT_TRAILER}{why}")).collect();
    let own = branches::trailer(session.request.session_id);
    let message = format!("{account}\n{trailers}\n{own}\n");

    let mut accounts = session.state().accounts.clone();
    let is_new = changed.iter().any(|(line, change)| change.tree != line.parent_tree);
    if is_new || accounts.last().is_none_or(|last| last.starts_with(UNFINISHED)) {
        accounts.retain(|earlier| !earlier.starts_with(UNFINISHED));
        accounts.push(account.clone());
    }
    let mut evidence = Vec::new();
    for ((line, change), verdict) in changed.iter().zip(found.verdicts) {
        let mut commit = line.parent.clone();
        // The tip's trailers say whether the branch is a draft, so a change in that is a commit too.
        if change.tree != line.parent_tree
            || line.merge.is_some()
            || is_draft(line)? == draft_reasons.is_empty()
        {
            let parents = [&line.parent].into_iter().chain(line.merge.as_ref().map(|_| &line.base));
            commit = line.workspace.repo.commit_tree(&change.tree, parents, &message)?;
            session.timeline.host.publish(&Push {
                repository: &line.repository,
                branch: &line.branch,
                commit: &commit,
                expected: line.tip.as_ref(),
            })?;
            session.note_pushed(line, &commit);
        }

        let concerns = concerns::of(change, verdict, found.review, session.is_confidential());
        let others = changed.iter().map(|(other, _)| &*other.repository);
        let state = session.state();
        let mut spent = state.spent_earlier;
        spent += work.spent;
        let description = Description {
            state: &state,
            plan_heading: session.purpose.plan_heading,
            accounts: &accounts,
            draft_reasons: &draft_reasons,
            concerns: &concerns,
            checks: &verdict.checks,
            changes: &change.diffs.changes,
            siblings: others.filter(|name| *name != line.repository).collect(),
            isolation: session.bench.isolation(),
            spent,
            gaps: session.context.gaps(),
            is_confidential: session.is_confidential(),
        };
        evidence.push(Evidence::Delivery(Delivery {
            repository: line.repository.clone(),
            branch: line.branch.clone(),
            commit: commit.to_string(),
            base: line.base.to_string(),
            title: accounts[0].lines().next().unwrap_or_default().to_owned(),
            description: description.to_string(),
            draft_reasons: draft_reasons.clone(),
            ci_decides: ci_decides(found),
            concerns,
        }));
    }
    session.state().accounts = accounts;

    let branch = &changed[0].0.branch;
    let summary = match draft_reasons.first() {
        None => format!("{branch} is ready for review"),
        Some(reason) => format!("{branch} is a draft: {reason}"),
    };
    Ok((Finding::passed(&summary, evidence), summary))
}

fn is_draft(line: &Line) -> Result<bool> {
    Ok(line.workspace.repo.message(&line.parent)?.contains(DRAFT_TRAILER))
}

fn draft_reasons(Found { attempt, verdicts, review }: &Found) -> Vec<String> {
    let unfinished = attempt.stopped.iter().map(|why| format!("The agent did not finish: {why}"));
    let red = verdicts.iter().flat_map(|verdict| {
        let place =
            if verdicts.len() > 1 { format!(" in {}", verdict.repository) } else { String::new() };
        verdict.checks.iter().filter_map(move |check| {
            let fault = match check.outcome {
                Outcome::Failed if check.failed_on_base => "fails, as it does without this change",
                Outcome::Failed => "fails",
                // A change that hangs its tests must not look better than one that fails them.
                Outcome::NotRun if !check.failed_on_base => "did not finish",
                Outcome::NotRun | Outcome::Passed => return None,
            };
            Some(format!("{}{place} {fault} ({})", check.name, check.summary))
        })
    });
    let critical = review.findings.iter().filter(|it| it.severity == Severity::Critical);
    let critical =
        critical.map(|it| format!("The review has a critical finding at {}", it.place()));
    unfinished.chain(red).chain(critical).map(|reason| one_line(&reason, REASON_CHARS)).collect()
}

/// A check that fails without the change too may only lack something here.
fn ci_decides(Found { attempt, verdicts, review }: &Found) -> bool {
    let mut checks = verdicts.iter().flat_map(|verdict| &verdict.checks);
    attempt.stopped.is_none()
        && checks.all(|check| check.outcome == Outcome::Passed || check.failed_on_base)
        && review.findings.iter().all(|finding| finding.severity != Severity::Critical)
}
