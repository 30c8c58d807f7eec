//! Housekeeping. Cron and runners' long polls both call it, so a host without cron still gets it.

use tracing::Instrument;

use crate::access::runners;
use crate::db::sql;
use crate::operation::retention;
use crate::ports::Statement;
use crate::sessions::search_index;
use crate::{App, Result, schedules};

const THROTTLE_MS: i64 = 1000;
/// With nothing pressing, it still runs this often. That is a little under cron's minute.
const AT_REST_MS: i64 = 50_000;

/// What cannot wait for that, at `?1`. Each reads an index, and no row while the answer is no.
const PRESSING: [&str; 7] = [
    "jobs WHERE state = 'leased' AND lease_expires_at <= ?1",
    "outbox WHERE due_at <= ?1",
    "schedules WHERE next_at <= ?1",
    "credentials WHERE expires_at <= ?1",
    "workspaces WHERE expires_at <= ?1",
    "blobs WHERE check_at <= ?1",
    search_index::NEVER_INDEXED,
];

impl App {
    /// Does nothing if any instance of the application did it within the last second.
    pub async fn tick(&self) -> Result<()> {
        let span = tracing::error_span!("tick", tick = self.new_id("tick"));
        let app = self.metered(span.clone());
        if app.any(app.turn_to_tick()).await? {
            app.keep_house().instrument(span).await?;
        }
        Ok(())
    }

    /// Gives a row if the caller is to [`Self::keep_house`] now.
    pub(crate) fn turn_to_tick(&self) -> Statement {
        let pressing = PRESSING.map(|rows| format!("EXISTS (SELECT 1 FROM {rows})")).join(" OR ");
        // `abs`, so that a clock that was set back does not stop the ticks.
        let take = format!(
            "UPDATE last_tick SET at = ?1
             WHERE abs(?1 - at) >= {THROTTLE_MS}
               AND (abs(?1 - at) >= {AT_REST_MS} OR {pressing} OR {})
             RETURNING at",
            retention::is_due(),
        );
        sql!(take, self.now())
    }

    pub(crate) async fn keep_house(&self) -> Result<()> {
        let now = self.now();
        self.expire_leases().await?;
        self.batch(vec![
            sql!("DELETE FROM credentials WHERE expires_at <= ?1", now),
            sql!("DELETE FROM secrets WHERE expires_at <= ?1", now),
            self.forget_old_effects(),
            sql!("DELETE FROM sightings WHERE expires_at <= ?1", now),
            runners::forget_silent(now),
            schedules::ask_for_due(now),
        ])
        .await?;
        self.wake_outbox();
        if self.config.is_demo() {
            self.expire_visits().await?;
        } else {
            self.batch(retention::expire(now)).await?;
        }
        self.collect_blobs().await?;
        // A search is whole without the index, so this must not fail the claim that ticked.
        if let Err(error) = self.index_texts().await {
            tracing::error!("the search's index failed: {error:#}");
        }
        Ok(())
    }
}
