//! How many requests may be open, so that one preview's visitors cannot crowd out the others'.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;

const MAX_FOR_ONE: usize = 1024;
const MAX_IN_ALL: usize = 8192;

#[derive(Clone, Default)]
pub struct Seats(Arc<Mutex<Taken>>);

#[derive(Default)]
struct Taken {
    by_label: HashMap<String, usize>,
    in_all: usize,
}

/// Held while a request waits or is answered, and while its socket is open.
pub struct Seat {
    seats: Seats,
    pub label: String,
}

impl Seats {
    pub fn take(&self, label: String) -> Option<Seat> {
        let Taken { by_label, in_all } = &mut *self.0.lock();
        if *in_all == MAX_IN_ALL || by_label.get(&label) == Some(&MAX_FOR_ONE) {
            return None;
        }
        *in_all += 1;
        *by_label.entry(label.clone()).or_default() += 1;
        Some(Seat { seats: self.clone(), label })
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        let Taken { by_label, in_all } = &mut *self.seats.0.lock();
        *in_all -= 1;
        match by_label.get_mut(&self.label) {
            Some(count @ 2..) => *count -= 1,
            _ => drop(by_label.remove(&self.label)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_preview_leaves_room_for_others_and_every_seat_comes_back() {
        let seats = Seats::default();
        let fill =
            |label: usize| Vec::from_iter(std::iter::from_fn(|| seats.take(label.to_string())));
        for _ in 0..2 {
            let held = Vec::from_iter((0..9).map(fill));
            let counts = Vec::from_iter(held.iter().map(Vec::len));
            assert_eq!(counts, [1024, 1024, 1024, 1024, 1024, 1024, 1024, 1024, 0]);
        }
        assert!(seats.0.lock().by_label.is_empty());
    }
}
