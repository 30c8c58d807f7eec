//! Housekeeping. Cron and runners' long polls both call it, so a host without cron still gets it.

use crate::db::sql;
use crate::{App, Result, schedules};

const THROTTLE_MS: i64 = 1000;

impl App {
    /// Does nothing if any instance of the application did it within the last second.
    pub async fn tick(&self) -> Result<()> {
        let now = self.now();
        // `abs`, so that a clock that was set back does not stop the ticks.
        let turn = sql!(
            "UPDATE last_tick SET at = ?1 WHERE abs(?1 - at) >= ?2 RETURNING at",
            now,
            THROTTLE_MS
        );
        if self.any(turn).await? {
            self.expire_leases().await?;
            self.batch(vec![
                sql!("DELETE FROM credentials WHERE expires_at <= ?1", now),
                sql!("DELETE FROM secrets WHERE expires_at <= ?1", now),
                self.forget_old_effects(),
                sql!("DELETE FROM sightings WHERE expires_at <= ?1", now),
                schedules::ask_for_due(now),
            ])
            .await?;
            self.wake_outbox();
            if self.config.is_demo() {
                self.expire_visits().await?;
            }
            self.collect_blobs().await?;
        }
        Ok(())
    }
}
