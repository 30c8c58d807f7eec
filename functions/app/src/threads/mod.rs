//! The conversations outside Reflex in which a session was asked for. Each has one status message,
//! which is kept current.

mod reply;

use reflex_schema::{Phase, Proposal, Report, Role, Session, SessionStatus, Timestamp};
use serde::{Deserialize, Serialize};

use crate::access::hash;
use crate::db::{decode, list, only, sql};
use crate::outbox::{self, Attempt};
use crate::payload::Payload;
use crate::ports::Statement;
use crate::{App, Error, Result, forge, slack};
pub use reply::{Command, Reply, Seen};

/// Ends a loop between two programs, whatever else fails to.
const MAX_REQUESTS: u32 = 50;
/// Phases follow one another faster than services let a message be edited.
pub const PROGRESS_DELAY_MS: i64 = 3000;

/// These are stored, so a variant keeps its name and its fields.
#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "service", rename_all = "snake_case")]
pub enum Place {
    Forge(forge::Conversation),
    Slack(slack::Conversation),
}

/// What a status message says, in no service's markup. People and models wrote its texts.
#[derive(Serialize)]
pub struct Status {
    pub session_id: String,
    pub title: String,
    pub started_by: String,
    pub state: SessionStatus,
    /// Since when it has been waiting, or over.
    pub rested_at: Option<Timestamp>,
    /// The phase that is running.
    pub phase: Option<Phase>,
    /// How the session ended.
    pub summary: Option<String>,
    /// What it waits for an answer to.
    pub proposal: Option<Proposal>,
    pub proposal_seq: Option<u32>,
    /// What a completed session found.
    pub report: Option<Report>,
    /// Whether the summary, the proposal and the report are left out, since the session has read a
    /// source that the readers here may not.
    pub withheld: bool,
    pub pulls: Vec<forge::PullStatus>,
    /// The session's page, if the server has a public address.
    pub link: Option<String>,
}

impl Status {
    /// What follows "Reflex".
    pub fn headline(&self) -> String {
        use SessionStatus::*;

        let state = match (self.state, &self.proposal) {
            (Queued, _) => "is waiting for a runner",
            (Running, _) => "is working",
            (Waiting, Some(Proposal::Question { .. })) => "has a question",
            (Waiting, Some(Proposal::Plan { .. })) => "has a plan",
            (Waiting, _) => "is waiting for an approval",
            (Completed, _) => "is done",
            (Failed, _) => "has failed",
            (Refused | Rejected | Cancelled, _) => "has stopped",
        };
        self.phase.map_or(state.into(), |phase| format!("{state}: {}", phase.title()))
    }
}

impl Place {
    /// The same for every message of one conversation.
    pub fn address(&self) -> String {
        match self {
            Self::Forge(conversation) => conversation.address(),
            Self::Slack(conversation) => conversation.address(),
        }
    }

    /// Counts a request to `session` that was made here, and has its status shown here from now on.
    pub fn join(&self, session: &str, at: Timestamp) -> Vec<Statement> {
        let join = sql!(
            "INSERT INTO threads (workspace_id, session_id, address, place)
             SELECT workspace_id, id, ?2, ?3 FROM sessions WHERE id = ?1
             ON CONFLICT DO UPDATE SET requests = requests + 1",
            session,
            self.address(),
            list(self),
        );
        vec![join, refresh(session, at)]
    }

    pub async fn reply(&self, app: &App, attempt: &Attempt, text: &str) -> Result<()> {
        match self {
            Self::Forge(conversation) => conversation.reply(app, attempt, text).await,
            Self::Slack(conversation) => conversation.reply(app, attempt, text).await,
        }
    }

    /// Edits the message with this id, or else finds or posts one. Gives its id, unless the
    /// conversation is out of Reflex's reach for good.
    async fn show(
        &self,
        app: &App,
        workspace: &str,
        status: &Status,
        message: Option<&str>,
    ) -> Result<Option<String>> {
        match self {
            Self::Forge(conversation) => conversation.show(app, workspace, status, message).await,
            Self::Slack(conversation) => conversation.show(app, workspace, status).await,
        }
    }
}

/// Has the status messages of a session brought up to date, no sooner than `at`.
pub fn refresh(session: &str, at: Timestamp) -> Statement {
    outbox::coalesced(sql!(
        "SELECT workspace_id, 'status/' || number, json_object('kind', 'status', 'thread', number), ?2
         FROM threads WHERE session_id = ?1",
        session,
        at,
    ))
}

