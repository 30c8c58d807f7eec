//! Listing, saving and deleting schedules.

use axum::Json;
use http::StatusCode;
use reflex_schema::{Schedule, ScheduleSettings, Task, Timestamp};

use super::ask_for_due;
use super::timetable::Timetable;
use crate::access::reach::sees_session;
use crate::access::{Action, Caller, Principal};
use crate::db::{self, sql};
use crate::sessions::task;
use crate::web::{Input, Path};
use crate::{App, Error, Result, text};

const MAX_SCHEDULES: u32 = 200;
const SHOWN_RUNS: u32 = 5;
/// Leaves most of a request for the records.
const MAX_TASK_BYTES: usize = 16 << 10;

pub async fn list(app: App, caller: Caller) -> Result<Json<Vec<Schedule>>> {
    seen_by(&app, &caller.may(Action::Read)?, None).await.map(Json)
}

pub async fn create(
    app: App,
    caller: Caller,
    Input(settings): Input<ScheduleSettings>,
) -> Result<(StatusCode, Json<Schedule>)> {
    let member = caller.may(Action::Schedule)?;
    let id = app.new_id("schedule");
    Ok((StatusCode::CREATED, Json(save(&app, &member, &id, settings, None).await?)))
}

pub async fn update(
    app: App,
    caller: Caller,
    Path(id): Path,
    Input(settings): Input<ScheduleSettings>,
) -> Result<Json<Schedule>> {
    let member = caller.may(Action::Schedule)?;
    let channel = managed_by(&app, &member, &id).await?.settings.slack_channel;
    save(&app, &member, &id, settings, channel).await.map(Json)
}

pub async fn remove(app: App, caller: Caller, Path(id): Path) -> Result<StatusCode> {
    let member = caller.may(Action::Schedule)?;
    let name = managed_by(&app, &member, &id).await?.settings.name;
    let audit = app.audit(&member, "schedule.removed", &name, "");
    app.batch(vec![sql!("DELETE FROM schedules WHERE id = ?1", id), audit]).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Makes it due, so that it takes the same way as every other run.
pub async fn run_now(app: App, caller: Caller, Path(id): Path) -> Result<StatusCode> {
    let member = caller.may(Action::Schedule)?;
    let (name, now) = (managed_by(&app, &member, &id).await?.settings.name, app.now());
    let due = "UPDATE schedules SET next_at = min(coalesce(next_at, ?2), ?2) WHERE id = ?1";
    let audit = app.audit(&member, "schedule.run", &name, "");
    app.batch(vec![sql!(due, id, now), ask_for_due(now), audit]).await?;
    app.wake_outbox();
    Ok(StatusCode::NO_CONTENT)
}

async fn save(
    app: &App,
    member: &Principal,
    id: &str,
    mut settings: ScheduleSettings,
    earlier_channel: Option<String>,
) -> Result<Schedule> {
    let next_at = tidy(&mut settings, app.now())?;
    settings.repository =
        app.repository_for(member, Action::Schedule, &settings.repository).await?.id;
    // A schedule can be paused while Slack is down.
    let (mut channel, keeps_channel) = (None, settings.slack_channel == earlier_channel);
    if let Some(name) = settings.slack_channel.as_ref().filter(|_| !keeps_channel) {
        channel = Some(db::list(&app.slack_channel(&member.workspace, name).await?));
    }
    let has_room = sql!(
        "(SELECT count(*) FROM schedules WHERE workspace_id = ?1 AND id != ?2) < ?3",
        member.workspace,
        id,
        MAX_SCHEDULES,
    );
    let store = sql!(
        "INSERT INTO schedules (id, workspace_id, repository_id, owner_id, settings, channel, next_at)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
         ON CONFLICT DO UPDATE SET repository_id = ?3, owner_id = ?4, settings = ?5,
             channel = iif(?9, channel, ?6),
             next_at = iif(next_at <= ?8 AND ?7 IS NOT NULL, next_at, ?7)",
        id,
        member.workspace,
        settings.repository,
        member.id,
        db::list(&settings),
        channel,
        next_at,
        app.now(),
        keeps_channel,
    );
    let when = if settings.paused { "paused" } else { &settings.cron };
    let audit = app.audit(member, "schedule.saved", &settings.name, when);
    if !app.batch_if(has_room, vec![store, audit]).await? {
        let full = format!("A workspace has at most {MAX_SCHEDULES} schedules. Delete one first.");
        return Err(Error::Conflict(full));
    }
    managed_by(app, member, id).await
}

/// Refuses now what would fail at every due time. Gives the first of those, unless it is paused.
fn tidy(settings: &mut ScheduleSettings, now: Timestamp) -> Result<Option<Timestamp>> {
    let invalid = |message: &str| Err(Error::Invalid(message.into()));
    settings.name = text::name(&settings.name)?.to_owned();
    let fields = Vec::from_iter(settings.cron.split_whitespace()).join(" ");
    settings.cron = text::line("cron", &fields, 200)?.to_owned();
    settings.time_zone = settings.time_zone.trim().to_owned();
    text::optional_prose("slack_channel", &mut settings.slack_channel, 100)?;
    task::refuse_servers_own(&settings.task)?;
    task::tidy(&mut settings.task)?;
    if db::list(&settings.task).len() > MAX_TASK_BYTES {
        return invalid(&format!("Shorten the task to {} KiB.", MAX_TASK_BYTES >> 10));
    }
    let only_reads = matches!(settings.task, Task::Triage { .. } | Task::Insights { .. });
    if settings.records.is_some() && !only_reads {
        return invalid(
            "Only Triage and Insights take `records`, since other kinds could publish them.",
        );
    }
    match Timetable::new(&settings.cron, &settings.time_zone)?.after(now) {
        None => invalid("`cron` names a day that never comes. Check its day and its month."),
        next => Ok(next.filter(|_| !settings.paused)),
    }
}

async fn managed_by(app: &App, member: &Principal, id: &str) -> Result<Schedule> {
    let schedule =
        seen_by(app, member, Some(id)).await?.pop().ok_or(Error::NotFound("schedule"))?;
    member.may_in(Action::Schedule, &schedule.settings.repository).map(|()| schedule)
}

async fn seen_by(app: &App, reader: &Principal, only: Option<&str>) -> Result<Vec<Schedule>> {
    let query = format!(
        r#"SELECT schedules.id, settings AS "settings:json", name AS owner, next_at, (
               SELECT json_group_array(json_object(
                   'due_at', due_at, 'session_id', session_id, 'status', status, 'skipped', skipped))
               FROM (SELECT due_at, session_id, status, skipped
                     FROM schedule_runs LEFT JOIN sessions ON sessions.id = session_id
                     WHERE schedule_id = schedules.id AND (session_id IS NULL OR {})
                     ORDER BY due_at DESC LIMIT ?4)
           ) AS "runs:json"
           FROM schedules CROSS JOIN principals ON principals.id = owner_id
           WHERE schedules.workspace_id = ?1 AND schedules.id = coalesce(?2, schedules.id)
           ORDER BY settings ->> 'name' COLLATE NOCASE"#,
        sees_session("sessions", "?3"),
    );
    let mut all: Vec<Schedule> =
        app.all(sql!(query, reader.workspace, only, reader.reach(), SHOWN_RUNS)).await?;
    all.retain(|schedule| reader.sees(&schedule.settings.repository));
    Ok(all)
}
