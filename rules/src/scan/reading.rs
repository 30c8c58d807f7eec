//! Reads files from disk or from git and checks them, on every core.

use std::fs;
use std::io::{self, Read};
use std::path::Path;

use parking_lot::Mutex;
use rayon::prelude::*;
use reflex_git::{Entry, Oid, Repo};

use crate::check::Finding;
use crate::memory::files::{if_present, too_large};
use crate::{Checker, MAX_FILE_BYTES, Result};

/// Blobs wait in memory until there are this many bytes to share among the cores.
const BATCH_BYTES: usize = 4 << 20;
/// Git calls a file binary if a NUL is among this many of its first bytes.
const SNIFF_BYTES: usize = 8000;

#[derive(Clone)]
pub(super) struct File {
    pub path: String,
    pub place: Place,
}

#[derive(Clone)]
pub(super) enum Place {
    Disk,
    Blob(Oid),
    /// A link or a submodule, which has only a path to check.
    NoText,
}

impl File {
    pub fn on_disk(path: String) -> Self {
        Self { path, place: Place::Disk }
    }

    pub fn stored(entry: Entry) -> Self {
        let place = if entry.kind.is_file() { Place::Blob(entry.oid) } else { Place::NoText };
        Self { path: entry.path, place }
    }
}

pub(super) enum Reading<T> {
    Checked(T),
    Unread(String),
    /// Git tracks it, but it was deleted or left out of a sparse checkout.
    Absent,
}

impl<T> Reading<T> {
    pub fn checked(self) -> Option<T> {
        match self {
            Self::Checked(value) => Some(value),
            Self::Unread(_) | Self::Absent => None,
        }
    }
}

/// What is known of a file before its content is read.
enum Look<T> {
    Settled(Reading<T>),
    /// Its size.
    OnDisk(u64),
    InGit(Oid),
}

/// What `keep` makes of each file's findings and text, in the order of `files`.
pub(super) fn check<T: Send>(
    repo: &Repo,
    checker: &Checker,
    files: &[File],
    keep: impl Fn(Vec<Finding>, &str) -> T + Sync,
) -> Result<Vec<Reading<T>>> {
    let judge = |path: &str, bytes: Option<&[u8]>| {
        // Source code may hold a NUL; in any other file it marks an image, an archive or the like.
        let bytes =
            bytes.filter(|bytes| !is_binary(bytes) || is_utf16(bytes) || checker.parses(path));
        match bytes {
            Some(bytes) if bytes.len() as u64 > MAX_FILE_BYTES => {
                Reading::Unread(too_large().to_string())
            }
            Some(bytes) if is_utf16(bytes) => {
                Reading::Unread("it is UTF-16. Save it as UTF-8".to_owned())
            }
            _ => {
                let text = bytes.map(String::from_utf8_lossy);
                let findings = checker.findings(path, text.as_deref());
                Reading::Checked(keep(findings, text.as_deref().unwrap_or_default()))
            }
        }
    };
    let look = |file: &File| {
        let is_read = checker.reads(&file.path);
        match &file.place {
            Place::Disk => match if_present(repo.root().join(&file.path).symlink_metadata()) {
                Ok(Some(about)) if is_read && about.is_file() => Look::OnDisk(about.len()),
                Ok(None) if !file.path.contains(char::REPLACEMENT_CHARACTER) => {
                    Look::Settled(Reading::Absent)
                }
                Ok(None) if is_read => {
                    Look::Settled(Reading::Unread("its name is not UTF-8".to_owned()))
                }
                Ok(_) => Look::Settled(judge(&file.path, None)),
                Err(error) => Look::Settled(Reading::Unread(error.to_string())),
            },
            Place::Blob(blob) if is_read => Look::InGit(blob.clone()),
            Place::Blob(_) | Place::NoText => Look::Settled(judge(&file.path, None)),
        }
    };
    let mut outcomes: Vec<_> = files.iter().map(|_| None).collect();
    let (mut on_disk, mut positions, mut blobs) = (Vec::new(), Vec::new(), Vec::new());
    for (at, look) in files.par_iter().map(look).collect::<Vec<_>>().into_iter().enumerate() {
        match look {
            Look::Settled(outcome) => outcomes[at] = Some(outcome),
            Look::OnDisk(bytes) => on_disk.push((bytes, at)),
            Look::InGit(blob) => {
                positions.push(at);
                blobs.push(blob);
            }
        }
    }

    on_disk.sort_unstable();
    let read = |(bytes, at): (u64, usize)| {
        let path = &files[at].path;
        let outcome = match if_present(read_bytes(&repo.root().join(path), bytes)) {
            Ok(Some(bytes)) => judge(path, Some(&bytes)),
            Ok(None) => Reading::Absent,
            Err(error) => Reading::Unread(error.to_string()),
        };
        (at, outcome)
    };
    for (at, outcome) in from_both_ends(on_disk, read) {
        outcomes[at] = Some(outcome);
    }

    let mut flush = |batch: &mut Vec<(usize, Vec<u8>)>| {
        batch.sort_unstable_by_key(|(_, bytes)| bytes.len());
        let work = |(at, bytes): (usize, Vec<u8>)| (at, judge(&files[at].path, Some(&bytes)));
        for (at, outcome) in from_both_ends(std::mem::take(batch), work) {
            outcomes[at] = Some(outcome);
        }
    };
    let (mut batch, mut held) = (Vec::new(), 0);
    // The limit is applied in `judge`, which must see that a large image is no text.
    repo.read_blobs(&blobs, 16 * MAX_FILE_BYTES, |number, bytes| {
        held += bytes.len();
        batch.push((positions[number], bytes));
        if held >= BATCH_BYTES {
            flush(&mut batch);
            held = 0;
        }
    })?;
    flush(&mut batch);
    let oversized = || Reading::Unread(too_large().to_string());
    Ok(outcomes.into_iter().map(|outcome| outcome.unwrap_or_else(oversized)).collect())
}

/// Half of the threads start with the smallest of `jobs`, and half with the largest. A tree takes
/// some forty times its file's size, and so only half as many of the largest are alive at once.
fn from_both_ends<J: Send, T: Send>(jobs: Vec<J>, work: impl Fn(J) -> T + Sync) -> Vec<T> {
    let lanes = 0..rayon::current_num_threads().min(jobs.len());
    let queue = Mutex::new(jobs.into_iter());
    let next = |lane: usize| {
        let mut queue = queue.lock();
        if lane.is_multiple_of(2) { queue.next_back() } else { queue.next() }
    };
    let run = |lane| Vec::from_iter(std::iter::from_fn(|| next(lane)).map(&work));
    lanes.into_par_iter().with_max_len(1).flat_map_iter(run).collect()
}

/// The text of a regular file in the working tree. Links are not followed.
pub(crate) fn read_text(root: &Path, path: &str) -> Option<String> {
    let path = root.join(path);
    let about = path.symlink_metadata().ok().filter(fs::Metadata::is_file)?;
    Some(String::from_utf8_lossy(&read_bytes(&path, about.len()).ok()?).into_owned())
}

/// Up to one byte more than the limit.
fn read_bytes(path: &Path, expected: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(expected.min(MAX_FILE_BYTES) as usize + 1);
    fs::File::open(path)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub fn is_binary(bytes: &[u8]) -> bool {
    memchr::memchr(0, &bytes[..bytes.len().min(SNIFF_BYTES)]).is_some()
}

fn is_utf16(bytes: &[u8]) -> bool {
    matches!(bytes, [0xff, 0xfe, ..] | [0xfe, 0xff, ..])
}
