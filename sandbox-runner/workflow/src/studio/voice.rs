//! Several turns at once on one timeline.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use reflex_schema::{EventBody, Role, StudioNews};

use crate::Host;

pub(super) struct Floor<'a> {
    pub host: &'a dyn Host,
    /// The turn whose events came last.
    speaker: Mutex<Option<u32>>,
    is_closed: AtomicBool,
}

/// Dropping it cancels every voice.
pub(super) struct Open<'a>(&'a AtomicBool);

/// The host as a turn or the application sees it.
pub(super) struct Voice<'a> {
    floor: &'a Floor<'a>,
    turn: Option<u32>,
    pub is_stopped: Arc<AtomicBool>,
}

impl<'a> Floor<'a> {
    pub fn new(host: &'a dyn Host) -> Self {
        Self { host, speaker: Mutex::default(), is_closed: AtomicBool::new(false) }
    }

    pub fn open(&self) -> Open<'_> {
        Open(&self.is_closed)
    }

    pub fn voice(&'a self, turn: Option<u32>) -> Voice<'a> {
        Voice { floor: self, turn, is_stopped: Arc::default() }
    }

    pub fn tell(&self, news: StudioNews) {
        self.host.emit(EventBody::Studio { news });
    }

    /// Emits `event`, if there is one, as `turn`'s.
    pub fn speak(&self, turn: u32, event: Option<EventBody>) {
        let mut speaker = self.speaker.lock();
        if speaker.replace(turn) != Some(turn) {
            self.tell(StudioNews::Working { turn });
        }
        event.into_iter().for_each(|event| self.host.emit(event));
    }
}

impl Drop for Open<'_> {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

impl Host for Voice<'_> {
    fn emit(&self, event: EventBody) {
        match self.turn {
            Some(turn) => self.floor.speak(turn, Some(event)),
            None => self.floor.host.emit(event),
        }
    }

    fn is_cancelled(&self) -> bool {
        self.is_stopped.load(Ordering::Relaxed)
            || self.floor.is_closed.load(Ordering::Relaxed)
            || self.floor.host.is_cancelled()
    }

    fn role(&self) -> Option<Role> {
        self.floor.host.role()
    }
}
