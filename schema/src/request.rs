//! What a person asks for, in their own words.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub const MAX_REQUEST_CHARS: usize = 50_000;
pub const MAX_IMAGES: usize = 8;
/// Of one image's Base64 text. Providers refuse more.
pub const MAX_IMAGE_BYTES: usize = 5 << 20;
/// The most repositories that one session works on.
pub const MAX_SESSION_REPOSITORIES: usize = 8;

/// Names a request, so that it is acted on once however often it is sent.
pub const IDEMPOTENCY_KEY_HEADER: &str = "idempotency-key";

/// A request, an answer to a question, or a follow-up.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Message {
    pub text: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Image>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Image {
    /// `image/png`, `image/jpeg`, `image/gif` or `image/webp`.
    pub media_type: String,
    pub base64: String,
}

/// Which plans wait for a human.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PlanApproval {
    /// Those of larger tasks.
    #[default]
    IfLarge,
    Always,
    Never,
}

impl Message {
    pub fn is_empty(&self) -> bool {
        self.text.trim().is_empty() && self.images.is_empty()
    }
}

impl From<&str> for Message {
    fn from(text: &str) -> Self {
        Self { text: text.to_owned(), images: Vec::new() }
    }
}

impl From<String> for Message {
    fn from(text: String) -> Self {
        Self { text, images: Vec::new() }
    }
}
