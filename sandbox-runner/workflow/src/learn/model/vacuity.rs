//! Rules that would pass the stages and protect nothing. A model writes its own examples, so it
//! could otherwise pass its own work.

use std::collections::HashSet;
use std::sync::LazyLock;

use reflex_rules::{Checker, Violation};
use reflex_schema::{Check, Example, FileChange};
use regex::Regex;

use crate::learn::corrected::overlaps;
use crate::learn::trial::Trial;

static NAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\b\p{Ll}\w*").expect("the pattern is valid"));

/// A good example shows something only if a check looked at it.
pub(super) fn idle_examples(checker: &Checker) -> Option<String> {
    let rule = checker.rules().first()?;
    let is_tried = |good: &Example| checker.reads(&good.path) && !good.code.trim().is_empty();
    (rule.checks.iter().any(Check::points_at_text) && !rule.examples.good.iter().any(is_tried))
        .then(|| "It has no good example with code in its scope, so it may forbid anything".into())
}

/// A check that needs every local name that the human kept matches this patch and no other.
pub(super) fn copies_the_patch(
    checker: &Checker,
    trial: &Trial,
    files: &[&FileChange],
) -> Option<String> {
    let mut spelt = None;
    for file in files {
        let (Some(before), Some(after)) = (&file.before, &file.after) else { continue };
        let found = checker.check_file(&file.path, before);
        for site in trial.sites.iter().filter(|site| site.path == file.path) {
            let corrected = after.lines().zip(1..).filter(|(_, line)| site.after.contains(line));
            let kept: HashSet<_> = corrected.flat_map(|(line, _)| names(line)).collect();
            for mistake in found.iter().filter(|found| overlaps(&site.before, found)) {
                let locals = arguments(before, mistake).filter(|name| {
                    kept.contains(name) && is_bound(name, &before[..mistake.range.start])
                });
                for name in locals {
                    if survives_renaming(checker, before, mistake, name) {
                        return None;
                    }
                    spelt = Some(name);
                }
            }
        }
    }
    spelt.map(|name| format!("It only repeats this patch: it stops firing if `{name}` is renamed"))
}

fn names(code: &str) -> impl Iterator<Item = &str> {
    NAME.find_iter(code).map(|name| name.as_str())
}

fn arguments<'a>(text: &'a str, mistake: &Violation) -> impl Iterator<Item = &'a str> + use<'a> {
    let matched = text.get(mistake.range.clone()).unwrap_or_default();
    names(matched.split_once('(').map_or("", |(_, arguments)| arguments))
}

/// Whether `code` has `name` as a parameter, a loop variable or the target of an assignment.
fn is_bound(name: &str, code: &str) -> bool {
    let parameter = format!(r"\b(def|fn|func|function)\b.*[(,]\s*{name}\s*[,:)\w]");
    let variable = format!(r"\b(let|const|var|for|mut)\s+{name}\b|^\s*{name} :?= ");
    Regex::new(&format!("(?m){parameter}|{variable}")).is_ok_and(|binding| binding.is_match(code))
        && !matches!(name, "self" | "cls")
}

fn survives_renaming(checker: &Checker, text: &str, mistake: &Violation, name: &str) -> bool {
    let renamed = NAME.replace_all(text, |found: &regex::Captures| match &found[0] {
        word if word == name => "renamed".to_owned(),
        word => word.to_owned(),
    });
    let found = checker.check_file(&mistake.path, &renamed);
    found.iter().any(|found| found.start_line == mistake.start_line)
}
