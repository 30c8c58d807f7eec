//! Jobs: turns at a session, each leased to one runner at a time.

mod claim;
mod finish;
mod git_access;
mod interruption;
mod issues;
mod lease;
mod progress;
mod steering;

use reflex_schema::SessionStatus;

use crate::db::sql;
use crate::payload::Payload;
use crate::ports::Statement;
use crate::sessions::log;
use crate::{App, Result};
pub use claim::claim;
pub use finish::finish;
pub use git_access::git_access;
pub use interruption::{hand_back, leave};
pub use issues::{file_issue, open_issues};
pub use lease::Lease;
pub use progress::{add_events, checkpoint};
pub use steering::{heartbeat, steering_topic};

/// Under the 30 seconds after which proxies commonly give up.
const MAX_WAIT_SECONDS: u32 = 25;

/// What a workspace's idle runners wait on.
fn topic(workspace: &str) -> String {
    format!("jobs/{workspace}")
}

impl App {
    /// The statements that queue a session's next turn for the member `by`. Wake the runners once
    /// they have run.
    pub(crate) fn enqueue(
        &self,
        session: &str,
        by: &str,
        decision: Option<Payload>,
        note: Option<&str>,
    ) -> Result<Vec<Statement>> {
        let now = self.now();
        let mut statements = vec![sql!(
            "INSERT INTO jobs (id, workspace_id, session_id, created_by, created_at, decision)
             SELECT ?1, workspace_id, id, ?3, ?4, ?5 FROM sessions WHERE id = ?2",
            self.new_id("job"),
            session,
            by,
            now,
            decision,
        )];
        statements.extend(log::change_status(session, SessionStatus::Queued, note, now)?);
        Ok(statements)
    }

    pub(crate) async fn wake_runners(&self, workspace: &str) {
        self.ports.signal.notify(&topic(self.runner_pool(workspace))).await;
    }

    fn lease_ms(&self) -> i64 {
        i64::from(self.config.lease_seconds) * 1000
    }
}
