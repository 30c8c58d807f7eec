//! What a task cannot see or do.

use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener};
use std::process::Command;
use std::{env, fs};

use crate::support::{Project, Server, Shell, assert_has, python, sandbox, session};

#[test]
fn the_host_s_files_and_sockets_are_absent() {
    let project = Project::new(&[]);
    let (canary, socket) = (project.dir.path().join("canary"), project.dir.path().join("socket"));
    fs::write(&canary, "file-canary").unwrap();
    let name = format!("reflex-test-{}", std::process::id());
    let _by_path = UnixListener::bind(&socket).unwrap();
    let _by_name =
        UnixListener::bind_addr(&SocketAddr::from_abstract_name(&name).unwrap()).unwrap();
    let server = Server::start();
    let session = project.start(&sandbox(""));
    for script in [
        format!("cat {canary:?}"),
        python(&format!("import socket; socket.socket(socket.AF_UNIX).connect({socket:?})")),
        python(&format!("import socket; socket.socket(socket.AF_UNIX).connect('\\0{name}')")),
        python(&format!("import socket; socket.create_connection(('127.0.0.1', {}))", server.port)),
    ] {
        assert!(
            Command::new("sh").args(["-c", &script]).output().unwrap().status.success(),
            "{script}"
        );
        let output = session.fails(&script);
        assert!(["No such file", "refused"].iter().any(|cause| output.contains(cause)), "{output}");
    }
    let interfaces = "sed -n 's/^ *\\([^ ]*\\):.*/\\1/p' /proc/net/dev";
    assert_has(&session.ok(interfaces), "lo\n");
    // Some kernels list tunnel devices in every namespace. None has a route.
    assert_eq!(session.ok("tail -n +2 /proc/net/route | grep -v ^lo || true"), "");
}

#[test]
fn only_the_settings_variables_come_in() {
    let inside = session("env.MODE = 'from-settings'").ok("env");
    assert_has(&inside, "MODE=from-settings");
    // Cargo and the suite's script both set this for the test itself.
    assert!(env::var_os("CARGO_MANIFEST_DIR").is_some());
    assert!(
        !inside.contains("CARGO_MANIFEST_DIR") && !inside.to_lowercase().contains("proxy"),
        "{inside}"
    );
}

#[test]
fn sessions_see_nothing_of_each_other() {
    let (project, sandbox) = (Project::new(&[]), sandbox(""));
    let (one, other) = (project.start(&sandbox), project.start(&sandbox));
    one.ok("for dir in . ~ /tmp /var/tmp /dev/shm; do touch $dir/mark; done; setsid sleep 654 & sleep 0.3");
    let look = "find . ~ /tmp /var/tmp /dev/shm -maxdepth 1 -name mark | wc -l; cat /proc/[0-9]*/cmdline | grep -ac '65[4]'; true";
    assert_eq!(one.ok(look), "5\n1\n");
    assert_eq!(other.ok(look), "0\n0\n");
}

#[test]
fn the_task_is_unprivileged() {
    let sandbox = sandbox("");
    let session = Project::new(&[]).start(&sandbox);
    assert_eq!(
        session.ok("id -un; grep CapEff /proc/self/status"),
        "sandbox\nCapEff:\t0000000000000000\n"
    );
    const PR_GET_NO_NEW_PRIVS: u8 = 39;
    assert_eq!(
        session.ok(&python(&format!(
            "import ctypes; print(ctypes.CDLL(None).prctl({PR_GET_NO_NEW_PRIVS}, 0, 0, 0, 0))"
        ))),
        "1\n"
    );
    session.ok("touch own");
    for path in ["/usr/file", "/file", "/etc/passwd", "/run/reflex/guest"] {
        session.fails(&format!("echo >>{path}"));
    }
    // Some tiers allow a user namespace, whose root must not make a mount writable.
    session.fails("unshare -Urm sh -c 'mount -o remount,bind,rw /etc/hosts; echo >>/etc/hosts'");
    // The process that enforces the limits runs as the same user.
    session.ok("sleep 600 >own & sleep 0.2; echo >/proc/$!/fd/1");
    if !sandbox.name().contains("gVisor") {
        session.fails("echo >/proc/1/fd/1");
    }
    if sandbox.name() == "bubblewrap" {
        session.ok("unshare --version");
        assert_has(&session.fails("unshare --user true"), "not implemented");
    }
}

#[test]
fn a_version_cannot_put_its_own_programs_on_path() {
    let fake = "#!/bin/sh\necho fake";
    let project = Project::new(&[(".venv/bin/id", fake), ("node_modules/.bin/id", fake)]);
    assert_eq!(project.start(&sandbox("")).ok(".venv/bin/id; id -un"), "fake\nsandbox\n");
}

#[test]
fn gvisor_alone_has_a_kernel_of_its_own() {
    let sandbox = sandbox("");
    let inside = Project::new(&[]).start(&sandbox).ok("uname -r");
    let is_shared = inside == fs::read_to_string("/proc/sys/kernel/osrelease").unwrap();
    assert_eq!(is_shared, !sandbox.name().contains("gVisor"), "{inside}");
}
