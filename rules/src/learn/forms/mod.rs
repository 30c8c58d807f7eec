//! Lessons about the form of a construct, whatever names stand in it: a modifier, a clause, the
//! spelling of a literal, one construct for another.
//!
//! Such a rule has no name to keep it narrow. So it is learned only if the accepted version has no
//! exception to it, and it is kept to the circumstances that all corrected places share.

mod annotations;
mod circumstances;
mod clauses;
mod directives;
mod implied;
mod joins;
mod literals;
mod modifiers;
mod parts;
mod swaps;
mod uses;

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use reflex_schema::{Check, SyntaxCheck};
use serde_json::{Value, json};

use self::circumstances::Circumstance;
use super::code::Node;
use super::diff::Edit;
use super::draft::Draft;
use super::matching::{Matcher, all_of, check_of};
use super::wording::Wording;
use super::{Correction, Refusal, Refused, Site};

/// Each is run over the changed files, so their number is bounded.
const MAX_FORMS: usize = 50;
/// A change that is made this often is meant, whatever else happens around it.
const HABIT: usize = 3;

/// What one edit says about a construct.
struct Form<'t> {
    before: Node<'t>,
    after: Node<'t>,
    /// Matches the construct in its old form.
    rule: Value,
    /// What is taken to matter until a corrected place lacks it.
    assumed: Vec<Circumstance>,
    /// How often the edit must be made, if the human says nothing.
    sites_needed: usize,
    /// The id and the statement, which the circumstances will finish.
    title: String,
    advice: String,
    /// The lines within which other edits are a part of this one.
    extent: Option<RangeInclusive<u32>>,
    /// The words by which a human would speak of it.
    names: Vec<&'t str>,
}

impl<'t> Form<'t> {
    fn new(pair: (Node<'t>, Node<'t>), rule: Value, title: String, advice: String) -> Self {
        let ((before, after), assumed, names) = (pair, Vec::new(), Vec::new());
        let (first, last) = before.lines().into_inner();
        let extent = before.child("name").is_none().then(|| first..=last + 1);
        Self { before, after, rule, assumed, extent, sites_needed: 1, title, advice, names }
    }

    /// The form, but only in this circumstance, however many places lack it.
    fn only(self, circumstance: Circumstance) -> Self {
        let rule = all_of(vec![self.rule, circumstance.rule]);
        Self { rule, advice: self.advice + &circumstance.words, ..self }
    }

    fn of(edit: &Edit<'t>) -> Option<Self> {
        let readers = [
            literals::respelt,
            annotations::changed,
            directives::dropped,
            joins::made_one_literal,
            implied::repeated_type,
            implied::lifetime,
            implied::optional_type,
            uses::changed,
            parts::changed,
            swaps::swapped,
        ];
        readers.iter().find_map(|read| read(edit))
    }
}

/// The edits of one form, with a check that spares the accepted version.
pub(super) struct Lesson<'t> {
    draft: Draft<'t>,
    /// By the position of the file, and of the edit in it.
    pub edits: Vec<(usize, usize)>,
    extents: Vec<RangeInclusive<u32>>,
    is_stated: bool,
}

pub(super) fn lessons<'t>(correction: &Correction<'t>) -> Vec<Lesson<'t>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (file, changed) in correction.files.iter().enumerate() {
        for (index, edit) in changed.edits.iter().enumerate() {
            if let Some(form) = Form::of(edit) {
                let key = (changed.before.language.to_string(), form.rule.to_string());
                groups.entry(key).or_default().push(((file, index), form));
            }
        }
    }
    groups.into_values().take(MAX_FORMS).filter_map(|own| Lesson::of(correction, own)).collect()
}

impl<'t> Lesson<'t> {
    fn of(correction: &Correction<'t>, group: Vec<((usize, usize), Form<'t>)>) -> Option<Self> {
        let (edits, forms): (Vec<_>, Vec<_>) = group.into_iter().unzip();
        let first = &forms[0];
        let is_stated = correction.names(first.names.iter().copied());
        if forms.len() < first.sites_needed && !is_stated {
            return None;
        }
        let shared = |of: &dyn Fn(&Form) -> Vec<Circumstance>| {
            let mut shared = of(first);
            for others in forms[1..].iter().map(of) {
                shared.retain(|own| others.iter().any(|other| other.rule == own.rule));
            }
            shared
        };
        let assumed = shared(&|form| form.assumed.clone());
        // One place shares everything with itself, so its circumstances explain no exception.
        let telling = shared(&|form| circumstances::telling(form.before));
        let further = telling.into_iter().filter(|_| forms.len() > 1).map(Some);
        let (check, circumstances) = [None].into_iter().chain(further).find_map(|further| {
            let all: Vec<_> = assumed.iter().cloned().chain(further).collect();
            let check = check(first, &all);
            let matcher = Matcher::new(&check)?;
            let spares = correction.files.iter().all(|file| matcher.find(file.after).is_empty());
            spares.then_some((check, all))
        })?;
        let words: String = circumstances.iter().map(|own| own.words.as_str()).collect();
        let words = words.replace(" that ", " and ").replacen(
            " and ",
            if words.contains(" that ") { " that " } else { " and " },
            1,
        );
        let wording = Wording::new(&first.title, format!("{}{words}.", first.advice));
        let mut draft = Draft::new(wording, Check::ForbiddenSyntax(check));
        for (&(file, _), Form { before, after, .. }) in edits.iter().zip(&forms) {
            let path = correction.files[file].path.to_owned();
            let site = Site { path, before: heading(*before), after: heading(*after) };
            draft.add_site(
                site,
                &[*before],
                &Vec::from_iter((!after.is_block()).then_some(*after)),
            );
        }
        let extents = forms.into_iter().filter_map(|form| form.extent).collect();
        Some(Self { draft, edits, extents, is_stated })
    }

    /// The draft, unless its edits are only a part of some larger change.
    pub fn weighed(self, refused: &mut Refused) -> Option<Draft<'t>> {
        let sites = &self.draft.sites;
        let path = &sites[0].path;
        let own: usize = self.extents.into_iter().map(|lines| refused.count_at(path, lines)).sum();
        let is_plain =
            self.is_stated || sites.len() >= HABIT || refused.count_in(path) < sites.len() + own;
        if !is_plain {
            sites
                .iter()
                .for_each(|own| refused.add(&own.path, *own.before.start(), Refusal::OneOff));
        }
        is_plain.then_some(self.draft)
    }
}

/// The name of a definition, at which a finding about all of it points.
fn title(node: Node<'_>) -> Option<Node<'_>> {
    let name = node.child("name").filter(|_| node.is_definition() && node.child("body").is_some());
    name.or(node.child("key").filter(|_| node.has_block()))
}

fn heading(node: Node) -> RangeInclusive<u32> {
    let last = title(node).map_or(*node.lines().end(), |name| *name.lines().end());
    *node.lines().start()..=last
}

fn check(form: &Form, circumstances: &[Circumstance]) -> SyntaxCheck {
    let around = circumstances.iter().map(|own| own.rule.clone());
    let mut rule = all_of([form.rule.clone()].into_iter().chain(around).collect());
    if let Some(name) = title(form.before) {
        let inside = all_of(vec![rule, json!({ "field": name.field() })]);
        rule = json!({ "kind": name.kind(), "inside": inside });
    }
    check_of(form.before.code.language, rule)
}
