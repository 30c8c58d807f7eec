//! The isolation policy, as bubblewrap's arguments.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::mount::{Mount, SYSTEM, SYSTEM_SETTINGS, Source};

/// The user and group that a task runs as, whoever runs Reflex.
pub const USER_ID: &str = "1000";
pub const HOST_NAME: &str = "sandbox";

/// `bwrap` with the namespaces and mounts of a sandbox. `mounts` must be sorted.
pub fn command(bwrap: &Path, mounts: &[Mount]) -> Command {
    let mut command = Command::new(bwrap);
    // bwrap stays in the sandbox as process 1, where its own environment can be read.
    command.env_clear();
    // `--unshare-all` alone would go on without a user namespace.
    command.args(["--unshare-all", "--unshare-user", "--uid", USER_ID, "--gid", USER_ID]);
    command.args(["--cap-drop", "ALL", "--new-session", "--die-with-parent"]);
    command.args(["--hostname", HOST_NAME]);
    for path in SYSTEM {
        match fs::read_link(path) {
            Ok(target) => command.arg("--symlink").arg(target).arg(path),
            Err(_) => command.args(["--ro-bind-try", path, path]),
        };
    }
    for path in SYSTEM_SETTINGS {
        command.args(["--ro-bind-try", path, path]);
    }
    command.args(["--proc", "/proc", "--dev", "/dev", "--dir", "/tmp", "--dir", "/var/tmp"]);
    // Where root runs Reflex, the task's user owns the kernel's settings, capabilities or none.
    command.args(["--remount-ro", "/proc"]);
    for Mount { target, source } in mounts {
        match source {
            Source::ReadOnly(path) => command.arg("--ro-bind").arg(path),
            Source::Writable(path) => command.arg("--bind").arg(path),
            Source::Empty => command.arg("--tmpfs"),
        }
        .arg(target);
    }
    command
}
