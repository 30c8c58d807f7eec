//! The check that stands before every write by a runner.

use reflex_schema::{PullHead, SessionKind, Timestamp};
use serde::Deserialize;

use crate::access::{Principal, runners};
use crate::db::sql;
use crate::metrics::Account;
use crate::payload::Payload;
use crate::ports::Statement;
use crate::sessions::messages;
use crate::{App, Error, Result};

/// A job as its runner last left it.
#[derive(Deserialize)]
pub struct Lease {
    pub lease: String,
    pub runner_id: String,
    pub workspace_id: String,
    pub session_id: String,
    pub kind: SessionKind,
    pub repository_id: Option<String>,
    /// The pull request that the session works on.
    pub pull: Option<PullHead>,
    pub attempts: u32,
    pub events_received: u32,
    /// The member whose request, message or decision queued the job.
    pub created_by: String,
    pub created_at: Timestamp,
    /// The member whom its spending counts for. Approving another's plan costs the approver nothing.
    payer: String,
    /// The `seq` of the session's last message: when the job was leased, when it was cancelled, and now.
    pub heard: u32,
    pub cancelled_after: Option<u32>,
    pub last_message: u32,
    pub last_speaker: Option<String>,
    pub cancelled_by: Option<String>,
    state: String,
    lease_expires_at: Timestamp,
}

/// The payloads of a leased job and its session.
#[derive(Deserialize)]
pub struct Payloads {
    pub task: Payload,
    pub checkpoint: Option<Payload>,
    pub proposal: Option<Payload>,
    pub decision: Option<Payload>,
}

/// What a write depends on, beside the lease.
#[derive(Clone, Copy)]
pub enum Guard {
    Nothing,
    /// No event has been added since the lease was read.
    Events,
    /// No message or cancel has come since.
    Steering,
}

impl Lease {
    /// Selects the jobs for which `condition` holds.
    pub fn select(condition: &str) -> String {
        format!(
            "SELECT lease, runner_id, jobs.workspace_id, session_id, kind, repository_id, attempts,
                    events_received, jobs.created_by, jobs.created_at, jobs.heard, cancelled_after,
                    cancelled_by, pull AS \"pull:json\", state, lease_expires_at, {} AS last_message,
                    iif(decision IS NULL, jobs.created_by, sessions.created_by) AS payer,
                    (SELECT said_by FROM messages WHERE session_id = sessions.id
                     ORDER BY seq DESC LIMIT 1) AS last_speaker
             FROM jobs JOIN sessions ON sessions.id = session_id WHERE {condition}",
            messages::LAST,
        )
    }

    pub async fn find(app: &App, runner: &Principal, job: &str, lease: &str) -> Result<Self> {
        let query = Self::select("jobs.id = ?1 AND lease = ?2 AND runner_id = ?3");
        app.first(sql!(query, job, lease, runner.id)).await?.ok_or(Error::LeaseLost)
    }

    /// Saves storing blobs for a write that will be refused. [`Self::write`] has the last word.
    pub fn held(self, app: &App) -> Result<Self> {
        let held = !self.is_finished() && self.lease_expires_at > app.now();
        held.then_some(self).ok_or(Error::LeaseLost)
    }

    pub fn is_finished(&self) -> bool {
        self.state == "done"
    }

    /// Whether it learns from a pull request, so that no approval comes before the push.
    pub fn learns_unasked(&self) -> bool {
        self.kind == SessionKind::Learn && self.pull.is_some()
    }

    pub fn account(&self, at: Timestamp) -> Account<'_> {
        // One job of a Studio serves everyone who writes to it.
        let asker = self.last_speaker.as_ref().filter(|_| self.kind.is_studio());
        Account {
            workspace: &self.workspace_id,
            session: &self.session_id,
            person: asker.unwrap_or(&self.payer),
            at,
        }
    }

    pub async fn payloads(&self, app: &App) -> Result<Payloads> {
        let query = sql!(
            "SELECT task, checkpoint, proposal, decision
             FROM jobs JOIN sessions ON sessions.id = session_id WHERE lease = ?1",
            self.lease,
        );
        app.first(query).await?.ok_or(Error::LeaseLost)
    }

    /// Runs the statements if the lease still holds, and renews it.
    pub async fn write(&self, app: &App, statements: Vec<Statement>) -> Result<()> {
        self.write_if(app, Guard::Nothing, statements).await?.then_some(()).ok_or(Error::LeaseLost)
    }

    /// As [`Self::write`], and says whether it was done. If not, read the lease again.
    pub async fn write_if(
        &self,
        app: &App,
        guard: Guard,
        mut statements: Vec<Statement>,
    ) -> Result<bool> {
        let now = app.now();
        let until = now + app.lease_ms();
        statements.push(sql!(
            "UPDATE jobs SET lease_expires_at = ?2 WHERE lease = ?1",
            self.lease,
            until
        ));
        statements.extend(runners::seen(&self.lease, now));
        app.batch_if(self.condition("lease_expires_at > ?2", now, guard), statements).await
    }

    /// The condition that the lease has run out, and that nobody has steered the job meanwhile.
    pub fn has_expired(&self, now: Timestamp) -> Statement {
        self.condition("lease_expires_at <= ?2", now, Guard::Steering)
    }

    fn condition(&self, in_time: &str, now: Timestamp, guard: Guard) -> Statement {
        let exists = |further: &str| {
            format!(
                "EXISTS (SELECT 1 FROM jobs WHERE lease = ?1 AND state = 'leased' AND {in_time} {further})"
            )
        };
        match guard {
            Guard::Nothing => sql!(exists(""), self.lease, now),
            Guard::Events => {
                sql!(exists("AND events_received = ?3"), self.lease, now, self.events_received)
            }
            Guard::Steering => {
                let same = format!("AND cancelled_after IS ?3 AND {} = ?4", messages::LAST);
                sql!(exists(&same), self.lease, now, self.cancelled_after, self.last_message)
            }
        }
    }
}
