//! The long poll in which a runner asks for work.

use std::time::Duration;

use axum::Json;
use axum::response::{IntoResponse, Response};
use http::StatusCode;
use reflex_schema::{
    Claim, Job, ProposalKind, PullHead, Repository, SessionKind, SessionStatus, TEST_SOURCES_HEADER,
};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{MAX_WAIT_SECONDS, topic};
use crate::access::reach::{Audience, may_route_to};
use crate::access::{Action, Caller, Principal, runners};
use crate::db::{decode, list, only, sql};
use crate::forge::Connection;
use crate::payload::Payload;
use crate::ports::Statement;
use crate::sessions::{log, messages};
use crate::web::Input;
use crate::{App, Error, Result, sources, text};

const TICK_EVERY_MS: i64 = 5000;
const MAX_MODELS: usize = 100;

/// A job is leased only at the start of a request. Not every host notices when a waiting runner
/// dies, and a lease given to one would hold the job up until it expired.
pub async fn claim(app: App, caller: Caller, Input(mut claim): Input<Claim>) -> Result<Response> {
    let runner = caller.may(Action::RunJobs)?;
    check_mode(&app, &claim)?;
    claim.models.truncate(MAX_MODELS);
    claim.models.iter_mut().for_each(|model| model.name = text::shorten(&model.name, 200));
    let report = sql!(
        "UPDATE principals SET isolation = ?2, models = ?3 WHERE id = ?1",
        runner.id,
        claim.isolation.map(|name| text::shorten(&name, 100)),
        list(&claim.models),
    );
    let seen = runners::seen(&runner.id, app.now());
    if !app.batch(vec![seen, report, sources::take_request(&runner.id)]).await?.is_empty() {
        return Ok((StatusCode::NO_CONTENT, [(TEST_SOURCES_HEADER, "1")]).into_response());
    }
    app.tick().await?;

    while let Some(queued) = app.first(oldest_queued(&app, &runner)).await? {
        if let Some(job) = lease(&app, &runner, queued).await? {
            return Ok(Json(job).into_response());
        }
    }
    wait_for_job(&app, &runner, claim.wait_seconds.min(MAX_WAIT_SECONDS)).await?;
    Ok(StatusCode::NO_CONTENT.into_response())
}

fn check_mode(app: &App, claim: &Claim) -> Result<()> {
    match (app.config.is_demo(), claim.demo && claim.models.is_empty(), claim.demo) {
        (true, false, _) => Err(Error::Forbidden(
            "This server is a public demo. Start its runner with --demo, and with no model.",
        )),
        (false, _, true) => {
            Err(Error::Forbidden("This server is no public demo. Start its runner without --demo."))
        }
        _ => Ok(()),
    }
}

#[derive(Deserialize)]
struct Queued {
    id: String,
    session_id: String,
    workspace_id: String,
}

fn oldest_queued(app: &App, runner: &Principal) -> Statement {
    let select = "SELECT id, session_id, workspace_id FROM jobs WHERE state = 'queued'";
    if app.config.is_demo() {
        return sql!(format!("{select} ORDER BY number LIMIT 1"));
    }
    sql!(format!("{select} AND workspace_id = ?1 ORDER BY number LIMIT 1"), runner.workspace)
}

