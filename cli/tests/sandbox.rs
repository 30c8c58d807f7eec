//! `reflex sandbox run` in the real bubblewrap. Each denial has a control that succeeds.

mod support;

use std::fs;
use std::io;
use std::net::TcpListener;
use std::os::unix::fs::symlink;
use std::os::unix::process::CommandExt;
use std::process::Stdio;

use support::{Project, Run, run};

const REFLEX: &str = env!("CARGO_BIN_EXE_reflex");

fn sandboxed(project: &Project, script: &str) -> Run {
    project.reflex(&["sandbox", "run", "--", "sh", "-c", script])
}

fn on_host(project: &Project, script: &str) -> Run {
    run(project.command("sh").args(["-c", script]).env("REFLEX", REFLEX), "")
}

#[test]
fn streams_arguments_and_exit_code_pass_through() {
    let project = Project::new();
    let script = r#"cat; echo "$1" >&2; exit 7"#;
    let args = ["sandbox", "run", "--", "sh", "-c", script, "sh", "$HOME --é"];
    let ran = project.reflex_with_input(&args, "typed").exits(7);
    assert_eq!((&*ran.stdout, &*ran.stderr), ("typed", "$HOME --é\n"));
    sandboxed(&project, "kill -TERM $$").exits(143);
    project.reflex(&["sandbox", "run", "--", "no-such-program"]).exits(127).says("not found");
}

#[test]
fn the_view_has_unignored_files_and_is_thrown_away() {
    let project = Project::new();
    project.write(".gitignore", ".env\nbuild\n").write("src/a.txt", "old").write("gone.txt", "");
    project.commit("Start");
    project.write("src/a.txt", "edited").write("new é.txt", "new").write(".env", "KEY=1");
    fs::remove_file(project.path("gone.txt")).unwrap();
    symlink("src/a.txt", project.path("link")).unwrap();

    let listed = sandboxed(&project, "ls -A; cat link; rm -r src; echo x > made").exits(0);
    assert_eq!(listed.stdout, ".gitignore\nlink\nnew é.txt\nsrc\nedited");
    assert_eq!(project.read("src/a.txt"), "edited");
    assert!(!project.path("made").exists());

    fs::create_dir(project.path("build")).unwrap();
    for dir in ["src", "build"] {
        let ran = on_host(&project, &format!("cd {dir} && $REFLEX sandbox run -- pwd")).exits(0);
        assert_eq!(ran.stdout.trim_end(), project.path(dir).to_str().unwrap());
    }
}

#[test]
fn host_files_variables_and_descriptors_stay_outside() {
    let project = Project::new();
    let canary = project.outside("canary");
    fs::write(&canary, "file-canary").unwrap();
    symlink(&canary, project.path("link")).unwrap();
    for (look, secret) in [
        ("cat ../canary link", "file-canary"),
        ("cat <&7", "file-canary"),
        ("env; cat /proc/1/environ", "variable-canary"),
    ] {
        let with = |launcher| {
            let script = format!("TOKEN=variable-canary {launcher} sh -c '{look}' 7<../canary");
            on_host(&project, &format!("{script}; echo done"))
        };
        // The control reads only what this test set up.
        if !look.contains("/proc") {
            with("").says(secret);
        }
        with("$REFLEX sandbox run --").says("done").never_says(secret).never_says("error:");
    }
    on_host(&project, "TOKEN=variable-canary printenv TOKEN").says("variable-canary");
}

#[test]
fn only_its_own_loopback_is_reachable() {
    let project = Project::new();
    project.write("app.py", "");
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = server.local_addr().unwrap().port();
    let connect = format!("socket.create_connection(('localhost', {port}))");
    let script = format!("python3 -c \"import socket; {connect}\"");
    on_host(&project, &script).exits(0);
    sandboxed(&project, &script).exits(1).says("ConnectionRefusedError");
    let serve = format!("server = socket.create_server(('127.0.0.1', {port}))");
    sandboxed(&project, &format!("python3 -c \"import socket; {serve}; {connect}\"")).exits(0);
}

#[test]
fn dependencies_are_read_only_and_never_named_by_the_repository() {
    let project = Project::new();
    fs::create_dir(project.outside("private")).unwrap();
    fs::write(project.outside("private/key"), "file-canary").unwrap();
    project.write(".gitignore", "node_modules/\n");
    project.write("package.json", "{}").write("web/package.json", "{}");
    project.write("node_modules/left/index.js", "installed");
    symlink(project.outside("private"), project.path("web/node_modules")).unwrap();

    sandboxed(&project, "cat node_modules/left/index.js; touch node_modules/left/index.js")
        .exits(1)
        .says("installed")
        .says("Read-only file system");
    // The user's own link is followed. Once it comes with the repository, it is not.
    sandboxed(&project, "cat web/node_modules/key").exits(0).says("file-canary");
    project.commit("Track the link");
    sandboxed(&project, "cat web/node_modules/key").exits(1).never_says("file-canary");
}

