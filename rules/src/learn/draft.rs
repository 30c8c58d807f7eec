//! A lesson on its way to becoming a candidate: it gets examples, and is verified by the checker.

use std::collections::{BTreeMap, BTreeSet};
use std::iter::once;
use std::ops::RangeInclusive;

use reflex_schema::{Check, Example, Rule, Scope};

use super::code::{Node, excerpts, words_in};
use super::wording::Wording;
use super::{Candidate, Correction, Site};
use crate::Checker;

const EXAMPLES_A_CHECK: usize = 2;
/// An example shows the whole statement if that is no longer than this.
const SHORT_STATEMENT_LINES: usize = 8;
const MAX_EXAMPLE_BYTES: usize = 4000;

/// The ways to show one version of a site, the most readable first.
type Showings<'t> = Box<dyn Iterator<Item = Example> + 't>;

pub struct Draft<'t> {
    pub wording: Wording,
    pub checks: Vec<Check>,
    pub scope: Scope,
    pub sites: Vec<Site>,
    examples: Vec<(Showings<'t>, Showings<'t>)>,
}

impl<'t> Draft<'t> {
    pub fn new(wording: Wording, check: Check) -> Self {
        Self {
            wording,
            checks: vec![check],
            scope: Scope::default(),
            sites: Vec::new(),
            examples: Vec::new(),
        }
    }

    pub fn add_site(&mut self, site: Site, before: &[Node<'t>], after: &[Node<'t>]) {
        let [before, after] = [before, after].map(|run| showings(&site.path, run));
        self.add_shown_site(site, before, after);
    }

    pub fn add_text_site(&mut self, site: Site, before: &str, after: &str) {
        let [bad, good] = [before, after].map(|code| example(&site.path, code));
        self.add_examples(site, bad, good);
    }

    pub fn add_examples(&mut self, site: Site, bad: Example, good: Example) {
        self.add_shown_site(site, Box::new(once(bad)), Box::new(once(good)));
    }

    fn add_shown_site(&mut self, site: Site, before: Showings<'t>, after: Showings<'t>) {
        if self.examples.len() < EXAMPLES_A_CHECK {
            self.examples.push((before, after));
        }
        self.sites.push(site);
    }

    /// Takes in another draft that says the same.
    pub fn absorb(&mut self, other: Self) {
        let fresh: Vec<_> =
            other.checks.into_iter().filter(|check| !self.checks.contains(check)).collect();
        if !fresh.is_empty() || self.examples.len() < EXAMPLES_A_CHECK {
            self.examples.extend(other.examples.into_iter().take(1));
        }
        self.checks.extend(fresh);
        self.sites.extend(other.sites);
    }

    /// The candidate, if every check fires on a site and none on a site's correction.
    pub fn verify(mut self, correction: &Correction) -> Option<Candidate> {
        let mut rule = Rule::new(self.wording.id, self.wording.statement, self.checks);
        rule.scope = self.scope;
        rule.rationale = correction.words.unwrap_or_default().trim().to_owned();
        let checker = Checker::new(std::slice::from_ref(&rule)).ok()?;
        self.sites.sort_by(|a, b| (&a.path, a.before.start()).cmp(&(&b.path, b.before.start())));
        self.sites.dedup();
        let mut fired = BTreeSet::new();
        for sites in self.sites.chunk_by(|a, b| a.path == b.path) {
            let (before, after) = correction.versions(&sites[0].path);
            let lines = |file: Option<(&str, &str)>| {
                let mut lines = BTreeMap::<u32, Vec<usize>>::new();
                for found in file.iter().flat_map(|(path, text)| checker.check_file(path, text)) {
                    lines.entry(found.start_line).or_default().push(found.check);
                }
                lines
            };
            let (before, after) = (lines(before), lines(after));
            for site in sites {
                fired.extend(checks_at(&before, &site.before));
                if checks_at(&after, &site.after).next().is_some() {
                    return None;
                }
            }
        }
        for (before, after) in self.examples {
            let pick = |showings: Showings, fires: bool| {
                let mut short = showings.take_while(|shown| shown.code.len() <= MAX_EXAMPLE_BYTES);
                short.find(|shown| checker.check_example(shown).is_empty() != fires)
            };
            if let Some(bad) = pick(before, true).filter(|bad| !rule.examples.bad.contains(bad)) {
                rule.examples.bad.push(bad);
                rule.examples
                    .good
                    .extend(pick(after, false).filter(|good| !rule.examples.good.contains(good)));
            }
        }
        (fired.len() == rule.checks.len() && !rule.examples.bad.is_empty())
            .then_some(Candidate { rule, sites: self.sites })
    }
}

/// The checks that fire within `lines`. An insertion or a removal has none on one side.
fn checks_at(
    fired: &BTreeMap<u32, Vec<usize>>,
    lines: &RangeInclusive<u32>,
) -> impl Iterator<Item = usize> {
    let found = (!lines.is_empty()).then(|| fired.range(lines.clone()));
    found.into_iter().flatten().flat_map(|(_, checks)| checks.iter().copied())
}

pub fn example(path: &str, code: &str) -> Example {
    Example::new(path, format!("{}\n", code.trim_end()))
}

pub fn showings<'t>(path: &str, run: &[Node<'t>]) -> Showings<'t> {
    let Some(&first) = run.first() else { return Box::new(std::iter::empty()) };
    let statement = first.statement();
    let is_short = statement.lines().count() <= SHORT_STATEMENT_LINES;
    // A definition that became many is shown by the first of them.
    let shown = match run {
        [_] if is_short => vec![statement],
        _ if first.is_definition() => vec![first],
        _ => run.to_vec(),
    };
    let path = path.to_owned();
    // Some checks ask what the file imports.
    let with_imports = excerpts(shown.clone()).map(move |code| {
        let imports =
            first.code.imports().iter().filter(|own| words_in(&code).any(|word| word == own.bound));
        format!("{}\n{code}", imports.map(|own| format!("{}\n", own.statement)).collect::<String>())
    });
    let short = |code: &String| code.len() <= MAX_EXAMPLE_BYTES;
    // Code that is too long to show is shown with the shortest statement of its body.
    let body =
        first.subtree().find(|node| node.is_block()).map(Node::statements).unwrap_or_default();
    let shortest = body.into_iter().min_by_key(|statement| statement.range().len());
    let abridged = shortest.into_iter().flat_map(|statement| excerpts(vec![statement]));
    let codes = excerpts(shown)
        .take_while(short)
        .chain(with_imports.take_while(short))
        .chain(abridged.take_while(short));
    Box::new(codes.map(move |code| example(&path, &code)))
}
