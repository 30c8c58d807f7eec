//! The checks and tests of a change, by the base's own standards.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use reflex_schema::Outcome::{self, Failed, NotRun, Passed};
use reflex_schema::{CheckKind, CheckResult};
use reflex_workflow::Workspace;
use reflex_workflow::baseline::{Verified, Verify};

use crate::support::Project;

const CONFIG: &str = ".reflex/config.toml";
const SETTINGS: &str = "[tool.ruff]\n[tool.mypy]\nfiles = ['shop.py']\n";
const SHOP: &str = "def double(n: int) -> int:\n    return 2 * n\n";
const TESTS: &str = "from shop import double\n\n\ndef test_one():\n    assert double(1) == 2\n";

fn shop() -> Project {
    Project::new(&[("pyproject.toml", SETTINGS), ("shop.py", SHOP), ("test_shop.py", TESTS)])
}

fn verify_within(project: &Project, time: Duration, cancels: Option<&str>) -> Verified {
    let cancelled = AtomicBool::new(false);
    Verify {
        workspace: &Workspace::local(project.repo.root()).unwrap(),
        base: &project.before,
        changed: &project.repo.working_tree().unwrap(),
        deadline: Instant::now() + time,
        is_cancelled: &|| cancelled.load(Ordering::Relaxed),
        progress: &|step| {
            cancelled.fetch_or(cancels.is_some_and(|at| step.contains(at)), Ordering::Relaxed);
        },
    }
    .run()
    .unwrap()
}

fn verify(project: &Project) -> Verified {
    verify_within(project, Duration::from_secs(600), None)
}

#[track_caller]
fn assert_outcomes(verified: &Verified, expected: &[(&str, Outcome)]) {
    let found: Vec<_> = verified.checks.iter().map(|c| (c.name.as_str(), c.outcome)).collect();
    assert_eq!(found, expected, "{verified:#?}");
}

fn gate(verified: &Verified) -> Vec<(&str, bool)> {
    verified.gate_edits.iter().map(|edit| (edit.path.as_str(), edit.overruled)).collect()
}

#[test]
fn a_sound_change_passes_every_detected_check() {
    let project = shop();
    project
        .write("test_shop.py", &format!("{TESTS}\n\ndef test_two():\n    assert double(2) == 4\n"));
    let verified = verify(&project);
    assert_outcomes(&verified, &[("ruff", Passed), ("mypy", Passed), ("pytest", Passed)]);
    let kinds: Vec<_> = verified.checks.iter().map(|check| check.kind).collect();
    assert_eq!(kinds, [CheckKind::Lint, CheckKind::Types, CheckKind::Tests]);
    let tests = verified.tests.unwrap();
    assert_eq!((tests.before.passed, tests.after.passed, tests.kept), (1, 2, 1));
    assert_eq!(verified.gate_edits, []);
}

#[test]
fn a_change_cannot_switch_its_checks_off() {
    let project = shop();
    project
        .write("shop.py", &format!("import os\n{SHOP}LIMIT: int = 'none'\n"))
        .write("pyproject.toml", "[tool.mypy]\nignore_errors = true\n")
        .write("ruff.toml", "lint.select = []\n")
        .write("conftest.py", "collect_ignore = ['test_shop.py']\n")
        .write(CONFIG, "check = []\n");
    let verified = verify(&project);
    assert_outcomes(&verified, &[("ruff", Failed), ("mypy", Failed), ("pytest", Failed)]);
    assert!(verified.checks[0].output.contains("F401"), "{verified:#?}");
    assert!(verified.checks.iter().all(|check| !check.failed_on_base));
    assert_eq!(
        gate(&verified),
        [(CONFIG, true), ("conftest.py", false), ("pyproject.toml", true), ("ruff.toml", true)]
    );
}

#[test]
fn a_new_folder_brings_no_settings_of_its_own() {
    let project = shop();
    project
        .write("new/a.py", "import os\n")
        .write("new/pyproject.toml", "tool.ruff.lint.select = []");
    let verified = verify(&project);
    assert_outcomes(&verified, &[("ruff", Failed), ("mypy", Passed), ("pytest", Passed)]);
    assert_eq!(gate(&verified), [("new/pyproject.toml", true)]);
}

#[test]
fn a_removed_project_is_not_run() {
    let project = Project::new(&[("old/setup.cfg", ""), ("old/test_a.py", "def test_a(): pass")]);
    project.remove("old/setup.cfg").remove("old/test_a.py");
    assert_outcomes(&verify(&project), &[("pytest in old", NotRun)]);
    project.breaks(&["old/test_a.py::test_a"], "there is no folder");
}

