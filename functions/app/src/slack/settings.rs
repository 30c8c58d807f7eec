//! Making the Slack app, connecting it, and checking on it.

use axum::Json;
use http::{StatusCode, Uri};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use reflex_schema::{NewSlackApp, SlackApp, SlackCheck, SlackManifest};
use serde::Deserialize;
use serde_json::json;

use super::connection::{NOT_CONNECTED, SECRETS, SIGNING_SECRET, TOKEN};
use super::{Client, Connection, client};
use crate::access::{Action, Caller};
use crate::db::sql;
use crate::web::Input;
use crate::{App, Error, Result, secrets};

const API: &str = "https://slack.com/api";
const MIN_SIGNING_SECRET: usize = 16;
const NO_ADDRESS: &str = "Slack must reach this server over HTTPS. Put it behind TLS, and set \
    REFLEX_PUBLIC_URL to that address.";
const SCOPES: [&str; 11] = [
    "app_mentions:read",
    "channels:history",
    "channels:read",
    "chat:write",
    "commands",
    "files:read",
    "groups:history",
    "groups:read",
    "im:history",
    "im:read",
    "users:read",
];

#[derive(Deserialize)]
struct Identity {
    team_id: String,
    team: String,
    user_id: String,
    user: String,
}

pub async fn get(app: App, caller: Caller) -> Result<Json<Option<SlackApp>>> {
    Ok(Json(Connection::of(&app, &caller.may(Action::Read)?.workspace).await?.map(shown)))
}

pub async fn manifest(app: App, caller: Caller) -> Result<Json<SlackManifest>> {
    caller.may(Action::Administer)?;
    let url = request_url(&app).ok_or_else(|| Error::Conflict(NO_ADDRESS.into()))?;
    let manifest = json!({
        "display_information": {
            "name": "Reflex",
            "description": "Builds, investigates and reviews, and learns from your corrections",
        },
        "features": {
            "app_home": { "messages_tab_enabled": true, "messages_tab_read_only_enabled": false },
            "bot_user": { "display_name": "reflex", "always_online": true },
            "slash_commands": [{
                "command": "/reflex",
                "url": url,
                "description": "Ask Reflex to build, investigate or review",
                "usage_hint": "build | triage | ask | review | learn | rules | status | cancel | help",
                "should_escape": true,
            }],
        },
        "oauth_config": { "scopes": { "bot": SCOPES } },
        "settings": {
            "event_subscriptions": {
                "request_url": url,
                "bot_events": ["app_mention", "message.channels", "message.groups", "message.im"],
            },
            "interactivity": { "is_enabled": true, "request_url": url },
        },
    });
    let encoded = utf8_percent_encode(&manifest.to_string(), NON_ALPHANUMERIC).to_string();
    let create_url = format!("https://api.slack.com/apps?new_app=1&manifest_json={encoded}");
    Ok(Json(SlackManifest { manifest, create_url }))
}

