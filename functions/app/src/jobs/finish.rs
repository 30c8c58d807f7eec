//! The end of a runner's turn.

use http::StatusCode;
use reflex_schema::{
    Decision, Ending, EventBody, Finish, Proposal, Published, RuleVersions, SessionStatus,
};

use super::MAX_BODY_BYTES;
use super::lease::Lease;
use crate::access::{Action, Caller};
use crate::db::sql;
use crate::ports::Statement;
use crate::rules::{self, Approval};
use crate::sessions::log;
use crate::web::{Input, Path};
use crate::{App, Error, Result};

pub async fn finish(
    app: App,
    caller: Caller,
    Path(job): Path,
    Input(finish): Input<Finish, MAX_BODY_BYTES>,
) -> Result<StatusCode> {
    let runner = caller.may(Action::RunJobs)?;
    let lease = finish.lease.clone();
    let find = async || Lease::find(&app, &runner, &job, &lease).await;
    match record(&app, &runner.workspace, find().await?, finish).await {
        // The same request got through before, or a moment ago.
        Err(Error::LeaseLost) if find().await?.is_finished() => {}
        recorded => recorded?,
    }
    Ok(StatusCode::NO_CONTENT)
}

async fn record(app: &App, workspace: &str, lease: Lease, finish: Finish) -> Result<()> {
    let lease = lease.held(app)?;
    let (session, now) = (&lease.session_id, app.now());
    let mut statements = vec![sql!("UPDATE jobs SET state = 'done' WHERE lease = ?1", lease.lease)];
    let (status, summary) = match finish.ending {
        Ending::Waiting { proposal } => {
            let stored = app.store(workspace, &proposal).await?;
            let event = app.store(workspace, &EventBody::ApprovalRequested { proposal }).await?;
            statements.extend([
                sql!("UPDATE sessions SET proposal = ?2 WHERE id = ?1", session, stored),
                log::append(session, &event, now),
            ]);
            (SessionStatus::Waiting, None)
        }
        Ending::Completed { summary, published } => {
            if let Some(published) = published {
                let in_force = finish.merged_rules.as_ref();
                statements
                    .extend(index_approved(app, workspace, &lease, &published, in_force).await?);
            }
            (SessionStatus::Completed, Some(summary))
        }
        Ending::Refused { summary } => (SessionStatus::Refused, Some(summary)),
        Ending::Failed { summary } => (SessionStatus::Failed, Some(summary)),
    };
    if let Some(merged) = &finish.merged_rules {
        statements.push(rules::reconcile(&lease.repository_id, merged)?);
    }
    statements.extend(log::change_status(session, status, summary.as_deref(), now)?);
    lease.write(app, statements).await?;
    app.ports.signal.notify(&log::topic(session)).await;
    Ok(())
}

/// The index is built from what the human approved, not from what the runner says it wrote.
async fn index_approved(
    app: &App,
    workspace: &str,
    lease: &Lease,
    published: &Published,
    in_force: Option<&RuleVersions>,
) -> Result<Vec<Statement>> {
    let payloads = lease.payloads(app).await?;
    let decision: Option<Decision> = app.load_optional(payloads.decision.as_ref()).await?;
    let proposal = app.load_optional(payloads.proposal.as_ref()).await?;
    let (Some(decision), Some(Proposal::Lessons { lessons, .. })) = (decision, proposal) else {
        return Ok(Vec::new());
    };
    let approval = Approval {
        workspace,
        repository: &lease.repository_id,
        session: &lease.session_id,
        by: &lease.created_by,
        at: lease.created_at,
        published,
        in_force,
    };
    let mut statements = Vec::new();
    for lesson in decision.kept(&lessons) {
        statements.push(rules::index(app, &approval, &lesson).await?);
    }
    Ok(statements)
}
