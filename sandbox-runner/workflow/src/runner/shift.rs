//! A runner's time at work: how many jobs it has, and when it must be rid of them.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};

pub struct Shift {
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    /// Jobs in hand, and those of them that count towards `--jobs`.
    jobs: usize,
    slots_taken: usize,
    /// When a job last ended.
    quiet_since: Instant,
    end: Option<End>,
}

#[derive(Clone, Copy)]
struct End {
    /// Until then a job may finish. After it, it is handed back at its next checkpoint.
    halfway: Instant,
    deadline: Instant,
}

impl Default for Shift {
    fn default() -> Self {
        let state = State { jobs: 0, slots_taken: 0, quiet_since: Instant::now(), end: None };
        Self { state: state.into(), changed: Condvar::new() }
    }
}

impl Shift {
    /// No job is claimed from now on, and each is finished or handed back within `time`.
    pub fn end_within(&self, time: Duration) {
        let now = Instant::now();
        let end = End { halfway: now + time / 2, deadline: now + time };
        self.change(|state| {
            state.end = state.end.filter(|earlier| earlier.deadline < end.deadline).or(Some(end));
        });
    }

    pub(super) fn is_ending(&self) -> bool {
        self.state.lock().end.is_some()
    }

    pub(super) fn is_past_halfway(&self) -> bool {
        self.state.lock().end.is_some_and(|end| end.halfway <= Instant::now())
    }

    pub(super) fn is_over(&self) -> bool {
        self.state.lock().end.is_some_and(|end| end.deadline <= Instant::now())
    }

    /// Waits for fewer than `slots` to be taken. False once the shift is ending.
    pub(super) fn wait_for_room(&self, slots: usize) -> bool {
        self.wait(|state| state.end.is_some() || state.slots_taken < slots, |_| None);
        !self.is_ending()
    }

    /// Nothing, once the shift is ending.
    pub(super) fn take_slot(self: &Arc<Self>) -> Option<Slot> {
        let mut state = self.state.lock();
        state.end.is_none().then(|| {
            state.jobs += 1;
            state.slots_taken += 1;
            Slot { shift: self.clone(), is_released: AtomicBool::new(false) }
        })
    }

    /// Waits until the shift is ending, or it has had no job for `idle`. Gives the jobs in hand.
    pub(super) fn wait_for_ending(&self, idle: Option<Duration>) -> usize {
        let idle_at = |state: &State| Some(state.quiet_since + idle.filter(|_| state.jobs == 0)?);
        let mut state = self.wait_locked(|state| state.end.is_some(), idle_at);
        let now = Instant::now();
        state.end.get_or_insert(End { halfway: now, deadline: now });
        self.changed.notify_all();
        state.jobs
    }

    /// Waits until no job is in hand, or until `overtime` after the deadline.
    pub(super) fn wait_for_jobs(&self, overtime: Duration) {
        self.wait(|state| state.jobs == 0, |state| Some(state.end?.deadline + overtime));
    }

    fn wait(&self, is_done: impl Fn(&State) -> bool, limit: impl Fn(&State) -> Option<Instant>) {
        drop(self.wait_locked(is_done, limit));
    }

    fn wait_locked(
        &self,
        is_done: impl Fn(&State) -> bool,
        limit: impl Fn(&State) -> Option<Instant>,
    ) -> MutexGuard<'_, State> {
        let mut state = self.state.lock();
        while !is_done(&state) {
            match limit(&state) {
                None => self.changed.wait(&mut state),
                Some(at) if at <= Instant::now() => break,
                Some(at) => _ = self.changed.wait_until(&mut state, at),
            }
        }
        state
    }

    fn change(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.state.lock());
        self.changed.notify_all();
    }
}

/// One job's place in a shift.
pub(super) struct Slot {
    pub shift: Arc<Shift>,
    is_released: AtomicBool,
}

impl Slot {
    /// Makes room for another job, although this one may go on.
    pub fn release(&self) {
        if !self.is_released.swap(true, Ordering::Relaxed) {
            self.shift.change(|state| state.slots_taken -= 1);
        }
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.release();
        self.shift.change(|state| {
            state.jobs -= 1;
            state.quiet_since = Instant::now();
        });
    }
}
