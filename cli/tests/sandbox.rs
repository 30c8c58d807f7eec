//! `reflex sandbox run` in the real bubblewrap. Each denial has a control that succeeds.
//!
//! The tests named `any_tier_` also hold for the tier that `REFLEX_SANDBOX` names.

mod support;

use std::fs;
use std::io;
use std::net::TcpListener;
use std::os::unix::fs::symlink;
use std::os::unix::process::CommandExt;
use std::process::Stdio;
use std::thread;
use std::time::Duration;

use support::{Project, Run, run};

const REFLEX: &str = env!("CARGO_BIN_EXE_reflex");

fn sandboxed(project: &Project, script: &str) -> Run {
    project.reflex(&["sandbox", "run", "--", "sh", "-c", script])
}

fn on_host(project: &Project, script: &str) -> Run {
    run(project.command("sh").args(["-c", script]).env("REFLEX", REFLEX), "")
}

#[test]
fn any_tier_streams_arguments_and_exit_code_pass_through() {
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
fn a_remembered_view_follows_every_change_to_what_is_ignored() {
    let project = Project::new();
    project.write(".gitignore", "*.log\n").write("src/a", "").write("logs/old/a.log", "");
    project.write("inner/a", "").commit("Start");
    let on_host = |script: &str| {
        let setting = "export TMPDIR=$PWD/../tmp XDG_CONFIG_HOME=$PWD/../xdg; mkdir -p $TMPDIR";
        on_host(&project, &format!("{setting}; {script}")).exits(0).stdout
    };
    let surveys = || on_host("ls ../tmp/*/surveys/*/*/survey 2>/dev/null; true");
    let look = || on_host("$REFLEX sandbox run -- find . -type f -printf '%P\\n' | LC_ALL=C sort");
    let list = "git ls-files --cached --others --exclude-standard | LC_ALL=C sort";
    for change in [
        "touch src/b.log",
        "touch src/b src/c src/d src/e src/f src/g",
        "echo b >>.gitignore",
        "echo c >src/.gitignore",
        "mkdir -p .git/info; echo d >>.git/info/exclude",
        "mkdir -p ../xdg/git; echo e >../xdg/git/ignore",
        "git config core.excludesFile $PWD/../rules; git config include.path ../../more",
        "echo f >../rules",
        "echo g >../other; git config --file ../more core.excludesFile $PWD/../other",
        "git add --force src/b.log",
        "git rm --quiet --cached src/b.log",
        "touch logs/old/new",
        "git mv src source",
        "find ../tmp -type c -delete",
    ] {
        assert!((0..100).any(|_| !look().is_empty() && !surveys().is_empty()));
        on_host(change);
        assert_eq!(look(), on_host(list), "after {change}");
    }
    // Saving a file through a temporary one changes no name, so nothing is listed again.
    assert!((0..100).any(|_| !look().is_empty() && !surveys().is_empty()));
    let earlier = surveys();
    on_host("echo saved >inner/a~ && mv inner/a~ inner/a");
    assert_eq!(on_host("$REFLEX sandbox run -- cat inner/a"), "saved\n");
    assert_eq!(surveys(), earlier);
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
fn any_tier_no_process_outlives_its_time_limit_or_reflex() {
    let project = Project::new();
    // Output is read to its end, which comes only when the background process is gone too.
    let script = "sleep 600 & echo started; sleep 600";
    project
        .reflex(&["sandbox", "run", "--timeout", "1", "--", "sh", "-c", script])
        .exits(124)
        .says("time limit of 1 s");
    sandboxed(&project, "sleep 600 & echo started").exits(0);

    // A task that keeps writing to the host's disk shows whether it lives, in any tier.
    let script = "setsid sh -c 'while sleep 0.1; do echo >>/tmp/pulse; done' & sleep 0.5; echo started; sleep 600";
    let scratch = project.outside("tmp");
    fs::create_dir(&scratch).unwrap();
    let mut command = project.reflex_command();
    command.args(["sandbox", "run", "--", "sh", "-c", script]).env("TMPDIR", &scratch);
    let mut reflex = command.stdout(Stdio::piped()).spawn().unwrap();
    let mut output = reflex.stdout.take().unwrap();
    io::Read::read_exact(&mut output, &mut [0; 8]).unwrap();
    let is_alive = || {
        let pulse = || on_host(&project, "cat ../tmp/*/tasks/*/tmp/pulse").exits(0).stdout;
        let earlier = pulse();
        thread::sleep(Duration::from_secs(1));
        pulse() != earlier
    };
    assert!((0..30).any(|_| is_alive()));
    reflex.kill().unwrap();
    reflex.wait().unwrap();
    io::copy(&mut output, &mut io::sink()).unwrap();
    assert!((0..30).any(|_| !is_alive() && !is_alive()));

    // The next run clears up after the killed one.
    on_host(&project, "TMPDIR=../tmp $REFLEX sandbox run -- true").exits(0);
    let left = on_host(&project, "find ../tmp/*/tasks -mindepth 1").exits(0);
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
    assert_eq!(on_host(&project, "find ../tmp/*/tasks -mindepth 1").stdout, "");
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
    let doctor = |args: &[&str]| {
        run(
            project
                .reflex_command()
                .args(args)
                .env("PATH", project.outside("bin"))
                .env_remove("REFLEX_SANDBOX"),
            "",
        )
        .exits(1)
    };
    doctor(&["doctor"]).says("✗ bubblewrap (in use)").says("--skip-baseline");
    doctor(&["doctor", "--team"]).says("✗ gvisor (in use)").says("apt install podman runsc");
    let refusal = "#!/bin/sh\necho bwrap: setting up uid map: Permission denied >&2; exit 1";
    on_host(&project, &format!("echo '{refusal}' > ../bin/bwrap; chmod +x ../bin/bwrap")).exits(0);
    attempt().says("setting up uid map").says("bwrap-userns-restrict");
}

#[test]
fn any_tier_a_patch_comes_out() {
    let project = Project::new();
    project.write("a.txt", "old\n").commit("Start");
    project.write("a.txt", "uncommitted\n");
    let script = "echo more >>a.txt; ln -s /tmp out";
    project
        .reflex(&["sandbox", "run", "--patch", "../p", "--", "sh", "-c", script])
        .exits(0)
        .says("Left out out");
    assert_eq!(project.read("a.txt"), "uncommitted\n");
    project.git(&["apply", "../p"]);
    assert_eq!(project.read("a.txt"), "uncommitted\nmore\n");
}

#[test]
fn any_tier_the_doctor_names_what_works_and_each_limit() {
    let report = Project::new().reflex(&["doctor"]).exits(0);
    assert!(report.stdout.lines().any(|line| line.starts_with('✓') && line.contains("(in use)")));
    report
        .says("the time limit of 86400 s: enforced")
        .says("the disk limit of 20.0 GiB: sampled only");
}

#[test]
fn an_old_bubblewrap_gets_a_copy_of_the_same_view() {
    let project = Project::new();
    let old = "#!/bin/sh\ncase $* in *--tmp-overlay*) echo Unknown option --overlay-src >&2; exit 1; esac";
    let install = format!(
        r#"mkdir ../bin; printf '{old}\nexec %s "$@"' "$(command -v bwrap)" >../bin/bwrap; chmod +x ../bin/bwrap"#
    );
    on_host(&project, &install).exits(0);
    project
        .write(".gitignore", "*.key\n")
        .write("src/a.txt", "")
        .write("src/deep/b.key", "")
        .commit("Start");
    project
        .write("new/c.txt", "")
        .write("new/c.key", "")
        .write("inner/.gitignore", "d")
        .write("inner/d", "");
    project.git(&["init", "--quiet", "inner"]);
    let expected =
        ".\n./.gitignore\n./inner\n./inner/.gitignore\n./new\n./new/c.txt\n./src\n./src/a.txt\n";
    let look = "$REFLEX sandbox run -- find . | LC_ALL=C sort";
    assert_eq!(on_host(&project, look).stdout, expected);
    let with_old = |script| on_host(&project, &format!("export PATH=$PWD/../bin:$PATH; {script}"));
    assert_eq!(with_old(look).stdout, expected);
    with_old("$REFLEX doctor").exits(0).says("copied at each start").says("bubblewrap 0.11");
}

#[test]
fn a_limit_and_a_refusal_are_named_in_the_terminal() {
    let project = Project::new();
    project.write("app.py", "");
    let settings = "limits.processes = 10\n[network]\nallow = ['api.test']\nproxy = ''";
    fs::write(project.outside("settings.toml"), settings).unwrap();
    let with_settings = |script: &str| {
        let mut command = project.reflex_command();
        command.env("REFLEX_SANDBOX_SETTINGS", project.outside("settings.toml"));
        run(command.args(["sandbox", "run", "--", "sh", "-c", script]), "")
    };
    with_settings("for n in $(seq 20); do sleep 600 & done; wait")
        .exits(137)
        .says("the process limit of 10. Raise it in");
    with_settings(
        "python3 -c 'from urllib.request import urlopen; urlopen(\"http://other.test\")'",
    )
    .exits(1)
    .says("Refused a connection to other.test:80");
}

#[test]
fn bad_arguments_are_explained() {
    Project::without_git().reflex(&["sandbox", "run", "--", "true"]).exits(2).says("git init");
    Project::new().reflex(&["sandbox", "run"]).exits(2).says("<COMMAND>");
    let forever = u64::MAX.to_string();
    Project::new().reflex(&["sandbox", "run", "--timeout", &forever, "--", "true"]).exits(0);
}
