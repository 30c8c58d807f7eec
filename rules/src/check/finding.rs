//! What a check reports.

use std::ops::Range;

use reflex_schema::Level;
use serde::{Deserialize, Serialize};

use super::source::{Source, hash_without_spaces};
use super::suppression::Suppression;

/// Bounds what is hashed for one finding, so that nested matches and minified files stay linear.
const HASHED_BYTES: usize = 1024;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation {
    pub rule: String,
    /// The position in the rule's `checks`.
    pub check: usize,
    pub level: Level,
    pub path: String,
    /// Lines count from 1.
    pub start_line: u32,
    pub end_line: u32,
    /// Bytes of the text as it was given. Empty for a violation of a whole file or change.
    pub range: Range<usize>,
    pub message: String,
    pub suppression: Option<Suppression>,
    /// What a failed command printed.
    pub output: Option<String>,
    /// A hash of the offending lines, which survives moving and reformatting them.
    pub fingerprint: u64,
    pub(crate) id: CheckId,
}

impl Violation {
    pub fn is_suppressed(&self) -> bool {
        matches!(self.suppression, Some(Suppression::Reason(_)))
    }
}

/// A check's place among a checker's rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct CheckId {
    pub rule: u32,
    pub check: u32,
}

/// A violation without what its rule and its file's path already say.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Finding {
    pub id: CheckId,
    pub start_line: u32,
    pub end_line: u32,
    pub range: Range<usize>,
    pub suppression: Option<Suppression>,
    /// A hash of the match alone.
    pub text_hash: u64,
    pub fingerprint: u64,
}

impl Finding {
    pub fn at(id: CheckId, source: &Source, range: &Range<usize>) -> Self {
        let bytes = source.text.as_bytes();
        let end = range.end.min(range.start + HASHED_BYTES);
        let before = &bytes[range.start.saturating_sub(HASHED_BYTES)..range.start];
        let after = &bytes[end..bytes.len().min(end + HASHED_BYTES)];
        let lead = memchr::memrchr(b'\n', before).map_or(before.len(), |at| before.len() - at - 1);
        let trail = memchr::memchr(b'\n', after).unwrap_or(after.len());
        Self {
            id,
            start_line: source.line_at(range.start),
            end_line: source.line_at(range.end.saturating_sub(1).max(range.start)),
            range: source.saved_range(range),
            suppression: None,
            text_hash: hash_without_spaces(&bytes[range.start..end]),
            fingerprint: hash_without_spaces(&bytes[range.start - lead..end + trail]),
        }
    }

    pub fn on_whole_file(id: CheckId) -> Self {
        Self {
            id,
            start_line: 1,
            end_line: 1,
            range: 0..0,
            suppression: None,
            text_hash: 0,
            fingerprint: 0,
        }
    }

    pub fn is_suppressed(&self) -> bool {
        matches!(self.suppression, Some(Suppression::Reason(_)))
    }
}
