//! A monorepo that installs from a mirror and tests against PostgreSQL, as on a runner.
//! `REFLEX_SANDBOX` chooses the tier.

mod mirror;
#[path = "../baseline/support.rs"]
mod support;

use reflex_sandbox::{Access, Sandbox, Settings, Task, Workspace};
use reflex_workflow::environment::{Environment, Focus};

use mirror::Mirror;
use support::Project;

const SERVICES: &str = r#"
[[service]]
name = "db"
path = "api"
use = "postgres"
migrate = "psql --set ON_ERROR_STOP=1 --file schema.sql"
env = { TABLE = "words" }
"#;
const API_TESTS: &str = r#"
import os, subprocess, greeting

def query(sql):
    return subprocess.check_output(["psql", os.environ["DATABASE_URL"], "-Atqc", sql], text=True)

def test_stores():
    query(f"insert into {os.environ['TABLE']} values ('{greeting.WORD}')")
    assert query("select word from words") == "hello\n"
"#;
const WEB: &str = r#"{
  "scripts": { "test": "node --test", "postinstall": "sh install.sh" },
  "dependencies": { "greeting": "1.0.0" }
}"#;
const WEB_LOCK: &str = r#"{ "lockfileVersion": 3, "packages": {
  "": { "dependencies": { "greeting": "1.0.0" } }, "node_modules/greeting": { "version": "1.0.0" }
} }"#;
const WEB_TESTS: &str = "require('node:test')('greets', () => {
  require('node:assert').equal(require('greeting').word, 'hello');
});";

fn monorepo(mirror: &Mirror) -> Project {
    let files = [
        ("README.md", ""),
        ("api/requirements.txt", "greeting==1.0\n"),
        ("api/schema.sql", "create table words (word text);"),
        ("api/test_words.py", API_TESTS),
        ("web/package.json", WEB),
        ("web/package-lock.json", WEB_LOCK),
        ("web/install.sh", ""),
        ("web/words.test.js", WEB_TESTS),
    ];
    Project::on_a_runner(&files, mirror).configured(SERVICES)
}

#[test]
fn only_the_touched_package_is_set_up_and_tested() {
    let mirror = Mirror::start();
    let project = monorepo(&mirror);
    let comparison = project.write("web/new.js", "").kept();
    assert_eq!(comparison.commands, ["pytest in api (not touched)", "npm test in web"]);
    assert_eq!(mirror.downloads(), ["greeting.tgz"]);
    let said = project.said();
    assert!(
        said[0].ends_with(&comparison.isolation) && said[1..] == ["Setting up: npm ci in web"],
        "{said:?}"
    );

    let comparison = project.undo().write("api/new.py", "").kept();
    assert_eq!(comparison.commands, ["pytest in api", "npm test in web (not touched)"]);
    assert_eq!(
        mirror.downloads(),
        ["greeting-1.0-py3-none-any.whl", "pytest-1.0-py3-none-any.whl"]
    );

    let comparison = project.undo().write("README.md", "Shared").kept();
    assert_eq!((comparison.kept, mirror.downloads().len()), (2, 0));
}

#[test]
fn a_change_can_break_a_migration_or_a_dependency() {
    let mirror = Mirror::start();
    let project = monorepo(&mirror);
    let test = ["api/test_words.py::test_stores"];
    project.replace("api/schema.sql", "create", "crate").breaks(&test, "`db` was not migrated");
    project.undo().replace("api/requirements.txt", "1.0", "2.0").breaks(&test, "'hi\\n'");
    project.said();
    project.undo().write(
        "api/requirements.txt",
        "greeting @ http://other.test/greeting-1.0-py3-none-any.whl",
    );
    project.breaks(&test, "set-up failed: pip install in api");
    assert!(
        project.said().iter().any(|line| line.starts_with("Refused a connection to other.test:80"))
    );
}

#[test]
fn a_session_keeps_its_database_and_its_patch_cannot_reach_the_next_set_up() {
    let mirror = Mirror::start();
    let project = monorepo(&mirror);
    let environment =
        Environment::new(project.settings.clone(), &project.repo, None, &project.config).unwrap();
    let poison = "echo \"exports.word='poisoned'\" >node_modules/greeting/index.js";
    let version = project.write("web/install.sh", poison).repo.working_tree().unwrap();

    let (session, services) = environment.open(&version, Focus::default(), &|_| {}).unwrap();
    let run = |dir: &str, script: &str| {
        let outcome = session.run(&Task { dir: dir.into(), ..Task::shell(script) }).unwrap();
        assert!(outcome.succeeded(), "{outcome:?}");
        outcome.output
    };
    run("api", "python -m pytest -p no:cacheprovider; rm -r __pycache__");
    assert_eq!(run("", "psql -Atc 'select word from words'"), "hello\n");
    assert!(
        services[0].log().contains("ready to accept connections") && session.connect(5432).is_ok()
    );
    let word = "node -p \"require('greeting').word\"";
    assert_eq!(run("web", word), "hello\n");
    assert_eq!(run("web", &format!("sh install.sh; {word}")), "poisoned\n");
    assert_eq!(session.patches().unwrap()[0].tree, version);

    mirror.downloads();
    let (next, _) = environment.open(&project.before, Focus::default(), &|_| {}).unwrap();
    assert_eq!(
        next.run(&Task { dir: "web".into(), ..Task::shell(word) }).unwrap().output,
        "hello\n"
    );
    assert!(mirror.downloads().is_empty());
}

