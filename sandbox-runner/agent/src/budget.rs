//! What a model has used, and how much it may.

use std::fmt;
use std::ops::AddAssign;
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// Code takes more tokens than prose, and an estimate should err upwards.
pub(crate) const BYTES_PER_TOKEN: usize = 3;

/// Tokens, in classes that do not overlap. Reasoning counts as output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    pub input: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    pub output: u64,
}

impl Usage {
    /// For a server that reports none.
    pub(crate) fn reckoned(input_bytes: usize, output_bytes: usize) -> Self {
        let [input, output] = [input_bytes, output_bytes].map(|it| (it / BYTES_PER_TOKEN) as u64);
        Self { input, output, ..Self::default() }
    }

    pub fn total(&self) -> u64 {
        self.input + self.cache_read + self.cache_write + self.output
    }
}

/// US dollars for a million tokens. A cache price that is not given is that of input.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Price {
    pub input: f64,
    pub cache_read: Option<f64>,
    pub cache_write: Option<f64>,
    pub output: f64,
}

impl Price {
    pub(crate) fn rates(&self) -> [f64; 4] {
        let or_input = |rate: Option<f64>| rate.unwrap_or(self.input);
        [self.input, or_input(self.cache_read), or_input(self.cache_write), self.output]
    }

    fn of(&self, usage: Usage) -> f64 {
        let tokens = [usage.input, usage.cache_read, usage.cache_write, usage.output];
        self.rates().iter().zip(tokens).map(|(rate, tokens)| rate * tokens as f64 / 1e6).sum()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Spent {
    pub turns: u32,
    pub usage: Usage,
    /// Whether some of `usage` is reckoned from the text's length, as the server reported none.
    pub estimated: bool,
    /// Time at work, tools included.
    pub time: Duration,
    /// The cost of the turns whose price is known.
    pub priced_usd: f64,
    pub unpriced_turns: u32,
}

impl Spent {
    pub(crate) fn on_turn(usage: Usage, estimated: bool, price: Option<Price>) -> Self {
        Self {
            turns: 1,
            usage,
            estimated,
            time: Duration::ZERO,
            priced_usd: price.map_or(0.0, |price| price.of(usage)),
            unpriced_turns: price.is_none().into(),
        }
    }

    /// What has been added since `earlier`.
    pub fn since(&self, earlier: &Self) -> Self {
        Self {
            turns: self.turns - earlier.turns,
            usage: Usage {
                input: self.usage.input - earlier.usage.input,
                cache_read: self.usage.cache_read - earlier.usage.cache_read,
                cache_write: self.usage.cache_write - earlier.usage.cache_write,
                output: self.usage.output - earlier.usage.output,
            },
            estimated: self.estimated,
            time: self.time - earlier.time,
            priced_usd: self.priced_usd - earlier.priced_usd,
            unpriced_turns: self.unpriced_turns - earlier.unpriced_turns,
        }
    }

    fn budgeted_tokens(&self) -> u64 {
        self.usage.total() - self.usage.cache_read + self.usage.cache_read / 10
    }

    /// The whole cost, if every price is known.
    pub fn usd(&self) -> Option<f64> {
        (self.unpriced_turns == 0).then_some(self.priced_usd)
    }
}

impl AddAssign for Spent {
    fn add_assign(&mut self, more: Self) {
        self.turns += more.turns;
        self.usage.input += more.usage.input;
        self.usage.cache_read += more.usage.cache_read;
        self.usage.cache_write += more.usage.cache_write;
        self.usage.output += more.usage.output;
        self.estimated |= more.estimated;
        self.time += more.time;
        self.priced_usd += more.priced_usd;
        self.unpriced_turns += more.unpriced_turns;
    }
}

impl fmt::Display for Spent {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (plural, about) =
            (if self.turns == 1 { "" } else { "s" }, if self.estimated { "about " } else { "" });
        write!(f, "{} turn{plural}, {about}{} tokens, ", self.turns, self.usage.total())?;
        match self.usd() {
            Some(usd) if usd > 0.0 && usd < 0.01 => write!(f, "under $0.01"),
            Some(usd) => write!(f, "{about}${usd:.2}"),
            None => write!(f, "cost unknown"),
        }
    }
}

/// Time is enforced at any moment. The rest is checked before each turn, so one turn may go over.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Budget {
    pub turns: u32,
    /// Ten tokens read from the provider's cache count as one, since every turn reads them all.
    pub tokens: u64,
    pub seconds: u32,
    pub usd: f64,
    /// For all the runs of a Build's checks together.
    pub verify_seconds: Option<u32>,
    /// How often failed checks go back to the agent.
    pub repairs: u32,
}

impl Default for Budget {
    fn default() -> Self {
        Self {
            turns: 200,
            tokens: 5_000_000,
            seconds: 30 * 60,
            usd: 20.0,
            verify_seconds: None,
            repairs: 3,
        }
    }
}

impl Budget {
    /// Of the tokens or of the cost, whichever is more. 1 is all of it.
    pub fn share_used_by(&self, spent: &Spent) -> f64 {
        (spent.budgeted_tokens() as f64 / self.tokens as f64).max(spent.priced_usd / self.usd)
    }

    /// Whether four fifths of any limit are used up.
    pub fn is_running_out(&self, spent: &Spent) -> bool {
        let turns = f64::from(spent.turns) / f64::from(self.turns);
        let time = spent.time.as_secs_f64() / f64::from(self.seconds);
        self.share_used_by(spent).max(turns).max(time) >= 0.8
    }

    pub(crate) fn reached_by(&self, spent: &Spent) -> Option<Limit> {
        let limits = [
            (spent.turns >= self.turns, Limit::Turns(self.turns)),
            (spent.budgeted_tokens() >= self.tokens, Limit::Tokens(self.tokens)),
            (spent.priced_usd >= self.usd, Limit::Usd(self.usd)),
        ];
        limits.into_iter().find_map(|(reached, limit)| reached.then_some(limit))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Limit {
    Turns(u32),
    Tokens(u64),
    Seconds(u32),
    Usd(f64),
}

impl Limit {
    pub(crate) fn key(&self) -> &'static str {
        match self {
            Self::Turns(_) => "turns",
            Self::Tokens(_) => "tokens",
            Self::Seconds(_) => "seconds",
            Self::Usd(_) => "usd",
        }
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Turns(turns) => write!(f, "{turns} turns"),
            Self::Tokens(tokens) => write!(f, "{tokens} tokens"),
            Self::Seconds(seconds) => write!(f, "{seconds} s"),
            Self::Usd(usd) => write!(f, "${usd:.2}"),
        }
    }
}
