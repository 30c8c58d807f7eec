//! A human's answer to a waiting session.

use axum::Json;
use reflex_schema::{
    ApprovedLesson, Decision, EventBody, Lesson, MAX_REQUEST_CHARS, MAX_STATEMENT_CHARS,
    NewDecision, Outcome, Phase, PhaseReport, Proposal, Session, SessionStatus,
};
use serde::Deserialize;

use super::log;
use crate::access::reach::Audience;
use crate::access::{Action, Caller, Principal};
use crate::db::{only, sql};
use crate::payload::Payload;
use crate::ports::Statement;
use crate::rollouts::authors::note_rewordings;
use crate::web::{Input, Path};
use crate::{App, Error, Result, text};

const MAX_REASON: usize = 2000;

#[derive(Deserialize)]
struct Asked {
    proposal: Option<Payload>,
    title: String,
    created_by: String,
    proposal_seq: Option<u32>,
    /// How many of its proposals have asked for a decision.
    proposals: u32,
}

/// An approval queues the job that acts on it. A rejection needs no runner, and ends the session.
pub async fn decide(
    app: App,
    caller: Caller,
    Path(id): Path,
    Input(decision): Input<NewDecision>,
) -> Result<Json<Session>> {
    answer(&app, &caller.may(Action::Decide)?, &id, decision, &[]).await.map(Json)
}

/// The statements of `also` join the batch.
pub async fn answer(
    app: &App,
    member: &Principal,
    id: &str,
    NewDecision { proposal_seq, mut decision }: NewDecision,
    also: &[Statement],
) -> Result<Session> {
    let query = sql!(
        "SELECT iif(status = 'waiting', proposal, NULL) AS proposal, title, created_by,
                proposal_seq, proposals
         FROM sessions WHERE workspace_id = ?1 AND id = ?2",
        member.workspace,
        id,
    );
    let [audience, asked] = app.each([Audience::query(&member.workspace, id), query]).await?;
    let audience = member.check_session(Action::Decide, audience)?;
    let asked: Asked = only(asked)?;
    let proposal = asked.proposal.ok_or_else(not_waiting)?;
    let proposed = app.load(&proposal).await?;
    // Whoever may write on the forge could push the planned change by hand.
    let is_theirs = asked.created_by == member.id
        || member.vouched_in.as_ref().is_some_and(|it| audience.is_only_in(it));
    match proposed {
        Proposal::Lessons { .. } => member.may_in_session(Action::DecideOnLessons, &audience)?,
        Proposal::Plan { .. } if !is_theirs => {
            member.may_in_session(Action::DecideOnOthersPlan, &audience)?;
        }
        _ => {}
    }
    let phase = check(&mut decision, &proposed)?;
    if proposal_seq.is_none() && asked.proposals > 1 {
        let advice = "This session has made several proposals. Name the one that you have read in \
            `proposal_seq`.";
        return Err(Error::Conflict(advice.into()));
    } else if proposal_seq.is_some() && proposal_seq != asked.proposal_seq {
        let advice = "That proposal has been replaced. Read the new one, and answer that.";
        return Err(Error::Conflict(advice.into()));
    }

    let now = app.now();
    let decided = EventBody::Decided { decision: decision.clone(), by: member.name.clone() };
    let mut statements = vec![log::append(id, &app.store(&member.workspace, &decided).await?, now)];
    let (action, detail) = for_audit(&decision, &proposed, asked.title);
    statements.push(app.audit(member, action, id, &detail));
    if let Proposal::Lessons { lessons, .. } = &proposed {
        statements.extend(note_rewordings(id, &member.id, &decision, lessons));
    }
    let is_rewritten = matches!(decision, Decision::Approve { plan: Some(_), .. });
    statements.extend(is_rewritten.then(|| member.direct(id, &audience)));
    match &decision {
        Decision::Approve { .. } => {
            let decision = app.store(&member.workspace, &decision).await?;
            statements.extend(app.enqueue(id, &member.id, Some(decision), None)?);
        }
        Decision::Reject { reason } => {
            let summary = match reason {
                None => format!("Rejected by {}", member.name),
                Some(reason) => format!("Rejected by {}: {reason}", member.name),
            };
            statements.push(log::append(id, &rejected(phase, &member.name)?, now));
            statements.extend(log::change_status(
                id,
                SessionStatus::Rejected,
                Some(&summary),
                now,
            )?);
        }
    }
    let undecided = sql!(
        "EXISTS (SELECT 1 FROM sessions WHERE id = ?1 AND status = 'waiting' AND proposal_seq IS ?2)",
        id,
        asked.proposal_seq,
    );
    if !app.batch_if(undecided, [statements, also.to_vec()].concat()).await? {
        return Err(not_waiting());
    }
    app.announce(&member.workspace, id).await
}