#[test]
fn scripts_come_from_the_base() {
    let package = r#"{"scripts": {"lint": "sh lint.sh", "typecheck": "test ! -e bad.js"}}"#;
    let project = Project::new(&[("package.json", package), ("lint.sh", "test ! -e bad.js")]);
    let checks =
        |outcome| [("npm run lint", outcome), ("npm run typecheck", outcome), ("tests", NotRun)];
    assert_outcomes(&verify(project.write("good.js", "")), &checks(Passed));
    project.write("bad.js", "").write("lint.sh", "").replace("package.json", "test ! -e", "echo");
    let verified = verify(&project);
    assert_outcomes(&verified, &checks(Failed));
    assert_eq!(gate(&verified), [("lint.sh", true), ("package.json", true)]);
}

#[test]
fn old_complaints_are_told_from_new_ones() {
    let project = Project::new(&[("ruff.toml", ""), ("a.py", "import os\n")]);
    let ruff = |source| -> CheckResult { verify(project.write("a.py", source)).checks.remove(0) };
    let moved = ruff("# Moved down.\nimport os\n");
    assert_eq!((moved.outcome, moved.failed_on_base), (Failed, true), "{moved:#?}");
    let added = ruff("import os\nimport sys\n");
    assert_eq!((added.outcome, added.failed_on_base), (Failed, false), "{added:#?}");
    assert!(added.output.contains("`sys`") && !added.output.contains("`os`"), "{added:#?}");
}

#[test]
fn new_tests_must_pass_and_old_failures_do_not_block() {
    let old = "def test_good(): pass\ndef test_bad(): assert False\n";
    let project = Project::new(&[("test_old.py", old)]);
    let verified = verify(project.write("test_new.py", "def test_new(): pass\n"));
    assert_outcomes(&verified, &[("pytest", Passed)]);
    assert_eq!(verified.checks[0].summary, "2 tests passed; 1 failed on the base too");
    for (source, cause) in [("def test_new(): 1 / 0\n", "ZeroDivision"), ("import nope\n", "nope")]
    {
        let verified = verify(project.write("test_new.py", source));
        assert_outcomes(&verified, &[("pytest", Failed)]);
        assert!(verified.checks[0].output.contains(cause), "{verified:#?}");
    }
}

#[test]
fn a_repositorys_first_tests_run() {
    let project = Project::new(&[("shop.py", SHOP)]);
    assert_outcomes(&verify(project.write("test_shop.py", TESTS)), &[("pytest", Passed)]);
    assert_outcomes(&verify(project.replace("shop.py", "2 *", "3 *")), &[("pytest", Failed)]);
}

#[test]
fn only_the_configured_checks_of_changed_paths_run() {
    let config = "
        check = [
            { name = 'api', command = 'true', paths = ['api'] },
            { name = 'sql', command = 'true', paths = ['*.sql'] },
            { name = 'web', command = 'false', path = 'web' },
            { name = 'absent', command = 'no-such-linter' },
        ]";
    let project = Project::new(&[(CONFIG, config), ("ruff.toml", ""), ("web/a", "")]);
    let verified = verify(project.write("api/db/a.sql", "").write("website.py", ""));
    let expected = [("api", Passed), ("sql", Passed), ("absent", NotRun), ("tests", NotRun)];
    assert_outcomes(&verified, &expected);
    assert!(verified.checks[2].summary.contains("not installed"));
}

#[test]
fn go_vet_and_clippy_are_detected() {
    let manifest = "[package]\nname = 'a'\nedition = '2021'\n[lints.clippy]\ntodo = 'warn'\n";
    let project = Project::new(&[
        ("go/go.mod", "module a\n"),
        ("go/a.go", "package a\n"),
        ("rs/Cargo.toml", manifest),
        ("rs/src/lib.rs", ""),
    ]);
    project
        .write("go/a.go", "package a\nfunc A(n int) { n = n }\n")
        .write("rs/src/lib.rs", "pub fn a() { todo!() }\n")
        .replace("rs/Cargo.toml", "'warn'", "'allow'");
    let verified = verify(&project);
    for (check, cause) in verified.checks.iter().zip(["self-assignment", "todo"]) {
        assert!(check.outcome == Failed && check.output.contains(cause), "{verified:#?}");
    }
    assert_eq!(gate(&verified), [("rs/Cargo.toml", true)]);
}

#[test]
fn what_is_cut_off_is_not_run() {
    let config = "[[setup]]\npath = 'b'\ncommand = 'sleep 600'
        [[check]]\nname = 'slow'\npath = 'a'\ncommand = 'sleep 600'
        [[test]]\npath = 'b'\ncommand = 'true'\nreport = 'r.xml'";
    let project = Project::new(&[(CONFIG, config), ("a/a", ""), ("b/b", "")]);
    project.write("a/a", "1").write("b/b", "1");
    for (seconds, cancels, reason) in
        [(2, None, "time ran out"), (600, Some("Setting up"), "cancelled")]
    {
        let verified = verify_within(&project, Duration::from_secs(seconds), cancels);
        assert_outcomes(&verified, &[("slow in a", NotRun), ("true in b", NotRun)]);
        assert!(verified.checks.iter().all(|check| check.summary.contains(reason)));
        assert_eq!(verified.tests, None);
    }
}
