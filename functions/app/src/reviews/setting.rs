//! Whether a repository's pull requests are reviewed unasked. That spends money, so it starts off.

use axum::Json;
use reflex_schema::{Reviewing, Timestamp};
use serde::Deserialize;

use crate::access::{Action, Caller};
use crate::db::sql;
use crate::web::{Input, Path};
use crate::{App, Error, Result};

pub async fn get(app: App, caller: Caller, Path(id): Path) -> Result<Json<Reviewing>> {
    let repository = app.repository_for(&caller.may(Action::Read)?, Action::Read, &id).await?;
    Ok(Json(Reviewing { automatic: since(&app, &repository.id).await?.is_some() }))
}

pub async fn set(
    app: App,
    caller: Caller,
    Path(id): Path,
    Input(setting): Input<Reviewing>,
) -> Result<Json<Reviewing>> {
    let admin = caller.may(Action::Administer)?;
    let repository = app.repository(&admin.workspace, &id).await?;
    if setting.automatic && app.link(&admin.workspace, &repository).await?.is_none() {
        return Err(Error::Conflict(format!(
            "{} is on no connected forge, so it has no pull requests. Connect its forge first.",
            repository.name,
        )));
    }
    let change = sql!(
        "UPDATE repositories SET reviewed_since = iif(?2, coalesce(reviewed_since, ?3), NULL)
         WHERE id = ?1",
        repository.id,
        setting.automatic,
        app.now(),
    );
    let detail = if setting.automatic { "every pull request" } else { "on request" };
    let audit = app.audit(&admin, "repository.reviewing", &repository.name, detail);
    app.batch(vec![change, audit]).await?;
    Ok(Json(setting))
}

pub async fn since(app: &App, repository: &str) -> Result<Option<Timestamp>> {
    #[derive(Deserialize)]
    struct Stored {
        reviewed_since: Option<Timestamp>,
    }

    let query = sql!("SELECT reviewed_since FROM repositories WHERE id = ?1", repository);
    Ok(app.first::<Stored>(query).await?.and_then(|it| it.reviewed_since))
}
