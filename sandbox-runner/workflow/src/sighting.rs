//! A violation as the server counts it.

use reflex_schema::Sighting;
use sha2::{Digest, Sha256};

/// A laptop, CI and a pull request's check give one violation the same hash, so that it counts once.
pub fn sighting(rule: &str, path: &str, line_hash: u64) -> Sighting {
    let hash = Sha256::digest(format!("{path}\0{line_hash}"));
    Sighting { rule: rule.to_owned(), fingerprint: hex::encode(&hash[..16]) }
}
