//! A runner has no port to probe. A file's time says when it last heard from its server.

use std::fs::{self, File};
use std::path::Path;
use std::time::{Duration, SystemTime};

const FILE: &str = "last-contact";
/// An idle runner and a busy one both hear at least three times as often.
const RECENT: Duration = Duration::from_secs(60);

/// Whether the runner that uses `data` has heard from its server in the last minute.
pub fn is_in_contact(data: &Path) -> bool {
    let time = fs::metadata(data.join(FILE)).and_then(|file| file.modified());
    time.is_ok_and(|time| time.elapsed().unwrap_or_default() < RECENT)
}

/// A runner that cannot write to its folder then fails its probe, as it should.
pub(super) fn note(data: &Path) {
    drop(File::create(data.join(FILE)).and_then(|file| file.set_modified(SystemTime::now())));
}

pub(super) fn forget(data: &Path) {
    drop(fs::remove_file(data.join(FILE)));
}
