//! Takes jobs back from runners that have gone quiet.

use reflex_schema::SessionStatus;
use serde::Deserialize;

use super::topic;
use crate::db::sql;
use crate::sessions::log;
use crate::{App, Result};

/// A job that kills its runner must not take down every runner in turn.
const MAX_ATTEMPTS: u32 = 3;
/// Keeps one tick within a Worker's allowance of queries.
const MAX_PER_TICK: u32 = 10;

#[derive(Deserialize)]
struct Expired {
    lease: String,
    workspace_id: String,
    session_id: String,
    attempts: u32,
}

impl App {
    pub(crate) async fn expire_leases(&self) -> Result<()> {
        let query = sql!(
            "SELECT lease, workspace_id, session_id, attempts FROM jobs
             WHERE state = 'leased' AND lease_expires_at <= ?1 LIMIT ?2",
            self.now(),
            MAX_PER_TICK,
        );
        for job in self.all(query).await? {
            self.take_back(job).await?;
        }
        Ok(())
    }

    async fn take_back(&self, job: Expired) -> Result<()> {
        let (state, status, message) = if job.attempts < MAX_ATTEMPTS {
            let message = "The runner stopped answering. The next one will take over.".to_owned();
            ("queued", SessionStatus::Queued, message)
        } else {
            let message = format!(
                "Runners stopped answering {MAX_ATTEMPTS} times during this session. \
                 Look at their logs, then start it again."
            );
            ("done", SessionStatus::Failed, message)
        };
        let now = self.now();
        let still_expired = sql!(
            "EXISTS (SELECT 1 FROM jobs
                     WHERE lease = ?1 AND state = 'leased' AND lease_expires_at <= ?2)",
            job.lease,
            now,
        );
        let mut statements = vec![sql!(
            "UPDATE jobs SET state = ?2, lease = NULL WHERE lease = ?1",
            job.lease,
            state
        )];
        statements.extend(log::change_status(&job.session_id, status, Some(&message), now)?);
        if self.batch_if(still_expired, statements).await? {
            self.ports.signal.notify(&log::topic(&job.session_id)).await;
            self.ports.signal.notify(&topic(&job.workspace_id)).await;
        }
        Ok(())
    }
}
