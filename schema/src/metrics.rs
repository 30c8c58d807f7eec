//! Numbers over a range of days, and the rows behind each. A day is the time at which it starts, in
//! UTC. A range is of whole days: from the day of `from` to the day of `to`, both included.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Phase, SessionBranch, Timestamp, Usage};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TrendQuery {
    /// A time in the first day, in UTC. If absent, the range has 30 days. It has at most 366.
    pub from: Option<Timestamp>,
    /// A time in the last day. Today, if absent.
    pub to: Option<Timestamp>,
    /// A repository's id or name.
    pub repository: Option<String>,
}

/// Lists by day are in order and leave out empty days. The others hold the 100 largest, largest first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Trends {
    /// The start of the first day.
    pub from: Timestamp,
    /// The start of the last day.
    pub to: Timestamp,
    pub prevented: PreventedTrend,
    pub deliveries: DeliveryTrend,
    pub cost: CostTrend,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PreventedTrend {
    pub total: u32,
    pub by_day: Vec<DayCount>,
    pub by_rule: Vec<RuleCount>,
    pub by_repository: Vec<NamedCount>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct DayCount {
    pub day: Timestamp,
    pub count: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct RuleCount {
    pub rule: String,
    /// Null unless the rule was approved on this server.
    pub statement: Option<String>,
    pub repository_id: String,
    pub repository_name: String,
    pub count: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct NamedCount {
    pub id: String,
    pub name: String,
    pub count: u32,
}

/// Time to pull request: from a request to the first push of each of its branches.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct DeliveryTrend {
    pub total: u32,
    pub drafts: u32,
    pub median_ms: Option<u64>,
    /// The time that nine in ten stayed within.
    pub p90_ms: Option<u64>,
    pub by_day: Vec<DayDeliveries>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct DayDeliveries {
    pub day: Timestamp,
    pub count: u32,
    pub median_ms: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CostTrend {
    pub total: Usage,
    pub by_day: Vec<DayUsage>,
    pub by_person: Vec<NamedUsage>,
    /// What routing spends is in no repository, and is left out here.
    pub by_repository: Vec<NamedUsage>,
    /// A model's id is its name.
    pub by_model: Vec<NamedUsage>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DayUsage {
    pub day: Timestamp,
    pub usage: Usage,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct NamedUsage {
    pub id: String,
    pub name: String,
    pub usage: Usage,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CatchQuery {
    /// A time in the first day, in UTC.
    pub from: Option<Timestamp>,
    /// A time in the last day.
    pub to: Option<Timestamp>,
    /// A repository's id or name.
    pub repository: Option<String>,
    pub rule: Option<String>,
    /// The `next` of the page before.
    pub cursor: Option<u32>,
    #[schemars(range(min = 1, max = 200))]
    pub limit: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct CatchPage {
    pub catches: Vec<Catch>,
    pub next: Option<u32>,
}

/// One mistake prevented.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Catch {
    pub at: Timestamp,
    pub rule: String,
    pub repository_id: String,
    pub repository_name: String,
    pub source: CatchSource,
    /// The name of whoever ran the session or sent the report.
    pub by: String,
    /// These four are null unless a session made the catch.
    pub session_id: Option<String>,
    pub session_title: Option<String>,
    pub path: Option<String>,
    pub line: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CatchSource {
    Session,
    /// A fresh session in which a script played the agent.
    Scripted,
    Laptop,
    Ci,
}

/// What rules caught away from the server. It holds no code and no path, and is safe to send twice.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "source", rename_all = "snake_case", deny_unknown_fields)]
pub enum CatchReport {
    /// A clone keeps its own record of which violations were repaired.
    Laptop { repository: String, fixed: Vec<Sighting> },
    /// CI keeps no record, so the server does. A violation counts once its rule is `clean` in a
    /// later report on the same change.
    Ci {
        repository: String,
        /// Names the change from one run to the next: a branch, or a pull request's number.
        change: String,
        open: Vec<Sighting>,
        /// The rules in force that the change neither breaks nor suppresses.
        clean: Vec<String>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Sighting {
    pub rule: String,
    /// A hash that tells this violation from the rule's others.
    pub fingerprint: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DeliveryQuery {
    /// A time in the first day, in UTC.
    pub from: Option<Timestamp>,
    /// A time in the last day.
    pub to: Option<Timestamp>,
    /// A repository's id or name.
    pub repository: Option<String>,
    /// The `next` of the page before.
    pub cursor: Option<u32>,
    #[schemars(range(min = 1, max = 200))]
    pub limit: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct DeliveryPage {
    pub deliveries: Vec<Delivered>,
    pub next: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Delivered {
    /// When the branch was first pushed.
    pub at: Timestamp,
    /// From the request to then.
    pub duration_ms: u64,
    pub session_id: String,
    pub session_title: String,
    #[serde(flatten)]
    pub branch: SessionBranch,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SpendingQuery {
    /// A time in the first day, in UTC.
    pub from: Option<Timestamp>,
    /// A time in the last day.
    pub to: Option<Timestamp>,
    /// A repository's id or name.
    pub repository: Option<String>,
    /// A member's id.
    pub person: Option<String>,
    pub model: Option<String>,
    /// The `next` of the page before.
    pub cursor: Option<u32>,
    #[schemars(range(min = 1, max = 200))]
    pub limit: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SpendingPage {
    pub spending: Vec<Spending>,
    pub next: Option<u32>,
}

/// What one model used in one phase of a session, for one person, on one day.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Spending {
    pub day: Timestamp,
    pub session_id: String,
    pub session_title: String,
    pub phase: Phase,
    pub model: String,
    pub person_id: String,
    pub person_name: String,
    pub repository_id: Option<String>,
    pub repository_name: Option<String>,
    pub usage: Usage,
}
