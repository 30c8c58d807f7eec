//! `reflex rules`.

use crate::support::Project;
use crate::{NO_PRINT, NO_PRINT_FILE};

#[test]
fn rules_are_listed_for_all_files_or_for_one() {
    let project = Project::with_no_print();
    project.reflex(&["rules", "add", "Keep pages short.", "--include", "docs"]).exits(0);
    let all = project.reflex(&["rules"]).exits(0).says("no-print (blocks, unproven; Python files)");
    all.says("keep-pages-short (guidance, unverified; all files in docs)");
    project.reflex(&["rules", "list", "new.py"]).says("no-print").never_says("keep-pages-short");
    project.reflex(&["rules", "list", "a.go"]).says("No rule applies to a.go");
    assert_eq!(
        project.reflex(&["rules", "list", "docs/a.md", "--json"]).json()[0]["id"],
        "keep-pages-short"
    );
    project
        .reflex(&["rules", "show", "no-print"])
        .says("pattern: print($A)")
        .says("log.info(order)");
    project.reflex(&["rules", "show", "nope"]).exits(2).says("there is no rule `nope`");
}

#[test]
fn an_added_rule_is_enforced_and_adding_it_again_changes_nothing() {
    let project = Project::new();
    let add = ["rules", "add", "No eval.", "--pattern", "eval($A)", "--language", "js"];
    project.reflex(&add).exits(0);
    project.commit("Add");
    project.reflex(&add).exits(0).says("already says this");
    assert_eq!(project.status(), "");
    project.write("a.js", "eval(x)\n").finds(&[], &["no-eval a.js:1"]);
}

#[test]
fn a_check_attaches_to_a_line_of_agents_md_without_repeating_it() {
    let project = Project::new();
    project.write("web/AGENTS.md", "# Web\n\n- Leave no TODO behind.\n").commit("Start");
    let add = ["rules", "add", "--line", "web/AGENTS.md:3", "--regex", "TODO", "--id", "no-todo"];
    project.reflex(&add).exits(0);
    assert_eq!(project.read("web/AGENTS.md").matches("Leave no TODO behind.").count(), 1);
    project.write("web/a.txt", "TODO").write("b.txt", "TODO").finds(&[], &["no-todo web/a.txt:1"]);
    project
        .reflex(&["rules", "add", "--line", "web/AGENTS.md:2"])
        .exits(2)
        .says("no text on line 2");
}

#[test]
fn a_retired_rule_keeps_its_file_and_leaves_the_rest() {
    let project = Project::new();
    project.write(NO_PRINT_FILE, format!("# Ours.\n{NO_PRINT}")).write("a.py", "print(1)\n");
    project.reflex(&["rules", "sync"]).exits(0);
    project.reflex(&["rules", "retire", "no-print", "--reason", "Scripts may print."]).exits(0);
    project.finds(&[], &[]);
    assert_eq!(
        project.read(NO_PRINT_FILE),
        format!("# Ours.\n{NO_PRINT}retired: Scripts may print.\n")
    );
    assert!(!project.read("AGENTS.md").contains("no-print"));
    project.reflex(&["rules", "sync", "--check"]).exits(0);
}

#[test]
fn sync_follows_edits_by_hand() {
    let project = Project::with_no_print();
    project.reflex(&["rules", "sync", "--check"]).exits(2).says("AGENTS.md");
    assert_eq!(project.status(), "");
    project.reflex(&["rules", "sync"]).exits(0);
    assert!(project.read("AGENTS.md").contains("- Log instead of printing. (`no-print`)\n"));
    project.remove(NO_PRINT_FILE).reflex(&["rules", "sync"]).exits(0);
    assert!(!project.status().contains("references/"));
    assert!(!project.read("AGENTS.md").contains("no-print"));
}

const THEIRS: &str = "\
id: No_Eval
language: JavaScript
severity: error
message: No eval.
files: ['src/*.js']
rule: {pattern: eval($A)}
---
id: no-unwrap
language: rust
severity: error
rule: {pattern: $A.unwrap()}
---
";

#[test]
fn ast_grep_rules_are_imported_and_survive_a_round_trip() {
    let project = Project::new();
    let import = |text: &str| project.reflex_with_input(&["rules", "import", "-"], text);
    import(THEIRS).exits(0).says("Imported 2 rules, marked as unproven");
    import(THEIRS).exits(0).says("2 already here");
    import(&THEIRS.replace("eval($A)", "eval(1)")).exits(2).says("--replace");

    let copy = Project::new();
    let exported = project.reflex(&["rules", "export"]).exits(0).stdout;
    copy.reflex_with_input(&["rules", "import", "-"], &exported).exits(0);
    for project in [&project, &copy] {
        project.write("src/deep/a.js", "eval(x)").write("b.js", "eval(x)");
        project.write("c.rs", "fn f() { x.unwrap(); }");
        project.finds(&[], &["no-unwrap c.rs:1", "no-eval src/deep/a.js:1"]);
    }
}

#[test]
fn one_bad_document_imports_nothing() {
    let project = Project::new();
    let text = format!("{THEIRS}id: odd\nlanguage: klingon\nrule: {{pattern: x}}\n");
    project
        .reflex_with_input(&["rules", "import", "-"], &text)
        .exits(2)
        .says("`klingon` is not one of");
    project.reflex_with_input(&["rules", "import", "-"], "").exits(2).says("holds no rules");
    assert_eq!(project.status(), "");
}

#[test]
fn export_says_what_it_leaves_out() {
    let project = Project::with_no_print();
    project.rule("frozen", "{kind: protected}", "");
    let export = project.reflex(&["rules", "export"]).exits(0).says("`frozen` is left out");
    assert!(export.stdout.contains("pattern: print($A)") && !export.stdout.contains("fix"));
}

#[test]
fn a_rule_that_would_never_fire_is_not_added_without_a_word() {
    let project = Project::new();
    project.write("app/[id]/page.py", "print(1)\n");
    let add = |pattern: &str, include: &str| {
        let check = ["--language", "python", "--pattern", pattern, "--include", include];
        project.reflex(&[&["rules", "add", "No print."], &check[..]].concat())
    };
    add("print(", "app").exits(2).says("does not parse as Python");
    add("print($A)", r"app\lib").exits(2).says("Separate folders with `/`");
    add("print($A)", "ap").exits(0).says("covers no file yet");
    add("print($A)", "app/[id]").exits(0).never_says("covers no file yet");
    project.finds(&[], &["no-print-2 app/[id]/page.py:1"]);
}
