//! Statements that write a session's log. Each goes in the same batch as its cause.

use reflex_schema::{EventBody, SessionStatus, Timestamp};

use crate::db::sql;
use crate::payload::Payload;
use crate::ports::Statement;
use crate::{Result, text};

const MAX_MESSAGE: usize = 4000;

/// What the readers of a session's log wait on.
pub fn topic(session: &str) -> String {
    format!("log/{session}")
}

pub fn append(session: &str, body: &Payload, at: Timestamp) -> Statement {
    sql!(
        "INSERT INTO events (session_id, seq, workspace_id, at, body)
         SELECT id, coalesce((SELECT max(seq) FROM events WHERE session_id = ?1), 0) + 1,
                workspace_id, ?2, ?3
         FROM sessions WHERE id = ?1",
        session,
        at,
        body,
    )
}

/// Moves a session to `status` and logs it. A final status keeps `message` as the summary.
pub fn change_status(
    session: &str,
    status: SessionStatus,
    message: Option<&str>,
    at: Timestamp,
) -> Result<[Statement; 2]> {
    let message = message.map(|message| text::shorten(message, MAX_MESSAGE));
    let update = sql!(
        "UPDATE sessions SET status = ?2, summary = ?3, updated_at = ?4 WHERE id = ?1",
        session,
        status,
        message.as_ref().filter(|_| status.is_final()),
        at,
    );
    let body = Payload::inline(&EventBody::StatusChanged { status, message })?;
    Ok([update, append(session, &body, at)])
}
