//! Deletes the contents of old sessions, once an admin has asked for that. A session's row stays,
//! and with it every count, cost and catch.

use axum::Json;
use reflex_schema::{Retention, Timestamp};

use crate::access::{Action, Caller};
use crate::db::{only, sql};
use crate::ports::Statement;
use crate::web::Input;
use crate::{App, DAY_MS, Error, Result};

const MAX_DAYS: u32 = 3650;
const SESSIONS_PER_TICK: u32 = 100;
const EVENTS_PER_TICK: u32 = 5000;

pub async fn get(app: App, caller: Caller) -> Result<Json<Retention>> {
    let workspace = caller.may(Action::Read)?.workspace;
    let query = sql!("SELECT retention_days AS days FROM workspaces WHERE id = ?1", workspace);
    only(app.batch(vec![query]).await?).map(Json)
}

pub async fn set(
    app: App,
    caller: Caller,
    Input(new): Input<Retention>,
) -> Result<Json<Retention>> {
    let admin = caller.may(Action::Administer)?;
    let detail = match new.days {
        None => "Kept without limit".to_owned(),
        Some(1) => "Kept for 1 day".to_owned(),
        Some(days @ 2..=MAX_DAYS) => format!("Kept for {days} days"),
        Some(_) => {
            let advice =
                format!("`days` must be from 1 to {MAX_DAYS}, or null to keep everything.");
            return Err(Error::Invalid(advice));
        }
    };
    app.batch(vec![
        sql!("UPDATE workspaces SET retention_days = ?2 WHERE id = ?1", admin.workspace, new.days),
        app.audit(&admin, "retention.set", "Ended sessions", &detail),
    ])
    .await?;
    Ok(Json(new))
}

/// Selects the sessions that are past their time at `?1`. Its terms are those of `sessions_by_age`.
fn overdue() -> String {
    format!(
        "SELECT number FROM workspaces CROSS JOIN sessions INDEXED BY sessions_by_age
         WHERE retention_days IS NOT NULL AND workspace_id = workspaces.id
           AND expired = 0 AND status NOT IN ('queued', 'running', 'waiting')
           AND max(updated_at, kept_at) < ?1 - retention_days * {DAY_MS}"
    )
}

/// An expression: whether there is work at `?1`.
pub fn is_due() -> String {
    format!("EXISTS ({}) OR EXISTS (SELECT 1 FROM sessions WHERE expired = 1)", overdue())
}

/// A session is a rule's evidence, or may yet be taken up by a rollout or a pull request.
/// A sleeping Studio's checkpoint is the only copy of its files.
const IS_NEEDED: &str = "
    kind IN ('rollout', 'studio', 'prototype')
    OR EXISTS (SELECT 1 FROM rules WHERE session_id = sessions.id OR origin_id = sessions.id)
    OR sessions.id IN (SELECT session_id FROM replaced_rules)
    OR EXISTS (SELECT 1 FROM offers WHERE session_id = sessions.id AND state != 'settled')
    OR EXISTS (SELECT 1 FROM pulls WHERE session_id = sessions.id AND is_open)
    OR EXISTS (SELECT 1 FROM heads WHERE checking = sessions.id)
    OR EXISTS (SELECT 1 FROM review_rounds AS round JOIN heads
                   ON heads.repository_id = round.repository_id AND heads.number = round.pull
               WHERE round.session_id = sessions.id AND is_open)";

/// One tick's work. A session is out of reach from the moment it is marked, so its log can go over
/// several ticks. One that is spared is looked at again after another period.
pub fn expire(now: Timestamp) -> Vec<Statement> {
    const MARKED: &str = "SELECT id FROM sessions WHERE expired = 1";
    // The blob collector deletes them, in this tick or a later one.
    let free = |payloads: &str| {
        sql!(format!("UPDATE blobs SET check_at = 0 WHERE payload IN ({payloads})"))
    };
    let events = format!(
        "SELECT rowid FROM events WHERE session_id IN ({MARKED})
         ORDER BY session_id, seq LIMIT {EVENTS_PER_TICK}"
    );
    let mark = format!(
        "UPDATE sessions SET kept_at = ?1, expired = NOT ({IS_NEEDED})
         WHERE number IN ({} LIMIT {SESSIONS_PER_TICK}) AND NOT EXISTS ({MARKED})",
        overdue(),
    );
    let own = ["task", "checkpoint", "proposal", "report"]
        .map(|column| free(&format!("SELECT {column} FROM sessions WHERE expired = 1")));
    let mut statements = vec![sql!(mark, now)];
    statements.extend(own);
    statements.extend([
        free(&format!("SELECT decision FROM jobs WHERE session_id IN ({MARKED})")),
        free(&format!("SELECT body FROM events WHERE rowid IN ({events}) AND body GLOB 'blob:*'")),
        sql!(format!("DELETE FROM events WHERE rowid IN ({events})")),
        sql!(format!("DELETE FROM messages WHERE session_id IN ({MARKED})")),
        sql!(format!(
            "UPDATE jobs SET decision = NULL WHERE session_id IN ({MARKED}) AND decision IS NOT NULL"
        )),
        // Its first line is the title, which stays.
        sql!(
            "UPDATE session_texts SET said = substr(said, 1, instr(said || char(10), char(10)) - 1)
             WHERE session_number IN (SELECT number FROM sessions WHERE expired = 1)"
        ),
        sql!(
            "UPDATE sessions SET task = 'null', checkpoint = NULL, proposal = NULL, report = NULL,
                 expired = iif(EXISTS (SELECT 1 FROM events WHERE session_id = sessions.id), 1, 2)
             WHERE expired = 1"
        ),
    ]);
    statements
}
