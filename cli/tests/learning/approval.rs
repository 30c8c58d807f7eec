use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use super::*;

fn answer(project: &Project, input: &str) -> Run {
    project.reflex_with_input(&["learn", "--skip-baseline"], input)
}

#[test]
fn nothing_is_written_without_a_yes() {
    for (input, words) in [("n\n", "Not approved"), ("", "--yes"), ("maybe\n", "Answer y, n or e")]
    {
        let project = corrected();

        answer(&project, input).exits(1).says(words);

        assert_eq!(project.git(&["status", "--porcelain"]), " M shop.py");
    }
}

#[test]
fn the_approver_can_reword_the_statement() {
    let project = corrected();

    answer(&project, "e\r\n\r\ne\r\nLog it: never print\r\n").exits(0).says("1 to 500 characters");

    assert!(only_rule(&project).contains("Log it: never print"));
    assert!(project.read("AGENTS.md").contains("Log it: never print"));
}

#[test]
fn commit_takes_the_memory_and_nothing_else() {
    let project = corrected();
    project.write("notes.txt", "staged\n").write(".git/info/exclude", ".claude\n");
    project.git(&["add", "notes.txt"]);

    learn(&project, &["--commit"]).exits(0);

    assert_eq!(project.git(&["status", "--porcelain"]), "A  notes.txt\n M shop.py");
    assert!(project.git(&["log", "-1", "--format=%an: %s"]).starts_with("Developer: Learn rule "));
    assert!(project.git(&["show", "--name-only"]).contains(".reflex/evals/"));
}

#[test]
fn a_commit_that_fails_leaves_the_memory_and_says_so() {
    use std::os::unix::fs::PermissionsExt;
    let project = corrected();
    project.write(".git/hooks/pre-commit", "#!/bin/sh\necho 'lint failed' >&2\nexit 1\n");
    std::fs::set_permissions(
        project.path(".git/hooks/pre-commit"),
        PermissionsExt::from_mode(0o755),
    )
    .unwrap();

    learn(&project, &["--commit"]).exits(2).says("written, but not committed").says("lint failed");

    assert_eq!(rule_ids(&project).len(), 1);
}

#[test]
fn a_rule_that_appears_while_the_approver_thinks_is_not_overwritten() {
    let project = corrected();
    let mut command = project.reflex_command();
    command.args(["learn", "--skip-baseline"]);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut learning = command.spawn().unwrap();
    let mut shown = BufReader::new(learning.stdout.take().unwrap()).lines();
    shown.find(|line| line.as_ref().unwrap().contains("Elsewhere")).unwrap().unwrap();
    let theirs = "version: 1\nid: no-print\nstatement: Save paper\n";
    project.write(".reflex/rules/no-print.yml", theirs);

    learning.stdin.take().unwrap().write_all(b"y\n").unwrap();

    let output = learning.wait_with_output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("Prove the correction again"));
    assert_eq!(only_rule(&project), theirs);
}
