//! Links that work once, and the cookies that they are exchanged for.

use axum::Json;
use axum::response::IntoResponse;
use http::{HeaderMap, StatusCode, header};
use reflex_schema::{SignIn, SignInLink};

use super::credentials::{COOKIE_LIFETIME_MS, Kind, LINK_LIFETIME_MS, forget, hash, revoke};
use super::{Action, Caller, OWNER};
use crate::db::sql;
use crate::web::{Input, Path, Site};
use crate::{App, Error, Result};

pub async fn create_link(
    app: App,
    site: Site,
    caller: Caller,
    Path(member): Path,
) -> Result<(StatusCode, Json<SignInLink>)> {
    let asker = caller.may(Action::SignInAs(&member))?;
    let known = sql!(
        "SELECT 1 FROM principals
         WHERE workspace_id = ?1 AND id = ?2 AND role != 'runner' AND removed_at IS NULL",
        asker.workspace,
        member,
    );
    if !app.any(known).await? {
        return Err(Error::NotFound("member"));
    }
    Ok((StatusCode::CREATED, Json(app.sign_in_link(&member, site.origin()).await?)))
}

pub async fn sign_in(
    app: App,
    site: Site,
    Input(SignIn { code }): Input<SignIn, 1024>,
) -> Result<impl IntoResponse> {
    const SPENT: Error = Error::Unauthenticated(
        "This link has been used or has expired. Ask an admin for a new one.",
    );
    let code = code.trim();
    let member = app.holder(Kind::Link, code).await?.ok_or(SPENT)?;
    let (cookie, issue) = app.issue(Kind::Cookie, &member.id);
    let unused = sql!("EXISTS (SELECT 1 FROM credentials WHERE hash = ?1)", hash(code));
    if !app.batch_if(unused, vec![forget(code), issue]).await? {
        return Err(SPENT);
    }
    let cookie = site.set_cookie(&cookie, COOKIE_LIFETIME_MS / 1000);
    Ok(([(header::SET_COOKIE, cookie)], Json(member.into_member())))
}

pub async fn sign_out(
    app: App,
    site: Site,
    caller: Caller,
    headers: HeaderMap,
) -> Result<impl IntoResponse> {
    caller.may(Action::Read)?;
    if let Some(cookie) = site.cookie(&headers, &app.config) {
        app.batch(vec![forget(cookie)]).await?;
    }
    Ok((StatusCode::NO_CONTENT, [(header::SET_COOKIE, site.set_cookie("", 0))]))
}

impl App {
    /// A link for whoever started the server. The public address, if set, replaces `origin`.
    pub async fn owner_sign_in_link(&self, origin: &str) -> Result<SignInLink> {
        self.sign_in_link(OWNER, origin).await
    }

    /// It replaces the member's earlier link, which may be lying in a log.
    async fn sign_in_link(&self, member: &str, origin: &str) -> Result<SignInLink> {
        let expires_at = self.now() + LINK_LIFETIME_MS;
        let (code, issue) = self.issue(Kind::Link, member);
        self.batch(vec![revoke(Kind::Link, member), issue]).await?;
        let origin = self.config.public_origin.as_deref().unwrap_or(origin);
        Ok(SignInLink { url: format!("{origin}/sign-in#{code}"), expires_at })
    }
}
