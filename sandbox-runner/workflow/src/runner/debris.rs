//! What git leaves in a clone when it is killed or runs out of room. One stale lock would fail every
//! later fetch, and half a pack would keep the disk full.

use std::fs::{self, File};
use std::io;
use std::path::Path;

/// The lock with which jobs take turns at a clone.
pub(super) const TURN: &str = "reflex.lock";

/// Marks the clone at `dir` as in use until the file is dropped. If nothing else uses it, it is
/// cleared first. The caller holds [`TURN`].
pub(super) fn clear_and_enter(dir: &Path) -> io::Result<File> {
    let users = File::open(dir)?;
    if users.try_lock().is_ok() {
        let is_lock = |name: &str| name.ends_with(".lock");
        let is_unfinished = |name: &str| name.starts_with("tmp_") || is_lock(name) && name != TURN;
        remove(dir, &is_unfinished, 0);
        remove(&dir.join("objects"), &is_unfinished, 2);
        // A branch may be named `tmp_fix`, but no name of one ends in `.lock`.
        remove(&dir.join("refs"), &is_lock, usize::MAX);
    }
    users.lock_shared()?;
    Ok(users)
}

/// What cannot be removed is left for git to complain of.
fn remove(dir: &Path, is_debris: &dyn Fn(&str) -> bool, depth: usize) {
    for entry in fs::read_dir(dir).into_iter().flatten().flatten() {
        let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
        match (is_debris(&entry.file_name().to_string_lossy()), is_folder) {
            (true, true) => drop(fs::remove_dir_all(entry.path())),
            (true, false) => drop(fs::remove_file(entry.path())),
            (false, true) if depth > 0 => remove(&entry.path(), is_debris, depth - 1),
            (false, _) => {}
        }
    }
}
