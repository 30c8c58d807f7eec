//! Signed webhooks that start a session from a template.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{PlanApproval, SessionKind, SlackChannel, Timestamp};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewHook {
    pub name: String,
    pub kind: SessionKind,
    /// The request. A field such as `{{ alerts.0.title }}` is filled from the payload.
    pub template: String,
    /// A repository's id or name. Without one, each session is routed first.
    pub repository: Option<String>,
    /// Whose access and budget its sessions have. At first, that of whoever makes it.
    pub member_id: Option<String>,
    /// `always` if absent, since no person wrote the request.
    pub approve_plan: Option<PlanApproval>,
    /// The name or id of a Slack channel, in which each session gets a thread.
    pub channel: Option<String>,
    /// The most sessions that it starts within an hour. 10 if absent.
    #[schemars(range(min = 1, max = 1000))]
    pub per_hour: Option<u32>,
}

/// These are stored, so a field keeps its name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct HookSettings {
    pub name: String,
    pub kind: SessionKind,
    pub template: String,
    pub repository_id: Option<String>,
    pub member_id: String,
    pub approve_plan: PlanApproval,
    pub channel: Option<SlackChannel>,
    pub per_hour: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Hook {
    pub id: String,
    /// Where on this server its requests go.
    pub path: String,
    pub settings: HookSettings,
    pub created_at: Timestamp,
    pub last_session_id: Option<String>,
    /// Why its last signed request started nothing.
    pub refusal: Option<String>,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct HookSecret {
    pub hook: Hook,
    /// It is shown only here.
    pub secret: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rotation {
    /// How long the old secret goes on working. For one that has leaked, 0.
    #[schemars(range(max = 168))]
    pub overlap_hours: u32,
}

/// What a webhook answers its sender.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct HookReceipt {
    pub session_id: String,
    /// The session's page, if the server has a public address.
    pub url: Option<String>,
}