pub async fn show_status(app: &App, thread: i64) -> Result<()> {
    #[derive(Deserialize)]
    struct Thread {
        workspace_id: String,
        session_id: String,
        place: Place,
        message_id: Option<String>,
        shown: Option<String>,
    }

    let query = r#"SELECT workspace_id, session_id, place AS "place:json", message_id, shown
                   FROM threads WHERE number = ?1"#;
    let Some::<Thread>(it) = app.first(sql!(query, thread)).await? else { return Ok(()) };
    let session = app.session(&it.workspace_id, &it.session_id).await?;
    let status = app.status(session, Role::ANYONE).await?;
    let digest = hash(&list(&status));
    if it.shown.as_ref() != Some(&digest) {
        let id = it.place.show(app, &it.workspace_id, &status, it.message_id.as_deref()).await?;
        let note = "UPDATE threads SET message_id = ?2, shown = ?3 WHERE number = ?1";
        app.batch(vec![sql!(note, thread, id, digest)]).await?;
    }
    Ok(())
}

impl App {
    /// The session that a new message at `place` belongs to.
    pub(crate) async fn session_at(
        &self,
        workspace: &str,
        place: &Place,
    ) -> Result<Option<String>> {
        #[derive(Deserialize)]
        struct Latest {
            session_id: String,
        }

        let query = sql!(
            "SELECT session_id FROM threads WHERE workspace_id = ?1 AND address = ?2
             ORDER BY number DESC LIMIT 1",
            workspace,
            place.address(),
        );
        Ok(self.first::<Latest>(query).await?.map(|latest| latest.session_id))
    }

    /// Refuses more work for a thread that has had its share.
    pub(crate) async fn admit_thread(&self, workspace: &str, place: &Place) -> Result<()> {
        let is_full = sql!(
            "SELECT 1 WHERE (SELECT sum(requests) FROM threads
                             WHERE workspace_id = ?1 AND address = ?2) >= ?3",
            workspace,
            place.address(),
            MAX_REQUESTS,
        );
        if self.any(is_full).await? {
            return Err(Error::Conflict(format!(
                "This thread has made {MAX_REQUESTS} requests, which is the limit. Start another, \
                 or go on in the web workspace."
            )));
        }
        Ok(())
    }

    /// As `audience` may see it. That of a channel or an issue is [`Role::ANYONE`].
    pub(crate) async fn status(&self, session: Session, audience: Role) -> Result<Status> {
        #[derive(Deserialize)]
        struct Progress {
            proposal: Option<Payload>,
            report: Option<Payload>,
            confidential: bool,
            clearance: Role,
            phase: Option<Phase>,
        }

        let progress = sql!(
            r#"SELECT iif(status = 'waiting', proposal, NULL) AS proposal,
                   iif(status = 'completed', report, NULL) AS report, clearance,
                   confidential AS "confidential:bool",
                   iif(status = 'running', (
                       SELECT body ->> 'phase' FROM events WHERE session_id = ?1
                       AND body GLOB '{"type":"phase_started"*' ORDER BY seq DESC LIMIT 1
                   ), NULL) AS phase
               FROM sessions WHERE id = ?1"#,
            session.id,
        );
        let [progress, pulls] =
            self.each([progress, forge::PullStatus::query(&session.id)]).await?;
        let Progress { proposal, report, confidential, clearance, phase } = only(progress)?;
        let withheld = confidential && audience < clearance;
        let is_at_rest = !matches!(session.status, SessionStatus::Queued | SessionStatus::Running);
        Ok(Status {
            link: self.session_link(&session.id),
            session_id: session.id,
            title: session.title,
            started_by: session.created_by,
            state: session.status,
            rested_at: is_at_rest.then_some(session.updated_at),
            proposal_seq: session.proposal_seq,
            phase,
            summary: session.summary.filter(|_| !withheld),
            proposal: self.load_optional(proposal.as_ref().filter(|_| !withheld)).await?,
            report: self.load_optional(report.as_ref().filter(|_| !withheld)).await?,
            withheld,
            pulls: decode(pulls)?,
        })
    }

    pub(crate) fn session_link(&self, session: &str) -> Option<String> {
        Some(format!("{}/sessions/{session}", self.config.public_origin.as_ref()?))
    }
}
