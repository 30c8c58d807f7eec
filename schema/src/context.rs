//! Context sources: the tickets, documents, logs and designs that a session may read.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Role, SessionKind, Timestamp};

impl Role {
    /// Whoever reads the channel or the issue in which a session was asked for, or its repository.
    pub const ANYONE: Self = Self::Guest;
}

/// Something that was fetched from a source.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct FetchedItem {
    pub title: String,
    pub url: Option<String>,
}

/// A source, as a runner found it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SourceStatus {
    pub name: String,
    /// Such as "Jira".
    pub service: String,
    /// The least role that may read it. `guest` means anyone, members or not.
    pub readers: Role,
    /// The kinds of session that get it.
    pub kinds: Vec<SessionKind>,
    pub works: bool,
    /// What answered, or what went wrong.
    pub detail: String,
}

/// What a runner found when it tried its sources.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SourceTest {
    pub sources: Vec<SourceStatus>,
    /// Why its settings cannot be used at all.
    pub fault: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct RunnerSources {
    pub runner_id: String,
    pub runner_name: String,
    pub online: bool,
    /// Whether a test has been asked for, and its result has yet to come.
    pub testing: bool,
    pub tested_at: Option<Timestamp>,
    pub result: Option<SourceTest>,
}

/// The header with which the answer to a claim asks a runner to try its sources.
pub const TEST_SOURCES_HEADER: &str = "reflex-test-sources";
