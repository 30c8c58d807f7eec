//! `reflex eval`.

use crate::support::Project;
use crate::{NO_PRINT, NO_PRINT_FILE};

const EVAL_FILE: &str = ".reflex/evals/no-print.yml";
const EVAL: &str = "\
version: 1
rule: no-print
cases:
  - {name: renamed, expect: violation, example: {path: a.py, code: print(total)}}
  - {name: another function, expect: clean, example: {path: a.py, code: show(total)}}
";

#[test]
fn the_eval_and_the_examples_are_replayed() {
    let project = Project::with_no_print();
    project.write(EVAL_FILE, EVAL).reflex(&["eval"]).exits(0).says("no-print (4 cases)");
}

#[test]
fn a_rule_that_was_narrowed_or_widened_too_far_fails() {
    let project = Project::with_no_print();
    project.write(EVAL_FILE, EVAL);
    let edit = |pattern| project.write(NO_PRINT_FILE, NO_PRINT.replace("print($A)", pattern));
    edit("print($A, $B)").reflex(&["eval"]).exits(1).says("missed \"renamed\"");
    edit("$F($A)").reflex(&["eval"]).exits(1).says("false alarm on \"another function\"");
}

#[test]
fn a_proven_rule_needs_its_eval() {
    let project = Project::new();
    let proof =
        "proof: {date: '2026-01-01', before: a, after: b, corrected: 1, cases: 2, baseline: kept}";
    project.write(NO_PRINT_FILE, format!("{NO_PRINT}{proof}"));
    project.reflex(&["eval"]).exits(1).says(".reflex/evals/no-print.yml is missing");
}

#[test]
fn a_rule_with_nothing_to_replay_is_not_called_passed() {
    let project = Project::new();
    project.rule("frozen", "{kind: protected}", "");
    project.reflex(&["eval"]).exits(0).says("0 passed, 0 failed, 1 not run");
}

#[test]
fn a_command_is_replayed_on_its_examples() {
    let project = Project::new();
    let examples = r#"examples:
  bad: [{path: words.txt, code: "b\na\n"}]
  good: [{path: words.txt, code: "a\nb\n"}]"#;
    project.rule("sorted", "{kind: command, run: sort --check words.txt}", examples);
    project.reflex(&["eval"]).exits(0).says("sorted (2 cases)");
    project.rule("sorted", "{kind: command, run: 'true'}", examples);
    project.reflex(&["eval"]).exits(1).says("missed");
}
