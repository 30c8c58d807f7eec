//! The OAuth client, a GitHub App's or an OAuth app's, and its calls to GitHub.

use axum::Json;
use axum::body::Bytes;
use http::{Request, StatusCode, header};
use reflex_schema::{ForgeKind, GithubClient, GithubSignInSettings, NewGithubClient};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::access::{Account, Action, Caller, DEFAULT_WORKSPACE, Principal};
use crate::db::sql;
use crate::forge::GITHUB_API_VERSION;
use crate::forge::settings::blank;
use crate::ports::Statement;
use crate::web::{Input, Site};
use crate::{App, Error, Result, secrets, text};

const SECRETS: &str = "sign-in";
const SECRET: &str = "sign-in/github";
const OFF: Error = Error::NotFound("sign-in with GitHub here. An admin can set it up");

pub async fn get(app: App, site: Site, caller: Caller) -> Result<Json<GithubSignInSettings>> {
    caller.may(Action::Administer)?;
    let callback_url = callback_url(site.public_origin(&app.config));
    Ok(Json(GithubSignInSettings { client: configured(&app).await?, callback_url }))
}

pub async fn set(
    app: App,
    caller: Caller,
    Input(new): Input<NewGithubClient>,
) -> Result<Json<GithubClient>> {
    let admin = caller.may(Action::Administer)?;
    let client = GithubClient {
        url: blank(admin.workspace.clone(), ForgeKind::Github, new.url.as_deref())?.url,
        client_id: text::line("client_id", &new.client_id, 200)?.to_owned(),
    };
    let secret = text::line("client_secret", &new.client_secret, 200)?;
    app.batch(save(&app, &admin, &client, secret)?).await?;
    Ok(Json(client))
}

pub async fn remove(app: App, caller: Caller) -> Result<StatusCode> {
    let admin = caller.may(Action::Administer)?;
    let client = required(&app).await?;
    app.batch(vec![
        sql!("DELETE FROM github_clients WHERE workspace_id = ?1", admin.workspace),
        secrets::forget(&admin.workspace, SECRETS),
        app.audit(&admin, "github_sign_in.removed", &client.url, &client.client_id),
    ])
    .await?;
    Ok(StatusCode::NO_CONTENT)
}

pub fn save(
    app: &App,
    admin: &Principal,
    GithubClient { url, client_id }: &GithubClient,
    secret: &str,
) -> Result<Vec<Statement>> {
    let workspace = &admin.workspace;
    Ok(vec![
        sql!(
            "INSERT OR REPLACE INTO github_clients VALUES (?1, ?2, ?3)",
            workspace,
            url,
            client_id
        ),
        app.keep_secret(workspace, SECRET, secret, None)?,
        app.audit(admin, "github_sign_in.set", url, client_id),
    ])
}

pub async fn configured(app: &App) -> Result<Option<GithubClient>> {
    let query = "SELECT url, client_id FROM github_clients WHERE workspace_id = ?1";
    app.first(sql!(query, DEFAULT_WORKSPACE)).await
}

pub(super) async fn required(app: &App) -> Result<GithubClient> {
    configured(app).await?.ok_or(OFF)
}

fn callback_url(origin: &str) -> String {
    format!("{origin}/sign-in/github")
}

/// It asks for no scope: the public profile has the account's id.
pub(super) fn authorize_url(
    client: &GithubClient,
    site: &Site,
    state: &str,
    challenge: &str,
) -> String {
    let query = form(&[
        ("client_id", &client.client_id),
        ("redirect_uri", &callback_url(site.origin())),
        ("state", state),
        ("code_challenge", challenge),
        ("code_challenge_method", "S256"),
    ]);
    format!("{}/login/oauth/authorize?{query}", client.url)
}

/// Whose code this is. The user's token is used for that one question, and not kept.
pub(super) async fn identify(
    app: &App,
    site: &Site,
    code: &str,
    verifier: &str,
) -> Result<Account> {
    #[derive(Deserialize)]
    struct Exchanged {
        access_token: Option<String>,
        #[serde(default)]
        error: String,
    }
    #[derive(Deserialize)]
    struct User {
        id: i64,
        login: String,
    }

    let client = required(app).await?;
    let secret = app.secret(DEFAULT_WORKSPACE, SECRET).await?.ok_or(OFF)?;
    let body = form(&[
        ("client_id", &client.client_id),
        ("client_secret", &secret),
        ("code", code),
        ("redirect_uri", &callback_url(site.origin())),
        ("code_verifier", verifier),
    ]);
    let request = Request::post(format!("{}/login/oauth/access_token", client.url))
        .header(header::CONTENT_TYPE, "application/x-www-form-urlencoded");
    // A refusal comes with status 200.
    let Exchanged { access_token, error } = ask(app, request, body.into()).await?;
    let token = access_token.ok_or_else(|| match &*error {
        "bad_verification_code" | "invalid_grant" => {
            Error::Unauthenticated("GitHub's code has been used or has expired. Start again.")
        }
        _ => Error::Upstream(format!(
            "GitHub refused the sign-in ({}). An admin can check the client and its callback URL.",
            text::shorten(&error, 100),
        )),
    })?;

    let forge = blank(DEFAULT_WORKSPACE.into(), ForgeKind::Github, Some(&client.url))?;
    let request = Request::get(format!("{}/user", forge.api_url))
        .header("x-github-api-version", GITHUB_API_VERSION)
        .header(header::AUTHORIZATION, format!("Bearer {token}"));
    let User { id, login } = ask(app, request, Bytes::new()).await?;
    Ok(Account::on_forge(&forge, id, &login))
}

async fn ask<T: DeserializeOwned>(
    app: &App,
    request: http::request::Builder,
    body: Bytes,
) -> Result<T> {
    let request = request.header(header::ACCEPT, "application/json").body(body);
    let response = app.fetch(request.map_err(anyhow::Error::from)?).await?;
    let status = response.status();
    serde_json::from_slice(response.body()).ok().filter(|_| status.is_success()).ok_or_else(|| {
        Error::Upstream(format!(
            "GitHub answered {status} to the sign-in, and did not say who you are. Try again, or \
             have an admin check the client."
        ))
    })
}

fn form(fields: &[(&str, &str)]) -> String {
    serde_urlencoded::to_string(fields).expect("pairs of texts make a form")
}
