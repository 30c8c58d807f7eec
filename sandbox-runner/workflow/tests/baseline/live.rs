//! Tests in a session that is being worked in.

use std::time::Duration;

use reflex_sandbox::Session;
use reflex_workflow::baseline::LiveTests;
use reflex_workflow::environment::{Environment, Focus};

use crate::support::Project;

fn open(project: &Project) -> Session {
    let Project { repo, config, settings, before, .. } = project;
    let environment = Environment::new(settings.clone(), repo, Some(repo.root()), config).unwrap();
    environment.open(before, Focus::default(), &|_| {}).unwrap().0
}

fn run(project: &Project, filter: &str) -> String {
    run_in(project, &open(project), filter)
}

fn run_in(project: &Project, session: &Session, filter: &str) -> String {
    let Project { repo, config, before: base, .. } = project;
    let (root, now) = (&session.root(), &session.patches().unwrap()[0].tree);
    let tests = LiveTests { session, root, repo, config, base, now };
    let result = tests.run(Some(filter), Duration::from_secs(600)).unwrap();
    assert_eq!(result.passed, result.text.contains("1 passed") && !result.text.contains("FAILED"));
    result.text
}

#[test]
fn the_sessions_own_files_are_tested() {
    let project = Project::new(&[("api/setup.cfg", ""), ("api/test_a.py", "def test_a(): pass")]);
    let session = open(&project);
    session.write("api/test_b.py", b"def test_b(): 1 / 0").unwrap();
    let all = run_in(&project, &session, "");
    assert!(all.starts_with("pytest in api: 1 passed, 1 failed, 0 skipped\n"), "{all}");
    assert!(all.contains("test_b") && all.contains("ZeroDivisionError"), "{all}");
    for filter in ["test_a", "api/test_a.py", "test_a.py::test_a", "not test_b"] {
        let some = run_in(&project, &session, filter);
        assert_eq!(some, "pytest in api: 1 passed, 0 failed, 0 skipped", "{filter}");
    }
    run_in(&project, &session, "\"; touch ran; \" $(touch ran)");
    assert!(session.read("api/ran").is_err());
}

#[test]
fn each_runner_takes_the_filter() {
    let node = "const { test } = require('node:test');
        test('Good', () => {}); test('Bad', () => { throw 1 });";
    let go = "package a\nimport \"testing\"
        func TestGood(t *testing.T) {}\nfunc TestBad(t *testing.T) { t.Fail() }";
    let project = Project::new(&[
        ("js/package.json", r#"{"scripts": {"test": "node --test"}}"#),
        ("js/a.test.js", node),
        ("go/go.mod", "module a\n"),
        ("go/a_test.go", go),
        ("rs/Cargo.toml", "[package]\nname = 'a'\nedition = '2021'\n"),
        ("rs/src/lib.rs", "#[test] fn Good() {} #[test] fn Bad() { panic!() }"),
    ]);
    let text = run(&project, "Good");
    assert_eq!(text.matches(": 1 passed, 0 failed").count(), 3, "{text}");
}
