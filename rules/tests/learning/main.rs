//! The learner, on corrections written for these tests.

mod revising;

use reflex_rules::Checker;
use reflex_rules::learn::{self, Candidate};
use reflex_schema::{FileChange, Rule};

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

#[track_caller]
fn assert_eval_holds(rule: &Rule) {
    let results = reflex_rules::replay(rule, &learn::cases(rule)).unwrap();
    let missed: Vec<_> = results.iter().filter(|result| !result.held).collect();
    assert!(missed.is_empty(), "{missed:#?}\n{}", reflex_rules::rule_yaml(rule));
}
