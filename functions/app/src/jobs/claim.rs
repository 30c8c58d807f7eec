//! The long poll in which a runner asks for work.

use std::time::Duration;

use axum::Json;
use axum::response::{IntoResponse, Response};
use http::StatusCode;
use reflex_schema::{Claim, Job, SessionStatus};
use serde::Deserialize;

use super::topic;
use crate::access::{Action, Caller, Principal, runners};
use crate::db::{decode, sql};
use crate::payload::Payload;
use crate::ports::Statement;
use crate::sessions::log;
use crate::web::Input;
use crate::{App, Result, text};

/// Under the 30 seconds after which proxies commonly give up.
const MAX_WAIT_SECONDS: u32 = 25;
const TICK_EVERY_MS: i64 = 5000;

/// A job is leased only at the start of a request. Not every host notices when a waiting runner
/// dies, and a lease given to one would hold the job up until it expired.
pub async fn claim(app: App, caller: Caller, Input(claim): Input<Claim>) -> Result<Response> {
    let runner = caller.may(Action::RunJobs)?;
    let isolation = claim.isolation.map(|name| text::shorten(&name, 100));
    let report = sql!("UPDATE principals SET isolation = ?2 WHERE id = ?1", runner.id, isolation);
    app.batch(vec![runners::seen(&runner.id, app.now()), report]).await?;
    app.tick().await?;

    while let Some(queued) = app.first(oldest_queued(&runner)).await? {
        if let Some(job) = lease(&app, &runner, queued).await? {
            return Ok(Json(job).into_response());
        }
    }
    wait_for_job(&app, &runner, claim.wait_seconds.min(MAX_WAIT_SECONDS)).await?;
    Ok(StatusCode::NO_CONTENT.into_response())
}

#[derive(Deserialize)]
struct Queued {
    id: String,
    session_id: String,
}

fn oldest_queued(runner: &Principal) -> Statement {
    sql!(
        "SELECT id, session_id FROM jobs WHERE state = 'queued' AND workspace_id = ?1
         ORDER BY number LIMIT 1",
        runner.workspace,
    )
}

/// Nothing, if another runner was quicker.
async fn lease(app: &App, runner: &Principal, queued: Queued) -> Result<Option<Job>> {
    #[derive(Deserialize)]
    struct Work {
        task: Payload,
        checkpoint: Option<Payload>,
        decision: Option<Payload>,
    }

    let Queued { id, session_id } = queued;
    let (lease, now) = (app.new_id("lease"), app.now());
    let still_queued = sql!("(SELECT state FROM jobs WHERE id = ?1) = 'queued'", id);
    let mut statements = vec![sql!(
        "UPDATE jobs SET state = 'leased', lease = ?2, lease_expires_at = ?3, runner_id = ?4,
                         attempts = attempts + 1, events_received = 0
         WHERE id = ?1",
        id,
        lease,
        now + app.lease_ms(),
        runner.id,
    )];
    statements.extend(log::change_status(&session_id, SessionStatus::Running, None, now)?);
    if !app.batch_if(still_queued, statements).await? {
        return Ok(None);
    }
    app.ports.signal.notify(&log::topic(&session_id)).await;

    let queries = [
        sql!(
            "SELECT task, checkpoint, decision FROM jobs JOIN sessions ON sessions.id = session_id
             WHERE jobs.id = ?1",
            id,
        ),
        sql!(
            "SELECT * FROM repositories WHERE id = (SELECT repository_id FROM sessions WHERE id = ?1)",
            session_id,
        ),
    ];
    let [work, repository] = app.each(queries).await?;
    let (Some(work), Some(repository)) = (decode::<Work>(work)?.pop(), decode(repository)?.pop())
    else {
        return Ok(None);
    };
    Ok(Some(Job {
        id,
        lease,
        lease_seconds: app.config.lease_seconds,
        session_id,
        repository,
        task: app.load(&work.task).await?,
        checkpoint: app.load_optional(work.checkpoint.as_ref()).await?,
        decision: app.load_optional(work.decision.as_ref()).await?,
    }))
}

async fn wait_for_job(app: &App, runner: &Principal, seconds: u32) -> Result<()> {
    let deadline = app.now() + i64::from(seconds) * 1000;
    let (topic, mut mark) = (topic(&runner.workspace), None);
    while let Ok(left @ 1..) = u64::try_from((deadline - app.now()).min(TICK_EVERY_MS)) {
        mark = Some(app.ports.signal.wait(&topic, mark, Duration::from_millis(left)).await);
        if app.any(oldest_queued(runner)).await? {
            break;
        }
        app.tick().await?;
    }
    Ok(())
}
