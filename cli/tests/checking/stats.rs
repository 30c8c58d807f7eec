//! A catch is a distinct violation that was reported and then repaired.

use serde_json::json;

use crate::support::Project;
use crate::{NO_PRINT, NO_PRINT_FILE};

/// Checks the working tree, then asserts the counts of fixed, open and suppressed violations.
#[track_caller]
fn tallies(project: &Project, [fixed, open, suppressed]: [u32; 3]) {
    project.reflex(&["check"]);
    assert_eq!(
        project.reflex(&["stats", "--json"]).exits(0).json()["no-print"],
        json!({ "fixed": fixed, "open": open, "suppressed": suppressed })
    );
}

#[test]
fn a_violation_counts_once_however_often_it_is_reported() {
    let project = Project::with_no_print();
    tallies(&project, [0, 0, 0]);
    tallies(project.write("a.py", "print(1)\n"), [0, 1, 0]);
    tallies(project.write("a.py", "\n\nprint(1)\n"), [0, 1, 0]);
    tallies(project.write("a.py", "print(2)\n"), [0, 1, 0]);
    tallies(project.write("a.py", "log.info(2)\n"), [1, 0, 0]);
    tallies(&project, [1, 0, 0]);
    project.reflex(&["stats"]).says("1 mistake prevented");
}

#[test]
fn a_fix_by_reflex_counts() {
    let project = Project::with_no_print();
    project.write("a.py", "print(1)\n").reflex(&["check", "--fix"]).exits(0);
    tallies(&project, [1, 0, 0]);
}

#[test]
fn suppressing_committing_or_weakening_is_no_catch() {
    let caught = || {
        let project = Project::with_no_print();
        tallies(project.write("a.py", "print(1)\n"), [0, 1, 0]);
        project
    };
    tallies(caught().write("a.py", "print(1)  # reflex-ignore no-print: output\n"), [0, 0, 1]);
    tallies(caught().write(NO_PRINT_FILE, format!("{NO_PRINT}scope: {{exclude: [a.py]}}")), [0; 3]);
    let project = caught();
    project.commit("Anyway");
    tallies(&project, [0, 1, 0]);
}
