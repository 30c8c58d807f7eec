//! Jobs that a runner does not finish: it hands them back as it stops, or it goes quiet.

use http::StatusCode;
use reflex_schema::{Departure, HandBack, SessionStatus};

use super::finish::conclude;
use super::lease::{Guard, Lease};
use crate::access::{Action, Caller, Principal, runners};
use crate::db::sql;
use crate::operation::tallies::{self, HANDED_BACK, LEASE_EXPIRED};
use crate::ports::Statement;
use crate::sessions::log;
use crate::web::{Input, Path};
use crate::{App, Error, Result};

/// A job that kills its runner must not take down every runner in turn.
const MAX_ATTEMPTS: u32 = 3;
/// These keep one tick, or one request, within a Worker's allowance of queries.
const MAX_PER_TICK: u32 = 10;
const MAX_PER_DEPARTURE: u32 = 100;

pub async fn hand_back(
    app: App,
    caller: Caller,
    Path(job): Path,
    Input(HandBack { lease }): Input<HandBack>,
) -> Result<StatusCode> {
    app.release(&caller.may(Action::RunJobs)?, &job, &lease).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// A runner's last request. What it still holds is handed back.
pub async fn leave(
    app: App,
    caller: Caller,
    Input(Departure { instance }): Input<Departure>,
) -> Result<StatusCode> {
    #[derive(serde::Deserialize)]
    struct Held {
        id: String,
        lease: String,
    }

    let (runner, instance) = (caller.may(Action::RunJobs)?, runners::instance_id(&instance));
    let held = sql!(
        "SELECT id, lease FROM jobs WHERE state = 'leased' AND runner_id = ?1 AND instance = ?2 LIMIT ?3",
        runner.id,
        instance,
        MAX_PER_DEPARTURE,
    );
    for Held { id, lease } in app.all(held).await? {
        app.release(&runner, &id, &lease).await?;
    }
    app.batch(vec![runners::forget(&runner.id, &instance)]).await?;
    Ok(StatusCode::NO_CONTENT)
}

impl App {
    /// It is no attempt that failed. A lease that has ended is left as it is, so this can be repeated.
    async fn release(&self, runner: &Principal, id: &str, lease: &str) -> Result<()> {
        loop {
            let job = match Lease::find(self, runner, id, lease).await.and_then(|it| it.held(self))
            {
                Err(Error::LeaseLost) => return Ok(()),
                job => job?,
            };
            let mut statements =
                vec![sql!("UPDATE jobs SET attempts = attempts - 1 WHERE lease = ?1", lease)];
            let note = "The runner is shutting down. The next one will take over.";
            statements.extend(self.interrupt(&job, HANDED_BACK, Ok(note))?);
            if job.write_if(self, Guard::Steering, statements).await? {
                self.wake_all(&job.workspace_id, &job.session_id).await;
                return Ok(());
            }
        }
    }

    pub(crate) async fn expire_leases(&self) -> Result<()> {
        let query = Lease::select("state = 'leased' AND lease_expires_at <= ?1 LIMIT ?2");
        for job in self.all::<Lease>(sql!(query, self.now(), MAX_PER_TICK)).await? {
            let next = if job.attempts < MAX_ATTEMPTS {
                Ok("The runner stopped answering. The next one will take over.")
            } else {
                Err(format!(
                    "Runners stopped answering {MAX_ATTEMPTS} times during this session. \
                     Look at their logs, then retry it."
                ))
            };
            let statements = self.interrupt(&job, LEASE_EXPIRED, next)?;
            if self.batch_if(job.has_expired(self.now()), statements).await? {
                tracing::info!(session = job.session_id, runner = job.runner_id, "a lease expired");
                self.wake_all(&job.workspace_id, &job.session_id).await;
            }
        }
        Ok(())
    }

    /// Ends the lease. Unless the job has been cancelled, `next` is the note with which it is queued
    /// again, or why it has failed. It keeps its round, and so is ahead of the queue.
    fn interrupt(
        &self,
        job: &Lease,
        cause: &str,
        next: std::result::Result<&str, String>,
    ) -> Result<Vec<Statement>> {
        let (now, end) = (self.now(), |status, why| conclude(self, job, job.heard, status, why));
        let (state, mut statements) = match next {
            _ if job.cancelled_after.is_some() => ("done", end(SessionStatus::Cancelled, None)?),
            Err(why) => ("done", end(SessionStatus::Failed, Some(why))?),
            Ok(note) => (
                "queued",
                log::change_status(&job.session_id, SessionStatus::Queued, Some(note), now)?,
            ),
        };
        let update = "UPDATE jobs SET state = ?2, lease = NULL, queued_at = ?3 WHERE lease = ?1";
        statements.push(sql!(update, job.lease, state, now));
        statements.push(tallies::interrupted(&job.workspace_id, cause));
        Ok(statements)
    }
}
