//! The protocol between a runner and the server, under `/api/v1/runner/`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Decision, EventBody, Proposal, Repository, Task};

/// `POST claim`. The answer is a [`Job`], or 204 when it is time to ask again: a job has arrived,
/// or `wait_seconds` have passed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Claim {
    pub wait_seconds: u32,
    /// The sandbox that the runner has, if any.
    pub isolation: Option<String>,
}

/// A turn at a session, leased to one runner.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Job {
    pub id: String,
    /// Names this claim. Writes under a lease that has been lost get 409.
    pub lease: String,
    /// How long the lease lasts after each heartbeat.
    pub lease_seconds: u32,
    pub session_id: String,
    pub repository: Repository,
    pub task: Task,
    /// The session's last checkpoint.
    pub checkpoint: Option<Value>,
    /// The answer to the proposal that the session was waiting on.
    pub decision: Option<Decision>,
}

/// `POST jobs/{id}/heartbeat`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Heartbeat {
    pub lease: String,
}

/// `POST jobs/{id}/events`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct EventBatch {
    pub lease: String,
    /// How many events were sent before these under this lease, so that a retry adds nothing twice.
    pub offset: u32,
    pub events: Vec<EventBody>,
}

/// `POST jobs/{id}/checkpoint`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Checkpoint {
    pub lease: String,
    /// Opaque to the server.
    pub state: Value,
}

/// `POST jobs/{id}/finish`. Sending it again under the same lease changes nothing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Finish {
    pub lease: String,
    pub ending: Ending,
    /// The rules in force on the default branch, if the runner got to read them: each id, with a
    /// digest that tells one version of the rule from another.
    pub merged_rules: Option<RuleVersions>,
}

pub type RuleVersions = BTreeMap<String, String>;

/// How a turn at a session ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "status", rename_all = "snake_case")]
pub enum Ending {
    Waiting { proposal: Proposal },
    Completed { summary: String, published: Option<Published> },
    Refused { summary: String },
    Failed { summary: String },
}

/// A branch that the publisher pushed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Published {
    pub branch: String,
    pub commit: String,
}
