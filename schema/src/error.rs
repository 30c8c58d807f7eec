//! The body of every failed API response, and the one cause that any part can meet.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ApiError {
    /// A stable name for programs, such as `lease_lost`.
    pub code: String,
    /// The cause and the way out, for people.
    pub message: String,
}

/// Whether an error's text tells of a full disk. Most come as text: from git, SQLite or D1.
pub fn is_disk_full(error: &str) -> bool {
    const SIGNS: [&str; 5] = [
        "No space left on device",
        "Disk quota exceeded",
        "Out of diskspace",
        "database or disk is full",
        "Exceeded maximum DB size",
    ];
    SIGNS.iter().any(|sign| error.contains(sign))
}

/// An error's text, headed by the way out if a full disk is behind it.
pub fn explain_failure(error: String) -> String {
    match is_disk_full(&error) {
        true => format!("The disk is full. Free some space, and try again.\n{error}"),
        false => error,
    }
}
