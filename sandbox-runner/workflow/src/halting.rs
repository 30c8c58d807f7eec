//! Stopping a sandbox from outside the thread that waits for it.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use reflex_sandbox::Sandbox;

const POLL: Duration = Duration::from_millis(50);

/// Does `work`. If `must_stop` comes true meanwhile, all that runs in `sandbox` is ended.
pub(crate) fn halt_when<T>(
    must_stop: &(dyn Fn() -> bool + Sync),
    sandbox: &Sandbox,
    work: impl FnOnce() -> T,
) -> T {
    thread::scope(|scope| {
        let (_working, done) = mpsc::channel::<()>();
        scope.spawn(move || {
            while done.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
                if must_stop() {
                    return sandbox.halt().now();
                }
            }
        });
        work()
    })
}
