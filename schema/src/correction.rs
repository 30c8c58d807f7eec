//! A human's correction of an agent's patch.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Correction {
    pub versions: Versions,
    /// What the human said. It becomes the rule's rationale.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub words: Option<String>,
}

/// Where the agent's version and the accepted one are found.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "from", rename_all = "snake_case", deny_unknown_fields)]
pub enum Versions {
    /// Both are revisions of the repository.
    Revisions {
        /// What the agent started from.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        base: Option<String>,
        before: String,
        after: String,
    },
    /// Both are `base` with some files replaced, for a patch that was never committed.
    Files {
        /// The default branch, if absent.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        base: Option<String>,
        files: Vec<FileChange>,
    },
}

impl Versions {
    /// The revisions that the repository must have.
    pub fn revisions(&self) -> Vec<&str> {
        match self {
            Self::Revisions { base, before, after } => {
                base.iter().chain([before, after]).map(String::as_str).collect()
            }
            Self::Files { base, .. } => base.as_deref().into_iter().collect(),
        }
    }
}

/// One text file in two versions. A side on which the file does not exist is absent.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FileChange {
    pub path: String,
    pub before: Option<String>,
    pub after: Option<String>,
}

/// One side of a correction, once it is stored.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Version {
    /// What a person would call it: "HEAD", "the working tree".
    pub label: String,
    /// The git tree's object id.
    pub tree: String,
}
