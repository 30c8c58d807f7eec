//! Tells that a file or folder has not changed, without reading it.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

/// Some file systems keep times to the second, so a younger file could change again unnoticed.
const SETTLING: Duration = Duration::from_secs(2);

/// Changes whenever a file does. No program can set a file's change time.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Stamp {
    device: u64,
    inode: u64,
    bytes: u64,
    modified: (i64, i64),
    changed: (i64, i64),
}

impl Stamp {
    pub fn of(about: &Metadata) -> Self {
        Self {
            device: about.dev(),
            inode: about.ino(),
            bytes: about.len(),
            modified: (about.mtime(), about.mtime_nsec()),
            changed: (about.ctime(), about.ctime_nsec()),
        }
    }

    /// Links are not followed.
    pub fn at(path: &Path) -> Option<Self> {
        path.symlink_metadata().ok().as_ref().map(Self::of)
    }

    pub fn has_settled_by(&self, now: SystemTime) -> bool {
        let (seconds, nanoseconds) = self.changed;
        // A time with a fraction comes from a clock that ticks at least every few milliseconds.
        let wait = if nanoseconds == 0 { SETTLING } else { SETTLING / 100 };
        let changed = Duration::new(seconds.max(0) as u64, nanoseconds as u32);
        SystemTime::UNIX_EPOCH + changed + wait < now
    }
}
