//! Sessions: starting, reading and deciding on them.

mod decision;
pub mod log;
mod stream;
mod task;

use axum::Json;
use http::StatusCode;
use reflex_schema::{
    NewSession, PhaseTitle, Session, SessionDetail, SessionPage, SessionQuery, SessionStatus,
};
use serde::Deserialize;

use crate::access::{Action, Caller};
use crate::db::sql;
use crate::payload::Payload;
use crate::web::{Input, Path, Query};
use crate::{App, Error, Result, jobs};
pub use decision::decide;
pub use stream::stream;

const MAX_BODY_BYTES: usize = 4 << 20;
const MAX_QUEUED: u32 = 1000;

/// What a [`Session`] is read from. The payloads are left to whoever needs them.
const SELECT: &str = "
    SELECT item.number, item.id, kind, title, status, summary, repository_id, item.created_at,
           updated_at, repositories.name AS repository_name, principals.name AS created_by
    FROM sessions AS item
    JOIN repositories ON repositories.id = repository_id
    JOIN principals ON principals.id = created_by";

pub async fn create(
    app: App,
    caller: Caller,
    Input(mut new): Input<NewSession, MAX_BODY_BYTES>,
) -> Result<(StatusCode, Json<Session>)> {
    let member = caller.may(Action::StartSession)?;
    task::tidy(&mut new.task)?;
    let repository = app.repository(&member.workspace, &new.repository).await?;
    let task = app.store(&member.workspace, &new.task).await?;
    let now = app.now();
    let session = Session {
        id: app.new_id("session"),
        kind: new.task.kind(),
        title: task::title(&new.task),
        status: SessionStatus::Queued,
        summary: None,
        repository_id: repository.id,
        repository_name: repository.name,
        created_by: member.name.clone(),
        created_at: now,
        updated_at: now,
    };

    let has_room = sql!(
        "(SELECT count(*) FROM jobs WHERE state = 'queued' AND workspace_id = ?1) < ?2",
        member.workspace,
        MAX_QUEUED,
    );
    let mut statements = vec![sql!(
        "INSERT INTO sessions (id, workspace_id, repository_id, kind, title, status, task,
                               created_by, created_at, updated_at)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?9)",
        session.id,
        member.workspace,
        session.repository_id,
        session.kind,
        session.title,
        session.status,
        task,
        member.id,
        now,
    )];
    statements.extend(app.enqueue(&session.id, &member, None)?);
    if !app.batch_if(has_room, statements).await? {
        app.discard(&task).await;
        return Err(Error::QueueFull(MAX_QUEUED));
    }
    app.ports.signal.notify(&jobs::topic(&member.workspace)).await;
    Ok((StatusCode::CREATED, Json(session)))
}

pub async fn list(
    app: App,
    caller: Caller,
    Query(query): Query<SessionQuery>,
) -> Result<Json<SessionPage>> {
    let (sessions, next) = app.page(SELECT, &caller.may(Action::Read)?.workspace, query).await?;
    Ok(Json(SessionPage { sessions, next }))
}

pub async fn get(app: App, caller: Caller, Path(id): Path) -> Result<Json<SessionDetail>> {
    let stored = app.session(&caller.may(Action::Read)?.workspace, &id).await?;
    let phases = stored.session.kind.phases().iter();
    Ok(Json(SessionDetail {
        phases: phases.map(|&phase| PhaseTitle { phase, title: phase.title().into() }).collect(),
        task: app.load(&stored.task).await?,
        session: stored.session,
    }))
}

#[derive(Deserialize)]
struct StoredSession {
    #[serde(flatten)]
    session: Session,
    task: Payload,
    proposal: Option<Payload>,
}

impl App {
    async fn session(&self, workspace: &str, id: &str) -> Result<StoredSession> {
        let query = format!(
            "SELECT shown.*, task, proposal FROM sessions JOIN ({SELECT}) AS shown USING (number)
             WHERE sessions.workspace_id = ?1 AND sessions.id = ?2"
        );
        self.first(sql!(query, workspace, id)).await?.ok_or(Error::NotFound("session"))
    }
}
