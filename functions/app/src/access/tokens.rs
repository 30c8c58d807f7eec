//! A member's own API tokens.

use std::collections::BTreeMap;

use axum::Json;
use http::StatusCode;
use reflex_schema::{CreatedToken, NewToken, Token};

use super::credentials::{Kind, hash};
use super::{Action, Caller, Principal, grants};
use crate::db::{self, only, sql};
use crate::web::{Input, Path};
use crate::{App, DAY_MS, Error, Result, text};

const MAX_TOKENS: u32 = 100;
const MAX_DAYS: u32 = 3650;

/// A part of the hash names a token, and tells nothing about it.
const ID: &str = "'token_' || substr(hash, 1, 20)";
const COLUMNS: &str =
    r#"name, created_at, expires_at, scopes AS "scopes:json", repositories AS "repositories:json""#;

pub async fn list(app: App, caller: Caller) -> Result<Json<Vec<Token>>> {
    let member = caller.may(Action::ManageOwnTokens)?;
    let query = format!(
        "SELECT {ID} AS id, {COLUMNS} FROM credentials
         WHERE principal_id = ?1 AND kind = 'token' ORDER BY rowid DESC"
    );
    app.all(sql!(query, member.id)).await.map(Json)
}

pub async fn create(
    app: App,
    caller: Caller,
    Input(mut new): Input<NewToken>,
) -> Result<(StatusCode, Json<CreatedToken>)> {
    let member = caller.may(Action::ManageOwnTokens)?;
    let limits = check_limits(&app, &member, &mut new).await?;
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
            "UPDATE credentials SET name = ?2, expires_at = created_at + ?3, scopes = ?4,
                                    repositories = ?5
             WHERE hash = ?1 RETURNING {ID} AS id, {COLUMNS}"
        ),
        hash(&secret),
        name,
        new.days.map(|days| i64::from(days) * DAY_MS),
        new.scopes.as_ref().map(db::list),
        new.repositories.as_ref().map(db::list),
    );
    let entry = app.audit(&member, "token.made", name, &limits);
    let token = only(app.batch(vec![issue, entry, describe]).await?)?;
    Ok((StatusCode::CREATED, Json(CreatedToken { token, secret })))
}

pub async fn revoke(app: App, caller: Caller, Path(id): Path) -> Result<StatusCode> {
    let member = caller.may(Action::ManageOwnTokens)?;
    let own = format!("FROM credentials WHERE principal_id = ?1 AND kind = 'token' AND {ID} = ?2");
    let token = app.first(sql!(format!("SELECT {ID} AS id, {COLUMNS} {own}"), member.id, id));
    let Token { name, .. } = token.await?.ok_or(Error::NotFound("token"))?;
    let entry = app.audit(&member, "token.revoked", &name, "");
    app.batch(vec![sql!(format!("DELETE {own}"), member.id, id), entry]).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Tidies the scopes and the repositories, and puts them in words.
async fn check_limits(app: &App, member: &Principal, new: &mut NewToken) -> Result<String> {
    let empty = |field| Error::Invalid(format!("`{field}` is empty. Name some, or leave it out."));
    let mut limits = ["Every scope".to_owned(), "every repository".to_owned()];
    if let Some(scopes) = &mut new.scopes {
        scopes.sort();
        scopes.dedup();
        scopes.first().ok_or_else(|| empty("scopes"))?;
        limits[0] = Vec::from_iter(scopes.iter().map(|scope| format!("{scope:?}"))).join(", ");
    }
    if let Some(named) = &mut new.repositories {
        named.first().ok_or_else(|| empty("repositories"))?;
        grants::check_count(named.len())?;
        let own = app.repositories_of(member).await?;
        let found = named.iter().map(|name| grants::find(&own, name).map(|it| (&it.name, &it.id)));
        let found: BTreeMap<_, _> = found.collect::<Result<_>>()?;
        limits[1] = Vec::from_iter(found.keys().map(|name| name.as_str())).join(", ");
        *named = found.into_values().cloned().collect();
    }
    Ok(limits.join(" in "))
}