#[test]
fn a_configured_set_up_runs_again_when_its_inputs_change() {
    let config = r#"
        [[setup]]
        command = "sh ./install.sh"
        inputs = ["data"]
        keep = ["tools"]
    "#;
    let files = [("install.sh", "mkdir tools; cat data/word >tools/word"), ("data/word", "one")];
    let mirror = Mirror::start();
    let project = Project::on_a_runner(&files, &mirror).configured(config);
    let checkout = Some(project.repo.root());
    let environment =
        Environment::new(mirror.settings(), &project.repo, checkout, &project.config).unwrap();
    let run = || {
        let progress = |line: &str| project.progress.lock().unwrap().push(line.to_owned());
        let (outcome, _) =
            environment.run(None, &Task::shell("cat tools/word"), &progress).unwrap();
        (outcome.output, project.said().len())
    };
    assert_eq!(run(), ("one".to_owned(), 1));
    project.write("other", "");
    assert_eq!(run(), ("one".to_owned(), 0));
    project.write("data/word", "two");
    assert_eq!(run(), ("two".to_owned(), 1));
    project.replace("install.sh", "cat", "wc -c <");
    assert_eq!(run(), ("3\n".to_owned(), 1));
}

#[test]
fn the_proxy_signs_in_to_a_mirror_for_set_up_alone() {
    // Cargo sets it for every test, which spares this one from changing its own environment.
    let (variable, secret) = ("CARGO_MANIFEST_DIR", std::env::var("CARGO_MANIFEST_DIR").unwrap());
    let mirror = Mirror::start();
    let files =
        [("requirements.txt", "greeting==1.0"), ("test_a.py", "def test_a(): import greeting")];
    let mut project = Project::on_a_runner(&files, &mirror);
    let origin = mirror.origin();
    project.settings.env.insert("PIP_INDEX_URL".into(), format!("{origin}/members/simple"));
    project.write("README.md", "").is_not_run("set-up failed");

    let text =
        format!("[[network.credentials]]\nurl = '{origin}/members'\nvariable = '{variable}'");
    project.settings.network.credentials = Settings::parse(&text).unwrap().network.credentials;
    assert_eq!(project.kept().kept, 1);

    let ask = |set_up: bool, path: &str, body: &str| {
        let mut settings = project.settings.clone();
        settings.network.allow = settings.network.private.clone();
        let access = Access { set_up: set_up.then(Vec::new), ..Access::default() };
        let session =
            Sandbox::new(settings).unwrap().start(Workspace::new().unwrap(), &access).unwrap();
        let code = format!(
            "import urllib.request as r; print(r.urlopen('{origin}{path}', {body}).read().decode())"
        );
        let output = session.run(&Task::new(["/usr/bin/python3", "-c", &code])).unwrap().output;
        assert!(!output.contains(&secret));
        output
    };
    assert_eq!(ask(true, "/members/whoami", "None"), "Bearer [redacted]\n");
    assert_eq!(ask(true, "/whoami", "None"), "nobody\n");
    assert!(ask(true, "/members/whoami", "b'upload'").contains("403"));
    assert!(ask(false, "/members/whoami", "None").contains("404"));
}

#[test]
fn a_repository_s_image_needs_the_operator_s_consent() {
    let mirror = Mirror::start();
    let base = mirror.settings().image.unwrap_or_default();
    let files = [
        (
            ".devcontainer/devcontainer.json",
            r#"{ "build": { "dockerfile": "Dockerfile" }, "runArgs": ["--privileged"] }"#,
        ),
        (
            ".devcontainer/Dockerfile",
            &*format!("FROM {base}\nCOPY mark /usr/local/mark\nENV FLAVOUR=ours"),
        ),
        (".devcontainer/mark", "marked"),
    ];
    let project = Project::on_a_runner(&files, &mirror);
    let version =
        project.write(".devcontainer/mark", "from the patch").repo.working_tree().unwrap();
    for repository_images in [false, true] {
        let settings = Settings { repository_images, ..mirror.settings() };
        let environment = Environment::new(settings, &project.repo, None, &project.config).unwrap();
        let task = Task::shell("echo $FLAVOUR $(cat /usr/local/mark 2>/dev/null)");
        let (outcome, _) = environment.run(Some(&version), &task, &|_| {}).unwrap();
        let is_used = repository_images && environment.sandbox.image().is_some();
        assert_eq!(outcome.output, if is_used { "ours marked\n" } else { "\n" });
    }
}
