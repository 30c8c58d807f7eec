//! Tells from lines alone whether a change comes near what an agent wrote. Most do not, and are
//! spared the learner and `git blame`.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::ops::Range;

use anyhow::Result;
use reflex_git::{Entry, Oid, Repo};
use reflex_rules::MAX_FILE_BYTES;

use super::log::FollowedFile;
use crate::changes::as_text;
use crate::learn::capture;

/// An insertion corrects the lines around it.
const NEARBY_LINES: usize = 2;
/// Stands for a blank line or a lone bracket, which is nobody's.
const PLAIN_LINE: u64 = 0;

/// The paths of the `files` in which such lines change, or something is inserted beside them.
pub(super) fn paths<'a>(repo: &Repo, files: &[FollowedFile<'a>]) -> Result<HashSet<&'a str>> {
    let changes = files.iter().flat_map(|f| f.written_in.iter().chain([&f.change]));
    let sides = changes.flat_map(|change| change.sides());
    let blobs: HashSet<_> = sides.filter(|side| side.kind.is_file()).map(|s| &s.oid).collect();
    let hashed = hash_lines(repo, Vec::from_iter(blobs))?;
    let lines = |side: &Option<Entry>| {
        side.as_ref().and_then(|side| hashed.get(&side.oid)).map_or(&[][..], Vec::as_slice)
    };
    let mut paths = HashSet::new();
    for file in files {
        let written: HashSet<_> = (file.written_in.iter())
            .flat_map(|change| added(lines(&change.before), lines(&change.after)))
            .collect();
        let before = lines(&file.change.before);
        let is_near = |(old, _): &(Range<usize>, _)| {
            let end = before.len().min(old.end + NEARBY_LINES);
            before[old.start.saturating_sub(NEARBY_LINES)..end].iter().any(|l| written.contains(l))
        };
        if capture::changed_runs(before, lines(&file.change.after)).iter().any(is_near) {
            paths.insert(file.change.path());
        }
    }
    Ok(paths)
}

fn hash_lines<'a>(repo: &Repo, blobs: Vec<&'a Oid>) -> Result<HashMap<&'a Oid, Vec<u64>>> {
    let (mut hashed, hasher) = (HashMap::new(), RandomState::new());
    let hash = |line: &str| {
        if line.contains(char::is_alphanumeric) { hasher.hash_one(line) } else { PLAIN_LINE }
    };
    repo.read_blobs(blobs.iter().copied(), MAX_FILE_BYTES, |at, content| {
        let text = as_text(content).unwrap_or_default();
        hashed.insert(blobs[at], text.lines().map(hash).collect());
    })?;
    Ok(hashed)
}

/// The lines that `after` has more of.
fn added(before: &[u64], after: &[u64]) -> Vec<u64> {
    let mut surplus = HashMap::<_, isize>::new();
    for (lines, step) in [(after, 1), (before, -1)] {
        lines.iter().for_each(|&line| *surplus.entry(line).or_default() += step);
    }
    surplus.retain(|&line, count| *count > 0 && line != PLAIN_LINE);
    surplus.into_keys().collect()
}
