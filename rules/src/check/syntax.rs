//! The structural checks of one language, run together in one walk over a file.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::OnceLock;

use aho_corasick::AhoCorasick;
use ast_grep_config::{GlobalRules, RuleConfig, SerializableRuleConfig};
use ast_grep_core::matcher::MatcherExt;
use ast_grep_core::tree_sitter::{LanguageExt, StrDoc};
use ast_grep_core::{AstGrep, Matcher, NodeMatch};
use ast_grep_language::SupportLang;
use reflex_schema::SyntaxCheck;
use serde_json::{Map, Value};

use super::needs::{Literal, Needs, Shape, pattern_of};
use super::{CheckId, sight};
use crate::error::with_causes;

pub(crate) type Tree = AstGrep<StrDoc<SupportLang>>;
pub(crate) type Node<'t> = ast_grep_core::Node<'t, StrDoc<SupportLang>>;
pub(crate) type Compiled = RuleConfig<SupportLang>;

pub(crate) fn language_of(check: &SyntaxCheck) -> Result<SupportLang, String> {
    check.language.parse().map_err(|_| {
        let known: Vec<_> = SupportLang::all_langs().iter().map(ToString::to_string).collect();
        format!("`{}` is not one of {}", check.language, known.join(", ").to_lowercase())
    })
}

/// The check as the fields of an ast-grep rule.
pub(crate) fn ast_grep_fields(check: &SyntaxCheck) -> Map<String, Value> {
    let Ok(Value::Object(mut fields)) = serde_json::to_value(check) else {
        unreachable!("a struct of plain data becomes an object");
    };
    fields.shift_remove("fix_needs");
    fields
}

pub(crate) fn compile(check: &SyntaxCheck, language: SupportLang) -> Result<Compiled, String> {
    let mut config: SerializableRuleConfig<SupportLang> =
        serde_json::from_value(ast_grep_fields(check).into()).map_err(|error| error.to_string())?;
    config.language = language;
    RuleConfig::try_from(config, &GlobalRules::default()).map_err(|error| {
        let pattern = &check.rule["pattern"];
        if pattern_of(pattern, language).is_some_and(|parsed| parsed.has_error()) {
            format!("the pattern {pattern} does not parse as {language}")
        } else {
            with_causes(&error)
        }
    })
}

pub(super) struct SyntaxEntry {
    pub id: CheckId,
    pub required: bool,
    needs: Needs<usize>,
    /// Most checks meet no file that could match them, so each is compiled at its first use.
    compiled: OnceLock<Option<Compiled>>,
    ignores_bodies: OnceLock<bool>,
}

impl SyntaxEntry {
    /// `None` for a TypeScript check that has no meaning in TSX.
    pub fn compiled(&self, check: &SyntaxCheck, language: SupportLang) -> Option<&Compiled> {
        self.compiled.get_or_init(|| compile(check, language).ok()).as_ref()
    }

    pub fn ignores_bodies(&self, check: &SyntaxCheck, language: SupportLang) -> bool {
        *self.ignores_bodies.get_or_init(|| sight::ignores_bodies(check, language))
    }
}

#[derive(Default)]
pub(super) struct SyntaxChecks {
    pub entries: Vec<SyntaxEntry>,
    literals: Vec<Literal>,
    literal_numbers: HashMap<Literal, usize>,
    finder: OnceLock<AhoCorasick>,
}

impl SyntaxChecks {
    pub fn add(&mut self, id: CheckId, required: bool, needs: &Needs) {
        let needs = needs.map(&mut |literal| {
            *self.literal_numbers.entry(literal.clone()).or_insert_with(|| {
                self.literals.push(literal.clone());
                self.literals.len() - 1
            })
        });
        self.entries.push(SyntaxEntry {
            id,
            required,
            needs,
            compiled: OnceLock::new(),
            ignores_bodies: OnceLock::new(),
        });
    }

