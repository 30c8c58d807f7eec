//! Verify: the base commit's checks, in a sandbox that the agent has never touched.

use std::time::{Duration, Instant};

use anyhow::Result;
use reflex_agent::Work;
use reflex_schema::{Breach, CheckResult, EventBody, Evidence, Outcome, Phase, TestComparison};

use super::branch::Line;
use super::implement::Attempt;
use super::session::Session;
use crate::baseline::{GateEdit, Verified, Verify};
use crate::ruling;
use crate::timeline::{Finding, count};

/// Fifteen minutes, less some for Branch, Review and Prepare.
const SESSION_TIME: Duration = Duration::from_secs(13 * 60);
const LEAST_TIME: Duration = Duration::from_secs(3 * 60);
const REPAIR: &str = include_str!("prompts/repair.md");

/// What was found in one repository.
pub(super) struct Verdict {
    pub repository: String,
    pub checks: Vec<CheckResult>,
    pub tests: Option<TestComparison>,
    pub gate_edits: Vec<GateEdit>,
    pub breaches: Vec<Breach>,
    /// The violations that the change itself suppresses.
    pub suppressed: Vec<Breach>,
    took: Duration,
}

impl Verdict {
    pub fn with(&self, outcome: Outcome) -> impl Iterator<Item = &CheckResult> {
        self.checks.iter().filter(move |check| check.outcome == outcome)
    }
}

pub(super) fn run(
    session: &Session,
    attempt: &Attempt,
    work: &Work,
) -> Result<(Finding, Vec<Verdict>)> {
    let deadline = Instant::now() + time_left(session, work);
    let mut verdicts = Vec::new();
    for (line, change) in session.changed() {
        let verdict = verify(session, line, &change.tree, &attempt.account, deadline)?;
        session.state().tries.verifying += verdict.took;
        count_prevented(session, &verdict);
        verdicts.push(verdict);
    }

    session.timeline.host.may_go_on()?;

    let names = |outcome| -> Vec<_> {
        verdicts.iter().flat_map(|verdict| verdict.with(outcome)).map(|it| &*it.name).collect()
    };
    let [passed, failed, not_run] = [Outcome::Passed, Outcome::Failed, Outcome::NotRun].map(names);
    let (outcome, summary) = if !failed.is_empty() {
        (Outcome::Failed, format!("Failed: {}", failed.join(", ")))
    } else if !not_run.is_empty() {
        let passed = count(passed.len(), "other check");
        (Outcome::NotRun, format!("No result from {}; {passed} passed", not_run.join(", ")))
    } else if passed.is_empty() {
        (Outcome::NotRun, "No check covers the changed files".to_owned())
    } else {
        (Outcome::Passed, format!("Passed: {}", passed.join(", ")))
    };
    let evidence = verdicts.iter().flat_map(|verdict| {
        let checks = Evidence::Checks {
            repository: verdict.repository.clone(),
            checks: verdict.checks.clone(),
            breaches: verdict.breaches.clone(),
        };
        std::iter::once(checks).chain(verdict.tests.clone().map(Evidence::Tests))
    });
    Ok((Finding { outcome, summary, evidence: evidence.collect() }, verdicts))
}

fn verify(
    session: &Session,
    line: &Line,
    changed: &reflex_git::Oid,
    message: &str,
    deadline: Instant,
) -> Result<Verdict> {
    let (timeline, started) = (session.timeline, Instant::now());
    let commands = Verify {
        workspace: &line.workspace,
        base: &line.base_tree,
        changed,
        deadline,
        is_cancelled: &|| timeline.host.is_cancelled(),
        progress: &|message| timeline.progress(Phase::Verify, message),
    };
    let must_stop = || timeline.host.is_cancelled() || Instant::now() >= deadline;
    let (verified, ruled) = rayon::join(
        || commands.run(),
        || ruling::check(&line.workspace, (&line.base_tree, changed), Some(message), &must_stop),
    );
    let (Verified { mut checks, tests, gate_edits }, ruled) = (verified?, ruled?);
    checks.extend(ruled.check);
    checks.extend(session.purpose.check.map(|check| check(&commands)).transpose()?);
    Ok(Verdict {
        repository: line.repository.clone(),
        checks,
        tests,
        gate_edits,
        breaches: ruled.breaches,
        suppressed: ruled.suppressed,
        took: started.elapsed(),
    })
}

/// What the models have left of a quarter of an hour, unless the settings name a time.
fn time_left(session: &Session, work: &Work) -> Duration {
    let set =
        session.request.models.budget().verify_seconds.map(|it| Duration::from_secs(it.into()));
    let allowed =
        set.unwrap_or_else(|| SESSION_TIME.saturating_sub(work.spent.time).max(LEAST_TIME));
    allowed.saturating_sub(session.state().tries.verifying)
}

/// A violation counts once it is gone, and not if it was only silenced.
fn count_prevented(session: &Session, verdict: &Verdict) {
    let Verdict { repository, breaches: found, suppressed, .. } = verdict;
    let mut breaches =
        session.state().caught.insert(repository.clone(), found.clone()).unwrap_or_default();
    breaches.retain(|old| {
        let mut left = found.iter().chain(suppressed);
        !left.any(|now| (&now.rule, &now.path) == (&old.rule, &old.path))
    });
    if !breaches.is_empty() {
        session.timeline.host.emit(EventBody::Prevented {
            repository: repository.clone(),
            breaches,
            scripted: false,
        });
    }
}

/// What to tell the agent, if something failed and there are tries and time for it.
pub(super) fn to_repair(session: &Session, verdicts: &[Verdict], work: &Work) -> Option<String> {
    let failed =
        || verdicts.iter().flat_map(|it| it.with(Outcome::Failed).map(move |check| (it, check)));
    let has_time =
        time_left(session, work) > verdicts.iter().map(|verdict| verdict.took).sum::<Duration>();
    let mut state = session.state();
    // What was red before may be the very thing to mend, so the agent hears of it once.
    let is_worth_it = failed().any(|(_, check)| !check.failed_on_base || state.tries.repairs == 0);
    if !(is_worth_it && has_time && state.tries.repairs < session.request.models.budget().repairs) {
        return None;
    }
    state.tries.repairs += 1;
    let failures = failed().map(|(Verdict { repository, .. }, check)| {
        let CheckResult { name, summary, output, .. } = check;
        let old = if check.failed_on_base { " It also fails without your change." } else { "" };
        format!("\n## {name}, in {repository}\n{summary}.{old}\n{output}\n")
    });
    Some(session.bench.secrets().redact(&(REPAIR.to_owned() + &failures.collect::<String>())))
}
