//! The difference between two texts, by lines.

use std::ops::Range;

use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::Site;

/// Lines that became other lines. Either side may be empty.
pub struct Hunk<'t> {
    pub before: Vec<&'t str>,
    pub after: Vec<&'t str>,
    /// Where each side starts, counted from 0.
    starts: (usize, usize),
}

impl Hunk<'_> {
    pub fn site(&self, path: &str) -> Site {
        let lines = |start: usize, count: usize| start as u32 + 1..=(start + count) as u32;
        Site {
            path: path.to_owned(),
            before: lines(self.starts.0, self.before.len()),
            after: lines(self.starts.1, self.after.len()),
        }
    }
}

/// Where as many lines came as went, each line is a hunk of its own.
pub fn hunks<'t>(before: &'t str, after: &'t str) -> Vec<Hunk<'t>> {
    let lines = |text: &'t str| text.trim_start_matches('\u{feff}').lines().collect::<Vec<_>>();
    let (old, new) = (lines(before), lines(after));
    let hunk = |from: Range<usize>, to: Range<usize>| Hunk {
        starts: (from.start, to.start),
        before: old[from].to_vec(),
        after: new[to].to_vec(),
    };
    let mut hunks = Vec::new();
    for op in capture_diff_slices(Algorithm::Patience, &old, &new) {
        match op.as_tag_tuple() {
            (DiffTag::Equal, ..) => {}
            (_, from, to) if from.len() == to.len() => {
                hunks.extend(from.zip(to).map(|(i, j)| hunk(i..i + 1, j..j + 1)));
            }
            (_, from, to) => hunks.push(hunk(from, to)),
        }
    }
    hunks
}
