//! Holding a session to its disk limit, from outside.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use crate::Limit;
use crate::link::Link;
use crate::link::message::Request;
use crate::walk::Folder;

const TICK: Duration = Duration::from_millis(200);
/// Counting takes at most one part in this many of a core, unless the volume is filling up.
const REST_FACTOR: u32 = 100;
const SLACK_BYTES: u64 = 1 << 20;
/// Even an empty file takes an inode.
const MIN_FILE_BYTES: u64 = 512;

/// Kills the session's processes whenever `folders` grow past `limit`, until the sender is dropped.
pub fn watch(folders: Vec<PathBuf>, limit: u64, link: Link) -> mpsc::Sender<()> {
    let (alive, session) = mpsc::channel();
    thread::spawn(move || {
        let free = || free_bytes(&folders[0]);
        let free_at_start = free();
        let (mut used, mut free_at_count, mut next_count) = (0, free_at_start, Instant::now());
        // After a kill it is above the limit for a while, so that a command can clean up.
        let mut allowed = limit;
        while session.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
            let started = Instant::now();
            if started < next_count && used + free_at_count.saturating_sub(free()) <= allowed {
                continue;
            }
            free_at_count = free();
            let lost = free_at_start.saturating_sub(free_at_count);
            let (counted, is_complete) = count(&folders);
            // Locked folders and deleted files that are still open show only in the volume's total.
            let is_nearly_full = free_at_count < lost / 20;
            used = if is_complete && !is_nearly_full { counted } else { counted.max(lost) };
            if used > allowed {
                let _ = link.open(&Request::Kill { job: None, limit: Some(Limit::Disk) }.encode());
                // What is written until the kill lands is counted at the next tick.
                (allowed, next_count) = (u64::MAX, started);
            } else {
                allowed = allowed.min(used + SLACK_BYTES).max(limit);
                next_count = Instant::now() + REST_FACTOR * started.elapsed();
            }
        }
    });
    alive
}

#[allow(clippy::unnecessary_cast, reason = "the types differ between systems")]
fn count(folders: &[PathBuf]) -> (u64, bool) {
    let (mut bytes, mut is_complete) = (0, true);
    for folder in folders {
        let walked = Folder::open(folder).and_then(|top| {
            top.walk(&mut |_, entry| {
                let share =
                    entry.about.st_blocks as u64 * 512 / (entry.about.st_nlink as u64).max(1);
                bytes += share.max(MIN_FILE_BYTES);
                Ok(())
            })
        });
        is_complete &=
            walked.err().is_none_or(|error| error.kind() == std::io::ErrorKind::NotFound);
    }
    (bytes, is_complete)
}

fn free_bytes(path: &Path) -> u64 {
    rustix::fs::statvfs(path).map_or(0, |about| about.f_bavail.saturating_mul(about.f_frsize))
}
