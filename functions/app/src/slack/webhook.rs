//! Slack's events, commands and button presses, which share one address. Slack waits three seconds
//! for the answer, so nothing here calls it.

use axum::Json;
use axum::extract::Request;
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use serde_json::{Value, json};

use super::connection::{NOT_CONNECTED, SIGNING_SECRET};
use super::incoming::{Incoming, What};
use super::payload::Message;
use super::{Conversation, posts, slash};
use crate::access::DEFAULT_WORKSPACE;
use crate::db::{param, sql};
use crate::outbox::{Effect, inbox};
use crate::ports::Statement;
use crate::web::read_body;
use crate::{App, Error, Result};

const MAX_BODY_BYTES: usize = 1 << 20;
pub const TOLERANCE_MS: i64 = 5 * 60 * 1000;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Envelope {
    challenge: Option<String>,
    team_id: String,
    /// Its fields depend on its `type`.
    event: Value,
}

#[derive(Deserialize)]
struct Form {
    command: Option<String>,
    /// An interaction, as JSON.
    payload: Option<String>,
}

#[derive(Deserialize)]
struct Interaction {
    team: Id,
    user: Id,
    channel: Id,
    message: Message,
    actions: [Press; 1],
}

#[derive(Deserialize)]
struct Id {
    id: String,
}

#[derive(Deserialize)]
struct Press {
    value: String,
    action_ts: String,
}

pub async fn receive(app: App, request: Request) -> Result<Response> {
    let body = verified(&app, request).await?;
    if body.starts_with(b"{") {
        let envelope: Envelope = serde_json::from_slice(&body).map_err(not_slacks)?;
        if let Some(challenge) = envelope.challenge {
            return Ok(Json(json!({ "challenge": challenge })).into_response());
        }
        return accept(&app, message(&app, envelope)).await;
    }
    match serde_urlencoded::from_bytes(&body).map_err(not_slacks)? {
        Form { command: Some(_), .. } => {
            slash::answer(&app, serde_urlencoded::from_bytes(&body).map_err(not_slacks)?).await
        }
        Form { payload, .. } => accept(&app, payload.and_then(|json| press(&app, &json))).await,
    }
}

/// Slack takes no status but 200 for a command or a press.
async fn accept(app: &App, effect: Option<Statement>) -> Result<Response> {
    if let Some(effect) = effect {
        app.accept(vec![effect]).await?;
    }
    Ok(().into_response())
}

fn not_slacks(why: impl std::fmt::Display) -> Error {
    Error::Invalid(format!("That is not what Slack sends: {why}."))
}

async fn verified(app: &App, request: Request) -> Result<Vec<u8>> {
    let (head, body) = request.into_parts();
    let header = |name| head.headers.get(name).and_then(|value| value.to_str().ok());
    let signature =
        header("x-slack-signature").and_then(|value| hex::decode(value.strip_prefix("v0=")?).ok());
    let (signature, timestamp) = signature
        .zip(header("x-slack-request-timestamp"))
        .ok_or(Error::Unauthenticated("This request is not signed as Slack signs its own."))?;
    let secret = match &app.config.slack_signing_secret {
        _ if app.config.is_demo() => None,
        Some(secret) => Some(secret.clone()),
        None => app.secret(DEFAULT_WORKSPACE, SIGNING_SECRET).await?,
    };
    let secret = secret.ok_or(NOT_CONNECTED)?;
    let body = read_body(body, MAX_BODY_BYTES).await?;
    inbox::verify(secret.as_bytes(), &[b"v0:", timestamp.as_bytes(), b":", &body], &signature)?;
    app.check_fresh(inbox::seconds(timestamp), TOLERANCE_MS)?;
    Ok(body)
}

/// Slack sends every message of every channel that Reflex is in. Only those that may be for it are
/// stored.
fn message(app: &App, Envelope { team_id, event, .. }: Envelope) -> Option<Statement> {
    let is_mention = event["type"] == "app_mention";
    if !is_mention && event["type"] != "message" {
        return None;
    }
    let (channel, message) = (event["channel"].as_str()?, Message::deserialize(&event).ok()?);
    let is_addressed = is_mention || event["channel_type"] == "im";
    if !is_addressed && !message.is_reply() {
        return None;
    }
    let incoming = Incoming::of_message(&team_id, channel, message)?;
    if is_addressed {
        return Some(incoming.store(app));
    }
    let (address, in_flight) =
        (incoming.place.address(), posts::may_be_in_flight(&incoming.place, app.now()));
    let mut is_ours = sql!(format!(
        "{} OR EXISTS (SELECT 1 FROM threads WHERE address = ?5 AND place ->> 'is_own')
            OR EXISTS (SELECT 1 FROM outbox WHERE lane = ?5 AND due_at IS NOT NULL)",
        in_flight.sql,
    ));
    is_ours.params = [in_flight.params, vec![param(&address)]].concat();
    let key = incoming.key.clone();
    let effect = Effect::Slack(Box::new(incoming));
    Some(effect.once_if(is_ours, DEFAULT_WORKSPACE, &key, Some(&address), app.now()))
}

/// A button that only opens a page has no value, and is of no concern.
fn press(app: &App, json: &str) -> Option<Statement> {
    let Interaction { team, user, channel, message, actions: [press] } =
        serde_json::from_str(json).ok()?;
    let incoming = Incoming {
        key: format!("slack/press/{}/{}", user.id, press.action_ts),
        team: team.id,
        user: user.id,
        place: Conversation::of(&channel.id, &message),
        response_url: None,
        what: What::Press(serde_json::from_str(&press.value).ok()?),
    };
    Some(incoming.store(app))
}
