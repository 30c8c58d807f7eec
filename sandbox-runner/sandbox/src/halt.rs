//! Ending many sessions at once, from any thread.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, LazyLock, Mutex};
use std::thread;
use std::time::Duration;

use crate::link::{Link, lock};

const POLL: Duration = Duration::from_millis(50);

/// Watches every session of the process.
static ALL: LazyLock<Halt> = LazyLock::new(Halt::default);

/// Ends the sessions of a sandbox and of its clones, set-ups included, and refuses new ones.
#[derive(Clone)]
pub struct Halt(Arc<Mutex<Option<Vec<Link>>>>);

impl Default for Halt {
    fn default() -> Self {
        Self(Arc::new(Mutex::new(Some(Vec::new()))))
    }
}

impl Halt {
    /// Does `work`, and halts if `is_due` comes to hold before or during it.
    pub fn when<T>(&self, is_due: &(dyn Fn() -> bool + Sync), work: impl FnOnce() -> T) -> T {
        let check = || {
            if is_due() {
                self.now()
            }
        };
        check();
        thread::scope(|scope| {
            let (_working, done) = mpsc::channel::<()>();
            scope.spawn(move || {
                while done.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
                    check();
                }
            });
            work()
        })
    }

    /// Commands that are running return an error.
    pub fn now(&self) {
        lock(&self.0).take().iter().flatten().for_each(Link::close);
    }

    /// As [`Self::now`], for every sandbox of a process that is about to end.
    pub fn all() {
        ALL.now();
    }

    pub fn has_come(&self) -> bool {
        [self, &*ALL].iter().any(|halt| lock(&halt.0).is_none())
    }

    pub(crate) fn watch(&self, link: &Link) {
        for halt in [self, &*ALL] {
            match &mut *lock(&halt.0) {
                Some(links) => {
                    links.retain(Link::is_open);
                    links.push(link.clone());
                }
                None => link.close(),
            }
        }
    }
}

impl std::fmt::Debug for Halt {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Halt")
    }
}
