//! The Studios that are awake on one runner. They mostly wait for people, so they are counted apart
//! from its jobs.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::caches::Caches;

const POLL: Duration = Duration::from_millis(50);
/// Without it, one Studio too many would have them all take turns at booting.
const LEAST_QUIET: Duration = Duration::from_secs(30);

pub struct Berths {
    capacity: NonZero<usize>,
    idle_limit: Duration,
    taken: Mutex<Taken>,
    caches: Caches,
}

#[derive(Default)]
struct Taken {
    /// By berth, since when nobody has asked anything of it. `None` while a turn is at work.
    quiet_since: BTreeMap<u64, Option<Instant>>,
    waiting: usize,
}

pub(crate) struct Berth<'a> {
    berths: &'a Berths,
    id: u64,
}

impl Berths {
    pub fn new(capacity: NonZero<usize>, idle_limit: Duration) -> Self {
        Self { capacity, idle_limit, taken: Mutex::default(), caches: Caches::default() }
    }

    /// Waits for one, unless `gives_up` comes to hold.
    pub(crate) fn take(&self, gives_up: impl Fn() -> bool) -> Option<Berth<'_>> {
        self.taken.lock().waiting += 1;
        loop {
            let mut taken = self.taken.lock();
            let has_room = taken.quiet_since.len() < self.capacity.get();
            if has_room || gives_up() {
                taken.waiting -= 1;
                let id = taken.quiet_since.last_key_value().map_or(0, |(last, _)| last + 1);
                return has_room.then(|| {
                    taken.quiet_since.insert(id, None);
                    Berth { berths: self, id }
                });
            }
            drop(taken);
            thread::sleep(POLL);
        }
    }
}

impl Berth<'_> {
    pub(super) fn caches(&self) -> &Caches {
        &self.berths.caches
    }

    /// Why its Studio should sleep now, if it should.
    pub fn reason_to_sleep(
        &self,
        quiet_since: Option<Instant>,
        unwatched_for: Option<Duration>,
    ) -> Option<&'static str> {
        let Berths { capacity, idle_limit, taken, .. } = self.berths;
        let mut taken = taken.lock();
        taken.quiet_since.insert(self.id, quiet_since);
        let quiet_for = quiet_since?.elapsed();
        if quiet_for.min(unwatched_for.unwrap_or(Duration::MAX)) >= *idle_limit {
            return Some("Asleep, since nobody was using it");
        }
        let is_wanted = taken.waiting > 0 && taken.quiet_since.len() >= capacity.get();
        let is_quietest = taken.quiet_since.values().flatten().min() == quiet_since.as_ref();
        (is_wanted && is_quietest && quiet_for >= LEAST_QUIET.min(*idle_limit / 4))
            .then_some("Asleep, to make room for another Studio")
    }
}

impl Drop for Berth<'_> {
    fn drop(&mut self) {
        self.berths.taken.lock().quiet_since.remove(&self.id);
    }
}
