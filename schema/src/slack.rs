//! The Slack app, as an admin connects it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Timestamp;

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewSlackApp {
    /// The Bot User OAuth Token.
    pub token: String,
    /// `REFLEX_SLACK_SIGNING_SECRET` takes its place if that is set.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub signing_secret: Option<String>,
    /// It defaults to `https://slack.com/api`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub api_url: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SlackApp {
    pub team_id: String,
    /// The Slack workspace's name.
    pub team: String,
    /// What people write after `@`.
    pub handle: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SlackManifest {
    pub manifest: Value,
    /// Slack's page for making an app, with the manifest filled in.
    pub create_url: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SlackCheck {
    /// What keeps the app from working, each with its way out.
    pub problems: Vec<String>,
}

/// Whoever types `/reflex link CODE` first acts in Slack as the member who asked for it.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SlackLinkCode {
    pub code: String,
    pub expires_at: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SlackChannel {
    pub id: String,
    /// As it was when the channel was chosen, without `#`.
    pub name: String,
}
