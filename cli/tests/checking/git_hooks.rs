//! `reflex check` as git's pre-commit and commit-msg hooks.

use std::fs::{Permissions, set_permissions};
use std::os::unix::fs::PermissionsExt;

use crate::support::{Project, Run, run};

fn with_hook(project: Project, name: &str, args: &str) -> Project {
    let path = format!(".git/hooks/{name}");
    project
        .write(&path, format!("#!/bin/sh\nexec '{}' check {args}\n", env!("CARGO_BIN_EXE_reflex")));
    set_permissions(project.path(&path), Permissions::from_mode(0o755)).unwrap();
    project
}

fn git(project: &Project, args: &[&str]) -> Run {
    run(project.command("git").args(args), "")
}

#[test]
fn pre_commit_judges_what_the_commit_would_hold() {
    let project = with_hook(Project::with_no_print(), "pre-commit", "--staged");
    project.write("a.py", "x = 1\n").git(&["add", "a.py"]);
    project.write("a.py", "print(1)\n");
    git(&project, &["commit", "--message", "Staged only"]).exits(0);
    git(&project, &["commit", "--all", "--message", "All"]).exits(1).says("error[no-print]");
    git(&project, &["commit", "--message", "One path", "a.py"]).exits(1).says("error[no-print]");
    project.git(&["add", "a.py"]);
    project.write("a.py", "x = 2\n");
    git(&project, &["commit", "--message", "Repaired, not staged"]).exits(1).says("print(1)");
}

fn requiring_a_ticket() -> Project {
    let project = Project::with_no_print();
    project
        .rule("ticket", r"{kind: required_message, of: commit, regex: '#\d+'}", "")
        .commit("Start");
    project
}

const COMMIT_MSG: &str = r#"--staged --commit-message "$1""#;

#[test]
fn commit_msg_judges_the_message_that_git_would_store() {
    let project = with_hook(requiring_a_ticket(), "commit-msg", COMMIT_MSG);
    let commit = |args: &[&str]| git(&project, &[&["commit", "--allow-empty"], args].concat());
    commit(&["--message", "Ship"]).exits(1).says("error[ticket]");
    commit(&["--message", "#12 Ship"]).exits(0);

    // Git's comments name the file, and `--verbose` adds its diff.
    project.write("#34.txt", "#56\n").git(&["add", "--all"]);
    let mut edited = project.command("git");
    edited.args(["commit", "--verbose", "--edit", "--message", "Ship"]).env("GIT_EDITOR", "true");
    run(&mut edited, "").exits(1).says("error[ticket]");
}

#[test]
fn a_merge_answers_only_for_what_its_author_wrote() {
    let project = requiring_a_ticket();
    project.git(&["branch", "topic"]);
    project.write("old.py", "print(1)\n").write("both.py", "x = 1\n").commit("On main");
    project.git(&["switch", "--quiet", "topic"]);
    project.write("both.py", "x = 2\n").commit("On topic");
    let project = with_hook(project, "commit-msg", COMMIT_MSG);
    git(&project, &["merge", "main"]).exits(1).says("CONFLICT");

    let conclude = ["commit", "--all", "--no-edit"];
    project.write("both.py", "print(3)\n");
    git(&project, &conclude).exits(1).says("--> both.py").never_says("old.py");
    project.write("both.py", "x = 3\n");
    git(&project, &conclude).exits(0);
}

#[test]
fn a_check_of_the_message_alone_repeats_nothing_of_pre_commit() {
    let project = requiring_a_ticket();
    project.rule("slow", "{kind: command, run: 'false'}", "").write("a.py", "print(1)\n");
    project.git(&["add", "--all"]);
    let only = ["check", "--staged", "--only-messages", "--commit-message", "-"];
    assert_eq!(project.reflex_with_input(&only, "Ship #12").exits(0).output(), "");
    project.reflex_with_input(&only, "Ship").exits(1).says("error[ticket]").never_says("a.py");
    project.reflex(&only[..3]).exits(2).says("needs `--commit-message`");
}