/// Tries the token, and stores it only if it can do all that Reflex needs.
pub async fn connect(
    app: App,
    caller: Caller,
    Input(new): Input<NewSlackApp>,
) -> Result<Json<SlackApp>> {
    let admin = caller.may(Action::Administer)?;
    let invalid = |message: &str| Error::Invalid(message.into());
    let pasted = |text: &str| text.trim_start_matches('\u{feff}').trim().to_owned();
    let token = pasted(&new.token);
    if !token.starts_with("xoxb-") || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(invalid(
            "`token` must be the app's Bot User OAuth Token, which starts with xoxb-.",
        ));
    }
    let secret = new.signing_secret.as_deref().map(pasted).filter(|secret| !secret.is_empty());
    let is_fit = |secret: &String| secret.len() >= MIN_SIGNING_SECRET && !secret.starts_with("xox");
    if !secret.as_ref().map_or(app.config.slack_signing_secret.is_some(), is_fit) {
        return Err(invalid("Give the `signing_secret` from the app's Basic Information page."));
    }
    let api_url = new.api_url.as_deref().unwrap_or(API).trim().trim_end_matches('/');
    let is_web = |uri: Uri| matches!(uri.scheme_str(), Some("http" | "https"));
    if api_url.contains(['@', '?', '#']) || !api_url.parse().is_ok_and(is_web) {
        return Err(invalid("`api_url` must be like https://slack-gov.com/api."));
    }
    app.check_secret_key()?;

    let workspace = &admin.workspace;
    let blank =
        Connection { workspace: workspace.clone(), api_url: api_url.into(), ..Default::default() };
    let (identity, missing) =
        identify(&Client { app: &app, slack: &blank, token: token.clone() }).await?;
    if let Some(problem) = missing {
        return Err(Error::Invalid(problem));
    }
    let Identity { team_id, team, user_id: bot_user, user: handle } = identity;
    let mut statements = vec![
        sql!(
            "INSERT OR REPLACE INTO slack_apps VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
            workspace,
            api_url,
            team_id,
            team,
            bot_user,
            handle,
        ),
        secrets::forget(workspace, SECRETS),
        app.keep_secret(workspace, TOKEN, &token, None)?,
        app.audit(&admin, "slack.connected", &team, &team_id),
    ];
    if let Some(secret) = secret {
        statements.push(app.keep_secret(workspace, SIGNING_SECRET, &secret, None)?);
    }
    app.batch(statements).await?;
    Ok(Json(SlackApp { team_id, team, handle }))
}

pub async fn disconnect(app: App, caller: Caller) -> Result<StatusCode> {
    let admin = caller.may(Action::Administer)?;
    if let Some(Connection { workspace, team, team_id, .. }) =
        Connection::of(&app, &admin.workspace).await?
    {
        app.batch(vec![
            sql!("DELETE FROM slack_apps WHERE workspace_id = ?1", workspace),
            secrets::forget(&workspace, SECRETS),
            app.audit(&admin, "slack.disconnected", &team, &team_id),
        ])
        .await?;
    }
    Ok(StatusCode::NO_CONTENT)
}

pub async fn check(app: App, caller: Caller) -> Result<Json<SlackCheck>> {
    let slack =
        Connection::of(&app, &caller.may(Action::Read)?.workspace).await?.ok_or(NOT_CONNECTED)?;
    let mut problems = Vec::new();
    match async { identify(&slack.open(&app).await?).await }.await {
        Ok((_, missing)) => problems.extend(missing),
        Err(error @ Error::Internal(_)) => return Err(error),
        Err(error) => problems.push(error.to_string()),
    }
    problems.extend(request_url(&app).is_none().then(|| NO_ADDRESS.to_owned()));
    Ok(Json(SlackCheck { problems }))
}

/// Whose the token is, and what it lacks.
async fn identify(client: &Client<'_>) -> Result<(Identity, Option<String>)> {
    const METHOD: &str = "auth.test";

    let response = client.send(METHOD, &json!({})).await?;
    let identity: Identity =
        client::read(METHOD, &response)?.map_err(|refusal| refusal.of(METHOD))?;
    let granted = response.headers().get("x-oauth-scopes").and_then(|value| value.to_str().ok());
    let lacks =
        |scope: &&str| granted.is_some_and(|all| all.split(',').all(|it| it.trim() != *scope));
    let missing = SCOPES.into_iter().filter(lacks).collect::<Vec<_>>().join(", ");
    let problem = (!missing.is_empty()).then(|| {
        format!(
            "The Slack app lacks {missing}. Update it from Reflex's manifest, and reinstall it."
        )
    });
    Ok((identity, problem))
}

fn request_url(app: &App) -> Option<String> {
    let origin = app.config.public_origin.as_ref().filter(|it| it.starts_with("https:"))?;
    Some(format!("{origin}/webhooks/slack"))
}

fn shown(Connection { team_id, team, handle, .. }: Connection) -> SlackApp {
    SlackApp { team_id, team, handle }
}
