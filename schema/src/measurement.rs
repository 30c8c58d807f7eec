//! What a skill does to an agent's work, from runs with it and without it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::FileDiff;

/// Where a hold-out is on, each skill is kept from one Build in this many.
pub const HOLD_OUT_ONE_IN: u8 = 5;

/// One of the skills that a Build's repository has.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct OfferedSkill {
    pub name: String,
    pub digest: String,
    /// False if it was held out.
    pub given: bool,
}

/// One of a replay's two attempts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Replayed {
    pub skill: OfferedSkill,
    /// Whether the agent finished, changed something, and made no check fail.
    pub succeeded: bool,
    pub tokens: u64,
    pub turns: u32,
    pub duration_ms: u64,
    /// Null if the model's price is not known.
    pub usd: Option<f64>,
    pub files: Vec<FileDiff>,
}

/// What is known of one text of a skill.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Measurement {
    pub digest: String,
    /// The Builds that were given it, and those of them that read it.
    pub given: u32,
    pub read: u32,
    /// From pairs of attempts at the same task. These two have one entry for each metric.
    pub replays: Vec<Effect>,
    /// From Builds that had it or lacked it by chance.
    pub hold_out: Vec<Effect>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Metric {
    Success,
    Tokens,
    Turns,
    /// In milliseconds.
    Time,
    /// In US dollars.
    Cost,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Effect {
    pub metric: Metric,
    pub with: Sample,
    pub without: Sample,
    /// Null while there is not enough data.
    pub change: Option<Estimate>,
    pub verdict: EffectVerdict,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Sample {
    pub runs: u32,
    /// For success the share of runs, and otherwise their geometric mean. Null with no runs.
    pub typical: Option<f64>,
}

/// What the skill changes, with a 95% interval. For success it is a difference of shares, and
/// otherwise a relative change: −0.2 is a fifth less.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Estimate {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum EffectVerdict {
    NotEnoughData,
    /// The interval holds zero.
    Unclear,
    Better,
    Worse,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewReplays {
    /// A repository's id or name.
    pub repository: String,
    /// How many of its past Builds to replay. Fewer are, if it has no more.
    #[schemars(range(min = 1, max = 10))]
    pub pairs: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct HoldOut {
    /// Whether each skill is kept from one Build in five, at random.
    pub on: bool,
}

/// A past Build's request, to be tried with a skill and without it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SkillReplay {
    pub name: String,
    /// The approved SKILL.md. Without one, the skill is taken from the default branch.
    pub file: Option<String>,
    pub request: crate::Message,
    /// The commit that the Build started from.
    pub base: String,
}
