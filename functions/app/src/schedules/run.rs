//! What happens at a due time: one session, or one reason why there is none.
//!
//! A schedule stays due until that is recorded, so nothing is lost in a crash. It has one effect in
//! the outbox, so no two instances work on it at once.

use reflex_schema::{
    ForgeRecords, MAX_REQUEST_CHARS, NewSession, Role, ScheduleSettings, SlackChannel, Task,
    Timestamp,
};
use serde::Deserialize;

use super::timetable::Timetable;
use crate::access::Action;
use crate::db::sql;
use crate::outbox::{self, Attempt};
use crate::ports::Statement;
use crate::{App, Error, Result, forge, sessions, slack};

const KEPT_RUNS: u32 = 20;

/// The runs of schedule `?1` whose session has not ended.
const UNFINISHED: &str = "
    SELECT due_at FROM schedule_runs CROSS JOIN sessions ON sessions.id = session_id
    WHERE schedule_id = ?1 AND status IN ('queued', 'running', 'waiting')";

#[derive(Deserialize)]
struct Due {
    id: String,
    owner_id: String,
    /// As stored, to tell whether they have been edited since.
    settings: String,
    channel: Option<SlackChannel>,
    next_at: Timestamp,
    is_recorded: bool,
    is_busy: bool,
}

pub fn ask_for_due(now: Timestamp) -> Statement {
    outbox::coalesced(sql!(
        "SELECT workspace_id, 'schedule/' || id, json_object('kind', 'schedule', 'id', id), ?1
         FROM schedules WHERE next_at <= ?1",
        now,
    ))
}

/// Strangers write such records, and some are secret, so they never steer a Build.
pub async fn began_with_records(app: &App, session: &str) -> Result<bool> {
    let query = "SELECT 1 FROM schedule_runs CROSS JOIN schedules ON schedules.id = schedule_id
                 WHERE session_id = ?1 AND settings ->> 'records' IS NOT NULL";
    app.any(sql!(query, session)).await
}

pub async fn run(app: &App, attempt: &Attempt, id: &str) -> Result<()> {
    let query = format!(
        r#"SELECT id, owner_id, settings, channel AS "channel:json", next_at,
               EXISTS (SELECT 1 FROM schedule_runs WHERE schedule_id = ?1 AND due_at = next_at)
                   AS "is_recorded:bool",
               EXISTS ({UNFINISHED}) AS "is_busy:bool"
           FROM schedules WHERE id = ?1 AND next_at <= ?2"#
    );
    let Some::<Due>(due) = app.first(sql!(query, id, app.now())).await? else { return Ok(()) };
    let settings: ScheduleSettings = serde_json::from_str(&due.settings)?;
    let mut statements = Vec::new();
    if !due.is_recorded {
        match due.start(app, attempt, settings.clone()).await {
            Ok(()) => app.wake_outbox(),
            Err(why) if why.is_refusal() => statements.push(due.record(None, Some(&why))),
            Err(other) => return Err(other),
        }
    }
    // From now and not from the due time, so that an outage is made up for once.
    let next = Timetable::new(&settings.cron, &settings.time_zone)?.after(app.now());
    statements.push(sql!(
        "UPDATE schedules SET next_at = ?4 WHERE id = ?1 AND next_at = ?2 AND settings = ?3",
        id,
        due.next_at,
        due.settings,
        next.filter(|_| !settings.paused),
    ));
    let forget = format!(
        "DELETE FROM schedule_runs WHERE schedule_id = ?1 AND due_at NOT IN ({UNFINISHED})
         AND due_at <= (SELECT due_at FROM schedule_runs WHERE schedule_id = ?1
                        ORDER BY due_at DESC LIMIT 1 OFFSET ?2)"
    );
    statements.push(sql!(forget, id, KEPT_RUNS));
    app.batch(statements).await.map(drop)
}

impl Due {
    async fn start(&self, app: &App, attempt: &Attempt, settings: ScheduleSettings) -> Result<()> {
        if self.is_busy {
            return Err(Error::Conflict("An earlier run's session has not ended.".into()));
        }
        let gone = Error::Forbidden("Its owner has been removed. Save it to take it over.");
        let owner = app.on_behalf_of(&self.owner_id).await?.ok_or(gone)?.may(Action::Schedule)?;
        let repository = app.repository_for(&owner, Action::Schedule, &settings.repository).await?;
        let mut task = settings.task;
        if let (Some(records), Task::Triage { request } | Task::Insights { request }) =
            (settings.records, &mut task)
        {
            request.text += "\n\n";
            let room = MAX_REQUEST_CHARS.saturating_sub(request.text.len());
            request.text +=
                &forge::records::passage(app, &owner.workspace, &repository, records, room).await?;
        }
        let repository = Some(repository.id);
        let new = NewSession { repository, other_repositories: Vec::new(), parent: None, task };
        let also = |session: &str| {
            let mut statements = vec![attempt.is_held(), self.record(Some(session), None)];
            // GitHub shows these only to people who can write to the repository.
            if settings.records == Some(ForgeRecords::SecurityAlerts) {
                statements.extend(sessions::report::confine(session, Role::Contributor));
            }
            statements
                .extend(self.channel.iter().flat_map(|it| slack::post_to(it, session, app.now())));
            statements
        };
        sessions::start(app, &owner, new, also).await.map(drop)
    }

    fn record(&self, session: Option<&str>, skipped: Option<&Error>) -> Statement {
        sql!(
            "INSERT INTO schedule_runs (schedule_id, due_at, workspace_id, session_id, skipped)
             VALUES (?1, ?2, (SELECT workspace_id FROM schedules WHERE id = ?1), ?3, ?4)",
            self.id,
            self.next_at,
            session,
            skipped.map(Error::to_string),
        )
    }
}
