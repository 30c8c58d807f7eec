//! The effects that are failing, for an admin to look at.

use axum::Json;
use http::StatusCode;
use reflex_schema::FailingEffect;

use crate::access::{Action, Caller};
use crate::db::sql;
use crate::web::Path;
use crate::{App, Error, Result};

const MAX_LISTED: u32 = 200;

pub async fn list(app: App, caller: Caller) -> Result<Json<Vec<FailingEffect>>> {
    let query = sql!(
        "SELECT CAST(number AS TEXT) AS id, key, error, due_at AS next_attempt_at FROM outbox
         WHERE workspace_id = ?1 AND error IS NOT NULL ORDER BY number DESC LIMIT ?2",
        caller.may(Action::Administer)?.workspace,
        MAX_LISTED,
    );
    app.all(query).await.map(Json)
}

pub async fn retry(app: App, caller: Caller, Path(id): Path) -> Result<StatusCode> {
    let revive = sql!(
        "UPDATE outbox SET due_at = iif(lease IS NULL, ?3, due_at), finished_at = NULL,
                           attempts = min(attempts, 1)
         WHERE workspace_id = ?1 AND number = ?2 AND error IS NOT NULL RETURNING number",
        caller.may(Action::Administer)?.workspace,
        id,
        app.now(),
    );
    if !app.any(revive).await? {
        return Err(Error::NotFound("failing effect"));
    }
    app.wake_outbox();
    Ok(StatusCode::NO_CONTENT)
}
