//! One of the places that `--jobs` counts.

use std::sync::Mutex;
use std::sync::mpsc::Sender;

/// It is free again once it has been released or dropped.
pub(super) struct Slot(Mutex<Option<Sender<()>>>);

impl Slot {
    pub fn new(free: Sender<()>) -> Self {
        Self(Mutex::new(Some(free)))
    }

    pub fn release(&self) {
        if let Some(free) = self.0.lock().ok().and_then(|mut held| held.take()) {
            let _ = free.send(());
        }
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.release();
    }
}
