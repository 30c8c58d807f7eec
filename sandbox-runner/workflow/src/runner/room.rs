//! A runner with a full disk would fail every job in the queue, and faster than the others can take
//! them. So it takes none.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

const LEAST_BYTES: u64 = 64 << 20;

/// Whether there is too little room for a job. It logs each change.
pub(super) fn is_short(data: &Path) -> bool {
    static WAS_SHORT: AtomicBool = AtomicBool::new(false);

    let temporary = std::env::temp_dir();
    let is_full = |dir: &&Path| reflex_sandbox::free_bytes(dir).is_some_and(|it| it < LEAST_BYTES);
    let full = [data, &temporary].into_iter().find(is_full);
    match (full, WAS_SHORT.swap(full.is_some(), Ordering::Relaxed)) {
        (Some(dir), false) => tracing::error!(
            "the disk is full: {} has less than {} MiB left. Free some space. Until then, this \
             runner takes no job",
            dir.display(),
            LEAST_BYTES >> 20,
        ),
        (None, true) => tracing::info!("there is room again, so this runner takes jobs"),
        _ => {}
    }
    full.is_some()
}
