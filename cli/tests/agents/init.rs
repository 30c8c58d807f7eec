use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Project, Run, run};
use crate::{CORRECTED, MISTAKE, assert_holds, ruled, started};

const SETTINGS: [&str; 2] = [".claude/settings.json", ".codex/hooks.json"];
const THEIRS: &str = r#"{
  "zebra": 1.50,
  "hooks": {
    "Stop": [
      { "hooks": [{ "type": "command", "command": "say \u0064one" }] }
    ]
  },
  "permissions": { "allow": ["Bash(café:*)"] }
}
"#;

fn settings(project: &Project, path: &str) -> Value {
    serde_json::from_str(project.read(path).trim_start_matches('\u{feff}')).unwrap()
}

/// Runs `script` with `folder` first on PATH.
fn shell(project: &Project, folder: &Path, script: &str, input: &str) -> Run {
    let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
    run(project.command("/bin/sh").args(["-c", script]).env("PATH", path), input)
}

fn with_reflex(project: &Project, script: &str, input: &str) -> Run {
    shell(project, Path::new(env!("CARGO_BIN_EXE_reflex")).parent().unwrap(), script, input)
}

#[test]
fn both_agents_are_set_up_and_undo_leaves_nothing() {
    let project = ruled();
    project
        .write("pyproject.toml", "[tool.pytest.ini_options]\n")
        .write("test_a.py", "")
        .commit("Test");
    project.reflex(&["init"]).exits(0).says("pytest").says("Rules in force: 1").says("/hooks");

    project.write("refunds.py", MISTAKE);
    for path in SETTINGS {
        let hooks = &settings(&project, path)["hooks"];
        let command = hooks["Stop"][0]["hooks"][0]["command"].as_str().unwrap();
        assert_eq!(with_reflex(&project, command, "{}").exits(0).json()["decision"], "block");
    }
    for folder in [".claude", ".agents"] {
        assert_holds(
            &project.read(&format!("{folder}/skills/reflex-learn/SKILL.md")),
            "reflex learn",
        );
    }
    assert!(!project.path(".git/hooks/pre-commit").exists(), "nobody said yes");

    project.reflex(&["init", "--undo"]).exits(0);
    assert!([".claude", ".codex", ".agents"].iter().all(|folder| !project.path(folder).exists()));
}

#[test]
fn settings_keep_every_byte_however_they_were_saved() {
    let saved_forms = [
        THEIRS.to_owned(),
        THEIRS.replace('\n', "\r\n"),
        format!("\u{feff}{THEIRS}"),
        THEIRS.replace("  ", "\t"),
        THEIRS.trim_end().to_owned(),
        THEIRS.replace('\n', "").replace("  ", ""),
        "{\n    \"model\": \"opus\"\n}\n".to_owned(),
        r#"{"model":"opus"}"#.to_owned(),
        "{}\n".to_owned(),
        String::new(),
        r#"{"hooks": {"Stop": []}}"#.to_owned(),
        r#"{"model": "opus", "hooks": {}}"#.to_owned(),
    ];
    for theirs in saved_forms {
        let project = started();
        project.write(SETTINGS[0], &theirs).reflex(&["init"]).exits(0);

        let merged = project.read(SETTINGS[0]);
        let mut rest = merged.chars();
        assert!(
            theirs.chars().all(|c| rest.any(|kept| kept == c)),
            "more than added to:\n{merged}"
        );
        assert_eq!(merged.matches("reflex hook").count(), 2);
        assert!(!theirs.contains('\r') || !merged.replace("\r\n", "").contains('\n'), "{merged:?}");
        assert!(settings(&project, SETTINGS[0])["hooks"]["UserPromptSubmit"].is_array());

        project.reflex(&["init"]).exits(0).never_says("wrote");
        assert_eq!(project.read(SETTINGS[0]), merged);
        project.reflex(&["init", "--undo"]).exits(0);
        assert_eq!(project.read(SETTINGS[0]), theirs);
    }
}

#[test]
fn undo_keeps_what_was_added_beside_reflex() {
    let project = started();
    project.reflex(&["init"]).exits(0);
    let mut edited = settings(&project, SETTINGS[0]);
    let theirs = json!({ "type": "command", "command": "make lint" });
    edited["hooks"]["Stop"][0]["hooks"].as_array_mut().unwrap().push(theirs.clone());
    project.write(SETTINGS[0], edited.to_string());
    project.write(".claude/skills/reflex-learn/SKILL.md", "Mine.\n");

    project.reflex(&["init", "--undo"]).exits(0).says("edited by hand");
    assert_eq!(
        settings(&project, SETTINGS[0]),
        json!({ "hooks": { "Stop": [{ "hooks": [theirs] }] } })
    );
    assert_eq!(project.read(".claude/skills/reflex-learn/SKILL.md"), "Mine.\n");
}

