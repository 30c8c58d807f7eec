//! Ending many sessions at once, from any thread.

use std::sync::{Arc, Mutex};

use crate::link::{Link, lock};

/// Ends the sessions of a sandbox and of its clones, set-ups included, and refuses new ones.
#[derive(Clone)]
pub struct Halt(Arc<Mutex<Option<Vec<Link>>>>);

impl Halt {
    pub(crate) fn new() -> Self {
        Self(Arc::new(Mutex::new(Some(Vec::new()))))
    }

    /// Commands that are running return an error.
    pub fn now(&self) {
        lock(&self.0).take().iter().flatten().for_each(Link::close);
    }

    pub fn has_come(&self) -> bool {
        lock(&self.0).is_none()
    }

    pub(crate) fn watch(&self, link: &Link) {
        match &mut *lock(&self.0) {
            Some(links) => {
                links.retain(Link::is_open);
                links.push(link.clone());
            }
            None => link.close(),
        }
    }
}

impl std::fmt::Debug for Halt {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Halt")
    }
}
