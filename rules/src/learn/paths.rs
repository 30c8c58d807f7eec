//! Lessons about file names, from files that the human renamed and left otherwise alone.

use std::collections::HashMap;

use reflex_schema::{Check, Example};

use super::draft::Draft;
use super::wording::{Wording, case_style, quoted, split_words};
use super::{Correction, Site};

pub(super) fn lessons<'t>(correction: &Correction<'t>) -> Vec<Draft<'t>> {
    let changes = || correction.changes.values();
    let mut added = HashMap::<_, Vec<_>>::new();
    for change in changes().rev().filter(|change| change.before.is_none()) {
        added.entry((split(&change.path).0, &change.after)).or_default().push(&change.path);
    }
    let mut drafts = Vec::new();
    for old in changes().filter(|change| change.after.is_none()) {
        let (folder, name) = split(&old.path);
        let Some(new) = added.get_mut(&(folder, &old.before)).and_then(Vec::pop) else { continue };
        let lesson = restyled(name, split(new).1).or_else(|| remarked(name, split(new).1));
        let Some((regex, wording)) = lesson else { continue };
        let mut draft = Draft::new(wording, Check::ForbiddenPath { regex });
        draft.scope.include.push(match folder {
            "" => format!("./{}", files_like(name)),
            _ => format!("{}/**/{}", globset::escape(folder), files_like(name)),
        });
        #[expect(clippy::reversed_empty_ranges, reason = "nothing is left at the old path")]
        let site = Site { path: old.path.clone(), before: 1..=1, after: 1..=0 };
        draft.add_examples(site, Example::new(&old.path, ""), Example::new(new, ""));
        drafts.push(draft);
    }
    drafts
}

/// The glob for files of the same type as `path`, in any folder.
pub fn files_like(path: &str) -> String {
    let name = split(path).1;
    match name.rsplit_once('.').filter(|(stem, _)| !stem.is_empty()) {
        Some((_, extension)) => format!("*.{}", globset::escape(extension)),
        None => format!("**/{}", globset::escape(name)),
    }
}

fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

/// The same words in another case style.
fn restyled(old: &str, new: &str) -> Option<(String, Wording)> {
    let ((old, ending), (new, new_ending)) = (old.split_once('.')?, new.split_once('.')?);
    if ending != new_ending || !split_words(old).eq(split_words(new)) {
        return None;
    }
    let lost = |sign: fn(char) -> bool| old.contains(sign) && !new.contains(sign);
    let regex = if lost(char::is_uppercase) {
        r"[A-Z][^/]*$"
    } else if lost(|c| c == '_') {
        r"[a-zA-Z0-9]_[a-zA-Z0-9][^/]*$"
    } else if lost(|c| c == '-') {
        r"-[^/]*$"
    } else {
        return None;
    };
    let style = case_style(new);
    let wording = Wording::new(format!("{style} file names"), format!("Name files in {style}."));
    Some((regex.to_owned(), wording))
}

/// The same subject with another marker around it, as in `a_test.py` and `test_a.py`.
fn remarked(old: &str, new: &str) -> Option<(String, Wording)> {
    let stem = old.split('.').next()?;
    let mut words = [old, new].map(|name| split_words(name).collect::<Vec<_>>());
    words.iter_mut().for_each(|words| words.sort());
    let subject = if new.split('.').next() == Some(stem) {
        stem
    } else if words[0] == words[1] {
        let shorter = [stem.rsplit_once(['_', '-'])?.0, stem.split_once(['_', '-'])?.1];
        let is_marker = |word: &&str| matches!(*word, "test" | "tests" | "spec");
        shorter.into_iter().find(|part| !is_marker(part) && new.contains(part))?
    } else {
        return None;
    };
    let (start, end) = old.split_once(subject).filter(|_| !subject.is_empty())?;
    let regex = format!("(^|/){}[^/.]+{}$", regex::escape(start), regex::escape(end));
    let [old, new] = [old, new].map(|name| name.replacen(subject, "*", 1));
    let statement = format!("Name files {}, not {}.", quoted(&new), quoted(&old));
    Some((regex, Wording::new(format!("no {old} files"), statement)))
}
