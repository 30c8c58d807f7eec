//! Linking a Slack user to a member. The member gets a code in Reflex and gives it in Slack, whose
//! signature says who did. The code never travels the other way: a link that an admin was lured into
//! opening would hand their rights to its sender.

use axum::Json;
use http::StatusCode;
use reflex_schema::{SlackLinkCode, markdown_text};
use serde::Deserialize;

use super::Connection;
use super::connection::NOT_CONNECTED;
use crate::access::credentials::{self, ACCOUNT_CODE_LIFETIME_MS, Kind};
use crate::access::{Account, Action, Caller, hash};
use crate::db::sql;
use crate::{App, Error, Result};

pub async fn create_code(app: App, caller: Caller) -> Result<(StatusCode, Json<SlackLinkCode>)> {
    let member = caller.may(Action::ManageOwnTokens)?;
    Connection::of(&app, &member.workspace).await?.ok_or(NOT_CONNECTED)?;
    let (code, issue) = app.issue(Kind::AccountCode, &member.id);
    app.batch(vec![credentials::revoke(Kind::AccountCode, &member.id), issue]).await?;
    let expires_at = app.now() + ACCOUNT_CODE_LIFETIME_MS;
    Ok((StatusCode::CREATED, Json(SlackLinkCode { code, expires_at })))
}

/// Gives the answer, in Markdown.
pub(super) async fn redeem(app: &App, account: &Account, code: &str) -> Result<String> {
    #[derive(Deserialize)]
    struct Issued {
        principal_id: String,
    }

    let spent = || Error::Invalid("That code is wrong, used or expired. Get a new one.".into());
    let find =
        "SELECT principal_id FROM credentials WHERE hash = ?1 AND kind = ?2 AND expires_at > ?3";
    let mut find = sql!(find, hash(code), Kind::AccountCode, app.now());
    let Issued { principal_id } = app.first(find.clone()).await?.ok_or_else(spent)?;
    let member =
        app.on_behalf_of(&principal_id).await?.ok_or_else(spent)?.may(Action::ManageOwnTokens)?;
    find.sql = format!("EXISTS ({})", find.sql);
    let mut link = vec![credentials::forget(code)];
    link.extend(app.link_account(&member, account));
    if !app.batch_if(find, link).await? {
        return Err(spent());
    }
    Ok(format!("Reflex now knows you as **{}**. Try `/reflex help`.", markdown_text(&member.name)))
}

pub(super) async fn holder(app: &App, slack: &Connection, account: &Account) -> Result<Caller> {
    let unknown = || Error::Invalid(format!("Reflex does not know you yet. {}", how_to(app)));
    app.account_holder(&slack.workspace, account).await?.ok_or_else(unknown)
}

/// Markdown.
pub(super) fn how_to(app: &App) -> String {
    let page = match &app.config.public_origin {
        Some(origin) => format!("<{origin}/settings/slack>"),
        None => "Settings → Slack in Reflex".into(),
    };
    format!("Get a code at {page}, and type `/reflex link CODE`.")
}
