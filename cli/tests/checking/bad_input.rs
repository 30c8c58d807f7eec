//! Bad input gets a clear error, and is never counted clean.

use crate::support::Project;
use crate::{NO_PRINT, NO_PRINT_FILE};

#[test]
fn bad_arguments_are_errors() {
    Project::without_git().reflex(&["check"]).exits(2).says("git init");
    let project = Project::with_no_print();
    project.reflex(&["check", "--since", "nope"]).exits(2).says("nope");
    project.reflex(&["check", "missing.py"]).exits(2).says("missing.py does not exist");
    project.reflex(&["check", ".."]).exits(2).says("outside this repository");
    project.git(&["switch", "--quiet", "--orphan", "other"]);
    project.commit("Unrelated");
    project.reflex(&["check", "--since", "main"]).exits(2).says("git fetch --unshallow");
}

#[test]
fn a_sparse_checkout_without_the_rules_is_not_taken_for_one_with_none() {
    let project = Project::with_no_print();
    project.write("src/a.py", "").write("other/b.py", "print(1)\n").commit("Start");
    project.git(&["sparse-checkout", "set", "src"]);
    project.write("src/a.py", "print(2)\n");
    project.reflex(&["check"]).exits(2).says("git sparse-checkout add .reflex");
    project.reflex(&["rules", "add", "One."]).exits(2).says("git sparse-checkout add .reflex");
    project.git(&["sparse-checkout", "add", ".reflex", ".agents", ".claude", ".codex"]);
    project.finds(&[], &["no-print src/a.py:1"]);
    project.finds(&["--all"], &["no-print src/a.py:1"]);
}

#[test]
fn a_broken_rule_is_named_with_its_fault() {
    let project = Project::new();
    for (from, to, fault) in [
        ("rationale:", "reason:", "unknown field `reason`"),
        ("version: 1", "version: 2\nnovelty: 1", "Upgrade Reflex"),
        ("id: no-print", "id: other", "its name must be other.yml"),
        ("python", "pyhton", "`pyhton` is not one of"),
        ("pattern:", "patern:", "patern"),
        ("log.info($A)", "log.info($B)", "`B`"),
        ("checks:", "checks:\n  - {kind: forbidden_text, regex: '('}", "unclosed group"),
        ("checks:", "checks:\n  - {kind: forbidden_text, regex: 'x*'}", "matches empty text"),
        ("checks:", "scope: {include: ['[']}\nchecks:", "`[` is no glob"),
        ("checks:", "scope: {include: ['!a']}\nchecks:", "under `exclude`"),
        ("checks:", "<<<<<<< HEAD\nchecks:", "line 5"),
    ] {
        project.write(NO_PRINT_FILE, NO_PRINT.replace(from, to));
        project.reflex(&["check"]).exits(2).says(NO_PRINT_FILE).says(fault);
    }
}

#[test]
fn an_error_that_quotes_the_repository_cannot_command_the_terminal() {
    let project = Project::new();
    project.write(NO_PRINT_FILE, NO_PRINT.replace("id: no-print", r#"id: "\e[2Jx""#));
    project.reflex(&["check"]).exits(2).says("[2Jx").never_says("\u{1b}");
}

#[test]
fn a_rule_file_saved_on_windows_means_the_same() {
    let project = Project::with_no_print();
    let clean = project.reflex(&["rules", "list", "--json"]).json();
    project.write(NO_PRINT_FILE, format!("\u{feff}{}", NO_PRINT.replace('\n', " \r\n")));
    assert_eq!(project.reflex(&["rules", "list", "--json"]).json(), clean);
}

#[test]
fn a_rule_file_that_expands_or_nests_without_bound_is_refused() {
    let project = Project::new();
    let aliases = (1..30).map(|n| format!("u{n}: &u{n} {{any: [*u{0}, *u{0}]}}, ", n - 1));
    let expanding = format!(
        "{{kind: call}}, utils: {{u0: &u0 {{kind: call}}, {}}}",
        String::from_iter(aliases)
    );
    let nested = format!("{}{{kind: call}}{}", "{not: ".repeat(5000), "}".repeat(5000));
    for rule in [expanding, nested] {
        project.rule(
            "huge",
            &format!("{{kind: forbidden_syntax, language: python, rule: {rule}}}"),
            "",
        );
        project.reflex(&["check"]).exits(2).says("huge.yml is broken");
    }
}

#[test]
fn a_file_that_cannot_be_read_is_an_error_and_the_rest_is_checked() {
    let project = Project::with_no_print();
    project.write("wide.py", b"\xff\xfex\0").write("huge.py", "#".repeat(9 << 20));
    project.write("a.py", "print(1)\n").git(&["add", "--all"]);
    for mode in [&["check"][..], &["check", "--all"], &["check", "--all"], &["check", "--staged"]] {
        let check = project.reflex(mode).exits(2).says("--> a.py:1:1");
        check
            .says("wide.py was not checked: it is UTF-16")
            .says("huge.py was not checked: it is larger");
    }
    project.write(NO_PRINT_FILE, format!("{NO_PRINT}scope: {{exclude: [wide.py, huge.py]}}"));
    project.finds(&[], &["no-print a.py:1"]);
}

#[test]
fn odd_source_files_are_checked_and_images_are_not_text() {
    let project = Project::with_no_print();
    project.rule("no-todo", "{kind: forbidden_text, regex: TODO}", "");
    project.write("image.png", [b"\0TODO".as_slice(), &[1; 9 << 20]].concat());
    project.write("broken.py", "def (:\n\nprint(1)\n").write("latin.py", b"# \xe9\nprint(1)\n");
    project.write("deep.py", format!("{}print(1){}", "(".repeat(3000), ")".repeat(3000)));
    project.link("dangling.py", "nowhere");
    project.finds(&[], &["no-print broken.py:3", "no-print deep.py:1", "no-print latin.py:2"]);
}
