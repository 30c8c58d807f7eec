//! Statements that write a session's log. Each goes in the same batch as its cause.

use futures_util::future::join3;
use reflex_schema::{EventBody, PhaseReport, Session, SessionStatus, Timestamp};
use serde::Deserialize;

use super::search;
use crate::db::{list, sql};
use crate::payload::Payload;
use crate::ports::Statement;
use crate::{App, Result, forge, jobs, rollouts, skills, text, threads};

const MAX_MESSAGE: usize = 4000;
/// Quoting can double it, and a parameter may have 2 MB.
const STATEMENT_BYTES: usize = 900 << 10;

/// What the readers of a session's log wait on.
pub fn topic(session: &str) -> String {
    format!("log/{session}")
}

pub fn append(session: &str, body: &Payload, at: Timestamp) -> Statement {
    insert(session, &[body], at)
}

/// One statement takes many events, since a statement costs D1 far more than a row does.
pub fn append_all(session: &str, bodies: &[Payload], at: Timestamp) -> Vec<Statement> {
    let mut bytes = 0;
    let fits = |body: &Payload, _: &Payload| {
        bytes += body.size();
        let fits = bytes < STATEMENT_BYTES;
        bytes = if fits { bytes } else { 0 };
        fits
    };
    bodies.chunk_by(fits).map(|chunk| insert(session, &Vec::from_iter(chunk), at)).collect()
}

fn insert(session: &str, bodies: &[&Payload], at: Timestamp) -> Statement {
    sql!(
        "INSERT INTO events (session_id, seq, workspace_id, at, body)
         SELECT ?1, coalesce((SELECT max(seq) FROM events WHERE session_id = ?1), 0) + key + 1,
                workspace_id, ?2, value
         FROM sessions, json_each(?3) WHERE sessions.id = ?1",
        session,
        at,
        list(&bodies),
    )
}

/// Moves a session to `status` and logs it. A final status keeps `message` as the summary.
pub fn change_status(
    session: &str,
    status: SessionStatus,
    message: Option<&str>,
    at: Timestamp,
) -> Result<Vec<Statement>> {
    let message = message.map(|message| text::shorten(message, MAX_MESSAGE));
    let summary = message.as_deref().filter(|_| status.is_final());
    let mut statements = vec![sql!(
        "UPDATE sessions SET status = ?2, summary = ?3, updated_at = ?4 WHERE id = ?1",
        session,
        status,
        summary,
        at,
    )];
    statements.extend(summary.map(|summary| search::set_summary(session, summary)));
    let body = Payload::inline(&EventBody::StatusChanged { status, message })?;
    statements.push(append(session, &body, at));
    statements.push(threads::refresh(session, at));
    if status.is_final() {
        statements.push(skills::trials::conclude(session));
        statements.push(rollouts::turns::ask_after(session, at));
        statements
            .extend([forge::look_at_pulls_of(session, at), forge::look_at_head_of(session, at)]);
    }
    Ok(statements)
}

/// The results that still count. It reads the whole log, so it is for sessions with a short one.
pub async fn reports(app: &App, session: &str) -> Result<Vec<PhaseReport>> {
    #[derive(Deserialize)]
    struct Stored {
        body: Payload,
    }

    let query = sql!("SELECT body FROM events WHERE session_id = ?1 ORDER BY seq", session);
    let mut reports = Vec::new();
    for Stored { body } in app.all(query).await? {
        match app.load(&body).await? {
            EventBody::PhaseStarted { phase } => {
                reports.retain(|it: &PhaseReport| it.phase != phase)
            }
            EventBody::PhaseFinished(report) => reports.push(report),
            _ => {}
        }
    }
    Ok(reports)
}

pub fn cancelled_by(name: &str) -> String {
    format!("Cancelled by {name}")
}

/// The condition that a session still has the status and kind with which it was read.
pub fn is_unchanged(session: &Session) -> Statement {
    sql!(
        "EXISTS (SELECT 1 FROM sessions WHERE id = ?1 AND status = ?2 AND kind = ?3 AND NOT expired)",
        session.id,
        session.status,
        session.kind,
    )
}

impl App {
    /// Wakes everyone whom a change of the session may concern.
    pub(crate) async fn wake_all(&self, workspace: &str, session: &str) {
        self.wake_outbox();
        let (signal, readers, runner) =
            (&self.ports.signal, topic(session), jobs::steering_topic(session));
        join3(signal.notify(&readers), signal.notify(&runner), self.wake_runners(workspace)).await;
    }

    /// As [`Self::wake_all`], and gives the session as it now is.
    pub(super) async fn announce(&self, workspace: &str, id: &str) -> Result<Session> {
        let session = self.session(workspace, id).await;
        self.wake_all(workspace, id).await;
        session
    }
}
