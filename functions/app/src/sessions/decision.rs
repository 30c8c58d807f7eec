//! A human's answer to a waiting session.

use axum::Json;
use reflex_schema::{
    Decision, EventBody, MAX_STATEMENT_CHARS, Outcome, Phase, PhaseReport, Proposal, Session,
    SessionStatus,
};

use super::log;
use crate::access::{Action, Caller};
use crate::db::sql;
use crate::payload::Payload;
use crate::web::{Input, Path};
use crate::{App, Error, Result, jobs, text};

const MAX_REASON: usize = 2000;

/// An approval queues the job that acts on it. A rejection needs no runner, and ends the session.
pub async fn decide(
    app: App,
    caller: Caller,
    Path(id): Path,
    Input(decision): Input<Decision>,
) -> Result<Json<Session>> {
    let member = caller.may(Action::Decide)?;
    let stored = app.session(&member.workspace, &id).await?;
    let waiting = stored.session.status == SessionStatus::Waiting;
    let proposal = stored.proposal.filter(|_| waiting).ok_or_else(not_waiting)?;
    check(&decision, &app.load(&proposal).await?)?;

    let now = app.now();
    let decided = EventBody::Decided { decision: decision.clone(), by: member.name.clone() };
    let mut statements =
        vec![log::append(&id, &app.store(&member.workspace, &decided).await?, now)];
    match &decision {
        Decision::Approve { .. } => {
            let decision = app.store(&member.workspace, &decision).await?;
            statements.extend(app.enqueue(&id, &member, Some(decision))?);
        }
        Decision::Reject { reason } => {
            let summary = match reason.as_deref().map(str::trim) {
                None | Some("") => format!("Rejected by {}", member.name),
                Some(reason) => format!("Rejected by {}: {reason}", member.name),
            };
            statements.push(log::append(&id, &nothing_remembered(&member.name)?, now));
            statements.extend(log::change_status(
                &id,
                SessionStatus::Rejected,
                Some(&summary),
                now,
            )?);
        }
    }
    let undecided = sql!(
        "EXISTS (SELECT 1 FROM sessions WHERE id = ?1 AND status = 'waiting' AND proposal = ?2)",
        id,
        proposal,
    );
    if !app.batch_if(undecided, statements).await? {
        return Err(not_waiting());
    }
    app.ports.signal.notify(&log::topic(&id)).await;
    app.ports.signal.notify(&jobs::topic(&member.workspace)).await;
    Ok(Json(app.session(&member.workspace, &id).await?.session))
}

fn not_waiting() -> Error {
    Error::Conflict("This session is not waiting for a decision. Its log shows where it is.".into())
}

fn nothing_remembered(rejected_by: &str) -> Result<Payload> {
    Payload::inline(&EventBody::PhaseFinished(PhaseReport {
        phase: Phase::Remember,
        outcome: Outcome::NotRun,
        summary: format!("Rejected by {rejected_by}"),
        evidence: Vec::new(),
        duration_ms: 0,
    }))
}

fn check(decision: &Decision, proposal: &Proposal) -> Result<()> {
    let Proposal::Lessons { lessons: proposed, .. } = proposal else { return Ok(()) };
    let invalid = |message: String| Err(Error::Invalid(message));
    match decision {
        Decision::Reject { reason: Some(reason) } if reason.chars().count() > MAX_REASON => {
            invalid(format!("Shorten `reason` to {MAX_REASON} characters."))
        }
        Decision::Reject { .. } | Decision::Approve { lessons: None, .. } => Ok(()),
        Decision::Approve { lessons: Some(approved), .. } if approved.is_empty() => {
            invalid("Approve at least one lesson, or reject the proposal.".into())
        }
        Decision::Approve { lessons: Some(approved), .. } => {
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
    }
}
