//! Takes jobs back from runners that have gone quiet.

use reflex_schema::SessionStatus;

use super::finish::conclude;
use super::lease::Lease;
use crate::db::sql;
use crate::sessions::log;
use crate::{App, Result};

/// A job that kills its runner must not take down every runner in turn.
const MAX_ATTEMPTS: u32 = 3;
/// Keeps one tick within a Worker's allowance of queries.
const MAX_PER_TICK: u32 = 10;

impl App {
    pub(crate) async fn expire_leases(&self) -> Result<()> {
        let query = Lease::select("state = 'leased' AND lease_expires_at <= ?1 LIMIT ?2");
        for job in self.all(sql!(query, self.now(), MAX_PER_TICK)).await? {
            self.take_back(job).await?;
        }
        Ok(())
    }

    async fn take_back(&self, job: Lease) -> Result<()> {
        let (state, mut statements) = if job.cancelled_after.is_some() {
            ("done", conclude(self, &job, job.heard, SessionStatus::Cancelled, None)?)
        } else if job.attempts < MAX_ATTEMPTS {
            let message = Some("The runner stopped answering. The next one will take over.");
            (
                "queued",
                log::change_status(&job.session_id, SessionStatus::Queued, message, self.now())?,
            )
        } else {
            let message = format!(
                "Runners stopped answering {MAX_ATTEMPTS} times during this session. \
                 Look at their logs, then retry it."
            );
            ("done", conclude(self, &job, job.heard, SessionStatus::Failed, Some(message))?)
        };
        statements.push(sql!(
            "UPDATE jobs SET state = ?2, lease = NULL WHERE lease = ?1",
            job.lease,
            state
        ));
        if self.batch_if(job.has_expired(self.now()), statements).await? {
            self.wake_all(&job.workspace_id, &job.session_id).await;
        }
        Ok(())
    }
}
