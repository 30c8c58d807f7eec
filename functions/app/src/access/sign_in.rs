//! Links that work once, and the cookies that they are exchanged for.

use axum::Json;
use axum::response::{IntoResponse, Response};
use http::{HeaderMap, StatusCode, header};
use reflex_schema::{Member, SignIn, SignInLink};

use super::credentials::{COOKIE_LIFETIME_MS, Kind, LINK_LIFETIME_MS, forget, hash, revoke};
use super::{Action, Caller, OWNER};
use crate::db::sql;
use crate::ports::Statement;
use crate::web::{Input, Path, Site};
use crate::{App, Error, Result};

pub async fn create_link(
    app: App,
    site: Site,
    caller: Caller,
    Path(member): Path,
) -> Result<(StatusCode, Json<SignInLink>)> {
    let asker = caller.may(Action::SignInAs(&member))?;
    let member = app.member(&asker.workspace, &member).await?;
    let entry = app.audit(&asker, "sign_in_link.made", &member.name, "");
    let link = app.sign_in_link(&member.id, site.origin(), Some(entry)).await?;
    Ok((StatusCode::CREATED, Json(link)))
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
    let entry = app.audit(&member, "member.signed_in", &member.name, "By a sign-in link");
    if !app.batch_if(unused, vec![forget(code), issue, entry]).await? {
        return Err(SPENT);
    }
    Ok(welcome(&site, member.into_member(), &cookie))
}

/// The answer that signs a browser in.
pub(super) fn welcome(site: &Site, member: Member, cookie: &str) -> Response {
    let cookie = site.set_cookie(cookie, COOKIE_LIFETIME_MS / 1000);
    ([(header::SET_COOKIE, cookie)], Json(member)).into_response()
}

pub async fn sign_out(
    app: App,
    site: Site,
    caller: Caller,
    headers: HeaderMap,
) -> Result<impl IntoResponse> {
    caller.may(Action::Identify)?;
    if let Some(cookie) = site.cookie(&headers, &app.config) {
        app.batch(vec![forget(cookie)]).await?;
    }
    Ok((StatusCode::NO_CONTENT, [(header::SET_COOKIE, site.set_cookie("", 0))]))
}

impl App {
    /// A link for whoever started the server. The public address, if set, replaces `origin`.
    pub async fn owner_sign_in_link(&self, origin: &str) -> Result<SignInLink> {
        self.sign_in_link(OWNER, origin, None).await
    }

    /// It replaces the member's earlier link, which may be lying in a log.
    async fn sign_in_link(
        &self,
        member: &str,
        origin: &str,
        entry: Option<Statement>,
    ) -> Result<SignInLink> {
        let expires_at = self.now() + LINK_LIFETIME_MS;
        let (code, issue) = self.issue(Kind::Link, member);
        self.batch([revoke(Kind::Link, member), issue].into_iter().chain(entry).collect()).await?;
        let origin = self.config.public_origin.as_deref().unwrap_or(origin);
        Ok(SignInLink { url: format!("{origin}/sign-in#{code}"), expires_at })
    }
}