/// Nothing, if another runner was quicker. The checkpoint may be large, and is passed on unparsed.
async fn lease(
    app: &App,
    runner: &Principal,
    queued: Queued,
) -> Result<Option<Job<Box<RawValue>>>> {
    #[derive(Deserialize)]
    struct Work {
        title: String,
        kind: SessionKind,
        pull: Option<PullHead>,
        hold_out: Vec<String>,
        task: Payload,
        checkpoint: Option<Payload>,
        decision: Option<Payload>,
        plan: Option<Payload>,
    }

    let Queued { id, session_id, workspace_id } = queued;
    let (lease, now) = (app.new_id("lease"), app.now());
    let still_queued = sql!("(SELECT state FROM jobs WHERE id = ?1) = 'queued'", id);
    let take = format!(
        "UPDATE jobs SET state = 'leased', lease = ?2, lease_expires_at = ?3, runner_id = ?4,
                         attempts = attempts + 1, events_received = 0, heard = {}
         WHERE id = ?1",
        messages::LAST,
    );
    let mut statements = vec![sql!(take, id, lease, now + app.lease_ms(), runner.id)];
    statements.extend(log::change_status(&session_id, SessionStatus::Running, None, now)?);
    if !app.batch_if(still_queued, statements).await? {
        return Ok(None);
    }
    app.ports.signal.notify(&log::topic(&session_id)).await;

    let queries = [
        sql!(
            "SELECT title, kind, pull AS \"pull:json\", task, checkpoint, decision,
                    (SELECT json_group_array(place.id) FROM session_repositories AS used
                     JOIN repositories AS place ON place.id = used.repository_id
                     WHERE session_number = sessions.number AND holds_out_skills) AS \"hold_out:json\",
                    iif(decision IS NOT NULL AND proposal_kind = ?2, proposal, NULL) AS plan
             FROM jobs JOIN sessions ON sessions.id = session_id WHERE jobs.id = ?1",
            id,
            ProposalKind::Plan,
        ),
        sql!(
            "SELECT * FROM session_repositories JOIN repositories ON id = repository_id
             WHERE session_number = (SELECT number FROM sessions WHERE id = ?1) ORDER BY position",
            session_id,
        ),
        messages::after(&session_id, 0),
        Connection::all(&workspace_id),
        Audience::query(&workspace_id, &session_id),
    ];
    let [work, repositories, unheard, forges, audience] = app.each(queries).await?;
    let Some(work) = decode::<Work>(work)?.pop() else { return Ok(None) };
    let audience: Audience = only(audience)?;
    let starter = app.starter_of(&session_id).await?;
    let mut repositories: Vec<Repository> = decode(repositories)?;
    if repositories.is_empty() {
        repositories = app.repositories(&workspace_id).await?;
        repositories.retain(|it| may_route_to(&it.id, &audience, starter.as_ref()));
    }
    let forges: Vec<Connection> = decode(forges)?;
    let is_linked = |it: &&Repository| forges.iter().any(|forge| forge.path_of(it).is_some());
    let teaches = matches!(work.kind, SessionKind::Learn | SessionKind::Revise);
    let lessons = match repositories.first().filter(|it| teaches && is_linked(it)) {
        Some(repository) => Some(app.lesson_branch(&repository.id, work.pull.is_some()).await?),
        None => None,
    };
    let task = app.load(&work.task).await?;
    Ok(Some(Job {
        findings: app.earlier_findings(&session_id, &task).await?,
        rollout: app.rollout_order(&session_id, work.kind).await?,
        lessons,
        pull: work.pull,
        hold_out: work.hold_out,
        linked: repositories.iter().filter(is_linked).map(|it| it.id.clone()).collect(),
        id,
        lease,
        lease_seconds: app.config.lease_seconds,
        session_id,
        title: work.title,
        role: starter.map(|starter| starter.role_in(&audience)).unwrap_or_default(),
        repositories,
        task,
        checkpoint: app.load_optional(work.checkpoint.as_ref()).await?,
        decision: app.load_optional(work.decision.as_ref()).await?,
        proposal: app.load_optional(work.plan.as_ref()).await?,
        messages: messages::load(app, unheard).await?,
    }))
}

async fn wait_for_job(app: &App, runner: &Principal, seconds: u32) -> Result<()> {
    let deadline = app.now() + i64::from(seconds) * 1000;
    let (topic, mut mark) = (topic(&runner.workspace), None);
    while let Ok(left @ 1..) = u64::try_from((deadline - app.now()).min(TICK_EVERY_MS)) {
        mark = Some(app.ports.signal.wait(&topic, mark, Duration::from_millis(left)).await);
        let wanted = [oldest_queued(app, runner), sources::is_requested(&runner.id)];
        if app.each(wanted).await?.iter().any(|rows| !rows.is_empty()) {
            break;
        }
        app.tick().await?;
    }
    Ok(())
}
