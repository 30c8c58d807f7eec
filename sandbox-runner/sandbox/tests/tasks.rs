//! What the host takes back from a task.

use reflex_git::{EntryKind, Repo, TreeEdit};
use reflex_sandbox::{Error, Exit, REPORTS_DIR, Sandbox, Task, Toolchains, Workspace};
use tempfile::TempDir;

fn workspace() -> Workspace {
    let dir = TempDir::new().unwrap();
    let repo = Repo::bare(dir.path()).unwrap();
    let tree = repo.empty_tree().unwrap();
    Workspace::of_tree(&repo, &tree, &Toolchains::default()).unwrap()
}

#[test]
fn a_tree_of_a_bare_repository_runs() {
    let dir = TempDir::new().unwrap();
    let repo = Repo::bare(dir.path()).unwrap();
    let content = Some((EntryKind::Executable, b"#!/bin/sh\npwd; echo oh >&2; exit 3".to_vec()));
    let edit = TreeEdit { path: "check".into(), content };
    let tree = repo.edit_tree(&repo.empty_tree().unwrap(), &[edit]).unwrap();
    let ran = Sandbox::detect().unwrap().run_on_tree(&repo, &tree, None, &Task::new(["./check"]));
    let outcome = ran.unwrap();
    assert_eq!((outcome.exit, &*outcome.output), (Exit::Code(3), "/workspace\noh\n"));
}

#[test]
fn only_the_end_of_the_output_is_kept() {
    let task = Task::shell("head -c 50000000 /dev/zero; printf '\\377 the end'");
    let output = Sandbox::detect().unwrap().run(&workspace(), &task).unwrap().output;
    assert!(output.ends_with("\u{fffd} the end"));
    assert_eq!(output.chars().count(), 64 << 10);
}

#[test]
fn a_failed_start_is_not_the_command_s_failure() {
    let task = Task { dir: "absent".into(), ..Task::new(["true"]) };
    let error = Sandbox::detect().unwrap().run(&workspace(), &task).unwrap_err();
    assert!(matches!(&error, Error::NotStarted(why) if why.contains("absent")), "{error}");
}

#[test]
fn reports_are_regular_files_of_bounded_size() {
    let canary = tempfile::NamedTempFile::new().unwrap();
    let (sandbox, workspace) = (Sandbox::detect().unwrap(), workspace());
    let leave = |script: &str| {
        let task = Task::shell(&format!("cd {REPORTS_DIR} && {script}"));
        assert!(sandbox.run(&workspace, &task).unwrap().succeeded());
        workspace.reports()
    };
    let odd = format!("echo ok >real; mkdir dir; mkfifo pipe; ln -s {:?} link", canary.path());
    assert_eq!(leave(&odd).unwrap(), [("real".to_owned(), b"ok\n".to_vec())]);
    assert!(matches!(leave("truncate -s 1G huge"), Err(Error::ReportTooLarge { .. })));
}
