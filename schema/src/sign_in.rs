//! Ways in: links, invitations and GitHub.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Grants, Role, Timestamp};

/// A way into the web workspace that works once.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SignInLink {
    /// `/sign-in#CODE` on this server. The code is in the fragment, which no access log sees.
    pub url: String,
    pub expires_at: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SignIn {
    /// What follows the `#` of a link.
    pub code: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Invitation {
    pub id: String,
    /// Whom it is for, and the name that they will have.
    pub name: String,
    pub role: Role,
    pub grants: Grants,
    /// The name of the admin who made it.
    pub invited_by: String,
    pub expires_at: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewInvitation {
    pub name: String,
    pub role: Role,
    #[serde(default)]
    pub grants: Grants,
    /// 7, if absent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = 30))]
    pub days: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct CreatedInvitation {
    pub invitation: Invitation,
    /// `/join#CODE` on this server. Shown this once.
    pub url: String,
}

/// The GitHub App or OAuth app that signs people in.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct GithubClient {
    pub url: String,
    pub client_id: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct GithubSignInSettings {
    pub client: Option<GithubClient>,
    /// What the app on GitHub must have as its callback URL.
    pub callback_url: String,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewGithubClient {
    /// Where its pages are. It defaults to `https://github.com`.
    #[serde(default)]
    pub url: Option<String>,
    pub client_id: String,
    pub client_secret: String,
}

/// Why a browser is sent to GitHub.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "to", rename_all = "snake_case", deny_unknown_fields)]
pub enum GithubErrand {
    SignIn,
    /// Accept the invitation with this code.
    Join {
        code: String,
    },
    /// Link the account to the member who is signed in.
    Link,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Redirect {
    pub url: String,
}

/// What GitHub puts in the callback's address.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GithubCallback {
    pub code: String,
    pub state: String,
}
