//! Running the effects that are due. Any number of instances may do so at once.

use std::time::Duration;

use reflex_schema::Timestamp;
use serde::Deserialize;

use super::{Again, Effect};
use crate::db::{decode, sql};
use crate::ports::Statement;
use crate::{App, DAY_MS, Error, Result, text};

/// With the back-off, a little over two hours.
const MAX_ATTEMPTS: u32 = 14;
const FIRST_BACKOFF_MS: i64 = 1000;
/// Services limit concurrent requests, and a burst of webhooks must not become a burst of calls.
const MAX_IN_FLIGHT: u32 = 8;
/// A webhook starts no further drain while this many effects are less than a second old. In a burst,
/// more would take the database from the acknowledgements, which senders do not wait long for.
const MAX_FRESH_IN_BURST: u32 = 2;
const FRESH_MS: i64 = 1000;
/// After its first effects, a drain is in a backlog, and takes no more than one at each step.
const UNPACED: u32 = 4;
const STEP_MS: i64 = 100;
/// These two keep one drain within what a Worker may do after it has answered.
const MAX_PER_DRAIN: u32 = 30;
const DRAIN_MS: i64 = 15_000;
/// Longer than any sender repeats a webhook for.
const KEEP_MS: i64 = 7 * DAY_MS;

/// One try at an effect, under a lease.
#[derive(Deserialize)]
pub struct Attempt {
    #[serde(rename = "workspace_id")]
    pub workspace: String,
    pub key: String,
    number: i64,
    lease: String,
    attempts: u32,
    effect: String,
}

impl Attempt {
    /// Finishes the effect. In the batch that holds its consequence, it makes that happen exactly
    /// once: it fails the batch if the effect has passed to another instance.
    pub fn settle(&self, now: Timestamp) -> Vec<Statement> {
        vec![self.is_held(), self.end(None, None, now)]
    }

    /// Fails its batch if the effect has passed to another instance.
    pub fn is_held(&self) -> Statement {
        let violate = "UPDATE outbox SET attempts = -1 WHERE number = ?1 AND lease IS NOT ?2";
        sql!(violate, self.number, self.lease)
    }

    fn end(&self, again: Again, error: Option<&str>, now: Timestamp) -> Statement {
        sql!(
            "UPDATE outbox SET attempts = 0, lease = NULL, error = ?4, again_at = NULL,
                 due_at = coalesce(min(again_at, ?3), again_at, ?3),
                 finished_at = iif(coalesce(again_at, ?3) IS NULL, ?5, NULL)
             WHERE number = ?1 AND lease = ?2",
            self.number,
            self.lease,
            again,
            error,
            now,
        )
    }

    fn fail(&self, error: &Error, now: Timestamp) -> Statement {
        let message = text::shorten(&format!("{error:#}"), 1000);
        let (wait, attempts) = match error {
            // Being told to wait is no failure, and brings the effect no nearer to being given up.
            Error::RateLimited { retry_seconds, .. } => {
                (retry_seconds * 1000, (self.attempts - 1).max(1))
            }
            _ if self.attempts >= MAX_ATTEMPTS => {
                tracing::error!("gave up on {}: {message}", self.key);
                return self.end(None, Some(&message), now);
            }
            _ => (FIRST_BACKOFF_MS << (self.attempts - 1), self.attempts),
        };
        tracing::warn!("will try {} again: {message}", self.key);
        sql!(
            "UPDATE outbox SET lease = NULL, error = ?3, due_at = ?4, attempts = ?5
             WHERE number = ?1 AND lease = ?2",
            self.number,
            self.lease,
            message,
            now + wait,
            attempts,
        )
    }
}

impl App {
    /// Runs what is due, without holding up the answer. Call it after writing an effect; the next
    /// tick makes up for a call that is missed.
    pub(crate) fn wake_outbox(&self) {
        if !self.config.is_demo() && self.meter.has_room() {
            self.drain_in_background(None);
        }
    }

