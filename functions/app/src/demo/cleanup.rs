//! Deletes what visitors leave behind.

use serde::Deserialize;

use crate::db::sql;
use crate::ports::Statement;
use crate::{App, Result, payload};

/// In both lists, a table comes before those that it refers to.
const WORK: &[&str] = &[
    "share_links",
    "tallies",
    "spending_sums",
    "daily_catches",
    "rule_catches",
    "skill_measurements",
    "filings",
    "hook_requests",
    "hooks",
    "slack_messages",
    "slack_apps",
    "rewordings",
    "exemptions",
    "rollout_targets",
    "rollout_approvals",
    "rollouts",
    "dismissals",
    "surveys",
    "skill_replays",
    "skill_trials",
    "skill_files",
    "skill_publications",
    "skill_versions",
    "skills",
    "request_keys",
    "messages",
    "events",
    "jobs",
    "findings",
    "review_rounds",
    "heads",
    "offers",
    "lesson_pulls",
    "replaced_rules",
    "rules",
    "spending",
    "branches",
    "catches",
    "sightings",
    "session_texts",
    "session_repositories",
    "session_counts",
    "repository_counts",
    "sessions",
    "repositories",
];
const IDENTITY: [&str; 6] =
    ["audit", "accounts", "invitations", "github_clients", "credentials", "principals"];

const MAX_PER_TICK: u32 = 20;

fn delete(tables: &[&str], workspace: &str) -> Vec<Statement> {
    let from = |table| sql!(format!("DELETE FROM {table} WHERE workspace_id = ?1"), workspace);
    tables.iter().map(from).collect()
}

/// A runner that is at work on it loses its lease.
pub fn delete_work(workspace: &str) -> Vec<Statement> {
    [delete(WORK, workspace), vec![payload::check_soon(workspace)]].concat()
}

impl App {
    pub(crate) async fn expire_visits(&self) -> Result<()> {
        #[derive(Deserialize)]
        struct Expired {
            id: String,
        }

        let query = "SELECT id FROM workspaces WHERE expires_at <= ?1 LIMIT ?2";
        for Expired { id } in self.all(sql!(query, self.now(), MAX_PER_TICK)).await? {
            let last = vec![sql!("DELETE FROM workspaces WHERE id = ?1", id)];
            self.batch([delete_work(&id), delete(&IDENTITY, &id), last].concat()).await?;
        }
        Ok(())
    }
}
