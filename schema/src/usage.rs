//! What models were used, and what that cost.

use std::ops::AddAssign;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The token classes do not overlap. Reasoning counts as output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Usage {
    pub turns: u32,
    pub input_tokens: u64,
    pub cache_read_tokens: u64,
    pub cache_write_tokens: u64,
    pub output_tokens: u64,
    /// Whether some tokens were reckoned from the text's length, as the server reported none.
    pub estimated: bool,
    /// Time at work, tools included.
    pub duration_ms: u64,
    /// The cost of the turns whose price is known.
    pub usd: f64,
    /// Unless this is 0, the whole cost is unknown.
    pub unpriced_turns: u32,
}

impl Usage {
    pub fn tokens(&self) -> u64 {
        self.input_tokens + self.cache_read_tokens + self.cache_write_tokens + self.output_tokens
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        self.turns += more.turns;
        self.input_tokens += more.input_tokens;
        self.cache_read_tokens += more.cache_read_tokens;
        self.cache_write_tokens += more.cache_write_tokens;
        self.output_tokens += more.output_tokens;
        self.estimated |= more.estimated;
        self.duration_ms += more.duration_ms;
        self.usd += more.usd;
        self.unpriced_turns += more.unpriced_turns;
    }
}

/// What may be spent in one day, in UTC. Past it, new sessions and follow-ups are refused.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Budgets {
    /// By each member.
    pub person: DailyBudget,
    /// In each repository.
    pub repository: DailyBudget,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DailyBudget {
    /// Of every class. It also bounds models whose price is not known.
    pub tokens: u64,
    pub usd: f64,
}
