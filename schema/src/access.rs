//! Who may call the API: members, who are people, and runners.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Phase, SessionKind, Timestamp};

/// From `guest` on, each may do all that the one before may.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// Someone who is trying the public demo, in a workspace of their own.
    Visitor,
    /// Sees no repository but by a grant.
    #[default]
    Guest,
    /// Reads sessions, rules and metrics.
    Viewer,
    /// Starts and steers sessions, and decides on the plans of their own.
    Contributor,
    /// Decides on lessons, and on anyone's plans.
    #[serde(alias = "member")]
    Maintainer,
    /// Manages members, repositories, runners and settings.
    Admin,
}

impl Role {
    /// As on the wire.
    pub fn id(self) -> &'static str {
        match self {
            Self::Visitor => "visitor",
            Self::Guest => "guest",
            Self::Viewer => "viewer",
            Self::Contributor => "contributor",
            Self::Maintainer => "maintainer",
            Self::Admin => "admin",
        }
    }
}

/// Roles by repository id. A request may give a repository's name instead.
pub type Grants = BTreeMap<String, Role>;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Access {
    /// In every repository, present and future.
    pub role: Role,
    /// Higher roles in some repositories: `viewer`, `contributor` or `maintainer`.
    #[serde(default)]
    pub grants: Grants,
}

impl Access {
    pub fn role_in(&self, repository: &str) -> Role {
        self.grants.get(repository).map_or(self.role, |&granted| granted.max(self.role))
    }

    /// The highest role in any repository.
    pub fn highest(&self) -> Role {
        self.grants.values().copied().fold(self.role, Role::max)
    }

    /// Lowers nothing.
    pub fn raise(&mut self, repository: &str, role: Role) {
        if role > self.role_in(repository) {
            self.grants.insert(repository.to_owned(), role);
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Member {
    pub id: String,
    pub name: String,
    /// In every repository.
    pub role: Role,
    /// Those in repositories that the caller sees.
    #[serde(default)]
    pub grants: Grants,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewMember {
    pub name: String,
    /// If absent: `guest` where there are `grants`, and otherwise `contributor`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub role: Option<Role>,
    #[serde(default)]
    pub grants: Grants,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct CreatedMember {
    pub member: Member,
    /// Shown this once: the server keeps only its hash.
    pub token: String,
}

/// A member's account on another service.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct LinkedAccount {
    pub id: String,
    pub member_id: String,
    /// A forge's address, or a chat workspace.
    pub service: String,
    /// What it was called when it was linked.
    pub name: String,
    pub linked_at: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Runner {
    pub id: String,
    pub name: String,
    /// The sandbox that it last reported, if it has one.
    pub isolation: Option<String>,
    pub last_seen_at: Option<Timestamp>,
    pub online: bool,
    /// The processes with its token that asked for a job or worked on one in the last minute, and
    /// have not stopped.
    pub instances: u32,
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

/// What a token may be used for, where its member may. All but `report` and `monitor` include `read`.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum TokenScope {
    Read,
    /// Send what `reflex report` sends.
    Report,
    /// Start and steer sessions, and decide on plans.
    Work,
    /// Decide on lessons and plans.
    Approve,
    /// Change members and settings.
    Admin,
    /// Read what Prometheus and an autoscaler need.
    Monitor,
}

/// One of a member's own API tokens.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Token {
    pub id: String,
    pub name: String,
    /// Unknown for a token that is older than this field.
    pub created_at: Option<Timestamp>,
    pub expires_at: Option<Timestamp>,
    /// Null if it may do all that its member may.
    pub scopes: Option<Vec<TokenScope>>,
    /// Their ids. Null if it works in all of its member's.
    pub repositories: Option<Vec<String>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewToken {
    pub name: String,
    /// If absent, it lasts until it is revoked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = 3650))]
    pub days: Option<u32>,
    /// If absent, it may do all that you may.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scopes: Option<Vec<TokenScope>>,
    /// Ids or names. If absent, it works wherever you do.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repositories: Option<Vec<String>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct CreatedToken {
    pub token: Token,
    /// Shown this once: the server keeps only its hash.
    pub secret: String,
}
