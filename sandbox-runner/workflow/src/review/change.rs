//! The change under review, as diffs in parts that one reviewer can hold.

use anyhow::Result;
use reflex_git::{Entry, EntryKind, Oid, TreeChange};
use reflex_rules::unified_diff;

use crate::bench::Start;
use crate::changes;
use crate::timeline::count;

const PART_BYTES: usize = 128 << 10;
const MAX_PARTS: usize = 6;
const MAX_FILE_BYTES: u64 = 2 << 20;
/// No more fit in the parts, however small their diffs are.
const MAX_FILES: usize = 10_000;
const NAMED_FILES: usize = 3;

const NO_ROOM: &str = "the diff is past the limit of 768 KiB";
const TOO_LARGE: &str = "too large";
const NOT_TEXT: &str = "not text";

/// One repository's share of a change.
pub(crate) struct Subject<'a> {
    pub start: Start<'a>,
    /// The tree that `start.tree` is compared with.
    pub before: &'a Oid,
}

pub(crate) struct Change<'a> {
    pub subjects: &'a [Subject<'a>],
    /// What people wrote comes first, so that the limit falls on the rest.
    pub files: Vec<File>,
    /// The bytes in each part.
    sizes: Vec<usize>,
}

/// Paths are as the agents' tools take them: of several repositories, with its name in front.
pub(crate) struct File {
    pub path: String,
    old_path: String,
    /// Its diff and the part that holds it, or why nobody is shown it.
    pub shown: Result<(String, usize), &'static str>,
}

impl<'a> Change<'a> {
    pub fn read(subjects: &'a [Subject<'a>]) -> Result<Self> {
        let mut change = Self { subjects, files: Vec::new(), sizes: Vec::new() };
        subjects.iter().try_for_each(|subject| change.add(subject))?;
        Ok(change)
    }

    fn add(&mut self, subject: &Subject) -> Result<()> {
        let (repo, prefix) = (&subject.start.workspace.repo, self.prefix(subject));
        let mut changes = repo.changes(subject.before, subject.start.tree)?;
        changes.sort_by_key(|it| (is_generated(it.path()), it.after.is_none()));
        let first = self.files.len();
        self.files.extend(changes.iter().map(|it| File {
            path: format!("{prefix}{}", it.path()),
            old_path: format!("{prefix}{}", it.before.as_ref().map_or(it.path(), |old| &old.path)),
            shown: Err(NO_ROOM),
        }));

        let mut wanted: Vec<(usize, &Entry)> = Vec::new();
        for (number, it) in changes.iter().enumerate().take(MAX_FILES) {
            let sides = it.sides();
            if sides.clone().any(|side| side.kind == EntryKind::Submodule) {
                self.files[first + number].shown = Err("a submodule");
            } else if sides.clone().count() == 2 && is_same_content(it) {
                self.show(first + number, self.files[first + number].heading(it));
            } else {
                self.files[first + number].shown = Err(TOO_LARGE);
                wanted.extend(sides.map(|side| (number, side)));
            }
        }
        // Only one file's two versions are held at a time.
        let mut held: Option<(usize, Option<String>)> = None;
        let blobs = wanted.iter().map(|(_, side)| &side.oid);
        Ok(repo.read_blobs(blobs, MAX_FILE_BYTES, |position, content| {
            let ((number, side), text) = (wanted[position], changes::as_text(content));
            let it = &changes[number];
            let is_new = it.after.as_ref().is_some_and(|after| std::ptr::eq(after, side));
            let texts = match (is_new, &it.before, &it.after) {
                (false, _, Some(_)) => return held = Some((number, text)),
                // All that there is to say of a binary file's removal is its name.
                (false, _, None) => Some((Some(text.unwrap_or_default()), None)),
                (true, None, _) => text.map(|text| (None, Some(text))),
                (true, Some(_), _) => match held.take() {
                    Some((of, old)) if of == number => {
                        old.zip(text).map(|(old, new)| (Some(old), Some(new)))
                    }
                    _ => return,
                },
            };
            let file = &mut self.files[first + number];
            let Some((old, new)) = texts else { return file.shown = Err(NOT_TEXT) };
            let diff = unified_diff(&file.path, old.as_deref(), new.as_deref());
            let patch = file.heading(it) + &diff.patch;
            self.show(first + number, patch);
        })?)
    }

    /// Neighbours stay together, in the last part while there can be another.
    fn show(&mut self, file: usize, patch: String) {
        let fits = |size: &usize| size + patch.len() <= PART_BYTES;
        if fits(&0) && !self.sizes.last().is_some_and(fits) && self.sizes.len() < MAX_PARTS {
            self.sizes.push(0);
        }
        self.files[file].shown = match self.sizes.iter().rposition(fits) {
            Some(part) => {
                self.sizes[part] += patch.len();
                Ok((patch, part))
            }
            None if fits(&0) => Err(NO_ROOM),
            None => Err(TOO_LARGE),
        };
    }

    pub fn parts(&self) -> usize {
        self.sizes.len()
    }

    pub fn file(&self, path: &str) -> Option<&File> {
        self.files.iter().find(|file| file.path == path)
    }

    /// How many lines are added or removed in what is shown.
    pub fn changed_lines(&self) -> usize {
        let patches = self.files.iter().filter_map(File::patch);
        patches.flat_map(rows).filter(|row| row.old.is_none() || row.new.is_none()).count()
    }

    /// A file's text after the change, or else before it.
    pub fn text(&self, path: &str, before: bool) -> Option<String> {
        let path = self.file(path).filter(|_| before).map_or(path, |file| &file.old_path);
        self.subjects.iter().find_map(|subject| {
            let tree = if before { subject.before } else { subject.start.tree };
            // A model may name a path that git will not even look for.
            let read = subject
                .start
                .workspace
                .repo
                .read_file(tree, path.strip_prefix(&self.prefix(subject))?);
            changes::as_text(read.ok()??)
        })
    }

    /// A line for each reason why files were left out.
    pub fn gaps(&self) -> Vec<String> {
        let mut reasons: Vec<_> = self.files.iter().filter_map(File::unread).collect();
        reasons.sort_unstable();
        reasons.dedup();
        let gap = |reason| {
            let files = self.files.iter().filter(|file| file.unread() == Some(reason));
            format!("{} went unread ({reason})", named(&files.collect::<Vec<_>>()))
        };
        reasons.into_iter().map(gap).collect()
    }

    fn prefix(&self, subject: &Subject) -> String {
        if self.subjects.len() == 1 { String::new() } else { format!("{}/", subject.start.name) }
    }
}

