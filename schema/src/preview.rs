//! Live previews: who may open one, and how a runner reaches the gateway.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Timestamp;

/// The gateway's path that takes a [`crate::Pass`] as `pass`, and leads on to `path`.
pub const PREVIEW_ENTRANCE: &str = "/.reflex/enter";

/// A member's way into a session's preview. It ends early if they sign out or lose the session.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PreviewGrant {
    /// A secret. Add `&path=` to begin at another page than `/`.
    pub url: String,
    /// Where the application's pages are.
    pub origin: String,
    pub expires_at: Timestamp,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct NewShareLink {
    /// How long it works: a week unless given, and at most 30 days.
    pub minutes: Option<u32>,
}

/// Opens a session's preview for anyone who has it, while its maker may share the session.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ShareLink {
    pub id: String,
    /// A secret. Only its maker is given it.
    pub url: Option<String>,
    /// Its maker's name.
    pub created_by: String,
    pub created_at: Timestamp,
    pub expires_at: Timestamp,
}

/// `POST runner/jobs/{id}/tunnel`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TunnelRequest {
    pub lease: String,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct TunnelAccess {
    /// Null if the server has no gateway.
    pub pass: Option<String>,
    /// The gateway's address. Null if it is part of the server.
    pub gateway: Option<String>,
}

/// `POST gateway/check`: whether a pass still holds.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PassCheck {
    pub pass: String,
    /// Whether its holder is loading a page of a preview that no runner serves.
    #[serde(default)]
    pub is_page_load: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PassVerdict {
    pub holds: bool,
}
