//! Sessions that start by the clock.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{SessionStatus, Task, Timestamp};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ScheduleSettings {
    pub name: String,
    /// Minute, hour, day of the month, month and day of the week, as in `0 9 * * MON`.
    pub cron: String,
    /// An IANA name, such as `Europe/Berlin`.
    pub time_zone: String,
    /// A registered repository's id or name. It is stored as the id.
    pub repository: String,
    pub task: Task,
    /// What is fetched from the repository's forge, and added to the task's request.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub records: Option<ForgeRecords>,
    /// The Slack channel that gets each run's result, such as `#security`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub slack_channel: Option<String>,
    #[serde(default)]
    pub paused: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ForgeRecords {
    /// Dependabot's open alerts.
    SecurityAlerts,
    /// Open pull requests, the least recently updated first.
    OpenPullRequests,
    /// The latest failed runs of Actions.
    FailedRuns,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Schedule {
    pub id: String,
    pub settings: ScheduleSettings,
    /// The name of the member who saved it last. Its sessions are theirs.
    pub owner: String,
    /// Null while it is paused.
    pub next_at: Option<Timestamp>,
    /// The latest ones, newest first.
    pub runs: Vec<ScheduleRun>,
}

/// What came of one due time.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ScheduleRun {
    pub due_at: Timestamp,
    pub session_id: Option<String>,
    pub status: Option<SessionStatus>,
    /// Why no session started.
    pub skipped: Option<String>,
}

/// Settings to start from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ScheduleTemplate {
    pub name: String,
    pub cron: String,
    pub task: Task,
    pub records: ForgeRecords,
}
