//! What a visitor may ask of the one runner that all of them share.

use reflex_schema::Task;

use crate::db::{row_if, sql};
use crate::ports::Statement;
use crate::{App, Error, Result};

const MAX_JOBS: u32 = 60;
const MAX_OPEN_JOBS: u32 = 3;
const MAX_TASK_BYTES: usize = 64 << 10;
/// The condition for a new session's batch, since requests may come side by side, and its refusal.
pub fn room(workspace: &str) -> (Statement, Error) {
    let has_room = "(SELECT count(*) FROM jobs
                     WHERE state IN ('queued', 'leased') AND workspace_id = ?1) < ?2";
    let message = format!("You have {MAX_OPEN_JOBS} sessions under way. Let one finish.");
    (sql!(has_room, workspace, MAX_OPEN_JOBS), Error::RateLimited { message, retry_seconds: 5 })
}

impl App {
    pub(crate) fn check_demo_task(&self, task: &Task) -> Result<()> {
        if !self.config.is_demo() {
            return Ok(());
        }
        if task.kind().takes_messages() || matches!(task, Task::Review { .. }) {
            return Err(Error::Forbidden(
                "The public demo has no model, so it cannot build. Run Reflex with a key of your own.",
            ));
        }
        if serde_json::to_vec(task)?.len() > MAX_TASK_BYTES {
            return Err(Error::TooLarge(MAX_TASK_BYTES));
        }
        Ok(())
    }

    /// Counts one more job against a visit.
    pub(crate) async fn charge_visit(&self, workspace: &str) -> Result<()> {
        if !self.config.is_demo() {
            return Ok(());
        }
        let (has_room, too_busy) = room(workspace);
        if !self.any(row_if(has_room)).await? {
            return Err(too_busy);
        }
        let charge = sql!(
            "UPDATE workspaces SET jobs_asked = jobs_asked + 1 WHERE id = ?1 AND jobs_asked < ?2
             RETURNING id",
            workspace,
            MAX_JOBS,
        );
        self.any(charge).await?.then_some(()).ok_or_else(|| {
            Error::OverBudget(format!(
                "A visit has {MAX_JOBS} sessions, and you have used them. Run Reflex yourself for more."
            ))
        })
    }
}
