//! Which session a mention is for. A conversation can have several, of different kinds.

use reflex_schema::{SessionKind, SessionStatus};
use serde::Deserialize;

use super::Conversation;
use crate::db::sql;
use crate::threads::Command;
use crate::{App, Result};

#[derive(Deserialize)]
struct Candidate {
    id: String,
    kind: SessionKind,
    status: SessionStatus,
}

/// Nothing, if it starts a new one. `kind` is the one that its first word names.
pub async fn find(
    app: &App,
    workspace: &str,
    at: &Conversation,
    (command, kind): (Option<Command>, Option<SessionKind>),
) -> Result<Option<String>> {
    let query = sql!(
        "SELECT id, kind, status FROM sessions WHERE id IN (
             SELECT session_id FROM threads WHERE workspace_id = ?1 AND address = ?2
             UNION SELECT session_id FROM pulls WHERE forge = ?3 AND path = ?4 AND number = ?5)
           AND NOT expired
         ORDER BY number DESC",
        workspace,
        at.address(),
        at.forge,
        at.path,
        at.number,
    );
    let candidates: Vec<Candidate> = app.all(query).await?;
    Ok(choose(&candidates, command, kind).map(|it| it.id.clone()))
}

fn choose(
    newest_first: &[Candidate],
    command: Option<Command>,
    kind: Option<SessionKind>,
) -> Option<&Candidate> {
    let newest = |fits: &dyn Fn(&Candidate) -> bool| newest_first.iter().find(|it| fits(it));
    let is_waiting = |it: &Candidate| it.status == SessionStatus::Waiting;
    let fitting = match (command, kind) {
        (Some(Command::Approve | Command::Reject), _) => newest(&is_waiting),
        (Some(Command::Cancel), _) => newest(&|it| !it.status.is_final()),
        (Some(Command::Retry), _) => newest(&|it| it.status == SessionStatus::Failed),
        (None, Some(kind)) => return newest(&|it| it.kind == kind && kind.takes_messages()),
        (None, None) => {
            return newest(&|it| is_waiting(it) && it.kind.takes_messages())
                .or_else(|| newest(&|it| it.kind == SessionKind::Build))
                .or_else(|| newest(&|it| it.kind.takes_messages()));
        }
    };
    // That one says why it cannot.
    fitting.or(newest_first.first())
}
