//! The end of a runner's turn.

use http::StatusCode;
use reflex_schema::{
    Decision, Ending, EventBody, Finish, Proposal, Published, RuleVersions, SessionKind,
    SessionStatus, Task,
};

use super::lease::{Guard, Lease};
use crate::access::reach::{Audience, may_route_to};
use crate::access::{Action, Caller};
use crate::db::{only, sql};
use crate::forge::{lessons, offers};
use crate::metrics::branches;
use crate::ports::Statement;
use crate::reviews::rounds;
use crate::rules::{self, Approval};
use crate::sessions::{self, log, search, task};
use crate::skills::inventory;
use crate::web::{Input, Path};
use crate::{App, Error, Result, rollouts, schedules, text};

/// A routed task holds its request's images, and those of the answers to its questions.
const MAX_BODY_BYTES: usize = 32 << 20;

pub async fn finish(
    app: App,
    caller: Caller,
    Path(job): Path,
    Input(finish): Input<Finish, MAX_BODY_BYTES>,
) -> Result<StatusCode> {
    let runner = caller.may(Action::RunJobs)?;
    // A message or a cancel can come between reading the job and writing, and change the outcome.
    loop {
        let lease = Lease::find(&app, &runner, &job, &finish.lease).await?;
        if lease.is_finished() {
            return Ok(StatusCode::NO_CONTENT);
        }
        let lease = lease.held(&app)?;
        let mut statements = ending(&app, &lease, &finish).await?;
        statements.push(sql!("UPDATE jobs SET state = 'done' WHERE lease = ?1", lease.lease));
        if let Some((repository, merged)) =
            lease.repository_id.as_ref().zip(finish.merged_rules.as_ref())
        {
            statements.extend(rules::reconcile(repository, merged, &lease.lease)?);
            let by = lease.account(app.now());
            statements.extend(rollouts::tracking::reconcile(&by, repository, merged, &lease.lease));
            if let Some(found) = &finish.merged_skills {
                statements.extend(inventory::reconcile(&app, repository, found, &lease.lease));
            }
            if matches!(lease.kind, SessionKind::Revise | SessionKind::Check) {
                statements.extend(lessons::settle_merges(repository, &lease.lease));
            }
        }
        if lease.write_if(&app, Guard::Steering, statements).await? {
            tracing::debug!(session = lease.session_id, runner = runner.id, "a job ended");
            app.wake_all(&lease.workspace_id, &lease.session_id).await;
            return Ok(StatusCode::NO_CONTENT);
        }
    }
}

async fn ending(app: &App, lease: &Lease, finish: &Finish) -> Result<Vec<Statement>> {
    // The job itself carried the messages up to `lease.heard`, whatever became of them.
    let heard = finish.heard.clamp(lease.heard, lease.last_message);
    let end =
        |status, summary: Option<&String>| conclude(app, lease, heard, status, summary.cloned());
    match &finish.ending {
        Ending::Cancelled => end(SessionStatus::Cancelled, None),
        Ending::Waiting { .. } | Ending::Routed { .. } if lease.cancelled_after.is_some() => {
            end(SessionStatus::Cancelled, None)
        }
        Ending::Waiting { proposal } if lease.learns_unasked() => {
            put_forward(app, lease, proposal).await
        }
        Ending::Waiting { proposal } => {
            let mut statements = Vec::new();
            if lease.last_message <= heard {
                statements.extend(propose(app, lease, proposal).await?);
            }
            Ok([statements, end(SessionStatus::Waiting, None)?].concat())
        }
        Ending::Routed { task, repositories, .. } if lease.kind == SessionKind::Triage => {
            match objection_to_build(app, lease, task).await? {
                None => {
                    route(app, lease, finish.heard.min(heard), task.clone(), repositories, "").await
                }
                Some(why) => {
                    end(SessionStatus::Completed, Some(&format!("No Build was started. {why}")))
                }
            }
        }
        Ending::Routed { task, repositories, title } => {
            route(app, lease, finish.heard.min(heard), task.clone(), repositories, title).await
        }
        Ending::Completed { summary, published } => {
            let mut statements = end(SessionStatus::Completed, Some(summary))?;
            if let Some(published) = published {
                let in_force = finish.merged_rules.as_ref();
                statements.extend(index_approved(app, lease, published, in_force).await?);
                statements.push(branches::record_published(&lease.account(app.now()), published));
            }
            Ok(statements)
        }
        Ending::Refused { summary } => end(SessionStatus::Refused, Some(summary)),
        Ending::Failed { summary } => {
            let mut statements = end(SessionStatus::Failed, Some(summary))?;
            // Nobody would know otherwise that Reflex has stopped learning.
            statements.extend(lease.learns_unasked().then(|| sessions::enlist(&lease.session_id)));
            Ok(statements)
        }
    }
}