impl File {
    pub fn patch(&self) -> Option<&str> {
        self.shown.as_ref().ok().map(|(patch, _)| patch.as_str())
    }

    pub fn part(&self) -> Option<usize> {
        self.shown.as_ref().ok().map(|(_, part)| *part)
    }

    fn unread(&self) -> Option<&'static str> {
        self.shown.as_ref().err().copied()
    }

    /// What a diff of its text does not show.
    fn heading(&self, change: &TreeChange) -> String {
        let mut heading = String::new();
        if self.old_path != self.path {
            heading += &format!("rename {:?} to {:?}\n", self.old_path, self.path);
        }
        let old = change.before.as_ref().map_or(EntryKind::File, |old| old.kind);
        if let Some(new) = change.after.as_ref().filter(|new| new.kind != old) {
            heading += &format!("the type of {:?} is now {:?}\n", self.path, new.kind);
        }
        heading
    }
}

/// "a.py", or "5 files (a.py, b.py, c.py, …)".
pub(super) fn named(files: &[&File]) -> String {
    let names: Vec<_> = files.iter().take(NAMED_FILES).map(|file| file.path.as_str()).collect();
    match files.len() {
        ..=NAMED_FILES => names.join(", "),
        all => format!("{} and {}", names.join(", "), count(all - NAMED_FILES, "more file")),
    }
}

/// A line of a hunk, with its number on each side that has it.
pub(super) struct Row {
    pub old: Option<u32>,
    pub new: Option<u32>,
}

pub(super) fn rows(patch: &str) -> impl Iterator<Item = Row> {
    let mut next: Option<(u32, u32)> = None;
    patch.split('\n').filter_map(move |line| {
        if let Some(header) = line.strip_prefix("@@ -") {
            let start = |range: &str| range.split([',', ' ']).next()?.parse::<u32>().ok();
            next = header.split_once(" +").and_then(|(old, new)| start(old).zip(start(new)));
            return None;
        }
        let (old, new) = next.as_mut()?;
        let take = |number: &mut u32| Some(std::mem::replace(number, *number + 1));
        match line.as_bytes().first()? {
            b' ' => Some(Row { old: take(old), new: take(new) }),
            b'-' => Some(Row { old: take(old), new: None }),
            b'+' => Some(Row { old: None, new: take(new) }),
            _ => None,
        }
    })
}

fn is_same_content(change: &TreeChange) -> bool {
    change.before.as_ref().map(|it| &it.oid) == change.after.as_ref().map(|it| &it.oid)
}

/// It only decides the order, so a name cannot hide a file from a review that is called complete.
fn is_generated(path: &str) -> bool {
    let endings = [".lock", "-lock.json", "-lock.yaml", ".sum", ".min.js", ".map", ".snap", ".svg"];
    let folders = ["vendor", "node_modules", "third_party", "dist", "generated"];
    endings.iter().any(|ending| path.ends_with(ending))
        || path.split('/').any(|folder| folders.contains(&folder))
}