#[test]
fn a_linked_virtual_environment_is_used() {
    let project = Project::new();
    project.write("app.py", "").write(".gitignore", ".venv/\n");
    on_host(&project, "python3 -m venv --without-pip --copies ../shared && ln -s ../shared .venv")
        .exits(0);
    sandboxed(&project, "python -c 'import sys, json; print(sys.prefix)'").exits(0).says("/.venv");
}

#[test]
fn no_process_outlives_its_time_limit_or_reflex() {
    let project = Project::new();
    // Output is read to its end, which comes only when the background process is gone too.
    let script = "sleep 600 & echo started; sleep 600";
    project
        .reflex(&["sandbox", "run", "--timeout", "1", "--", "sh", "-c", script])
        .exits(124)
        .says("time limit of 1 s");
    sandboxed(&project, "sleep 600 & echo started").exits(0);

    let scratch = project.outside("tmp");
    fs::create_dir(&scratch).unwrap();
    let mut command = project.reflex_command();
    command.args(["sandbox", "run", "--", "sh", "-c", script]).env("TMPDIR", &scratch);
    let mut reflex = command.stdout(Stdio::piped()).spawn().unwrap();
    let mut output = reflex.stdout.take().unwrap();
    io::Read::read_exact(&mut output, &mut [0; 8]).unwrap();
    reflex.kill().unwrap();
    reflex.wait().unwrap();
    io::copy(&mut output, &mut io::sink()).unwrap();

    // The next run clears up after the killed one.
    on_host(&project, "TMPDIR=../tmp $REFLEX sandbox run -- true").exits(0);
    let left = on_host(&project, "find ../tmp -mindepth 2").exits(0);
    assert_eq!(left.stdout, "");
}

#[test]
fn it_is_unprivileged_for_root_and_works_for_an_ordinary_user() {
    let project = Project::new();
    let script = "id -un; grep -E '^(CapEff|NoNewPrivs)' /proc/self/status; \
        test ! -w /usr -a ! -w /proc/sys/kernel/hostname && mkdir -p a/b && chmod 0 a";
    let expected = "sandbox\nCapEff:\t0000000000000000\nNoNewPrivs:\t1\n";
    assert_eq!(sandboxed(&project, script).exits(0).stdout, expected);

    let (copy, scratch) = (project.outside("reflex"), project.outside("tmp"));
    fs::create_dir(&scratch).unwrap();
    // By another process, or a parallel test's fork could hold the file open for writing.
    on_host(&project, "cp $REFLEX ../reflex").exits(0);
    let mut command = project.command(copy.to_str().unwrap());
    command.args(["sandbox", "run", "--", "sh", "-c", script]).env("TMPDIR", &scratch);
    if on_host(&project, "id -u").stdout.trim() == "0" {
        const NOBODY: u32 = 65534;
        on_host(&project, &format!("chown -R {NOBODY}:{NOBODY} ..")).exits(0);
        command.uid(NOBODY).gid(NOBODY).env("HOME", &scratch);
    }
    assert_eq!(run(&mut command, "").exits(0).stdout, expected);
    assert_eq!(on_host(&project, "find ../tmp -mindepth 2").stdout, "");
}

#[test]
fn without_a_sandbox_nothing_runs() {
    let project = Project::new();
    on_host(&project, r#"mkdir ../bin && ln -s "$(command -v git)" ../bin/git"#).exits(0);
    let attempt = || {
        let mut command = project.reflex_command();
        command.args(["sandbox", "run", "--", "/bin/sh", "-c", "echo it-ran"]);
        run(command.env("PATH", project.outside("bin")), "").exits(2).never_says("it-ran")
    };
    attempt().says("apt install bubblewrap");
    let refusal = "#!/bin/sh\necho bwrap: setting up uid map: Permission denied; exit 1";
    on_host(&project, &format!("echo '{refusal}' > ../bin/bwrap; chmod +x ../bin/bwrap")).exits(0);
    attempt().says("setting up uid map").says("bwrap-userns-restrict");
}

#[test]
fn bad_arguments_are_explained() {
    Project::without_git().reflex(&["sandbox", "run", "--", "true"]).exits(2).says("git init");
    Project::new().reflex(&["sandbox", "run"]).exits(2).says("<COMMAND>");
    let forever = u64::MAX.to_string();
    Project::new().reflex(&["sandbox", "run", "--timeout", &forever, "--", "true"]).exits(0);
}