#[test]
fn broken_settings_are_named_and_nothing_is_written() {
    let deep = "[".repeat(100_000);
    for (broken, cause) in [
        ("{\n  \"hooks\": {},\n}", "line 3"),
        ("// Mine\n{}", "line 1"),
        ("[]", "not a JSON object"),
        (r#"{"hooks": []}"#, "`hooks` is not an object"),
        (r#"{"hooks": {"Stop": {}}}"#, "`hooks.Stop` is not a list"),
        (r#"{"hooks": {}, "hooks": {}}"#, "`hooks` twice"),
        (&deep, "not valid JSON"),
    ] {
        let project = started();
        project.write(SETTINGS[1], broken).reflex(&["init"]).exits(2).says(SETTINGS[1]).says(cause);
        assert_eq!(project.read(SETTINGS[1]), broken);
        assert!(!project.path(".claude").exists());
    }
}

#[test]
fn nothing_is_written_through_a_link_that_leaves_the_repository() {
    let project = started();
    fs::create_dir(project.outside("home")).unwrap();
    symlink(project.outside("home"), project.path(".claude")).unwrap();

    project.reflex(&["init"]).exits(2).says(".claude");
    assert_eq!(project.outside("home").read_dir().unwrap().count(), 0);
    project.reflex(&["init", "--agent", "codex"]).exits(0).never_says("Claude");
}

#[test]
fn a_teammate_is_not_blocked_without_reflex_or_with_another_program_of_that_name() {
    let project = ruled();
    project.write("refunds.py", MISTAKE).reflex(&["init"]).exits(0);
    let other = project.outside("bin/reflex");
    fs::create_dir(other.parent().unwrap()).unwrap();
    fs::write(&other, "#!/bin/sh\nexit 2\n").unwrap();
    fs::set_permissions(&other, fs::Permissions::from_mode(0o755)).unwrap();

    for event in ["UserPromptSubmit", "Stop"] {
        let hooks = &settings(&project, SETTINGS[0])["hooks"];
        let command = hooks[event][0]["hooks"][0]["command"].as_str().unwrap();
        let bare = run(project.command("/bin/sh").args(["-c", command]).env("PATH", "/none"), "{}");
        assert_eq!(bare.exits(0).output(), "");
        shell(&project, other.parent().unwrap(), command, "{}").exits(1);
    }
}

#[test]
fn the_git_hooks_stop_a_bad_commit_and_a_bad_message() {
    let project = ruled();
    let rule = "{version: 1, id: no-wip, statement: No WIP, \
                checks: [{kind: forbidden_message, of: commit, regex: WIP}]}";
    project.write(".reflex/rules/no-wip.yml", rule).write("refunds.py", "").commit("Add a rule");
    project.reflex(&["init", "--git-hooks"]).exits(0);

    project.write("refunds.py", MISTAKE);
    with_reflex(&project, "git commit -am Refund", "").exits(1).says("no-print");
    project.write("refunds.py", CORRECTED);
    with_reflex(&project, "git commit -am WIP", "").exits(1).says("no-wip");
    with_reflex(&project, "git commit -am Refund", "").exits(0);

    project.reflex(&["init", "--undo"]).exits(0);
    assert!(!project.path(".git/hooks/pre-commit").exists());
    assert!(!project.path(".git/hooks/commit-msg").exists());
}

#[test]
fn the_git_hooks_let_a_merge_through() {
    let project = ruled();
    project.git(&["switch", "--create", "theirs"]);
    project.write("refunds.py", MISTAKE).commit("Theirs");
    project.git(&["switch", "main"]);
    project.reflex(&["init", "--git-hooks"]).exits(0);

    with_reflex(&project, "git merge --no-ff --no-commit theirs && git commit -m Merge", "")
        .exits(0);
}

#[test]
fn another_git_hook_or_a_hook_manager_is_left_alone() {
    let project = started();
    project.write(".git/hooks/pre-commit", "#!/bin/sh\nmake lint\n");
    project.reflex(&["init", "--git-hooks"]).exits(0).says("Have it run: reflex check --staged");
    project.reflex(&["init", "--undo"]).exits(0);
    assert_eq!(project.read(".git/hooks/pre-commit"), "#!/bin/sh\nmake lint\n");

    project.git(&["config", "core.hooksPath", ".husky/_"]);
    project.reflex(&["init", "--git-hooks"]).exits(0).says("core.hooksPath");
    assert!(!project.path(".husky").exists());
}

#[test]
fn init_needs_a_repository() {
    Project::without_git().reflex(&["init"]).exits(2).says("git init");
}
