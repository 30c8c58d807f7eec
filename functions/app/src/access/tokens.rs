//! A member's own API tokens.

use axum::Json;
use http::StatusCode;
use reflex_schema::{CreatedToken, NewToken, Token};

use super::credentials::{Kind, hash};
use super::{Action, Caller};
use crate::db::{only, sql};
use crate::web::{Input, Path};
use crate::{App, DAY_MS, Error, Result, text};

const MAX_TOKENS: u32 = 100;
const MAX_DAYS: u32 = 3650;

/// A part of the hash names a token, and tells nothing about it.
const ID: &str = "'token_' || substr(hash, 1, 20)";

pub async fn list(app: App, caller: Caller) -> Result<Json<Vec<Token>>> {
    let member = caller.may(Action::ManageOwnTokens)?;
    let query = format!(
        "SELECT {ID} AS id, name, created_at, expires_at FROM credentials
         WHERE principal_id = ?1 AND kind = 'token' ORDER BY rowid DESC"
    );
    app.all(sql!(query, member.id)).await.map(Json)
}

pub async fn create(
    app: App,
    caller: Caller,
    Input(new): Input<NewToken>,
) -> Result<(StatusCode, Json<CreatedToken>)> {
    let member = caller.may(Action::ManageOwnTokens)?;
    let name = text::name(&new.name)?;
    if new.days.is_some_and(|days| !(1..=MAX_DAYS).contains(&days)) {
        return Err(Error::Invalid(format!("`days` must be from 1 to {MAX_DAYS}, or absent.")));
    }
    let full = sql!(
        "SELECT 1 FROM credentials WHERE principal_id = ?1 AND kind = 'token' LIMIT 1 OFFSET ?2",
        member.id,
        MAX_TOKENS - 1,
    );
    if app.any(full).await? {
        return Err(Error::Conflict(format!("You have {MAX_TOKENS} tokens. Revoke one first.")));
    }
    let (secret, issue) = app.issue(Kind::Token, &member.id);
    let describe = sql!(
        format!(
            "UPDATE credentials SET name = ?2, expires_at = created_at + ?3 WHERE hash = ?1
             RETURNING {ID} AS id, name, created_at, expires_at"
        ),
        hash(&secret),
        name,
        new.days.map(|days| i64::from(days) * DAY_MS),
    );
    let token = only(app.batch(vec![issue, describe]).await?)?;
    Ok((StatusCode::CREATED, Json(CreatedToken { token, secret })))
}

pub async fn revoke(app: App, caller: Caller, Path(id): Path) -> Result<StatusCode> {
    let member = caller.may(Action::ManageOwnTokens)?;
    let delete = format!(
        "DELETE FROM credentials WHERE principal_id = ?1 AND kind = 'token' AND {ID} = ?2
         RETURNING kind"
    );
    let revoked = app.any(sql!(delete, member.id, id)).await?;
    revoked.then_some(StatusCode::NO_CONTENT).ok_or(Error::NotFound("token"))
}
