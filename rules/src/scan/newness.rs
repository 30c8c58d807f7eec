//! Tells new findings from those that the base already had. Each old finding excuses one at most.

use std::collections::HashMap;
use std::hash::Hash;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffOp};

use super::changes::Change;
use crate::Checker;
use crate::check::Finding;
use crate::check::source::{Source, hash_without_spaces};

/// Past this, a diff is coarser, and findings pair up by their text instead.
const DIFF_PATIENCE: Duration = Duration::from_secs(2);
/// A line that is in more removed files than this says nothing about which one moved.
const COMMON_LINE_FILES: usize = 32;

/// One side of a changed file.
#[derive(Default)]
pub(super) struct Version {
    pub findings: Vec<Finding>,
    /// A hash of each line, in a file that has findings.
    lines: Vec<u64>,
}

impl Version {
    pub fn new(findings: Vec<Finding>, text: &str) -> Self {
        let source = Source::new(if findings.is_empty() { "" } else { text });
        let lines = source.text.lines().map(|line| hash_without_spaces(line.as_bytes()));
        Self { lines: lines.collect(), findings }
    }
}

/// The new findings of each change.
pub(super) fn new_findings(
    checker: &Checker,
    changes: &[Change],
    before: Vec<Option<Version>>,
    after: Vec<Option<Version>>,
) -> Vec<Vec<Finding>> {
    let [mut before, mut after] = [before, after]
        .map(|side| side.into_iter().map(Option::unwrap_or_default).collect::<Vec<_>>());
    follow_moves(changes, &mut before, &after);
    for (old, new) in before.iter_mut().zip(&mut after) {
        if old.findings.is_empty() || new.findings.is_empty() {
            continue;
        }
        let kept = kept_lines(&old.lines, &new.lines);
        let (old, new) = (&mut old.findings, &mut new.findings);
        cancel(
            [&mut *old],
            [&mut *new],
            |f| kept.get(&f.start_line).copied(),
            |f| Some(f.start_line),
        );
        cancel([old], [new], |f| Some(f.text_hash), |f| Some(f.text_hash));
    }
    // Code that moved to another file took its whole lines along.
    let lines = |f: &Finding| checker.check(f.id).points_at_text().then_some(f.fingerprint);
    cancel(
        before.iter_mut().map(|v| &mut v.findings),
        after.iter_mut().map(|v| &mut v.findings),
        lines,
        lines,
    );
    after.into_iter().map(|version| version.findings).collect()
}

/// Removes pairs of an old and a new finding that have the same check and key.
fn cancel<'a, K: Eq + Hash>(
    old: impl IntoIterator<Item = &'a mut Vec<Finding>>,
    new: impl IntoIterator<Item = &'a mut Vec<Finding>>,
    old_key: impl Fn(&Finding) -> Option<K>,
    new_key: impl Fn(&Finding) -> Option<K>,
) {
    let full =
        |finding: &Finding, key: Option<K>| Some((finding.id, finding.is_suppressed(), key?));
    let old: Vec<_> = old.into_iter().collect();
    let mut spare: HashMap<_, usize> = HashMap::new();
    for key in old.iter().flat_map(|list| list.iter()).filter_map(|f| full(f, old_key(f))) {
        *spare.entry(key).or_default() += 1;
    }
    let take_one = |counts: &mut HashMap<_, usize>, key: Option<_>| {
        let count = key.and_then(|key| counts.get_mut(&key)).filter(|count| **count > 0);
        count.map(|count| *count -= 1).is_some()
    };
    for list in new {
        list.retain(|finding| !take_one(&mut spare, full(finding, new_key(finding))));
    }
    for list in old {
        list.retain(|finding| {
            let key = full(finding, old_key(finding));
            key.is_none() || take_one(&mut spare, key)
        });
    }
}

/// The new number of each old line that is unchanged.
fn kept_lines(old: &[u64], new: &[u64]) -> HashMap<u32, u32> {
    let deadline = Some(Instant::now() + DIFF_PATIENCE);
    let mut kept = HashMap::new();
    for step in similar::capture_diff_slices_deadline(Algorithm::Myers, old, new, deadline) {
        if let DiffOp::Equal { old_index, new_index, len } = step {
            kept.extend((1..=len).map(|at| ((old_index + at) as u32, (new_index + at) as u32)));
        }
    }
    kept
}

/// Git sees no rename in a move that is not staged. This gives an added file the past of the
/// removed file with which it shares most of its lines.
fn follow_moves(changes: &[Change], before: &mut [Version], after: &[Version]) {
    let distinct = |version: &Version| {
        let mut lines = version.lines.clone();
        lines.sort_unstable();
        lines.dedup();
        // The whole text finds a moved file that has no rare line.
        let whole: Vec<_> = version.lines.iter().flat_map(|line| line.to_le_bytes()).collect();
        (lines, hash_without_spaces(&whole))
    };
    let mut by_line: HashMap<u64, Vec<usize>> = HashMap::new();
    let mut by_content: HashMap<u64, Vec<usize>> = HashMap::new();
    let mut removed = HashMap::new();
    for (at, old) in before.iter().enumerate() {
        if changes[at].after.is_none() && !old.findings.is_empty() {
            let (lines, whole) = distinct(old);
            lines.iter().for_each(|&line| by_line.entry(line).or_default().push(at));
            by_content.entry(whole).or_default().push(at);
            removed.insert(at, lines);
        }
    }
    for (at, new) in after.iter().enumerate() {
        if changes[at].before.is_some() || new.findings.is_empty() || removed.is_empty() {
            continue;
        }
        let (lines, whole) = distinct(new);
        let twins = by_content.entry(whole).or_default();
        let twin = std::iter::from_fn(|| twins.pop()).find(|origin| removed.contains_key(origin));
        let origin = twin.or_else(|| {
            let mut votes: HashMap<usize, usize> = HashMap::new();
            let holders = lines.iter().filter_map(|line| by_line.get(line));
            for &origin in holders.filter(|files| files.len() <= COMMON_LINE_FILES).flatten() {
                *votes.entry(origin).or_default() += 1;
            }
            votes.retain(|origin, _| removed.contains_key(origin));
            let (origin, _) = votes.into_iter().max_by_key(|&(origin, votes)| (votes, origin))?;
            let old_lines = &removed[&origin];
            let shared = lines.iter().filter(|line| old_lines.binary_search(line).is_ok()).count();
            (2 * shared > lines.len().max(old_lines.len())).then_some(origin)
        });
        if let Some(origin) = origin {
            removed.remove(&origin);
            before.swap(at, origin);
        }
    }
}
