//! Starting the next session from a workspace: a Build from a Studio, a Studio from a prototype.

use axum::Json;
use http::{HeaderMap, StatusCode};
use reflex_schema::{Handover, NewSession, PlanApproval, SavedWork, Session, SessionKind, Task};
use serde::Deserialize;
use serde_json::{Value, json};

use super::check_kind;
use super::files::WithFiles;
use crate::access::{Action, Caller, Principal};
use crate::db::sql;
use crate::sessions::receipt::Receipt;
use crate::web::{Input, Path};
use crate::{App, Error, Result, sessions};

type Started = (StatusCode, Json<Session>);

/// The Build gets the files and the person's words. Nothing that a model said goes with them.
pub async fn open_pull_request(
    app: App,
    caller: Caller,
    Path(id): Path,
    headers: HeaderMap,
    Input(Handover { text }): Input<Handover>,
) -> Result<Started> {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct WithWork {
        work: Vec<SavedWork>,
    }

    let member = caller.may(Action::StartSession)?;
    let studio = app.session_for(&member, Action::StartSession, &id).await?;
    check_kind(&studio, Some(SessionKind::Studio))?;
    let WithWork { work } = app.checkpoint_for(&member, &id).await?;
    if work.iter().all(|saved| saved.patch.is_empty()) {
        return Err(Error::Conflict("Nothing has been changed yet. Ask for a change.".into()));
    }
    let task = Task::Build { request: text.into(), approve_plan: PlanApproval::default() };
    start(&app, (&member, &headers), studio, task, json!({ "work": work, "is_handed_over": true }))
        .await
}

pub async fn promote(
    app: App,
    caller: Caller,
    Path(id): Path,
    headers: HeaderMap,
    Input(Handover { text }): Input<Handover>,
) -> Result<Started> {
    let member = caller.may(Action::StartSession)?;
    let prototype = app.session_for(&member, Action::StartSession, &id).await?;
    check_kind(&prototype, Some(SessionKind::Prototype))?;
    let WithFiles { files } = app.checkpoint_for(&member, &id).await?;
    if files.texts.is_empty() {
        return Err(Error::Conflict("This prototype has no files yet. Wait for it.".into()));
    }
    let task = Task::Studio { request: text.into() };
    start(&app, (&member, &headers), prototype, task, json!({ "reference": files.texts })).await
}

async fn start(
    app: &App,
    (member, headers): (&Principal, &HeaderMap),
    parent: Session,
    task: Task,
    checkpoint: Value,
) -> Result<Started> {
    let receipt = Receipt::of(headers, member, &(&parent.id, &task))?;
    let checkpoint = app.store(&member.workspace, &checkpoint).await?;
    // A prototype's files may quote its sources. A Build's are about to be on a branch anyway.
    let inherits = parent.kind == SessionKind::Prototype;
    let seed = |id: &str| {
        let inherit = "UPDATE sessions SET (clearance, confidential) =
                           (SELECT clearance, confidential FROM sessions WHERE id = ?2)
                       WHERE id = ?1";
        let mut seed =
            vec![sql!("UPDATE sessions SET checkpoint = ?2 WHERE id = ?1", id, checkpoint)];
        seed.extend(inherits.then(|| sql!(inherit, id, parent.id)));
        seed.extend(receipt.record(id, app.now()));
        seed
    };
    let new = NewSession {
        repository: parent.repository_id.clone(),
        other_repositories: Vec::new(),
        parent: Some(parent.id.clone()),
        task,
    };
    let started = sessions::start(app, member, new, seed).await;
    Ok((StatusCode::CREATED, Json(receipt.or_earlier(app, started).await?)))
}
