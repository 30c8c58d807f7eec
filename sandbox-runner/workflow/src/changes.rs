//! What differs between two trees, as text.

use anyhow::{Result, ensure};
use reflex_git::{Entry, Oid, Repo, TreeChange};
use reflex_rules::{MAX_FILE_BYTES, unified_diff};
use reflex_schema::{FileChange, FileDiff, Room};

const MAX_TEXT_BYTES: usize = 64 << 20;
/// How much of the diff is shown as evidence.
const SHOWN_DIFF_BYTES: usize = 256 << 10;
const SHOWN_FILES: usize = 200;

#[derive(Debug, thiserror::Error)]
#[error("the changed files hold over {} MB of text. Take a part of them", MAX_TEXT_BYTES >> 20)]
struct TooMuchText;

#[derive(Clone, Default)]
pub(crate) struct Diffs {
    pub changes: Vec<TreeChange>,
    /// Those that are text, as far as there is room.
    pub shown: Vec<FileDiff>,
}

pub(crate) fn diffs(repo: &Repo, before: &Oid, after: &Oid) -> Result<Diffs> {
    let changes = repo.changes(before, after)?;
    let shown = match read(repo, &changes[..changes.len().min(SHOWN_FILES)]) {
        Err(error) if error.is::<TooMuchText>() => Vec::new(),
        read => shown_diffs(&read?.0),
    };
    Ok(Diffs { changes, shown })
}

/// The changes that are text, and the number that are not.
pub(crate) fn read(repo: &Repo, changes: &[TreeChange]) -> Result<(Vec<FileChange>, usize)> {
    let sides: Vec<&Entry> = (changes.iter())
        .flat_map(|change| change.sides())
        .filter(|entry| entry.kind.is_file())
        .collect();
    let mut texts = std::collections::HashMap::new();
    let mut bytes = 0;
    repo.read_blobs(sides.iter().map(|entry| &entry.oid), MAX_FILE_BYTES, |position, content| {
        if let Some(text) = as_text(content) {
            bytes += text.len();
            if bytes <= MAX_TEXT_BYTES {
                texts.insert(&sides[position].oid, text);
            }
        }
    })?;
    ensure!(bytes <= MAX_TEXT_BYTES, TooMuchText);

    let text = |side: &Option<Entry>| match side {
        Some(entry) => texts.get(&entry.oid).cloned().map(Some),
        None => Some(None),
    };
    let (mut files, mut unread) = (Vec::new(), 0);
    for change in changes {
        let path = change.path().to_owned();
        let (Some(before), Some(after)) = (text(&change.before), text(&change.after)) else {
            unread += 1;
            continue;
        };
        match &change.before {
            // Only the name changed, so the name is the correction.
            Some(old) if before == after && old.path != path => files.extend([
                FileChange { path: old.path.clone(), before, after: None },
                FileChange { path, before: None, after },
            ]),
            _ if before == after => {}
            _ => files.push(FileChange { path, before, after }),
        }
    }
    files.sort_by(|one, other| one.path.cmp(&other.path));
    Ok((files, unread))
}

pub(crate) fn as_text(content: Vec<u8>) -> Option<String> {
    (!content.contains(&0)).then(|| String::from_utf8_lossy(&content).into_owned())
}

pub(crate) fn shown_diffs(files: &[FileChange]) -> Vec<FileDiff> {
    let mut room = Room(SHOWN_DIFF_BYTES);
    let diff = |file: &FileChange| {
        let diff = unified_diff(&file.path, file.before.as_deref(), file.after.as_deref());
        room.takes(&diff.patch).then_some(diff)
    };
    files.iter().take(SHOWN_FILES).filter_map(diff).collect()
}
