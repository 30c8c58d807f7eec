//! One set-up for many sessions.

use std::cell::RefCell;

use reflex_sandbox::{Access, Result, Sandbox, SetUp, Step, Task, Toolchains};

use crate::support::{Project, Server, Shell, assert_has, python, sandbox};

/// The result, and what was said on the way.
fn set_up(
    project: &Project,
    sandbox: &Sandbox,
    inputs: &str,
    script: &str,
) -> (Result<Toolchains>, Vec<String>) {
    let step = Step {
        label: "install".into(),
        task: Task::shell(script),
        registries: Vec::new(),
        keep: vec!["deps".into()],
    };
    let cache_dir = project.dir.path().join("cache");
    let set_up = SetUp {
        repo: &project.repo,
        tree: &project.tree,
        inputs,
        steps: &[step],
        only_hosts: None,
        cache_dir: &cache_dir,
    };
    let said = RefCell::new(Vec::new());
    let result = sandbox.set_up(&set_up, &project.toolchains(sandbox, None), &|line| {
        said.borrow_mut().push(line.to_owned())
    });
    (result, said.into_inner())
}

#[test]
fn no_task_alters_what_the_next_one_gets() {
    let (project, sandbox) =
        (Project::new(&[("app/source", "s"), ("web/source", "s")]), sandbox(""));
    let script = "mkdir app/deps; echo lib >app/deps/lib; echo cached >~/cache; echo stale >built; ln -s / web/deps";
    let start = |inputs, runs: bool| {
        let (toolchains, said) = set_up(&project, &sandbox, inputs, script);
        assert_eq!(said, Vec::from_iter(runs.then_some("Setting up: install")));
        project.start_with(&sandbox, &toolchains.unwrap(), &Access::default())
    };
    let look = "cat app/deps/* ~/cache; echo * web/*";
    let first = start("lock 1", true);
    assert_eq!(first.ok(look), "lib\ncached\napp web web/source\n");
    let pristine = first.ok(look);
    first.ok("echo changed >app/deps/lib; echo added >app/deps/more; echo changed >~/cache");
    assert_has(&first.ok(look), "changed\nadded\nchanged\n");
    assert_eq!(first.patches().unwrap()[0].tree, project.tree);
    assert_eq!(start("lock 1", false).ok(look), pristine);
    start("lock 2", true);
}

#[test]
fn only_set_up_reaches_the_mirror_and_a_failure_is_not_kept() {
    let (mirror, project) = (Server::start(), Project::new(&[]));
    let sandbox = sandbox(&format!(
        "[network]\naddresses.'mirror.test' = '127.0.0.1'\nprivate = ['mirror.test:{}']",
        mirror.port
    ));
    let fetch = |host: &str| {
        python(&format!(
            "from urllib.request import urlopen; urlopen('http://{host}:{}/')",
            mirror.port
        ))
    };
    for _ in 0..2 {
        let (result, said) = set_up(&project, &sandbox, "", &fetch("other.test"));
        assert_has(&said[1], "Refused a connection to other.test");
        let error = result.unwrap_err().to_string();
        assert!(
            error.starts_with("set-up failed: install exited with 1") && error.ends_with(&said[1]),
            "{error}"
        );
    }
    let toolchains = set_up(&project, &sandbox, "", &fetch("mirror.test")).0.unwrap();
    assert_eq!(mirror.heard().matches("GET").count(), 1);
    assert_has(
        &project.start_with(&sandbox, &toolchains, &Access::default()).fails(&fetch("mirror.test")),
        "URLError",
    );
    assert_eq!(mirror.heard().matches("GET").count(), 1);
}

#[test]
fn old_results_go_unless_they_are_in_use() {
    let (project, sandbox) = (Project::new(&[]), sandbox(""));
    let ran = |inputs: &str| !set_up(&project, &sandbox, inputs, "true").1.is_empty();
    let _held = set_up(&project, &sandbox, "held", "true").0.unwrap();
    assert!((0..10).all(|number| ran(&number.to_string())));
    assert_eq!([ran("9"), ran("held"), ran("0")], [false, false, true]);
}
