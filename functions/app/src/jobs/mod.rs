//! Jobs: turns at a session, each leased to one runner at a time.

mod claim;
mod expiry;
mod finish;
mod lease;
mod progress;

use reflex_schema::SessionStatus;

use crate::access::Principal;
use crate::db::sql;
use crate::payload::Payload;
use crate::ports::Statement;
use crate::sessions::log;
use crate::{App, Result};
pub use claim::claim;
pub use finish::finish;
pub use progress::{add_events, checkpoint, heartbeat};

const MAX_BODY_BYTES: usize = 8 << 20;

/// What a workspace's idle runners wait on.
pub fn topic(workspace: &str) -> String {
    format!("jobs/{workspace}")
}

impl App {
    /// The statements that queue a session's next turn. Notify [`topic`] once they have run.
    pub(crate) fn enqueue(
        &self,
        session: &str,
        by: &Principal,
        decision: Option<Payload>,
    ) -> Result<Vec<Statement>> {
        let now = self.now();
        let mut statements = vec![sql!(
            "INSERT INTO jobs (id, workspace_id, session_id, created_by, created_at, decision)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
            self.new_id("job"),
            by.workspace,
            session,
            by.id,
            now,
            decision,
        )];
        statements.extend(log::change_status(session, SessionStatus::Queued, None, now)?);
        Ok(statements)
    }

    fn lease_ms(&self) -> i64 {
        i64::from(self.config.lease_seconds) * 1000
    }
}
