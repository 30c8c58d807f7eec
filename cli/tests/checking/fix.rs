//! `reflex check --fix`. Which fixes are safe is tested in the rules crate.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::support::Project;

#[test]
fn new_violations_are_fixed_and_old_ones_only_under_all() {
    let project = Project::with_no_print();
    project.write("a.py", "print(1)\n").commit("Old");
    project.write("a.py", "print(1)\nprint(print(2))\n");
    fs::set_permissions(project.path("a.py"), fs::Permissions::from_mode(0o750)).unwrap();
    project.reflex(&["check", "--fix"]).exits(0).says("2 fixed");
    assert_eq!(project.read("a.py"), "from shop import log\n\nprint(1)\nlog.info(log.info(2))\n");
    assert_eq!(project.path("a.py").metadata().unwrap().permissions().mode() & 0o777, 0o750);
    project.reflex(&["check", "--fix", "--all"]).exits(0).says("1 fixed");
}

#[test]
fn what_cannot_be_fixed_safely_is_left_and_still_fails() {
    let project = Project::with_no_print();
    let other_log = b"from math import log\nprint(1)\n".as_slice();
    for content in [other_log, b"# caf\xe9\nprint(1)\n"] {
        project.write("a.py", content);
        project.reflex(&["check", "--fix"]).exits(1).says("1 had no safe fix");
        assert_eq!(fs::read(project.path("a.py")).unwrap(), content);
    }
}

#[test]
fn a_file_behind_a_link_is_never_rewritten() {
    let project = Project::with_no_print();
    project.write("src/a.py", "x = 1\n").commit("Start");
    fs::rename(project.path("src"), project.outside("src")).unwrap();
    fs::write(project.outside("src/a.py"), "print(1)\n").unwrap();
    project.link("src", project.outside("src")).link("b.py", project.outside("src/a.py"));
    project.reflex(&["check", "--fix", "--all"]);
    assert_eq!(project.read("b.py"), "print(1)\n");
}

#[test]
fn rules_that_undo_each_other_come_to_an_end() {
    let project = Project::new();
    for (from, to) in [("min", "max"), ("max", "min")] {
        let check = format!(
            "{{kind: forbidden_syntax, language: python, rule: {{pattern: {from}($A)}}, fix: {to}($A)}}"
        );
        project.rule(from, &check, "");
    }
    project.write("a.py", "min(x)\n").reflex(&["check", "--fix"]).exits(1);
}

#[test]
fn a_file_keeps_its_line_ends_and_only_the_offending_line_is_quoted() {
    for line_end in ["\r\n", "\r"] {
        let project = Project::with_no_print();
        project.write("a.py", "import os\nprint(1)\nlast = 1\n".replace('\n', line_end));
        project.reflex(&["check"]).exits(1).says("2 | print(1)\n").never_says("last");
        project.reflex(&["check", "--fix"]).exits(0);
        let fixed = "import os\nfrom shop import log\nlog.info(1)\nlast = 1\n";
        assert_eq!(project.read("a.py"), fixed.replace('\n', line_end));
    }
}
