//! A limit on each caller's requests in a minute.
//!
//! The count is in the principal's row, which every request reads anyway. To spare the database a
//! write for each request, one request in `step`, chosen at random, adds `step`.

use super::Principal;
use super::principal::Nature;
use crate::db::sql;
use crate::{App, Error, Result};

const MINUTE_MS: i64 = 60_000;
/// The writes that a caller at the limit causes. The limit then holds to about a tenth.
const SAMPLES: u32 = 100;

impl App {
    pub(super) async fn count_request(&self, caller: &Principal) -> Result<()> {
        if caller.nature == Nature::Runner {
            return Ok(());
        }
        let (limit, now) = (self.config.requests_per_minute, self.now());
        let elapsed = now - caller.requests_since;
        if (0..MINUTE_MS).contains(&elapsed) && caller.requests >= limit {
            let retry_seconds = (MINUTE_MS - elapsed) / 1000 + 1;
            let message = format!(
                "You have made {limit} requests within a minute. Wait {retry_seconds} seconds."
            );
            return Err(Error::RateLimited { message, retry_seconds });
        }
        let step = (limit / SAMPLES).max(1);
        let [a, b, c, d, ..] = self.ports.system.random();
        if u32::from_le_bytes([a, b, c, d]) % step == 0 {
            let count = sql!(
                "UPDATE principals
                 SET requests = iif(abs(?2 - requests_since) < ?3, requests, 0) + ?4,
                     requests_since = iif(abs(?2 - requests_since) < ?3, requests_since, ?2)
                 WHERE id = ?1",
                caller.id,
                now,
                MINUTE_MS,
                step,
            );
            // People must still be able to read.
            if let Err(error) = self.batch(vec![count]).await
                && !error.is_disk_full()
            {
                return Err(error);
            }
        }
        Ok(())
    }
}