/// Moves the session to `status`. If someone has said something after `heard`, it is queued instead.
/// A cancel overrules what was said before it, and nothing that was said after.
pub(super) fn conclude(
    app: &App,
    lease: &Lease,
    heard: u32,
    status: SessionStatus,
    summary: Option<String>,
) -> Result<Vec<Statement>> {
    let cancelled = lease.cancelled_by.as_deref().filter(|_| status == SessionStatus::Cancelled);
    let summary = summary.or_else(|| cancelled.map(log::cancelled_by));
    match &lease.last_speaker {
        Some(speaker) if lease.last_message > lease.cancelled_after.unwrap_or(heard) => {
            app.enqueue(&lease.session_id, speaker, None, summary.as_deref())
        }
        _ => {
            let (session, now) = (&lease.session_id, app.now());
            let mut statements = log::change_status(session, status, summary.as_deref(), now)?;
            statements
                .extend((lease.kind == SessionKind::Review).then(|| rounds::tend(session, now)));
            Ok(statements)
        }
    }
}

async fn propose(app: &App, lease: &Lease, proposal: &Proposal) -> Result<[Statement; 2]> {
    let event = EventBody::ApprovalRequested { proposal: proposal.clone() };
    let event = app.store(&lease.workspace_id, &event).await?;
    let save = sql!(
        "UPDATE sessions SET proposal = ?2, proposal_kind = ?3,
             proposal_seq = (SELECT max(seq) FROM events WHERE session_id = ?1),
             proposals = proposals + (?3 != 'question')
         WHERE id = ?1",
        lease.session_id,
        app.store(&lease.workspace_id, proposal).await?,
        proposal.kind(),
    );
    Ok([log::append(&lease.session_id, &event, app.now()), save])
}

/// Queues the turn that pushes proven lessons. They are approved where their branch is merged.
async fn put_forward(app: &App, lease: &Lease, proposal: &Proposal) -> Result<Vec<Statement>> {
    let all =
        app.store(&lease.workspace_id, &Decision::Approve { lessons: None, plan: None }).await?;
    let mut statements = Vec::from(propose(app, lease, proposal).await?);
    statements.push(sessions::enlist(&lease.session_id));
    let by = app.itself(&lease.workspace_id).id;
    statements.extend(app.enqueue(&lease.session_id, &by, Some(all), None)?);
    Ok(statements)
}

/// A Triage goes on to a Build only if whoever started it could start one now.
async fn objection_to_build(app: &App, lease: &Lease, task: &Task) -> Result<Option<String>> {
    if task.kind() != SessionKind::Build {
        return Err(Error::Invalid("A `triage` goes on only as a `build`.".into()));
    }
    if schedules::began_with_records(app, &lease.session_id).await? {
        return Ok(Some("It began with a forge's records, so a person must ask for one.".into()));
    }
    let Some(starter) = app.starter_of(&lease.session_id).await? else {
        return Ok(Some("Whoever started this is no longer a member.".into()));
    };
    let admitted = async {
        let member = starter.may(Action::StartSession)?;
        let session = app.session_for(&member, Action::StartSession, &lease.session_id).await?;
        app.admit_more(&member, &session).await
    };
    match admitted.await {
        Ok(()) => Ok(None),
        Err(error @ Error::Internal(_)) => Err(error),
        Err(refusal) => Ok(Some(refusal.to_string())),
    }
}

