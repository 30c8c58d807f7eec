//! Rules that are suppressed, apply to nothing, repeat another or work against another.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use reflex_agent::one_line;
use reflex_git::{Oid, Repo};
use reflex_rules::markdown::{as_text, code_span};
use reflex_rules::memory::Memory;
use reflex_rules::{Checker, Scan, Suppression, Violation, describe_scope};
use reflex_schema::{
    Check, Curated, CurationReason, Example, Expectation, Level, Observation, Rule, Scope,
};

use crate::count;

const OFTEN: usize = 3;
const SHOWN_PLACES: usize = 5;

fn about(
    rule: &str,
    reason: CurationReason,
    other: Option<&str>,
    evidence: Vec<String>,
) -> Observation {
    let named = |id: &str| Curated::Rule(id.to_owned());
    Observation { subject: named(rule), reason, other: other.map(named), evidence }
}

pub(super) fn suppressed(repo: &Repo, tree: &Oid, checker: &Checker) -> Result<Vec<Observation>> {
    let report = Scan::everything(repo, Some(tree)).run(checker)?;
    let mut by_rule: BTreeMap<&str, Vec<&Violation>> = BTreeMap::new();
    report.suppressed.iter().for_each(|it| by_rule.entry(&it.rule).or_default().push(it));
    let observe = |(rule, all): (&str, Vec<&Violation>)| {
        let places = all.iter().take(SHOWN_PLACES).map(|it| {
            let Some(Suppression::Reason(reason)) = &it.suppression else { return String::new() };
            let place = code_span(&format!("{}:{}", it.path, it.start_line));
            format!("{place}: {}", as_text(&one_line(reason, 200)))
        });
        let total = format!("It is suppressed in {}.", count(all.len(), "place"));
        let evidence = [total].into_iter().chain(places).collect();
        about(rule, CurationReason::OftenSuppressed, None, evidence)
    };
    Ok(by_rule.into_iter().filter(|(_, all)| all.len() >= OFTEN).map(observe).collect())
}

/// A rule that forbids a kind of file, or is about messages, needs no file in order to be of use.
pub(super) fn stale(checker: &Checker, files: &[String]) -> Vec<Observation> {
    let needs_files = |rule: &&Rule| {
        let needs_none = |it: &Check| {
            it.is_about_messages()
                || matches!(it, Check::ForbiddenPath { .. } | Check::Protected {})
        };
        !rule.checks.iter().any(needs_none)
    };
    let mut idle: BTreeMap<_, _> =
        checker.rules().iter().filter(needs_files).map(|rule| (&rule.id, rule)).collect();
    for path in files.iter().filter(|path| !reflex_rules::memory::is_generated(path)) {
        if idle.is_empty() {
            break;
        }
        for rule in checker.rules_for(path) {
            idle.remove(&rule.id);
        }
    }
    let observe = |rule: &Rule| {
        let line = format!("It covers {}, and the default branch has none.", describe_scope(rule));
        about(&rule.id, CurationReason::Stale, None, vec![line])
    };
    idle.into_values().map(observe).collect()
}

/// Every rule is run on every rule's examples, once.
pub(super) fn overlaps(
    memory: &Memory,
    checker: &Checker,
    files: &[String],
) -> Result<Vec<Observation>> {
    let firing = |example: &Example| -> BTreeSet<String> {
        checker.check_example(example).into_iter().map(|violation| violation.rule).collect()
    };
    let (mut found, mut redundant) = (Vec::new(), BTreeSet::new());
    // From the end, so that of two equal rules the first stays.
    for rule in checker.rules().iter().rev() {
        let cases = memory.eval(&rule.id)?.into_iter().flat_map(|eval| eval.cases);
        let cases = cases.filter(|case| case.expect == Expectation::Violation);
        let bad: Vec<_> =
            rule.examples.bad.iter().cloned().chain(cases.map(|it| it.example)).collect();
        let on_bad: Vec<_> = bad.iter().map(firing).collect();

        // An example may break an unrelated rule before the correction as well as after it.
        let is_new = |id: &String| *id != rule.id && !on_bad.iter().any(|ids| ids.contains(id));
        let on_good = rule.examples.good.iter().filter(|_| !bad.is_empty());
        let broken: BTreeMap<_, _> =
            on_good.flat_map(|good| firing(good).into_iter().map(move |id| (id, good))).collect();
        for (other, good) in broken.iter().filter(|(id, _)| is_new(id)) {
            let code = code_span(&one_line(&good.code, 200));
            let line = format!("Its good example breaks {other}: {code}");
            found.push(about(&rule.id, CurationReason::Contradictory, Some(other), vec![line]));
        }

        let is_superior = |other: &&Rule| {
            other.id != rule.id
                && !redundant.contains(&other.id)
                && (other.level == Level::Block || rule.level == Level::Warn)
                && is_within(&rule.scope, &other.scope)
                && !bad.is_empty()
                && on_bad.iter().all(|ids| ids.contains(&other.id))
                // Or it only fires on other code that the examples happen to have.
                && !broken.contains_key(&other.id)
                && files.iter().all(|path| {
                    let applies = |id: &str| checker.rules_for(path).any(|it| it.id == id);
                    !applies(&rule.id) || applies(&other.id)
                })
        };
        if let Some(other) = checker.rules().iter().find(is_superior) {
            let line = format!(
                "{} also catches all that it is known to catch ({}), and covers all of its files.",
                other.id,
                count(bad.len(), "case"),
            );
            found.push(about(&rule.id, CurationReason::Redundant, Some(&other.id), vec![line]));
            redundant.insert(rule.id.clone());
        }
    }
    Ok(found)
}

/// By their globs, so that it also holds for files that are yet to be written.
fn is_within(narrow: &Scope, wide: &Scope) -> bool {
    let is_among = |some: &[String], all: &[String]| some.iter().all(|glob| all.contains(glob));
    is_among(&wide.exclude, &narrow.exclude)
        && (wide.include.is_empty()
            || !narrow.include.is_empty() && is_among(&narrow.include, &wide.include))
}
