//! What a runner reports while it works.

use http::StatusCode;
use reflex_schema::{CatchSource, Checkpoint, EventBatch, EventBody, Evidence};
use serde_json::value::RawValue;

use super::lease::{Guard, Lease};
use crate::access::{Action, Caller};
use crate::db::sql;
use crate::metrics::{Account, branches, catches, spending};
use crate::ports::Statement;
use crate::reviews::rounds;
use crate::sessions::{log, report};
use crate::web::{Input, Path};
use crate::{App, Error, Result, curation, rollouts, skills, threads};

const MAX_BATCH_BYTES: usize = 8 << 20;
const MAX_BATCH_EVENTS: usize = 500;
const MAX_CHECKPOINT_BYTES: usize = 32 << 20;

pub async fn add_events(
    app: App,
    caller: Caller,
    Path(job): Path,
    Input(batch): Input<EventBatch, MAX_BATCH_BYTES>,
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
        let new = batch.events.get(repeated as usize..).unwrap_or_default();
        let bodies = app.store_all(&lease.workspace_id, new).await?;
        let mut statements = log::append_all(&lease.session_id, &bodies, app.now());
        statements.extend(count(&lease.account(app.now()), new));
        statements.extend(report::record(&app, &lease.workspace_id, &lease.session_id, new).await?);
        statements.extend(rounds::record(&lease.session_id, new, app.now()));
        statements.extend(skills::record(&app, &lease.account(app.now()), new).await?);
        statements.extend(rollouts::tracking::record(&app, &lease.account(app.now()), new).await?);
        statements.extend(curation::record(&lease.session_id, new));
        let pulls = app.ask_for_pulls(&lease.workspace_id, &lease.session_id, new).await?;
        let has_delivered = !pulls.is_empty();
        statements.extend(pulls);
        if new.iter().any(|event| matches!(event, EventBody::PhaseStarted { .. })) {
            let soon = app.now() + threads::PROGRESS_DELAY_MS;
            statements.push(threads::refresh(&lease.session_id, soon));
        }
        statements.push(sql!(
            "UPDATE jobs SET events_received = events_received + ?2 WHERE lease = ?1",
            lease.lease,
            new.len(),
        ));
        if lease.write_if(&app, Guard::Events, statements).await? {
            if has_delivered {
                app.wake_outbox();
            }
            app.ports.signal.notify(&log::topic(&lease.session_id)).await;
            return Ok(StatusCode::NO_CONTENT);
        }
    }
}

/// Adds events to the metrics. It is in their own batch, so each counts exactly once.
fn count(account: &Account, events: &[EventBody]) -> Vec<Statement> {
    let (mut spent, mut prevented, mut delivered) = (Vec::new(), Vec::new(), Vec::new());
    for event in events {
        match event {
            EventBody::Spent { phase, model, usage } => spent.push((*phase, &**model, *usage)),
            EventBody::Prevented { repository, breaches, scripted } => {
                let source = if *scripted { CatchSource::Scripted } else { CatchSource::Session };
                prevented.extend(breaches.iter().map(|breach| (&**repository, breach, source)));
            }
            EventBody::PhaseFinished(report) => {
                delivered.extend(report.evidence.iter().filter_map(|evidence| match evidence {
                    Evidence::Delivery(delivery) => Some(delivery),
                    _ => None,
                }));
            }
            _ => {}
        }
    }
    let mut statements = catches::record(account, &prevented);
    if !spent.is_empty() {
        statements.extend(spending::record(account, &spent));
    }
    statements
        .extend((!delivered.is_empty()).then(|| branches::record_deliveries(account, &delivered)));
    statements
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
        | EventBody::Fetched { .. }
        | EventBody::ToolFinished { .. }
        | EventBody::Screenshot(_)
        | EventBody::DiffChanged { .. }
        | EventBody::Spent { .. }
        | EventBody::SkillsOffered { .. }
        | EventBody::SkillProposed { .. }
        | EventBody::Studio { .. }
        | EventBody::Prevented { .. } => true,
        EventBody::StatusChanged { .. }
        | EventBody::ApprovalRequested { .. }
        | EventBody::Decided { .. }
        | EventBody::PersonSaid { .. }
        | EventBody::StudioOrdered { .. }
        | EventBody::Routed { .. } => false,
    }
}

pub async fn checkpoint(
    app: App,
    caller: Caller,
    Path(job): Path,
    Input(checkpoint): Input<Checkpoint<Box<RawValue>>, MAX_CHECKPOINT_BYTES>,
) -> Result<StatusCode> {
    let runner = caller.may(Action::RunJobs)?;
    let lease = Lease::find(&app, &runner, &job, &checkpoint.lease).await?.held(&app)?;
    let replaced = lease.payloads(&app).await?.checkpoint;
    let state = app.store(&lease.workspace_id, &checkpoint.state).await?;
    let save = sql!(
        "UPDATE sessions SET checkpoint = ?2, heard = max(heard, ?3) WHERE id = ?1",
        lease.session_id,
        state,
        checkpoint.heard.min(lease.last_message),
    );
    // One that was held up on its way must not replace a later one, which has taken in more messages.
    let in_order = [
        "INSERT INTO preconditions SELECT 0 FROM jobs
         WHERE lease = ?1 AND saved_under = ?1 AND saved_number > ?2",
        "UPDATE jobs SET saved_under = ?1, saved_number = ?2 WHERE lease = ?1",
    ];
    let [check, note] = in_order.map(|text| sql!(text, lease.lease, checkpoint.number));
    // One job lasts as long as a Studio is awake, so each order that it finishes clears its name.
    let forgive = "UPDATE jobs SET attempts = 1
                   WHERE lease = ?1 AND ?2 > (SELECT heard FROM sessions WHERE id = jobs.session_id)";
    let mut statements = vec![check, note];
    statements.extend(lease.kind.is_studio().then(|| sql!(forgive, lease.lease, checkpoint.heard)));
    statements.push(save);
    if !lease.write_if(&app, Guard::Nothing, statements).await? {
        return lease.write(&app, Vec::new()).await.map(|()| StatusCode::NO_CONTENT);
    }
    if let Some(replaced) = replaced {
        app.discard(&replaced).await;
    }
    Ok(StatusCode::NO_CONTENT)
}