async fn route(
    app: &App,
    lease: &Lease,
    heard: u32,
    mut task: Task,
    repositories: &[String],
    title: &str,
) -> Result<Vec<Statement>> {
    let (workspace, session, kind) = (&lease.workspace_id, &lease.session_id, task.kind());
    if !matches!(lease.kind, SessionKind::Route | SessionKind::Triage) || kind == SessionKind::Route
    {
        return Err(Error::Invalid(
            "Only a `route` session is routed, and into another kind.".into(),
        ));
    }
    task::tidy(&mut task)?;
    let audience: Audience = only(app.batch(vec![Audience::query(workspace, session)]).await?)?;
    let starter = app.starter_of(session).await?;
    let permit = |repository: &str| {
        let refusal = "Whoever started this session may not work in that repository.";
        let permitted = may_route_to(repository, &audience, starter.as_ref());
        permitted.then_some(()).ok_or_else(|| Error::Invalid(refusal.into()))
    };
    let repositories = app.repositories_for(workspace, kind, repositories, permit).await?;
    let round = match starter.filter(|_| kind == SessionKind::Review) {
        Some(it) => {
            app.open_round(&it.may(Action::StartSession)?, &repositories, &mut task).await?
        }
        None => None,
    };
    let title = match title.trim().lines().next().filter(|_| round.is_none()) {
        Some(line) => text::shorten(line, task::MAX_TITLE),
        None => task::title(&task),
    };
    let names = repositories.iter().map(|repository| repository.name.clone()).collect();
    let routed = app.store(workspace, &EventBody::Routed { kind, repositories: names }).await?;
    let mut statements = vec![
        sql!(
            "UPDATE sessions SET kind = ?2, title = ?3, task = ?4, rule = ?5, heard = ?6,
                                 checkpoint = iif(kind = 'triage', checkpoint, NULL),
                                 report = NULL
             WHERE id = ?1",
            session,
            kind,
            title,
            app.store(workspace, &task).await?,
            task::rule(&task),
            heard,
        ),
        search::add_text(session, &title),
        log::append(session, &routed, app.now()),
    ];
    statements.extend(sessions::assign(session, &repositories));
    statements.extend(round.into_iter().flat_map(|round| round.statements(session, app.now())));
    statements.extend(app.enqueue(session, &lease.created_by, None, None)?);
    Ok(statements)
}

/// The index is built from what the human approved, not from what the runner says it wrote.
async fn index_approved(
    app: &App,
    lease: &Lease,
    published: &Published,
    in_force: Option<&RuleVersions>,
) -> Result<Vec<Statement>> {
    let payloads = lease.payloads(app).await?;
    let decision: Option<Decision> = app.load_optional(payloads.decision.as_ref()).await?;
    let proposal = app.load_optional(payloads.proposal.as_ref()).await?;
    let (Some(repository), Some(decision), Some(Proposal::Lessons { lessons, .. })) =
        (&lease.repository_id, decision, proposal)
    else {
        return Ok(Vec::new());
    };
    let approval = Approval {
        workspace: &lease.workspace_id,
        repository,
        session: &lease.session_id,
        proved: lease.kind == SessionKind::Learn,
        proposed: lease.learns_unasked(),
        by: &lease.created_by,
        at: lease.created_at,
        published,
        in_force,
    };
    let mut statements = Vec::new();
    if let Task::Revise { memory: Some(earlier), .. }
    | Task::FalseAlarm { memory: Some(earlier), .. } = app.load(&payloads.task).await?
    {
        statements.push(rules::follow(&approval, &earlier));
    }
    let kept = decision.kept(&lessons);
    statements.extend(offers::offer(app, &approval, &kept, lease.pull.as_ref()).await?);
    for lesson in kept {
        statements.push(rules::index(app, &approval, &lesson).await?);
    }
    Ok(statements)
}
