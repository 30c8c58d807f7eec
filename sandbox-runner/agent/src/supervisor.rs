//! How whoever started the work follows it, steers it and stops it.

use std::time::{Duration, Instant};

use crate::{Budget, Error, Limit, Message, Result, Spent, ToolCall, Work};

pub trait Supervisor {
    /// Asked many times a second.
    fn is_cancelled(&self) -> bool {
        false
    }

    /// What the user has said since this was last asked. The model reads it in its next turn.
    fn follow_ups(&self) -> Vec<Message> {
        Vec::new()
    }

    fn hear(&self, _: Activity) {}

    /// The place for a checkpoint. An error ends the work.
    fn after_turn(&self, _: &Work) -> anyhow::Result<()> {
        Ok(())
    }
}

pub struct Unsupervised;

impl Supervisor for Unsupervised {}

#[derive(Clone, Copy, Debug)]
pub enum Activity<'a> {
    /// The next piece of the reply.
    Text(&'a str),
    /// The reply starts again after `wait`, so its text so far no longer counts.
    Retrying {
        reason: &'a str,
        wait: Duration,
    },
    Calling(&'a ToolCall),
    /// The context was full, and older turns made way.
    Shortened,
}

/// Says when to stop: on cancellation, or when the time is up.
pub struct Halt<'a> {
    pub(crate) supervisor: &'a dyn Supervisor,
    deadline: Instant,
    limit: Limit,
}

impl<'a> Halt<'a> {
    pub fn new(supervisor: &'a dyn Supervisor, budget: &Budget, spent: &Spent) -> Self {
        let left = Duration::from_secs(budget.seconds.into()).saturating_sub(spent.time);
        Self { supervisor, deadline: Instant::now() + left, limit: Limit::Seconds(budget.seconds) }
    }

    pub fn check(&self) -> Result<()> {
        if self.supervisor.is_cancelled() {
            Err(Error::Cancelled)
        } else if self.time_left().is_zero() {
            Err(Error::OverBudget(self.limit))
        } else {
            Ok(())
        }
    }

    pub fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }
}