    /// Stores the effects that a verified webhook asks for, and starts on what is due. One query
    /// does both, since webhooks come in bursts.
    pub(crate) async fn accept(&self, effects: Vec<Statement>) -> Result<()> {
        if let Some(attempt) = self.lease_after(effects, MAX_FRESH_IN_BURST).await? {
            self.drain_in_background(Some(attempt));
        }
        Ok(())
    }

    pub(crate) fn forget_old_effects(&self) -> Statement {
        sql!("DELETE FROM outbox WHERE finished_at <= ?1", self.now() - KEEP_MS)
    }

    fn drain_in_background(&self, leased: Option<Attempt>) {
        let app = self.clone();
        self.ports.system.spawn(Box::pin(async move {
            if let Err(error) = app.drain(leased).await {
                tracing::error!("the outbox failed: {error:#}");
            }
        }));
    }

    async fn drain(&self, mut leased: Option<Attempt>) -> Result<()> {
        let (deadline, mut count) = (self.now() + DRAIN_MS, 0);
        if leased.is_none() {
            leased = self.lease_after(Vec::new(), MAX_IN_FLIGHT).await?;
        }
        while let Some(attempt) = leased {
            let step_ends = self.now() + STEP_MS;
            let ending = match self.attempt(&attempt).await {
                Ok(again) => attempt.end(again, None, self.now()),
                Err(error) => attempt.fail(&error, self.now()),
            };
            count += 1;
            if count == MAX_PER_DRAIN || self.now() > deadline || !self.meter.has_room() {
                return self.batch(vec![ending]).await.map(drop);
            }
            leased = self.lease_after(vec![ending], MAX_IN_FLIGHT).await?;
            // It pauses with the lease in hand, so that no webhook starts a drain in its place.
            let pause = (step_ends - self.now()).min(STEP_MS);
            if leased.is_some() && count >= UNPACED && pause > 0 {
                self.ports.system.sleep(Duration::from_millis(pause.unsigned_abs())).await;
            }
        }
        Ok(())
    }

    async fn lease_after(
        &self,
        mut statements: Vec<Statement>,
        max_fresh: u32,
    ) -> Result<Option<Attempt>> {
        statements.push(self.lease_next(max_fresh));
        Ok(decode(self.batch(statements).await?)?.pop())
    }

    async fn attempt(&self, attempt: &Attempt) -> Result<Again> {
        if attempt.attempts > MAX_ATTEMPTS {
            return Err(Error::Upstream("Each attempt was cut off.".into()));
        }
        let effect: Effect = serde_json::from_str(&attempt.effect)?;
        // It stops well before its lease ends, so that two instances never both send.
        self.within(self.effect_lease_ms() * 3 / 4, Box::pin(effect.run(self, attempt))).await
    }

    fn effect_lease_ms(&self) -> i64 {
        i64::from(self.config.lease_seconds) * 2000
    }

    fn lease_next(&self, max_fresh: u32) -> Statement {
        sql!(
            "UPDATE outbox SET lease = ?1, due_at = ?2 + ?3, again_at = NULL, attempts = attempts + 1
             WHERE (SELECT count(*) < ?4 AND total(due_at > ?2 + ?3 - ?5) < ?6
                    FROM outbox WHERE lease IS NOT NULL AND due_at > ?2)
               AND number = (
                 SELECT number FROM outbox AS next WHERE due_at <= ?2 AND NOT EXISTS (
                     SELECT 1 FROM outbox
                     WHERE lane = next.lane AND due_at IS NOT NULL AND number < next.number)
                 ORDER BY due_at LIMIT 1)
             RETURNING workspace_id, key, number, lease, attempts, effect",
            self.new_id("lease"),
            self.now(),
            self.effect_lease_ms(),
            MAX_IN_FLIGHT,
            FRESH_MS,
            max_fresh,
        )
    }
}