fn for_audit(decision: &Decision, proposal: &Proposal, title: String) -> (&'static str, String) {
    match (decision, proposal) {
        (Decision::Approve { .. }, Proposal::Lessons { lessons, .. }) => {
            let rules = decision.kept(lessons).into_iter().map(|lesson| lesson.rule.id);
            ("lessons.approved", format!("{title} ({})", Vec::from_iter(rules).join(", ")))
        }
        (Decision::Reject { .. }, Proposal::Lessons { .. }) => ("lessons.rejected", title),
        (Decision::Approve { .. }, _) => ("plan.approved", title),
        (Decision::Reject { .. }, _) => ("plan.rejected", title),
    }
}

fn not_waiting() -> Error {
    Error::Conflict("This session is not waiting for a decision. Its log shows where it is.".into())
}

fn rejected(phase: Phase, by: &str) -> Result<Payload> {
    Payload::inline(&EventBody::PhaseFinished(PhaseReport {
        phase,
        outcome: Outcome::NotRun,
        summary: format!("Rejected by {by}"),
        evidence: Vec::new(),
        duration_ms: 0,
    }))
}

/// Tidies a decision that fits the proposal, and gives the phase that waits for it.
fn check(decision: &mut Decision, proposal: &Proposal) -> Result<Phase> {
    let invalid = |message: &str| Err(Error::Invalid(message.into()));
    match (decision, proposal) {
        (_, Proposal::Question { .. }) => {
            let advice =
                "This session has asked a question. Answer it with a message, or cancel it.";
            return Err(Error::Conflict(advice.into()));
        }
        (Decision::Reject { reason }, _) => text::optional_prose("reason", reason, MAX_REASON)?,
        (Decision::Approve { lessons: Some(_), .. }, Proposal::Plan { .. }) => {
            return invalid("This session proposes a plan. Leave `lessons` out.");
        }
        (Decision::Approve { plan: Some(_), .. }, Proposal::Lessons { .. }) => {
            return invalid("This session proposes lessons. Leave `plan` out.");
        }
        (Decision::Approve { plan, .. }, Proposal::Plan { plan: proposed })
            if plan.as_deref().map(str::trim) == Some(proposed.trim()) =>
        {
            *plan = None;
        }
        (Decision::Approve { plan: Some(plan), .. }, _) => {
            *plan = text::prose("plan", plan, MAX_REQUEST_CHARS)?;
            if plan.is_empty() {
                return invalid("`plan` is empty. Leave it out to approve the proposed one.");
            }
        }
        (Decision::Approve { lessons: Some(approved), .. }, Proposal::Lessons { lessons, .. }) => {
            check_lessons(approved, lessons)?;
        }
        (Decision::Approve { .. }, _) => {}
    }
    Ok(if matches!(proposal, Proposal::Plan { .. }) { Phase::Plan } else { Phase::Remember })
}

fn check_lessons(approved: &[ApprovedLesson], proposed: &[Lesson]) -> Result<()> {
    let invalid = |message: String| Err(Error::Invalid(message));
    if approved.is_empty() {
        return invalid("Approve at least one lesson, or reject the proposal.".into());
    }
    for (index, choice) in approved.iter().enumerate() {
        if !proposed.iter().any(|lesson| lesson.rule.id == choice.id) {
            return invalid(format!("The proposal has no lesson {:?}.", choice.id));
        }
        if approved[..index].iter().any(|earlier| earlier.id == choice.id) {
            return invalid(format!("Name the lesson {:?} once.", choice.id));
        }
        if let Some(statement) = &choice.statement {
            text::line("statement", statement, MAX_STATEMENT_CHARS)?;
        }
    }
    Ok(())
}
