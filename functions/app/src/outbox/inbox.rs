//! What a webhook must pass before [`App::accept`] stores it.

use hmac::{Hmac, KeyInit, Mac};
use reflex_schema::Timestamp;
use sha2::Sha256;

use crate::{App, Error, Result};

/// Fails unless `signature` is the HMAC-SHA256 of `parts`, joined. It compares in constant time.
pub fn verify(secret: &[u8], parts: &[&[u8]], signature: &[u8]) -> Result<()> {
    let mut mac = Hmac::<Sha256>::new_from_slice(secret).expect("HMAC takes a key of any size");
    parts.iter().for_each(|part| mac.update(part));
    mac.verify_slice(signature).map_err(|_| {
        Error::Unauthenticated("The signature is wrong. Give both sides the same webhook secret.")
    })
}

/// A header's time in seconds. One that is none counts as long ago.
pub fn seconds(header: &str) -> Timestamp {
    header.parse::<Timestamp>().unwrap_or_default().saturating_mul(1000)
}

impl App {
    /// The outbox forgets a key after a week, so a signed request must not stay good for as long.
    pub(crate) fn check_fresh(&self, signed_at: Timestamp, tolerance_ms: i64) -> Result<()> {
        if self.now().abs_diff(signed_at) > tolerance_ms.unsigned_abs() {
            return Err(Error::Invalid("This webhook is too old, or a clock is wrong.".into()));
        }
        Ok(())
    }
}
