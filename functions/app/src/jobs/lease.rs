//! The check that stands before every write by a runner.

use reflex_schema::Timestamp;
use serde::Deserialize;

use crate::access::{Principal, runners};
use crate::db::sql;
use crate::payload::Payload;
use crate::ports::Statement;
use crate::{App, Error, Result};

/// A job as its runner last left it.
#[derive(Deserialize)]
pub struct Lease {
    pub lease: String,
    pub runner_id: String,
    pub session_id: String,
    pub repository_id: String,
    pub events_received: u32,
    /// The member whose request or decision queued the job.
    pub created_by: String,
    pub created_at: Timestamp,
    state: String,
    lease_expires_at: Timestamp,
}

/// The payloads of a leased job and its session.
#[derive(Deserialize)]
pub struct Payloads {
    pub checkpoint: Option<Payload>,
    pub proposal: Option<Payload>,
    pub decision: Option<Payload>,
}

impl Lease {
    pub async fn find(app: &App, runner: &Principal, job: &str, lease: &str) -> Result<Self> {
        let query = sql!(
            "SELECT lease, runner_id, session_id, repository_id, events_received, jobs.created_by,
                    jobs.created_at, state, lease_expires_at
             FROM jobs JOIN sessions ON sessions.id = session_id
             WHERE jobs.id = ?1 AND lease = ?2 AND runner_id = ?3",
            job,
            lease,
            runner.id,
        );
        app.first(query).await?.ok_or(Error::LeaseLost)
    }

    /// Saves storing blobs for a write that will be refused. [`Self::write`] has the last word.
    pub fn held(self, app: &App) -> Result<Self> {
        let held = !self.is_finished() && self.lease_expires_at > app.now();
        held.then_some(self).ok_or(Error::LeaseLost)
    }

    pub fn is_finished(&self) -> bool {
        self.state == "done"
    }

    pub async fn payloads(&self, app: &App) -> Result<Payloads> {
        let query = sql!(
            "SELECT checkpoint, proposal, decision
             FROM jobs JOIN sessions ON sessions.id = session_id WHERE lease = ?1",
            self.lease,
        );
        app.first(query).await?.ok_or(Error::LeaseLost)
    }

    /// Runs the statements if the lease still holds, and renews it.
    pub async fn write(&self, app: &App, statements: Vec<Statement>) -> Result<()> {
        self.write_at(app, None, statements).await?.then_some(()).ok_or(Error::LeaseLost)
    }

    /// As [`Self::write`], and only while `events_received` has the given value.
    pub async fn write_at(
        &self,
        app: &App,
        events_received: Option<u32>,
        mut statements: Vec<Statement>,
    ) -> Result<bool> {
        let now = app.now();
        let holds = sql!(
            "EXISTS (SELECT 1 FROM jobs WHERE lease = ?1 AND state = 'leased'
                     AND lease_expires_at > ?2 AND events_received = coalesce(?3, events_received))",
            self.lease,
            now,
            events_received,
        );
        let until = now + app.lease_ms();
        statements.extend([
            sql!("UPDATE jobs SET lease_expires_at = ?2 WHERE lease = ?1", self.lease, until),
            runners::seen(&self.runner_id, now),
        ]);
        app.batch_if(holds, statements).await
    }
}
