//! Reading one session.

use axum::Json;
use reflex_schema::{PhaseTitle, PullHead, SavedWork, Session, SessionDetail};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::access::reach::Audience;
use crate::access::{Action, Caller, Principal};
use crate::db::{decode, only, sql};
use crate::metrics::spending::USAGE;
use crate::payload::Payload;
use crate::ports::Statement;
use crate::web::Path;
use crate::{App, Error, Result};

const SESSIONS: &str = "sessions AS item";

/// What a [`Session`] is read from. `tables` calls the sessions `item`. The payloads are left to
/// whoever needs them.
pub(super) fn select(tables: &str) -> String {
    format!(
        r#"SELECT item.number, item.id, kind, title, status, item.summary, item.repository_id,
               repositories.name AS repository_name, parent_id AS parent, item.created_at, updated_at,
               principals.name AS created_by, item.created_by AS created_by_id,
               iif(status = 'waiting', proposal_kind, NULL) AS waits_for,
               iif(status = 'waiting', proposal_seq, NULL) AS proposal_seq,
               status = 'running' AND (SELECT cancelled_after IS NOT NULL FROM jobs
                   WHERE session_id = item.id ORDER BY number DESC LIMIT 1) AS "cancelling:bool",
               (SELECT json_group_array(json_object('id', id, 'name', name))
                FROM session_repositories JOIN repositories ON id = repository_id
                WHERE session_number = item.number AND position > 0) AS "other_repositories:json",
               (SELECT json_group_array(json_object('repository_id', id, 'repository_name', name,
                    'branch', branch, 'commit', commit_id, 'draft', json(iif(draft, 'true', 'false'))))
                FROM branches JOIN repositories ON id = repository_id
                WHERE session_id = item.id) AS "branches:json",
               EXISTS (SELECT 1 FROM branches WHERE session_id = item.id AND draft) AS "draft:bool",
               (SELECT {USAGE} FROM spending WHERE session_id = item.id) AS "usage:json"
           FROM {tables}
           CROSS JOIN principals ON principals.id = item.created_by
           LEFT JOIN repositories ON repositories.id = item.repository_id"#
    )
}

#[derive(Deserialize)]
struct Stored<Column> {
    payload: Column,
}

fn find(select: &str, workspace: &str, id: &str) -> Statement {
    sql!(format!("{select} WHERE item.workspace_id = ?1 AND item.id = ?2"), workspace, id)
}

/// Selects one [`Session`], whoever may see it.
pub fn query(workspace: &str, id: &str) -> Statement {
    find(&select(SESSIONS), workspace, id)
}

pub async fn get(app: App, caller: Caller, Path(id): Path) -> Result<Json<SessionDetail>> {
    #[derive(Deserialize)]
    struct Asked {
        task: Payload,
        pull: Option<PullHead>,
    }

    let reader = caller.may(Action::Read)?;
    let workspace = &reader.workspace;
    let spending = format!(
        r#"SELECT phase, model, {USAGE} AS "usage:json" FROM spending WHERE session_id = ?1
           GROUP BY phase, model ORDER BY min(number)"#
    );
    let task = find(r#"SELECT task, pull AS "pull:json" FROM sessions AS item"#, workspace, &id);
    let queries =
        [Audience::query(workspace, &id), query(workspace, &id), task, sql!(spending, id)];
    let [audience, session, task, spending] = app.each(queries).await?;
    reader.check_session(Action::Read, audience)?;
    let session: Session = decode(session)?.pop().ok_or(Error::NotFound("session"))?;
    let Asked { task, pull } = only(task)?;
    let phases = session.kind.phases().iter();
    Ok(Json(SessionDetail {
        phases: phases.map(|&phase| PhaseTitle { phase, title: phase.title().into() }).collect(),
        task: app.load(&task).await?,
        pull,
        spending: decode(spending)?,
        session,
    }))
}

pub async fn work(app: App, caller: Caller, Path(id): Path) -> Result<Json<Vec<SavedWork>>> {
    #[derive(Default, Deserialize)]
    struct State {
        #[serde(default)]
        work: Vec<SavedWork>,
    }

    Ok(Json(app.checkpoint_for::<State>(&caller.may(Action::Read)?, &id).await?.work))
}

impl App {
    /// The part of a session's last checkpoint that `T` names.
    pub(crate) async fn checkpoint_for<T: DeserializeOwned + Default>(
        &self,
        reader: &Principal,
        id: &str,
    ) -> Result<T> {
        let workspace = &reader.workspace;
        let query = find("SELECT checkpoint AS payload FROM sessions AS item", workspace, id);
        let mut failed = None;
        loop {
            let [audience, stored] =
                self.each([Audience::query(workspace, id), query.clone()]).await?;
            reader.check_session(Action::Read, audience)?;
            let checkpoint = only::<Stored<Option<Payload>>>(stored)?.payload;
            let Some(payload) = &checkpoint else { return Ok(T::default()) };
            match self.load_json(payload).await {
                // A checkpoint is any JSON, and only an object has parts.
                Ok(json) if !json.starts_with(b"{") => return Ok(T::default()),
                Ok(json) => return Ok(serde_json::from_slice(&json)?),
                Err(error) if failed == checkpoint => return Err(error),
                // The runner may have replaced it a moment ago.
                Err(_) => failed = checkpoint,
            }
        }
    }

    pub(crate) async fn session(&self, workspace: &str, id: &str) -> Result<Session> {
        self.first(query(workspace, id)).await?.ok_or(Error::NotFound("session"))
    }
}
