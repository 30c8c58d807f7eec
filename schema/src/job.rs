//! The protocol between a runner and the server, under `/api/v1/runner/`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    Decision, EarlierFinding, EventBody, FoundSkill, LessonBranch, Message, Proposal, PullHead,
    Repository, Role, RolloutOrder, RunnerModel, StudioOrder, Task,
};

/// `POST claim`. The answer is a [`Job`], or 204 when it is time to ask again: a job has arrived,
/// or `wait_seconds` have passed. A 204 with `Reflex-Test-Sources` asks for a `POST sources` too.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Claim {
    pub wait_seconds: u32,
    /// The sandbox that the runner has, if any.
    pub isolation: Option<String>,
    #[serde(default)]
    pub models: Vec<RunnerModel>,
    /// Whether it is the public demo's runner. A demo takes no other, and a live server not this one.
    #[serde(default)]
    pub demo: bool,
    /// Tells this process from others that use the same token.
    #[serde(default)]
    pub instance: String,
    /// How many jobs it works on at once.
    #[serde(default)]
    pub slots: u32,
}

/// `POST leave`, as a runner stops.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Departure {
    pub instance: String,
}

/// `POST jobs/{id}/hand-back`. The next runner goes on from the last checkpoint.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct HandBack {
    pub lease: String,
}

/// A turn at a session, leased to one runner.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Job<State = Value> {
    pub id: String,
    /// Names this claim. Writes under a lease that has been lost get 409.
    pub lease: String,
    /// How long the lease lasts after each heartbeat.
    pub lease_seconds: u32,
    pub session_id: String,
    pub title: String,
    /// The role that whoever started the session now has in all of its repositories, or that of
    /// anyone lower who has written to it.
    #[serde(default)]
    pub role: Role,
    /// The session's repositories, in order. For a `route` that names none, all in which its
    /// starter may work.
    pub repositories: Vec<Repository>,
    /// The ids of those that are on a connected forge, where a delivery becomes a pull request.
    #[serde(default)]
    pub linked: Vec<String>,
    /// The ids of those in which a Build's skills are held out at random.
    #[serde(default)]
    pub hold_out: Vec<String>,
    pub task: Task,
    /// The pull request that the session works on.
    #[serde(default)]
    pub pull: Option<PullHead>,
    /// Where a change of the memory goes, if the repository is on a connected forge.
    #[serde(default)]
    pub lessons: Option<LessonBranch>,
    /// For a review, what earlier rounds on the same subject have found.
    #[serde(default)]
    pub findings: Vec<EarlierFinding>,
    /// For a `roll_out`.
    #[serde(default)]
    pub rollout: Option<RolloutOrder>,
    /// The session's last checkpoint.
    pub checkpoint: Option<State>,
    /// The answer to the proposal that the session was waiting on.
    pub decision: Option<Decision>,
    /// The plan that `decision` answers. Absent for lessons.
    pub proposal: Option<Proposal>,
    /// What people have said since the checkpoint's `heard`.
    pub messages: Vec<FollowUp>,
}

/// A `person_said` or a `studio_ordered` event.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct FollowUp {
    pub seq: u32,
    /// Empty if there is an order.
    pub message: Message,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub order: Option<StudioOrder>,
}

/// `POST jobs/{id}/heartbeat`. It renews the lease, then waits for a cancel, a message or the end
/// of the job.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Heartbeat {
    pub lease: String,
    /// The `seq` of the last message that the runner has.
    #[serde(default)]
    pub after: u32,
    /// The server waits no longer than a third of the lease.
    #[serde(default)]
    pub wait_seconds: u32,
}

/// The answer to a [`Heartbeat`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Steering {
    /// If so, the runner stops and finishes with `cancelled`.
    pub cancelled: bool,
    pub messages: Vec<FollowUp>,
    /// From these messages on, the job's `role` is no higher than this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ceiling: Option<Role>,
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
pub struct Checkpoint<State = Value> {
    pub lease: String,
    /// Opaque to the server, but for its `work` key, a list of `SavedWork`, and a Studio's `files`
    /// and `archive`.
    pub state: State,
    /// The `seq` of the last message that `state` takes in.
    #[serde(default)]
    pub heard: u32,
    /// Counts the checkpoints under this lease. One that comes after a later one is passed over.
    #[serde(default)]
    pub number: u32,
}

/// `POST jobs/{id}/git-access`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct GitAccessRequest {
    pub lease: String,
    /// The id of one of the job's repositories.
    pub repository: String,
    /// Whether the runner is about to push.
    pub write: bool,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct GitAccess {
    /// The password for git over HTTP. Null if the runner is to use credentials of its own.
    pub token: Option<String>,
}

/// `POST jobs/{id}/finish`. Sending it again under the same lease changes nothing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Finish {
    pub lease: String,
    pub ending: Ending,
    /// The `seq` of the last message that was delivered to this turn. A later one starts a new turn.
    #[serde(default)]
    pub heard: u32,
    /// The rules in force on the first repository's default branch, if the runner got to read them:
    /// each id, with a digest that tells one version of the rule from another.
    pub merged_rules: Option<RuleVersions>,
    /// The skills on that branch, likewise.
    #[serde(default)]
    pub merged_skills: Option<Vec<FoundSkill>>,
}

pub type RuleVersions = BTreeMap<String, String>;

/// How a turn at a session ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "status", rename_all = "snake_case")]
pub enum Ending {
    Waiting {
        proposal: Proposal,
    },
    Completed {
        summary: String,
        published: Option<Published>,
    },
    Refused {
        summary: String,
    },
    Failed {
        summary: String,
    },
    Cancelled,
    /// The session becomes `task`, on the repositories with these ids, and is queued again.
    Routed {
        task: Task,
        repositories: Vec<String>,
        title: String,
    },
}

/// A branch that the publisher pushed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Published {
    pub branch: String,
    pub commit: String,
}
