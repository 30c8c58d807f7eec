//! Ctrl-C. The first one cancels a session that is at work, so that it can save itself.

use std::sync::atomic::{AtomicBool, Ordering};
use std::{process, thread};

use anyhow::Result;

use crate::server::termination;

/// As a shell reports a command that Ctrl-C ended.
pub const EXIT_CODE: u8 = 130;

static AT_WORK: AtomicBool = AtomicBool::new(false);
static CANCELLED: AtomicBool = AtomicBool::new(false);

pub fn listen() -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    let first = runtime.block_on(async { termination() })?;
    thread::spawn(move || {
        runtime.block_on(async {
            first.await;
            CANCELLED.store(true, Ordering::Relaxed);
            if let (true, Ok(second)) = (AT_WORK.load(Ordering::Relaxed), termination()) {
                second.await;
            }
        });
        process::exit(EXIT_CODE.into());
    });
    Ok(())
}

pub fn while_at_work<T>(work: impl FnOnce() -> T) -> T {
    AT_WORK.store(true, Ordering::Relaxed);
    let value = work();
    AT_WORK.store(false, Ordering::Relaxed);
    value
}

pub fn is_cancelled() -> bool {
    CANCELLED.load(Ordering::Relaxed)
}
