//! Learns rules from a correction, with no model and no knowledge of any library.
//!
//! Each changed file is split into edits (`diff`). Every family of lessons drafts rules from them,
//! and a draft becomes a candidate only when the checker agrees that it tells the two versions apart.

mod cases;
mod code;
mod comments;
mod diff;
mod draft;
mod formats;
mod forms;
mod headers;
mod hunks;
mod imports;
mod markup;
mod matching;
mod naming;
mod narrow;
mod paths;
mod refusal;
mod syntax;
mod text;
mod unparsed;
mod widen;
mod wording;

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};
use std::ops::RangeInclusive;

use ast_grep_core::Language;
use ast_grep_language::SupportLang;
use reflex_schema::{FileChange, Rule};

pub use self::cases::cases;
use self::code::{Code, words_in};
use self::diff::Edit;
use self::draft::Draft;
use self::hunks::{Hunk, hunks};
pub use self::narrow::{NarrowError, narrow};
use self::refusal::{Refusal, Refused};
pub use self::widen::widen;
pub use self::wording::states_convention;
use crate::memory;

/// A larger file is skipped: it is generated or data, and nobody corrected it by hand.
pub const MAX_LEARNED_FILE_BYTES: usize = 2 << 20;

/// Each is verified on whole files, so their number is bounded.
const MAX_CANDIDATES: usize = 100;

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
    let changes = changes.iter().filter(|change| !memory::is_memory_path(&change.path));
    let changes: BTreeMap<_, _> = changes.map(|change| (change.path.as_str(), change)).collect();
    let (mut parsed, mut texts) = (Vec::new(), Vec::new());
    for (&path, change) in &changes {
        match (&change.before, &change.after, source_language(path)) {
            (None, ..) | (_, None, _) => refused.add(path, 1, Refusal::WholeFile),
            (Some(before), Some(after), _)
                if before.len().max(after.len()) > MAX_LEARNED_FILE_BYTES =>
            {
                refused.add(path, 1, Refusal::TooLarge);
            }
            (Some(before), Some(after), Some(language)) => {
                parsed.push((path, Code::parse(before, language), Code::parse(after, language)));
            }
            (Some(before), Some(after), None) => texts.push((path, hunks(before, after))),
        }
    }
    let files: Vec<_> = parsed.iter().map(ChangedFile::new).collect();
    let in_macro = |edit: &Edit| edit.parents.0.kind() == "token_tree";
    let opened: Vec<_> = (files.iter().filter(|file| file.edits.iter().any(in_macro)))
        .map(|file| (file.path, file.before.with_macros_opened(), file.after.with_macros_opened()))
        .collect();
    let opened = opened.iter().map(ChangedFile::new).collect();
    let states_convention = words.is_some_and(states_convention);
    let correction = Correction { files, opened, texts, changes, words, states_convention };

    let forms = forms::lessons(&correction);
    let taken = forms.iter().flat_map(|form| form.edits.iter().copied()).collect();
    let mut drafts = syntax::lessons(&correction, &taken, &mut refused);
    drafts.extend(forms.into_iter().filter_map(|form| form.weighed(&mut refused)));
    drafts.extend(unparsed::lessons(&correction));
    drafts.extend(formats::lessons(&correction));
    drafts.extend(naming::lessons(&correction));
    drafts.extend(imports::lessons(&correction));
    drafts.extend(headers::lessons(&correction, &refused));
    drafts.extend(comments::lessons(&correction));
    drafts.extend(markup::lessons(&correction));
    drafts.extend(text::lessons(&correction, &mut refused));
    drafts.extend(paths::lessons(&correction));
    let candidates = finish(drafts, &correction, &mut refused);
    Learning { edits: correction.edits(), skipped: refused.outside(&candidates), candidates }
}

/// Data and markup have a grammar too, but their lessons are about terms, not syntax.
fn source_language(path: &str) -> Option<SupportLang> {
    use SupportLang::{Html, Json, Markdown, Yaml};
    SupportLang::from_path(path)
        .filter(|language| !matches!(language, Html | Json | Markdown | Yaml))
}

/// Joins the drafts that say the same, verifies them and gives each an id of its own.
fn finish(drafts: Vec<Draft>, correction: &Correction, refused: &mut Refused) -> Vec<Candidate> {
    let (mut joined, mut positions) = (Vec::<Draft>::new(), HashMap::<_, usize>::new());
    for draft in drafts {
        match positions.entry((draft.wording.statement.clone(), draft.scope.include.clone())) {
            Entry::Occupied(earlier) => joined[*earlier.get()].absorb(draft),
            Entry::Vacant(place) => {
                place.insert(joined.len());
                joined.push(draft);
            }
        }
    }
    let mut candidates: Vec<Candidate> = Vec::new();
    for draft in joined.into_iter().take(MAX_CANDIDATES) {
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
    /// The Rust files with an edit within a macro, once more, with their macros read as calls.
    opened: Vec<ChangedFile<'t>>,
    /// The other changed files, by path.
    texts: Vec<(&'t str, Vec<Hunk<'t>>)>,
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

impl<'t> ChangedFile<'t> {
    fn new((path, before, after): &'t (&'t str, Code, Code)) -> Self {
        Self { path, before, after, edits: diff::edits(before, after) }
    }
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

    fn edits(&self) -> usize {
        let in_files = self.files.iter().map(|file| file.edits.len());
        let counts = in_files.chain(self.texts.iter().map(|(_, hunks)| hunks.len()));
        self.changes.len() + counts.map(|count| count.saturating_sub(1)).sum::<usize>()
    }

    /// Whether the human stated a convention that mentions one of `names`.
    fn names<'a>(&self, names: impl Iterator<Item = &'a str>) -> bool {
        let Some(words) = self.words.filter(|_| self.states_convention) else { return false };
        let is_said = |part: &str| words_in(words).any(|word| word.eq_ignore_ascii_case(part));
        let is_quoted =
            |name: &str| name.len() > 1 && words.split(['`', ' ']).any(|word| word == name);
        names.into_iter().any(|name| {
            words_in(name).any(|part| part.len() > 2 && is_said(part))
                || words_in(name).next().is_none() && is_quoted(name)
        })
    }
}