    pub fn locate(&self, text: &str) -> Occurrences {
        let finder = self.finder.get_or_init(|| {
            AhoCorasick::new(self.literals.iter().map(|literal| &literal.text))
                .expect("rule files are far smaller than the automaton's limits")
        });
        let mut starts = vec![Vec::new(); self.literals.len()];
        for found in finder.find_overlapping_iter(text) {
            let number = found.pattern().as_usize();
            if self.literals[number].counts_at(text.as_bytes(), found.range()) {
                starts[number].push(found.start());
            }
        }
        Occurrences(starts)
    }

    /// Forgets the names and operators that lie in `prose`, where they are no code.
    pub fn leave_out(&self, prose: &[Range<usize>], occurrences: &mut Occurrences) {
        let is_in_code = |&start: &usize| {
            let next = prose.partition_point(|range| range.end <= start);
            prose.get(next).is_none_or(|range| start < range.start)
        };
        for (literal, starts) in self.literals.iter().zip(&mut occurrences.0) {
            if literal.shape != Shape::Text {
                starts.retain(is_in_code);
            }
        }
    }
}

/// Where each literal starts in one file.
pub(super) struct Occurrences(Vec<Vec<usize>>);

impl Occurrences {
    pub fn allow(&self, entry: &SyntaxEntry) -> bool {
        entry.needs.met_by_file(&|&literal| !self.0[literal].is_empty())
    }

    pub fn allow_within(&self, entry: &SyntaxEntry, range: &Range<usize>) -> bool {
        entry.needs.met_by_node(&|&literal| {
            let starts = &self.0[literal];
            let first = starts.partition_point(|&start| start < range.start);
            starts.get(first).is_some_and(|&start| start < range.end)
        })
    }
}

/// A check that one file may match.
pub(super) struct Candidate<'a> {
    pub entry: &'a SyntaxEntry,
    pub compiled: &'a Compiled,
}

/// Calls `found` for each match, entering only the subtrees that hold what some candidate needs.
pub(super) fn find_matches<'t>(
    tree: &'t Tree,
    candidates: &[Candidate],
    occurrences: &Occurrences,
    mut found: impl FnMut(&Candidate, NodeMatch<'t, StrDoc<SupportLang>>),
) {
    let kinds: Vec<_> = candidates
        .iter()
        .map(|candidate| candidate.compiled.matcher.potential_kinds().unwrap_or_default())
        .collect();
    // The candidates still alive at each depth lie end to end in `alive`, and `levels` marks them.
    let mut alive: Vec<usize> = (0..candidates.len()).collect();
    let mut levels = Vec::new();
    let mut inherited = 0..alive.len();
    let mut cursor = tree.root().get_inner_node().walk();
    loop {
        let node = cursor.node();
        let (range, kind) = (node.byte_range(), usize::from(node.kind_id()));
        alive.truncate(inherited.end);
        for slot in inherited.clone() {
            let number = alive[slot];
            let candidate = &candidates[number];
            if !occurrences.allow_within(candidate.entry, &range) {
                continue;
            }
            alive.push(number);
            if kinds[number].contains(kind)
                && let Some(matched) = candidate.compiled.matcher.match_node(tree.adopt(node))
            {
                found(candidate, matched);
            }
        }
        if alive.len() > inherited.end && cursor.goto_first_child() {
            let own = inherited.end..alive.len();
            levels.push(std::mem::replace(&mut inherited, own));
            continue;
        }
        while !cursor.goto_next_sibling() {
            let Some(outer) = levels.pop() else { return };
            inherited = outer;
            cursor.goto_parent();
        }
    }
}

/// The languages of code that a file in `host` can embed, such as scripts in HTML.
pub(super) fn embedded_languages(host: SupportLang) -> Vec<SupportLang> {
    let mut languages = Vec::new();
    for language in host.injectable_languages().into_iter().flatten().flat_map(|name| name.parse())
    {
        if !languages.contains(&language) {
            languages.push(language);
        }
    }
    languages
}
