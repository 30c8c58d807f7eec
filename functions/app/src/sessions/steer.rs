//! Stopping a session, and taking up one that failed.

use axum::Json;
use reflex_schema::{Session, SessionStatus};

use super::{log, messages};
use crate::access::{Action, Caller, Principal};
use crate::db::sql;
use crate::ports::Statement;
use crate::web::Path;
use crate::{App, Error, Result, rollouts};

/// A running session ends when its runner has stopped, or has lost its lease.
pub async fn cancel(app: App, caller: Caller, Path(id): Path) -> Result<Json<Session>> {
    stop(&app, &caller.may(Action::Steer)?, &id, &[]).await.map(Json)
}

/// The statements of `also` join the batch.
pub async fn stop(app: &App, member: &Principal, id: &str, also: &[Statement]) -> Result<Session> {
    loop {
        let session = app.session_for(member, Action::Steer, id).await?;
        let statements = match session.status {
            SessionStatus::Cancelled => return Ok(session),
            SessionStatus::Running => {
                let flag = format!(
                    "UPDATE jobs SET cancelled_after = {}, cancelled_by = ?2
                     WHERE session_id = ?1 AND state = 'leased'",
                    messages::LAST,
                );
                vec![sql!(flag, id, member.name)]
            }
            SessionStatus::Queued | SessionStatus::Waiting => {
                let summary = log::cancelled_by(&member.name);
                let mut statements =
                    log::change_status(id, SessionStatus::Cancelled, Some(&summary), app.now())?;
                statements.push(sql!("UPDATE jobs SET state = 'done' WHERE session_id = ?1", id));
                statements
            }
            _ => return Err(Error::Conflict("This session has already ended.".into())),
        };
        if app.batch_if(log::is_unchanged(&session), [statements, also.to_vec()].concat()).await? {
            return app.announce(&member.workspace, id).await;
        }
    }
}

/// Queues the turn that failed once more. An approval that it carried stands, in its giver's name.
pub async fn retry(app: App, caller: Caller, Path(id): Path) -> Result<Json<Session>> {
    take_up(&app, &caller.may(Action::Steer)?, &id, &[]).await.map(Json)
}

/// The statements of `also` join the batch.
pub async fn take_up(
    app: &App,
    member: &Principal,
    id: &str,
    also: &[Statement],
) -> Result<Session> {
    let not_failed = || Error::Conflict("Only a session that has failed can be retried.".into());
    let session = app.session_for(member, Action::Steer, id).await?;
    if session.status != SessionStatus::Failed {
        return Err(not_failed());
    }
    rollouts::proposal::check_retry(app, &session).await?;
    app.admit_more(member, &session).await?;

    let note = format!("Retried by {}", member.name);
    let mut statements = log::change_status(id, SessionStatus::Queued, Some(&note), app.now())?;
    statements.push(sql!(
        "INSERT INTO jobs (id, workspace_id, session_id, decision, created_by, created_at, queued_at)
         SELECT ?2, workspace_id, session_id, decision,
                iif(decision IS NULL, ?3, created_by), iif(decision IS NULL, ?4, created_at), ?4
         FROM jobs WHERE session_id = ?1 ORDER BY number DESC LIMIT 1",
        id,
        app.new_id("job"),
        member.id,
        app.now(),
    ));
    if !app.batch_if(log::is_unchanged(&session), [statements, also.to_vec()].concat()).await? {
        return Err(not_failed());
    }
    app.announce(&member.workspace, id).await
}
