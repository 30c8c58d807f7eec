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
use crate::db::{decode, only, sql};
use crate::forge::Connection;
use crate::operation::tallies;
use crate::payload::Payload;
use crate::ports::Statement;
use crate::sessions::{log, messages};
use crate::web::Input;
use crate::{App, Error, Result, repositories, sources};

const TICK_EVERY_MS: i64 = 5000;

/// A job is leased only at the start of a request. Not every host notices when a waiting runner
/// dies, and a lease given to one would hold the job up until it expired.
pub async fn claim(app: App, caller: Caller, Input(claim): Input<Claim>) -> Result<Response> {
    let runner = caller.may(Action::RunJobs)?;
    check_mode(&app, &claim)?;
    let (instance, seconds) = (runners::instance_id(&claim.instance), claim.wait_seconds);
    let [described, seen] = runners::report(&runner, claim, app.now());
    let (test, next) = (sources::take_request(&runner.id), next_queued(&app, &runner));
    let [_, _, test, tick, mut queued] =
        app.each([described, seen, test, app.turn_to_tick(), next.clone()]).await?;
    if !tick.is_empty() {
        app.keep_house().await?;
        queued = app.batch(vec![next.clone()]).await?;
    }
    if !test.is_empty() {
        return Ok((StatusCode::NO_CONTENT, [(TEST_SOURCES_HEADER, "1")]).into_response());
    }

    while app.meter.has_room()
        && let Some(first) = decode(queued)?.pop()
    {
        if let Some(job) = lease(&app, &runner, &instance, first).await? {
            return Ok(Json(job).into_response());
        }
        queued = app.batch(vec![next.clone()]).await?;
    }
    wait_for_job(&app, &runner, seconds.min(MAX_WAIT_SECONDS)).await?;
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

/// Repositories take turns. The trigger `place_in_queue` has given each job its round.
fn next_queued(app: &App, runner: &Principal) -> Statement {
    sql!(
        "SELECT id, session_id, workspace_id FROM jobs INDEXED BY queue
         WHERE state = 'queued' AND (?2 OR workspace_id = ?1) ORDER BY round, number LIMIT 1",
        runner.workspace,
        app.config.is_demo(),
    )
}

/// Nothing, if another runner was quicker. The checkpoint may be large, and is passed on unparsed.
async fn lease(
    app: &App,
    runner: &Principal,
    instance: &str,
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
                         instance = ?5, attempts = attempts + 1, events_received = 0, heard = {}
         WHERE id = ?1",
        messages::LAST,
    );
    let mut statements = vec![sql!(take, id, lease, now + app.lease_ms(), runner.id, instance)];
    statements.push(tallies::claimed(&id, now));
    statements.extend(log::change_status(&session_id, SessionStatus::Running, None, now)?);
    if !app.batch_if(still_queued, statements).await? {
        return Ok(None);
    }
    tracing::debug!(session = session_id, job = id, runner = runner.id, "leased a job");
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
        repositories::of_session(&session_id),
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
    while app.meter.has_room()
        && let Ok(left @ 1..) = u64::try_from((deadline - app.now()).min(TICK_EVERY_MS))
    {
        mark = Some(app.ports.signal.wait(&topic, mark, Duration::from_millis(left)).await);
        let looks =
            [next_queued(app, runner), sources::is_requested(&runner.id), app.turn_to_tick()];
        let [queued, test, tick] = app.each(looks).await?;
        if !tick.is_empty() {
            app.keep_house().await?;
        }
        if !queued.is_empty() || !test.is_empty() {
            break;
        }
    }
    Ok(())
}
