//! Rules about a change as a whole: paths, messages and commands.

use crate::support::Project;

#[test]
fn a_protected_file_cannot_be_edited_added_moved_or_removed() {
    let project = Project::new();
    project.rule("frozen", "{kind: protected}", "scope: {include: [vendor], exclude: ['*.md']}");
    for name in ["edited", "moved", "removed", "touched"] {
        project.write(&format!("vendor/{name}"), name);
    }
    project.commit("Vendor");
    project.write("vendor/touched", "touched").write("vendor/README.md", "Notes");
    project.finds(&[], &[]);
    project.finds(&["--all"], &[]);
    project.write("vendor/edited", "x").write("vendor/added", "y").remove("vendor/removed");
    project.git(&["mv", "vendor/moved", "moved"]);
    let expected = ["added", "edited", "moved", "removed"].map(|n| format!("frozen vendor/{n}:1"));
    project.finds(&[], &expected.each_ref().map(String::as_str));
}

#[test]
fn files_that_change_together_are_judged_on_the_whole_change() {
    let project = Project::new();
    let check = "{kind: change_together, with: [migrations]}";
    project.rule("migrate", check, "scope: {include: [models.py]}").commit("Start");
    project.write("models.py", "x = 1\n");
    project.reflex(&["check"]).exits(1).says("it changed, but migrations did not");
    project.write("migrations/1.sql", "").finds(&["models.py"], &[]);
}

#[test]
fn a_naming_rule_judges_new_names_only() {
    let project = Project::new();
    project.rule(
        "naming",
        r"{kind: required_path, regex: '/test_\w+\.py$'}",
        "scope: {include: [tests]}",
    );
    project.write("tests/old.py", "1").commit("Start");
    project.write("tests/old.py", "2").write("tests/new.py", "3").write("tests/test_a.py", "4");
    project.finds(&[], &["naming tests/new.py:1"]);
}

#[test]
fn renaming_a_file_to_a_forbidden_name_is_new() {
    let project = Project::new();
    project.rule("no-spaces", "{kind: forbidden_path, regex: ' '}", "");
    project.write("notes.txt", "Notes\n").commit("Start");
    project.git(&["mv", "notes.txt", "my notes.txt"]);
    project.finds(&[], &["no-spaces my notes.txt:1"]);
}

#[test]
fn since_checks_each_commit_message_of_the_branch() {
    let project = Project::new();
    project.rule("no-wip", "{kind: forbidden_message, of: commit, regex: WIP}", "");
    let base = project.commit("WIP long ago");
    let bad = project.commit("Ship\n\nStill WIP");
    project.commit("Finish");
    project.finds(&["--since", &base], &[&format!("no-wip commit {}:3", &bad[..7])]);
}

#[test]
fn pull_request_text_is_checked_when_given_and_else_said_to_be_unchecked() {
    let project = Project::new();
    let check = "{kind: required_message, of: pull_request, regex: '^## Testing$'}";
    project.rule("testing", check, "").commit("Start");
    let args = ["check", "--since", "main", "--pull-request", "-"];
    project.reflex_with_input(&args, "Title\n\nBody").exits(1).says("--> pull request");
    project.reflex_with_input(&args, "Title\r\n\r\n## Testing\r\nBy hand").exits(0);
    project.reflex(&args[..3]).exits(0).says("pull-request text were not run");
}

#[test]
fn a_warning_is_shown_and_passes() {
    let project = Project::new();
    project.rule("no-todo", "{kind: forbidden_text, regex: TODO}", "level: warn");
    project.write("a.txt", "TODO\n").reflex(&["check"]).exits(0).says("warning[no-todo]");
}

fn with_sorted_words() -> Project {
    let project = Project::new();
    let check = "{kind: command, run: 'touch litter; sort --check words.txt'}";
    project.rule("sorted", check, "scope: {include: [words.txt]}");
    project.write("words.txt", "b\na\n").commit("Start");
    project
}

#[test]
fn a_command_runs_in_the_sandbox_when_its_scope_changes() {
    let project = with_sorted_words();
    project.write("other.txt", "x").finds(&[], &[]);
    project.write("words.txt", "c\na\n");
    project.reflex(&["check"]).exits(1).says("error[sorted]").says("disorder");
    project.git(&["add", "words.txt"]);
    project.write("words.txt", "a\nc\n").finds(&[], &[]);
    project.finds(&["--staged"], &["sorted words.txt:1"]);
    assert!(!project.path("litter").exists());
}

#[test]
fn a_failed_command_is_listed_in_the_order_of_its_path() {
    let project = with_sorted_words();
    project.rule("no-todo", "{kind: forbidden_text, regex: TODO}", "").commit("Add a rule");
    project.write("words.txt", "c\na\n").write("z.txt", "TODO\n");
    project.finds(&[], &["sorted words.txt:1", "no-todo z.txt:1"]);
}

#[test]
fn a_command_gets_the_services_of_the_base_and_not_those_of_the_change() {
    let config = |mode: &str| {
        format!(
            "service = [{{name='db', command='sleep 600', ready='true', env={{MODE='{mode}'}}}}]"
        )
    };
    let project = Project::new();
    project.rule("agrees", "{kind: command, run: 'grep -qx \"$MODE\" mode.txt'}", "");
    let base = project.write(".reflex/config.toml", config("strict")).commit("Start");
    project.write("mode.txt", "strict\n").finds(&[], &[]);
    project.finds(&["--all"], &[]);

    project.write("mode.txt", "loose\n").write(".reflex/config.toml", config("loose"));
    project.reflex(&["check"]).exits(1).says("error[agrees]");
    project.commit("Loosen");
    project.reflex(&["check", "--since", &base]).exits(1).says("error[agrees]");
}

#[test]
fn without_a_sandbox_a_command_is_an_error() {
    let project = with_sorted_words();
    project.write("words.txt", "a\n");
    let only_git = project.git(&["--exec-path"]);
    let mut check = project.reflex_command();
    crate::support::run(check.arg("check").env("PATH", only_git), "").exits(2).says("was not run");
    assert!(!project.path("litter").exists());
}
