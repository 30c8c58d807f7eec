//! Learns rules from a correction, with no model and no list of known conventions.
//!
//! Each changed file is split into edits (`diff`). Every family of lessons drafts rules from them,
//! and a draft becomes a candidate only when the checker agrees that it tells the two versions apart.

mod cases;
mod code;
mod diff;
mod draft;
mod matching;
mod narrow;
mod refusal;
mod syntax;
mod widen;
mod wording;

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use ast_grep_core::Language;
use ast_grep_language::SupportLang;
use reflex_schema::{FileChange, Rule};

pub use self::cases::cases;
use self::code::{Code, words_in};
use self::diff::Edit;
use self::draft::Draft;
pub use self::narrow::{NarrowError, narrow};
use self::refusal::{Refusal, Refused};
pub use self::widen::widen;
pub use self::wording::states_convention;
use crate::memory;

/// A larger file is skipped: it is generated or data, and nobody corrected it by hand.
pub const MAX_LEARNED_FILE_BYTES: usize = 2 << 20;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Learning {
    /// How many separate edits the correction holds.
    pub edits: usize,
    pub candidates: Vec<Candidate>,
    /// The edits that taught nothing, and why.
    pub skipped: Vec<Skipped>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Candidate {
    pub rule: Rule,
    pub sites: Vec<Site>,
}

/// One place at which the human made the correction. Lines count from 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Site {
    pub path: String,
    pub before: RangeInclusive<u32>,
    /// Empty for a removal.
    pub after: RangeInclusive<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Skipped {
    pub path: String,
    /// In the agent's version.
    pub line: u32,
    pub reason: String,
}

/// The rules that `changes` teach. `words` are what the human said about them.
pub fn learn(changes: &[FileChange], words: Option<&str>) -> Learning {
    let mut refused = Refused::default();
    let changes: Vec<_> =
        changes.iter().filter(|change| !memory::is_memory_path(&change.path)).collect();
    let parsed: Vec<_> = changes.iter().filter_map(|change| parse(change, &mut refused)).collect();
    let files = parsed.iter().map(|(path, before, after)| ChangedFile {
        path,
        before,
        after,
        edits: diff::edits(before, after),
    });
    let correction = Correction {
        files: files.collect(),
        changes: changes.iter().map(|&change| (change.path.as_str(), change)).collect(),
        words,
        states_convention: words.is_some_and(states_convention),
    };
    let drafts = syntax::lessons(&correction, &mut refused);
    let candidates = finish(drafts, &correction, &mut refused);
    let edits = correction.files.iter().map(|file| file.edits.len().max(1)).sum::<usize>()
        + changes.len()
        - parsed.len();
    Learning { edits, skipped: refused.outside(&candidates), candidates }
}

/// Both versions of a changed source file.
fn parse<'t>(change: &'t FileChange, refused: &mut Refused) -> Option<(&'t str, Code, Code)> {
    let (Some(before), Some(after)) = (&change.before, &change.after) else {
        refused.add(&change.path, 1, Refusal::WholeFile);
        return None;
    };
    if before.len().max(after.len()) > MAX_LEARNED_FILE_BYTES {
        refused.add(&change.path, 1, Refusal::TooLarge);
        return None;
    }
    use SupportLang::{Html, Json, Markdown, Yaml};
    let language = SupportLang::from_path(&change.path)
        .filter(|language| !matches!(language, Html | Json | Markdown | Yaml))?;
    Some((&change.path, Code::parse(before, language), Code::parse(after, language)))
}

/// Joins the drafts that say the same, verifies them and gives each an id of its own.
fn finish(drafts: Vec<Draft>, correction: &Correction, refused: &mut Refused) -> Vec<Candidate> {
    let mut joined: Vec<Draft> = Vec::new();
    for draft in drafts {
        let says_the_same = |other: &&mut Draft| {
            other.wording.statement == draft.wording.statement && other.scope == draft.scope
        };
        match joined.iter_mut().find(says_the_same) {
            Some(earlier) => earlier.absorb(draft),
            None => joined.push(draft),
        }
    }
    let mut candidates: Vec<Candidate> = Vec::new();
    for draft in joined {
        let first = draft.sites[0].clone();
        let Some(mut candidate) = draft.verify(correction) else {
            refused.add(&first.path, *first.before.start(), Refusal::SameAsAccepted);
            continue;
        };
        let is_taken = |id: &str| candidates.iter().any(|other| other.rule.id == id);
        candidate.rule.id = memory::unused_id(&candidate.rule.id, is_taken);
        candidates.push(candidate);
    }
    candidates
}

struct Correction<'t> {
    /// The changed files that are source code.
    files: Vec<ChangedFile<'t>>,
    changes: BTreeMap<&'t str, &'t FileChange>,
    words: Option<&'t str>,
    states_convention: bool,
}

struct ChangedFile<'t> {
    path: &'t str,
    before: &'t Code,
    after: &'t Code,
    edits: Vec<Edit<'t>>,
}

/// A file's path and text.
type Version<'t> = Option<(&'t str, &'t str)>;

impl<'t> Correction<'t> {
    fn versions(&self, path: &str) -> (Version<'t>, Version<'t>) {
        let Some(change) = self.changes.get(path) else { return (None, None) };
        let side =
            |text: &'t Option<String>| text.as_deref().map(|text| (change.path.as_str(), text));
        (side(&change.before), side(&change.after))
    }

    /// How much the human's words add to the evidence for a change of these `names`.
    fn support_for<'a>(&self, mut names: impl Iterator<Item = &'a str>) -> i32 {
        let Some(words) = self.words.filter(|_| self.states_convention) else { return 0 };
        let is_said = |name: &str| {
            words_in(name).any(|part| {
                part.len() > 2 && words_in(words).any(|word| word.eq_ignore_ascii_case(part))
            })
        };
        if names.any(is_said) { 3 } else { 1 }
    }
}
