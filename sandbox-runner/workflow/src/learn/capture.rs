//! Stage 1: read the correction and split it into edits.

use std::hash::Hash;
use std::ops::Range;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use reflex_git::Repo;
use reflex_rules::MAX_FILE_BYTES;
use reflex_rules::learn::Site;
use reflex_schema::{Evidence, FileChange};
use similar::DiffTag;

use super::{Request, Subject};
use crate::changes::{as_text, read, shown_diffs};
use crate::timeline::{Finding, count};
use crate::turns::wiring::can_teach;

const MAX_FILES: usize = 2_000;

pub(super) struct Captured {
    /// The text files that the human changed, by path.
    pub files: Vec<FileChange>,
    /// Each run of changed lines.
    pub edits: Vec<Site>,
}

impl Captured {
    pub fn file(&self, path: &str) -> Option<&FileChange> {
        let found = self.files.binary_search_by(|file| file.path.as_str().cmp(path));
        found.ok().map(|position| &self.files[position])
    }
}

pub(super) fn run(repo: &Repo, request: &Request) -> Result<(Finding, Captured)> {
    let (before, after) = (&request.pair.before, &request.pair.after);
    if let Subject::FalseAlarm { path, line } = &request.subject {
        let Some(text) = repo.read_file(&after.tree, path)?.and_then(as_text) else {
            bail!(
                "{path} is not a text file in {}. Give the path that `reflex check` shows",
                after.label
            );
        };
        let file = FileChange { path: path.clone(), before: Some(text.clone()), after: Some(text) };
        let finding = Finding::passed(format!("A false alarm at {path}:{line}"), Vec::new());
        return Ok((finding, Captured { files: vec![file], edits: Vec::new() }));
    }

    let mut changes = repo.changes(&before.tree, &after.tree)?;
    changes.retain(|change| can_teach(change.path()));
    ensure!(
        changes.len() <= MAX_FILES,
        "the correction changes {} files, and the limit is {MAX_FILES}. Learn from a part of it",
        changes.len()
    );
    let (files, unread) = read(repo, &changes)?;
    if files.is_empty() && matches!(request.subject, Subject::Correction) {
        ensure!(
            unread == 0,
            "no text differs between {} and {}: what changed is binary, a link, or over {} MB. \
             Reflex learns from corrections of text",
            before.label,
            after.label,
            MAX_FILE_BYTES >> 20
        );
        bail!(
            "there is no correction between {} and {}. Correct the agent's code first, or name \
             the two versions with `--before` and `--after`",
            before.label,
            after.label
        );
    }

    let edits: Vec<_> = files.iter().flat_map(edits).collect();
    let shown = shown_diffs(&files);
    let evidence = Evidence::Correction {
        before: before.version(),
        after: after.version(),
        omitted_files: (unread + files.len() - shown.len()) as u32,
        files: shown,
    };
    let summary = format!("{} in {}", count(edits.len(), "edit"), count(files.len(), "file"));
    Ok((Finding::passed(summary, vec![evidence]), Captured { files, edits }))
}

fn edits(file: &FileChange) -> Vec<Site> {
    let [before, after] = [&file.before, &file.after].map(|text| {
        Vec::from_iter(text.as_deref().unwrap_or_default().trim_start_matches('\u{feff}').lines())
    });
    let from_one = |lines: Range<usize>| lines.start as u32 + 1..=lines.end as u32;
    let site =
        |(old, new)| Site { path: file.path.clone(), before: from_one(old), after: from_one(new) };
    changed_runs(&before, &after).into_iter().map(site).collect()
}

/// Each run of lines that differs, as it lies on each side.
pub(super) fn changed_runs<Line: Hash + Ord>(
    before: &[Line],
    after: &[Line],
) -> Vec<(Range<usize>, Range<usize>)> {
    let deadline = Some(Instant::now() + Duration::from_secs(1));
    let ops = similar::capture_diff_slices_deadline(Default::default(), before, after, deadline);
    let changed = ops.iter().filter(|op| op.tag() != DiffTag::Equal);
    changed.map(|op| (op.old_range(), op.new_range())).collect()
}
