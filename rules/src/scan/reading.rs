//! Reads files from disk or from git and checks them, on every core.

use std::fs;
use std::io::{self, Read};
use std::path::Path;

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
    let first_look = |file: &File| match &file.place {
        Place::Disk => {
            match if_present(read_bytes(repo.root(), &file.path, checker.reads(&file.path))) {
                Ok(Some(bytes)) => Some(judge(&file.path, bytes.as_deref())),
                Ok(None) if file.path.contains(char::REPLACEMENT_CHARACTER) => {
                    Some(if checker.reads(&file.path) {
                        Reading::Unread("its name is not UTF-8".to_owned())
                    } else {
                        judge(&file.path, None)
                    })
                }
                Ok(None) => Some(Reading::Absent),
                Err(error) => Some(Reading::Unread(error.to_string())),
            }
        }
        Place::Blob(_) if checker.reads(&file.path) => None,
        Place::Blob(_) | Place::NoText => Some(judge(&file.path, None)),
    };
    let mut outcomes: Vec<_> = files.par_iter().with_max_len(8).map(first_look).collect();

    let waiting = files.iter().enumerate().filter_map(|(at, file)| match &file.place {
        Place::Blob(blob) if outcomes[at].is_none() => Some((at, blob)),
        _ => None,
    });
    let (positions, blobs): (Vec<_>, Vec<_>) = waiting.unzip();
    let mut flush = |batch: &mut Vec<(usize, Vec<u8>)>| {
        let judged =
            batch.par_drain(..).map(|(at, bytes)| (at, judge(&files[at].path, Some(&bytes))));
        for (at, outcome) in judged.collect::<Vec<_>>() {
            outcomes[at] = Some(outcome);
        }
    };
    let (mut batch, mut held) = (Vec::new(), 0);
    // The limit is applied in `judge`, which must see that a large image is no text.
    repo.read_blobs(blobs, 16 * MAX_FILE_BYTES, |number, bytes| {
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

/// The text of a regular file in the working tree.
pub(crate) fn read_text(root: &Path, path: &str) -> Option<String> {
    Some(String::from_utf8_lossy(&read_bytes(root, path, true).ok()??).into_owned())
}

/// Up to one byte more than the limit, if the content is `wanted`. Links are not followed.
fn read_bytes(root: &Path, path: &str, wanted: bool) -> io::Result<Option<Vec<u8>>> {
    let path = root.join(path);
    let about = path.symlink_metadata()?;
    if !wanted || !about.is_file() {
        return Ok(None);
    }
    let mut bytes = Vec::with_capacity(about.len().min(MAX_FILE_BYTES) as usize + 1);
    fs::File::open(path)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    Ok(Some(bytes))
}

fn is_binary(bytes: &[u8]) -> bool {
    memchr::memchr(0, &bytes[..bytes.len().min(SNIFF_BYTES)]).is_some()
}

fn is_utf16(bytes: &[u8]) -> bool {
    matches!(bytes, [0xff, 0xfe, ..] | [0xfe, 0xff, ..])
}
