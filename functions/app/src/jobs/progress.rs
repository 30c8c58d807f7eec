//! What a runner reports while it works.

use http::StatusCode;
use reflex_schema::{Checkpoint, EventBatch, EventBody, Heartbeat};

use super::MAX_BODY_BYTES;
use super::lease::Lease;
use crate::access::{Action, Caller};
use crate::db::sql;
use crate::sessions::log;
use crate::web::{Input, Path};
use crate::{App, Error, Result};

const MAX_BATCH_EVENTS: usize = 500;

pub async fn heartbeat(
    app: App,
    caller: Caller,
    Path(job): Path,
    Input(heartbeat): Input<Heartbeat>,
) -> Result<StatusCode> {
    let runner = caller.may(Action::RunJobs)?;
    Lease::find(&app, &runner, &job, &heartbeat.lease).await?.write(&app, Vec::new()).await?;
    Ok(StatusCode::NO_CONTENT)
}

pub async fn add_events(
    app: App,
    caller: Caller,
    Path(job): Path,
    Input(batch): Input<EventBatch, MAX_BODY_BYTES>,
) -> Result<StatusCode> {
    let runner = caller.may(Action::RunJobs)?;
    if batch.events.len() > MAX_BATCH_EVENTS {
        return Err(Error::Invalid(format!("Send at most {MAX_BATCH_EVENTS} events at a time.")));
    }
    if !batch.events.iter().all(is_from_runner) {
        return Err(Error::Invalid("A runner reports phases. The server logs the rest.".into()));
    }

    // A retry can overtake the request that it repeats. The slower one then counts again.
    loop {
        let lease = Lease::find(&app, &runner, &job, &batch.lease).await?.held(&app)?;
        let received = lease.events_received;
        let repeated = received.checked_sub(batch.offset).ok_or_else(|| {
            Error::Conflict(format!("Events are missing. Send them from offset {received}."))
        })?;
        let mut statements = Vec::new();
        for event in batch.events.iter().skip(repeated as usize) {
            let body = app.store(&runner.workspace, event).await?;
            statements.push(log::append(&lease.session_id, &body, app.now()));
        }
        statements.push(sql!(
            "UPDATE jobs SET events_received = events_received + ?2 WHERE lease = ?1",
            lease.lease,
            statements.len(),
        ));
        if lease.write_at(&app, Some(received), statements).await? {
            app.ports.signal.notify(&log::topic(&lease.session_id)).await;
            return Ok(StatusCode::NO_CONTENT);
        }
    }
}

/// A runner must not be able to log an approval that nobody gave.
fn is_from_runner(event: &EventBody) -> bool {
    match event {
        EventBody::PhaseStarted { .. }
        | EventBody::PhaseProgress { .. }
        | EventBody::PhaseFinished(_)
        | EventBody::AgentSaid { .. }
        | EventBody::ToolStarted { .. }
        | EventBody::Console { .. }
        | EventBody::ToolFinished { .. }
        | EventBody::DiffChanged { .. }
        | EventBody::Spent { .. }
        | EventBody::Prevented { .. } => true,
        EventBody::StatusChanged { .. }
        | EventBody::ApprovalRequested { .. }
        | EventBody::Decided { .. }
        | EventBody::PersonSaid { .. }
        | EventBody::Routed { .. } => false,
    }
}

pub async fn checkpoint(
    app: App,
    caller: Caller,
    Path(job): Path,
    Input(checkpoint): Input<Checkpoint, MAX_BODY_BYTES>,
) -> Result<StatusCode> {
    let runner = caller.may(Action::RunJobs)?;
    let lease = Lease::find(&app, &runner, &job, &checkpoint.lease).await?.held(&app)?;
    let replaced = lease.payloads(&app).await?.checkpoint;
    let state = app.store(&runner.workspace, &checkpoint.state).await?;
    let save = sql!("UPDATE sessions SET checkpoint = ?2 WHERE id = ?1", lease.session_id, state);
    lease.write(&app, vec![save]).await?;
    if let Some(replaced) = replaced {
        app.discard(&replaced).await;
    }
    Ok(StatusCode::NO_CONTENT)
}
