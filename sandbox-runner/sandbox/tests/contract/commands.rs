//! Commands in a session that lasts.

use std::sync::mpsc;
use std::thread;

use reflex_sandbox::{Access, Error, Exit, REPORTS_DIR, Task, Workspace};

use crate::support::{Project, Shell, assert_has, sandbox, session};

#[test]
fn commands_share_their_files_and_report_how_they_ended() {
    let project =
        Project::new(&[("sub/check", "#!/bin/sh\npwd; cat; echo \"$1 $MODE\" >&2; exit 3")]);
    let session = project.start(&sandbox(""));
    let task = Task {
        dir: "sub".into(),
        env: vec![("MODE".into(), "a=b".into())],
        input: b"typed\n".to_vec(),
        ..Task::new(["./check", "$HOME é"])
    };
    let outcome = session.run(&task).unwrap();
    assert_eq!(
        (outcome.exit, &*outcome.output),
        (Exit::Code(3), "/workspace/sub\ntyped\n$HOME é a=b\n")
    );
    session.ok("echo 1 >a; echo 2 >/tmp/b; echo 3 >~/c; echo 4 >/dev/shm/d");
    assert_eq!(session.ok("cat a /tmp/b ~/c /dev/shm/d"), "1\n2\n3\n4\n");

    let exit = |task: Task| session.run(&task).map(|outcome| outcome.exit);
    assert_eq!(exit(Task::shell("kill -TERM $$")).unwrap(), Exit::Code(143));
    assert_eq!(exit(Task::new(["no-such-program"])).unwrap(), Exit::Code(127));
    for task in [Task { dir: "absent".into(), ..Task::new(["true"]) }, Task::new(["echo", "a\0b"])]
    {
        assert!(matches!(exit(task), Err(Error::NotStarted(_))));
    }
}

#[test]
fn a_command_ends_without_waiting_for_what_it_left_behind() {
    let session = session("");
    let output = session.ok("sleep 600 & echo $! >pid; setsid sleep 600 & echo done");
    assert_eq!(output, "done\n");
    session.ok("while kill -0 $(cat pid) 2>/dev/null; do sleep 0.05; done");
}

#[test]
fn output_streams_while_other_commands_run_and_only_its_end_is_kept() {
    let session = session("");
    let task = Task::shell(
        "echo first; until [ -e go ]; do sleep 0.05; done; head -c 50000000 /dev/zero; printf '\\377 the end'",
    );
    let mut streamed = 0;
    let mut listen = |bytes: &[u8]| {
        if bytes == b"first\n" {
            session.ok("touch go");
        }
        streamed += bytes.len() as u64;
    };
    let outcome = session.run_streaming(&task, &mut listen).unwrap();
    assert!(outcome.output.ends_with("\u{fffd} the end"));
    assert_eq!(
        (outcome.output.chars().count(), outcome.output_bytes, streamed),
        (64 << 10, 50_000_015, 50_000_015)
    );
}

#[test]
fn stopping_a_session_ends_its_commands_and_keeps_its_work() {
    let project = Project::new(&[]);
    let session = project.start(&sandbox(""));
    let (started, has_started) = mpsc::channel();
    thread::scope(|scope| {
        let task = Task::shell("echo work >file; echo started; sleep 600");
        let session = &session;
        let running = scope.spawn(move || {
            session.run_streaming(&task, &mut |_| started.send(()).unwrap_or_default())
        });
        has_started.recv().unwrap();
        session.stop();
        assert!(matches!(running.join().unwrap(), Err(Error::Ended(_))));
    });
    assert!(matches!(session.run(&Task::new(["true"])), Err(Error::Ended(_))));
    assert_ne!(session.patches().unwrap()[0].tree, project.tree);
}

#[test]
fn a_session_outlives_the_thread_that_started_it() {
    let session = thread::spawn(|| session("")).join().unwrap();
    session.ok("sleep 0.2");
}

#[test]
fn files_pass_byte_for_byte() {
    let session = session("");
    let content: Vec<u8> = (0..3_000_000u32).map(|number| (number % 251) as u8).collect();
    session.write("-new dir/é $(x)", &content).unwrap();
    assert!(session.read("-new dir/é $(x)").unwrap() == content);
    session.ok("mkfifo pipe; truncate -s 100M huge");
    for (path, cause) in
        [("absent", "no such file"), ("pipe", "no such file"), ("huge", "larger than 64 MiB")]
    {
        assert_has(&session.read(path).unwrap_err().to_string(), cause);
    }
    assert_has(
        &session.write("/usr/file", b"").unwrap_err().to_string(),
        "cannot write `/usr/file`",
    );
}

#[test]
fn reports_are_regular_files_of_bounded_size() {
    let canary = tempfile::NamedTempFile::new().unwrap();
    let session = session("");
    session.ok(&format!(
        "cd {REPORTS_DIR}; echo ok >real; mkdir dir; ln -s {:?} link; mkfifo pipe || true",
        canary.path()
    ));
    assert_eq!(session.reports().unwrap(), [("real".to_owned(), b"ok\n".to_vec())]);
    session.ok(&format!("truncate -s 1G {REPORTS_DIR}/huge"));
    assert!(matches!(session.reports(), Err(Error::ReportTooLarge { .. })));
}

#[test]
fn several_repositories_lie_side_by_side() {
    let sandbox = sandbox("");
    let (api, web) = (Project::new(&[("a", "api\n")]), Project::new(&[("w", "web\n")]));
    let add = |workspace: Workspace, project: &Project, name| {
        workspace.with_tree(&project.repo, &project.tree, &project.toolchains(&sandbox, Some(name)))
    };
    let first = || add(Workspace::new().unwrap(), &api, "api").unwrap();
    assert!(matches!(add(first(), &web, "api"), Err(Error::Overlap(..))));
    let session = sandbox.start(add(first(), &web, "web").unwrap(), &Access::default()).unwrap();
    session.ok("cat a >>../web/w");
    let task = Task { dir: "../web".into(), ..Task::shell("pwd; cat w") };
    assert_eq!(session.run(&task).unwrap().output, "/workspace/web\nweb\napi\n");
    let patches = session.patches().unwrap();
    assert_eq!(patches[0].tree, api.tree);
    assert_eq!(web.repo.read_file(&patches[1].tree, "w").unwrap().unwrap(), b"web\napi\n");
}

#[test]
fn known_secrets_are_redacted_from_output_streams_and_reports() {
    let project = Project::new(&[("leak", "canary-secret-1")]);
    let script = format!(
        "cat leak; echo; head -c 7 leak; sleep 0.2; tail -c +8 leak; cp leak {REPORTS_DIR}"
    );
    assert_eq!(project.start(&sandbox("")).ok(&script), "canary-secret-1\ncanary-secret-1");

    let session = project.start(&sandbox("[env]\nCANARY_TOKEN = 'canary-secret-1'"));
    let mut streamed = Vec::new();
    let outcome = session
        .run_streaming(&Task::shell(&script), &mut |bytes| streamed.extend_from_slice(bytes));
    assert_eq!(outcome.unwrap().output, "[redacted]\n[redacted]");
    assert_eq!(streamed, b"[redacted]\n[redacted]");
    assert_eq!(session.reports().unwrap()[0].1, b"[redacted]");
}
