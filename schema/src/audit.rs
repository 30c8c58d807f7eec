//! The record of changes to access and settings, and of decisions.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Timestamp;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct AuditEntry {
    pub at: Timestamp,
    pub actor_id: String,
    pub actor_name: String,
    /// The token or the linked account that was used. Null for a browser.
    pub via: Option<String>,
    /// A thing and what befell it, such as `member.removed`.
    pub action: String,
    /// The thing's name, or a session's id.
    pub subject: String,
    pub detail: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AuditQuery {
    /// A member's id.
    pub actor: Option<String>,
    /// A whole action, or its first part: `member`.
    pub action: Option<String>,
    /// Text in the action, the subject or the detail.
    pub text: Option<String>,
    pub from: Option<Timestamp>,
    pub to: Option<Timestamp>,
    pub cursor: Option<u32>,
    pub limit: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct AuditPage {
    pub entries: Vec<AuditEntry>,
    /// The next page's `cursor`.
    pub next: Option<u32>,
}
