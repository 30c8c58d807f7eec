//! Signing in with GitHub, by OAuth's code flow with PKCE.
//!
//! Nothing is stored for a browser that leaves: a cookie holds its errand and a secret, and `state`
//! is that cookie's hash. GitHub sends it back to a page, whose own request then carries our
//! `SameSite=Strict` cookies.

pub mod client;

use axum::Json;
use axum::response::{AppendHeaders, IntoResponse, Response};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use http::{HeaderMap, header};
use reflex_schema::{GithubCallback, GithubErrand, Redirect, Role};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::credentials::Kind;
use super::sign_in::welcome;
use super::{Account, Action, Caller, DEFAULT_WORKSPACE, hash};
use crate::web::{Input, Site};
use crate::{App, Error, Result};

const COOKIE: &str = "reflex-github";
const TRIP_SECONDS: i64 = 600;

const NOT_STARTED_HERE: Error = Error::Unauthenticated(
    "This sign-in was not started in this browser, or took over ten minutes. Start it again.",
);

#[derive(Serialize, Deserialize)]
struct Trip {
    errand: GithubErrand,
    verifier: String,
    /// Who asked to link an account.
    member: Option<String>,
}

pub async fn start(
    app: App,
    site: Site,
    caller: Result<Caller>,
    Input(errand): Input<GithubErrand, 1024>,
) -> Result<impl IntoResponse> {
    let client = client::required(&app).await?;
    if site.origin() != site.public_origin(&app.config) {
        return Err(Error::Conflict(format!(
            "GitHub will send you to {}. Open Reflex there, and start again.",
            site.public_origin(&app.config),
        )));
    }
    let member = match errand {
        GithubErrand::Link => Some(caller?.may(Action::ManageOwnTokens)?.id),
        _ => None,
    };
    let verifier = hex::encode(app.ports.system.random());
    let challenge = BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(&verifier));
    let trip = serde_json::to_vec(&Trip { errand, verifier, member })?;
    let trip = BASE64_URL_SAFE_NO_PAD.encode(trip);
    let url = client::authorize_url(&client, &site, &hash(&trip), &challenge);
    let cookie = site.set_named_cookie(COOKIE, &trip, TRIP_SECONDS);
    Ok(([(header::SET_COOKIE, cookie)], Json(Redirect { url })))
}

pub async fn finish(
    app: App,
    site: Site,
    caller: Result<Caller>,
    headers: HeaderMap,
    Input(GithubCallback { code, state }): Input<GithubCallback, 1024>,
) -> Result<Response> {
    let trip = site.named_cookie(COOKIE, &headers).filter(|&trip| hash(trip) == state);
    let trip = trip.and_then(|trip| BASE64_URL_SAFE_NO_PAD.decode(trip).ok());
    let trip: Trip =
        trip.and_then(|trip| serde_json::from_slice(&trip).ok()).ok_or(NOT_STARTED_HERE)?;
    let account = client::identify(&app, &site, &code, &trip.verifier).await?;
    let response = match trip.errand {
        GithubErrand::SignIn => sign_in(&app, &site, &account).await?,
        GithubErrand::Join { code } => {
            let (member, cookie) = app.accept_invitation(&code, Some(&account)).await?;
            welcome(&site, member, &cookie)
        }
        GithubErrand::Link => {
            let member = caller?.may(Action::ManageOwnTokens)?;
            if trip.member.as_ref() != Some(&member.id) {
                return Err(NOT_STARTED_HERE);
            }
            app.batch(app.link_account(&member, &account).into()).await?;
            Json(member.into_member()).into_response()
        }
    };
    let forget = AppendHeaders([(header::SET_COOKIE, site.set_named_cookie(COOKIE, "", 0))]);
    Ok((forget, response).into_response())
}

/// Having written on the forge makes a guest, which is no way in.
async fn sign_in(app: &App, site: &Site, account: &Account) -> Result<Response> {
    let member = app.principal(account.holder(DEFAULT_WORKSPACE)).await?;
    let member = member.filter(|it| it.access.highest() > Role::Guest).ok_or(Error::Forbidden(
        "That GitHub account has no access here. Ask an admin for an invitation. \
         If you are a member, open a sign-in link and link the account in the settings.",
    ))?;
    let (cookie, issue) = app.issue(Kind::Cookie, &member.id);
    app.batch(vec![issue, app.audit(&member, "member.signed_in", &member.name, "")]).await?;
    Ok(welcome(site, member.into_member(), &cookie))
}
