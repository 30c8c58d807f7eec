//! What a change did to the source of tests.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use reflex_git::{Oid, Repo};

use super::Result;
use super::definitions::{self, Definition};
use super::report::Test;

const MAX_SOURCE_BYTES: u64 = 4 << 20;
/// The share of their tokens that two definitions have in common if one is the other renamed.
const RENAME_LIKENESS: f64 = 0.6;
const SKIP_WORDS: [&str; 7] = ["skip", "ignore", "xfail", "todo", "disabled", "xit(", "xdescribe("];

pub struct Edits {
    before: Side,
    after: Side,
}

/// The changed files of one version.
#[derive(Default)]
struct Side {
    /// By position in the list of changes.
    files: HashMap<usize, File>,
    by_path: HashMap<String, usize>,
    by_name: HashMap<String, Vec<DefinitionId>>,
}

#[derive(Default)]
struct File {
    path: String,
    definitions: Vec<Definition>,
    skip_words: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DefinitionId {
    file: usize,
    position: usize,
}

/// What became of a test's source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edit {
    /// Its file is as it was, as far as can be told.
    None,
    /// Its file changed, but its definition cannot be found there: its name is computed.
    Unknown,
    /// Its file changed around it, or moved.
    Around(DefinitionId),
    Rewritten(DefinitionId),
    Renamed(DefinitionId),
    Removed,
}

impl Edits {
    pub fn between(repo: &Repo, before: &Oid, after: &Oid) -> Result<Self> {
        let changes = repo.changes(before, after)?;
        let mut sides = [Side::default(), Side::default()];
        let mut sources = Vec::new();
        for (file, change) in changes.iter().enumerate() {
            for (side, entry) in [&change.before, &change.after].into_iter().enumerate() {
                let Some(entry) = entry.as_ref().filter(|e| e.kind.is_file()) else { continue };
                let path = entry.path.clone();
                sides[side].by_path.insert(path.clone(), file);
                sides[side].files.insert(file, File { path, ..File::default() });
                sources.push((side, file, &entry.oid));
            }
        }
        let blobs = sources.iter().map(|(.., blob)| *blob);
        repo.read_blobs(blobs, MAX_SOURCE_BYTES, |position, content| {
            let (side, file, _) = sources[position];
            sides[side].read(file, &String::from_utf8_lossy(&content).replace("\r\n", "\n"));
        })?;
        let [before, after] = sides;
        Ok(Self { before, after })
    }

    /// The changed paths.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.before.by_path.keys().chain(self.after.by_path.keys()).map(String::as_str)
    }

    /// Where the later version defines `test`, if that is in a changed file.
    pub fn definition_after(&self, test: &Test) -> Option<DefinitionId> {
        self.after.locate(test)
    }

    /// Whether the change put something like a skip marker in `test`'s file.
    pub fn adds_skip(&self, test: &Test) -> bool {
        let words = |side: &Side, file| side.files.get(&file).map_or(0, |file| file.skip_words);
        let file = self.before.locate(test).map(|id| id.file).or_else(|| self.file_of(test));
        file.is_some_and(|file| words(&self.after, file) > words(&self.before, file))
    }

    pub fn of(&self, test: &Test) -> Edit {
        let Some(id) = self.before.locate(test) else {
            return if self.file_of(test).is_some() { Edit::Unknown } else { Edit::None };
        };
        let old = self.before.get(id);
        match self
            .after
            .namesakes_in(id.file, old)
            .min_by_key(|&new| self.after.get(new).tokens != old.tokens)
        {
            Some(new) if self.after.get(new).tokens == old.tokens => Edit::Around(new),
            Some(new) => Edit::Rewritten(new),
            None => self.successor(id).map_or(Edit::Removed, Edit::Renamed),
        }
    }

    fn file_of(&self, test: &Test) -> Option<usize> {
        self.before.by_path.get(test.place.as_ref()?).copied()
    }

    /// The new definition that has `id`'s name in another place, or else most of its text.
    fn successor(&self, id: DefinitionId) -> Option<DefinitionId> {
        let old = self.before.get(id);
        let is_new = |new: &DefinitionId| {
            self.before.namesakes_in(new.file, self.after.get(*new)).next().is_none()
        };
        let most_alike = |candidates: &mut dyn Iterator<Item = DefinitionId>| {
            let scored =
                candidates.filter(is_new).map(|new| (new, likeness(old, self.after.get(new))));
            scored.max_by(|one, other| one.1.total_cmp(&other.1))
        };
        let count = self.after.files.get(&id.file).map_or(0, |file| file.definitions.len());
        let mut neighbours = (0..count).map(|position| DefinitionId { file: id.file, position });
        most_alike(&mut self.after.named(&old.name))
            .or_else(|| most_alike(&mut neighbours).filter(|(_, score)| *score >= RENAME_LIKENESS))
            .map(|(new, _)| new)
    }
}

impl Side {
    fn read(&mut self, file: usize, source: &str) {
        let Some(entry) = self.files.get_mut(&file) else { return };
        let lowercase = source.to_lowercase();
        entry.skip_words = SKIP_WORDS.iter().map(|word| lowercase.matches(word).count()).sum();
        entry.definitions = definitions::find(&entry.path, source);
        for (position, definition) in entry.definitions.iter().enumerate() {
            let id = DefinitionId { file, position };
            self.by_name.entry(plain(&definition.name)).or_default().push(id);
        }
    }

    fn get(&self, id: DefinitionId) -> &Definition {
        &self.files[&id.file].definitions[id.position]
    }

    /// Definitions called `name`, in any style of capitals and underscores.
    fn named(&self, name: &str) -> impl Iterator<Item = DefinitionId> {
        self.by_name.get(&plain(name)).into_iter().flatten().copied()
    }

    fn namesakes_in(&self, file: usize, like: &Definition) -> impl Iterator<Item = DefinitionId> {
        self.named(&like.name).filter(move |&id| {
            let found = self.get(id);
            id.file == file && found.name == like.name && found.scope == like.scope
        })
    }

    fn locate(&self, test: &Test) -> Option<DefinitionId> {
        let fits = |&id: &DefinitionId| {
            let (definition, path) = (self.get(id), Path::new(&self.files[&id.file].path));
            let is_there = match test.place.as_deref().map(Path::new) {
                Some(place) => path == place || path.parent() == Some(place),
                None => definition.is_titled || test.family().contains(module_name(path)),
            };
            is_there
                && definition.name == test.title()
                && definition.scope.iter().all(|part| test.family().contains(part))
        };
        let scope_length = |&id: &DefinitionId| self.get(id).scope.concat().len();
        self.named(test.title()).filter(fits).max_by_key(scope_length)
    }
}

/// The name by which a test's id refers to the file at `path`.
fn module_name(path: &Path) -> &str {
    let named = if path.ends_with("mod.rs") { path.parent().unwrap_or(path) } else { path };
    named.file_stem().and_then(|stem| stem.to_str()).unwrap_or_default()
}

fn plain(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The share of words and literals that two definitions have in common, their names aside.
fn likeness(one: &Definition, other: &Definition) -> f64 {
    fn words(definition: &Definition) -> HashSet<&str> {
        let tokens = definition.tokens.iter().map(String::as_str);
        let is_name = |token: &str| token.trim_matches(['"', '\'', '`']) == definition.name;
        tokens.filter(|token| token.contains(char::is_alphanumeric) && !is_name(token)).collect()
    }
    let (one, other) = (words(one), words(other));
    one.intersection(&other).count() as f64 / one.union(&other).count().max(1) as f64
}
