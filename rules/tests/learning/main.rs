//! The learner, on corrections written for these tests.

mod corrections;
mod files;
mod properties;
mod revising;

use reflex_rules::Checker;
use reflex_rules::learn::{self, Candidate};
use reflex_schema::{Expectation, FileChange, Rule};

fn change(path: &str, before: &str, after: &str) -> FileChange {
    FileChange { path: path.into(), before: Some(before.into()), after: Some(after.into()) }
}

#[track_caller]
fn only_lesson(path: &str, before: &str, after: &str) -> Candidate {
    let mut learning = learn::learn(&[change(path, before, after)], None);
    assert_eq!(learning.candidates.len(), 1, "{learning:#?}");
    learning.candidates.remove(0)
}

/// The lines of `text`, saved as `path`, at which a violation of `rules` starts.
fn flagged(rules: &[Rule], path: &str, text: &str) -> Vec<u32> {
    let found = Checker::new(rules).unwrap().check_file(path, text);
    let mut lines: Vec<_> = found.iter().map(|violation| violation.start_line).collect();
    lines.dedup();
    lines
}

/// A case of the rule's own eval that it gets wrong.
fn missed_case(rule: &Rule) -> Option<String> {
    let results = reflex_rules::replay(rule, &learn::cases(rule)).unwrap();
    if rule.examples.bad.is_empty()
        || results.iter().all(|own| own.case.expect != Expectation::Clean)
    {
        return Some("lacks a bad case or a clean one".to_owned());
    }
    results.iter().find(|result| !result.held).map(|result| format!("misses {:?}", result.case))
}

#[track_caller]
fn assert_eval_holds(rule: &Rule) {
    assert_eq!(missed_case(rule), None, "{}", reflex_rules::rule_yaml(rule));
}
