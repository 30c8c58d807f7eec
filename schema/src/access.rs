//! Who may call the API: members, who are people, and runners.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Phase, SessionKind, Timestamp};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// Also registers repositories, members and runners.
    Admin,
    /// Posts corrections, reads sessions and decides on proposals.
    #[default]
    Member,
    /// Someone who is trying the public demo, in a workspace of their own.
    Visitor,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Member {
    pub id: String,
    pub name: String,
    pub role: Role,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewMember {
    pub name: String,
    #[serde(default)]
    pub role: Role,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct CreatedMember {
    pub member: Member,
    /// Shown this once: the server keeps only its hash.
    pub token: String,
}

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
    /// What follows the `#` of a sign-in link.
    pub code: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Runner {
    pub id: String,
    pub name: String,
    /// The sandbox that it last reported, if it has one.
    pub isolation: Option<String>,
    pub last_seen_at: Option<Timestamp>,
    /// Whether it asked for a job or worked on one in the last minute.
    pub online: bool,
    /// The models that it last reported. Empty if it has none.
    pub models: Vec<RunnerModel>,
}

/// The model that a runner uses for one phase.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct RunnerModel {
    pub kind: SessionKind,
    pub phase: Phase,
    pub name: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewRunner {
    pub name: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct CreatedRunner {
    pub runner: Runner,
    /// Shown this once: the server keeps only its hash.
    pub token: String,
}

/// One of a member's own API tokens.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Token {
    pub id: String,
    pub name: String,
    /// Unknown for a token that is older than this field.
    pub created_at: Option<Timestamp>,
    pub expires_at: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewToken {
    pub name: String,
    /// If absent, it lasts until it is revoked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = 3650))]
    pub days: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct CreatedToken {
    pub token: Token,
    /// Shown this once: the server keeps only its hash.
    pub secret: String,
}
