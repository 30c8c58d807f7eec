//! The isolation policy, as bubblewrap's arguments.

use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::process::Command;

use command_fds::{CommandFdExt, FdMapping};

use super::{Blueprint, GUEST_PATH, HOST_NAME, Launcher, USER_ID};
use crate::mount::{CHROMIUM_SETTINGS, Mount, SYSTEM, SYSTEM_SETTINGS, Source};
use crate::platform;
use crate::{Error, Result};

const FILTER_FD: i32 = 6;

#[derive(Clone, Debug)]
pub struct Bubblewrap(PathBuf);

impl Bubblewrap {
    pub fn find() -> Result<Self> {
        which::which_global("bwrap").map(Self).map_err(|_| {
            Error::unavailable(
                "bubblewrap (`bwrap`) is not on PATH",
                "It needs Linux; install it with `sudo apt install bubblewrap` or \
                 `sudo dnf install bubblewrap`",
            )
        })
    }

    pub fn launcher(&self, blueprint: &Blueprint, guest: &Mount) -> Result<Launcher> {
        let mut command = Command::new(&self.0);
        command.env_clear();
        // `--unshare-all` alone would go on without a user namespace.
        let user = USER_ID.to_string();
        command.args(["--unshare-all", "--unshare-user", "--uid", &user, "--gid", &user]);
        command.args(["--cap-drop", "ALL", "--new-session", "--die-with-parent", "--as-pid-1"]);
        command.args([
            "--hostname",
            HOST_NAME,
            "--chdir",
            "/",
            "--seccomp",
            &FILTER_FD.to_string(),
        ]);
        for path in SYSTEM {
            match fs::read_link(path) {
                Ok(target) => command.arg("--symlink").arg(target).arg(path),
                Err(_) => command.args(["--ro-bind-try", path, path]),
            };
        }
        // Each mount makes bubblewrap read the whole mount table again, so files are copied in.
        let mut descriptors = vec![FdMapping {
            parent_fd: in_memory(&platform::system_call_filter()?)?,
            child_fd: FILTER_FD,
        }];
        let mut pass = |parent_fd| {
            let child_fd = FILTER_FD + descriptors.len() as i32;
            descriptors.push(FdMapping { parent_fd, child_fd });
            child_fd.to_string()
        };
        for path in SYSTEM_SETTINGS {
            match File::open(path).ok().filter(|_| Path::new(path).is_file()) {
                Some(file) => command.args(["--file", &pass(file.into()), path]),
                None => command.args(["--ro-bind-try", path, path]),
            };
        }
        command.args(["--file", &pass(in_memory(&[])?), CHROMIUM_SETTINGS]);
        command.args(["--proc", "/proc", "--dev", "/dev"]);
        for Mount { target, source } in blueprint.mounts.iter().chain([guest]) {
            match source {
                Source::ReadOnly(path) => command.arg("--ro-bind").arg(path),
                Source::Writable(path) => command.arg("--bind").arg(path),
                Source::Text(text) => {
                    let way = if target.starts_with("/usr") { "--ro-bind-data" } else { "--file" };
                    command.args([way, &pass(in_memory(text)?)])
                }
                Source::Layers(paths) => {
                    for path in paths {
                        command.arg("--overlay-src").arg(path);
                    }
                    command.arg("--tmp-overlay")
                }
            }
            .arg(target);
        }
        // Where root runs Reflex, the task's user owns the kernel's settings, capabilities or
        // none. The other two are memory that no limit would count.
        for path in ["/proc", "/dev", "/"] {
            command.args(["--remount-ro", path]);
        }
        command.args(["--", GUEST_PATH]);

        if blueprint.host_streams {
            let (stdin, stdout, stderr) = (io::stdin(), io::stdout(), io::stderr());
            for (stream, child_fd) in
                [stdin.as_fd(), stdout.as_fd(), stderr.as_fd()].iter().zip(3..)
            {
                descriptors.push(FdMapping { parent_fd: stream.try_clone_to_owned()?, child_fd });
            }
        }
        command.fd_mappings(descriptors).expect("the descriptors are distinct");
        Ok(Launcher { start: command, force_stop: None })
    }
}

/// A descriptor from which `content` can be read.
fn in_memory(content: &[u8]) -> io::Result<OwnedFd> {
    let mut file = platform::nameless_file()?;
    file.write_all(content)?;
    file.rewind()?;
    Ok(file.into())
}

/// The kernel exempts root from `RLIMIT_NPROC`, and before 5.14 counted the user's every process.
pub fn can_cap_processes() -> bool {
    let system = rustix::system::uname();
    let release = system.release().to_string_lossy();
    let version: Vec<u32> = release.split(['.', '-']).map_while(|part| part.parse().ok()).collect();
    !rustix::process::geteuid().is_root() && version >= vec![5, 14]
}

pub fn advice(complaint: &str) -> String {
    let says = |signs: &[&str]| signs.iter().any(|sign| complaint.contains(sign));
    if says(&["RTM_NEWADDR", "setting up uid map"]) {
        "On Ubuntu 24.04 and later, AppArmor keeps it from using namespaces. Load its profile: \
         `sudo apt install apparmor-profiles && sudo install -m 644 \
         /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/ && \
         sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict`"
    } else if says(&["Unknown option"]) {
        "Install bubblewrap 0.5 or later"
    } else if says(&["execvp"]) {
        "Point TMPDIR at a folder whose programs may run"
    } else if says(&["namespace", "mount proc"]) {
        "It needs user namespaces: `sysctl user.max_user_namespaces` must be above 0, and a \
         container around Reflex must allow nested ones and an unmasked /proc"
    } else {
        "`reflex doctor` shows what else this machine offers"
    }
    .to_owned()
}
