//! Only new violations fail.

use crate::support::{Project, run};
use crate::{NO_PRINT, NO_PRINT_FILE};

const OLD: &str = "\
def ship(order):
    reserve(order)
    print(order)
    return order.total
";

fn with_old_violation() -> Project {
    let project = Project::with_no_print();
    project.write("a.py", OLD).commit("Ship orders");
    project
}

#[test]
fn an_old_violation_fails_only_under_all() {
    let project = with_old_violation();
    project.finds(&[], &[]);
    project.write("a.py", format!("import os\n\n{OLD}"));
    project.finds(&[], &[]);
    project.finds(&["--all"], &["no-print a.py:5"]);
}

#[test]
fn untracked_files_count_and_ignored_ones_only_when_named() {
    let project = Project::with_no_print();
    project.write(".gitignore", "build/\n").write("build/b.py", OLD).write("new/a.py", OLD);
    project.finds(&[], &["no-print new/a.py:3"]);
    project.finds(&["--all"], &["no-print new/a.py:3"]);
    project.finds(&["build/b.py"], &["no-print build/b.py:3"]);
}

#[test]
fn a_repository_with_no_commit_is_all_new() {
    let project = Project::new();
    project.write(NO_PRINT_FILE, NO_PRINT).write("a.py", OLD).write("b.py", OLD);
    project.git(&["add", "a.py"]);
    project.finds(&[], &["no-print a.py:3", "no-print b.py:3"]);
}

#[test]
fn a_copy_of_an_old_violation_is_new_and_the_original_is_not() {
    let project = with_old_violation();
    project
        .write("a.py", format!("def pack(order):\n    print(order)\n\n{OLD}"))
        .write("b.py", OLD);
    project.finds(&[], &["no-print a.py:2", "no-print b.py:3"]);
}

#[test]
fn repairing_one_violation_does_not_pay_for_another() {
    let project = with_old_violation();
    project.write("a.py", OLD.replace("print", "log") + "print(1)\n");
    project.finds(&[], &["no-print a.py:5"]);
}

#[test]
fn reformatting_keeps_a_violation_old() {
    let project = with_old_violation();
    for text in [
        OLD.replace("    ", "\t"),
        OLD.replace("print(order)", "print(\n        order\n    )"),
        format!("\u{feff}{}", OLD.replace('\n', "\r\n")),
    ] {
        project.write("a.py", text).finds(&[], &[]);
    }
}

#[test]
fn a_moved_file_keeps_its_past_at_each_step_to_a_commit() {
    let project = with_old_violation();
    project.rule("header", "{kind: required_text, regex: Copyright}", "scope: {include: ['*.py']}");
    let base = project.commit("Require a header");
    project.remove("a.py").write("shop/b.py", format!("{OLD}print(2)\n"));
    let new = ["no-print shop/b.py:5"];
    project.finds(&[], &new);
    project.git(&["add", "--all"]);
    project.finds(&[], &new);
    project.finds(&["--staged"], &new);
    project.commit("Move");
    project.finds(&["--since", &base], &new);
}

#[test]
fn code_that_moves_between_files_stays_old() {
    let project = with_old_violation();
    project.write("a.py", "from b import ship\n").write("b.py", OLD).finds(&[], &[]);
}

#[test]
fn a_file_that_moves_into_a_rules_scope_is_held_to_it() {
    let project = Project::new();
    project.rule("no-todo", "{kind: forbidden_text, regex: TODO}", "scope: {include: [src]}");
    project.write("drafts/a.txt", "TODO\n").commit("Draft");
    project.remove("drafts/a.txt").write("src/a.txt", "TODO\n");
    project.finds(&[], &["no-todo src/a.txt:1"]);
}

#[test]
fn paths_narrow_the_check_and_are_reported_from_the_root() {
    let project = Project::with_no_print();
    project.write("src/a.py", OLD).write("src2/b.py", OLD);
    project.finds(&["src"], &["no-print src/a.py:3"]);
    project.finds(&["--all", "./src2/"], &["no-print src2/b.py:3"]);
    let mut inside = project.reflex_command();
    inside.current_dir(project.path("src")).args(["check", "../src2/b.py"]);
    run(&mut inside, "").exits(1).says("--> src2/b.py:3:5").never_says("a.py");
}

#[test]
fn since_compares_with_the_merge_base() {
    let project = with_old_violation();
    project.git(&["branch", "topic"]);
    project.write("a.py", "").commit("Repair on main");
    project.git(&["switch", "--quiet", "topic"]);
    project.write("b.py", OLD).commit("Work");
    project.reflex(&["check"]).exits(0).says("use `--since REV` or `--all`");
    project.finds(&["--since", "main"], &["no-print b.py:3"]);
}

#[test]
fn a_branch_cannot_weaken_its_own_gate() {
    let project = Project::with_no_print();
    project.write("a.py", OLD);
    for weakening in ["level: warn", "retired: No.", "scope: {exclude: [a.py]}"] {
        project.write(NO_PRINT_FILE, format!("{NO_PRINT}{weakening}\n"));
        project.finds(&["--since", "main"], &["no-print a.py:3"]);
    }
    project.remove(NO_PRINT_FILE).finds(&["--since", "main"], &["no-print a.py:3"]);
}

#[test]
fn a_branch_that_repairs_a_broken_rule_can_pass() {
    let project = Project::new();
    project.write(NO_PRINT_FILE, "checks: [").commit("Break the rule");
    project.write(NO_PRINT_FILE, NO_PRINT);
    project.reflex(&["check", "--since", "main"]).exits(0).says("merge base is not enforced");
}

#[test]
fn a_suppression_passes_and_removing_it_fails() {
    let project = Project::with_no_print();
    project.write("a.py", "print(1)  # reflex-ignore no-print\n");
    project.reflex(&["check"]).exits(1).says("a suppression needs a reason");
    project.write("a.py", "print(1)  # reflex-ignore no-print: the command's output\n");
    project.reflex(&["check"]).exits(0).says("1 suppressed");
    project.commit("Suppress");
    project.write("a.py", "print(1)\n").finds(&[], &["no-print a.py:1"]);
}
