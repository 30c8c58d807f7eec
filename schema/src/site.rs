//! What a page needs to know before anyone has signed in, and the public demo's visitors.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Correction, Member, Timestamp, Versions};

/// The name of the one repository that each visitor has, and the `source` that stands for it.
pub const DEMO_REPOSITORY: &str = "shop";
pub const DEMO_SOURCE: &str = "reflex:demo";
/// How long a visitor's workspace is kept.
pub const VISIT_SECONDS: u32 = 2 * 60 * 60;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SiteInfo {
    /// The release that is running.
    pub version: String,
    /// Null on a live server.
    pub demo: Option<Demo>,
    /// Whether people can sign in with GitHub.
    #[serde(default)]
    pub github_sign_in: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Demo {
    /// The name of the visitor's repository.
    pub repository: String,
    /// What the visitor's first `learn` session takes.
    pub correction: Correction,
}

impl Default for Demo {
    fn default() -> Self {
        let versions =
            Versions::Revisions { base: None, before: "agent".into(), after: "accepted".into() };
        let words = Some("We log with structlog and test with pytest.".into());
        Self { repository: DEMO_REPOSITORY.into(), correction: Correction { versions, words } }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Visit {
    pub member: Member,
    /// When the visitor's workspace is deleted.
    pub expires_at: Timestamp,
}
