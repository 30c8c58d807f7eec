//! The isolation policy, as a bundle for gVisor alone. It needs no engine, image or privilege, so
//! it also serves a runner that is itself in a container.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use super::{Blueprint, GUEST_PATH, HOST_NAME, Launcher, USER_ID};
use crate::mount::{CHROMIUM_SETTINGS, Mount, SYSTEM, SYSTEM_SETTINGS, Source};
use crate::scratch::remove;
use crate::{Error, Result};

#[derive(Clone, Debug)]
pub struct Runsc(PathBuf);

impl Runsc {
    pub fn find() -> Result<Self> {
        which::which_global("runsc").map(Self).map_err(|_| {
            Error::unavailable(
                "gVisor (`runsc`) is not on PATH",
                "Install it with `sudo apt install runsc`",
            )
        })
    }

    pub fn launcher(
        &self,
        blueprint: &Blueprint,
        guest: &Mount,
        arguments: &[String],
    ) -> Result<Launcher> {
        let bundle = blueprint.scratch.join("bundle");
        let root = bundle.join("root");
        remove(&bundle);
        fs::create_dir_all(&root)?;

        let mut mounts = vec![
            Mount { target: CHROMIUM_SETTINGS.into(), source: Source::Text(Vec::new()) },
            guest.clone(),
        ];
        for path in SYSTEM.iter().chain(&SYSTEM_SETTINGS).map(Path::new) {
            match fs::read_link(path) {
                Ok(target) if path.parent() == Some(Path::new("/")) => {
                    symlink(target, root.join(path.file_name().unwrap_or_default()))?;
                }
                _ if path.exists() => mounts.push(Mount::read_only(path.canonicalize()?, path)),
                _ => {}
            }
        }
        mounts.extend_from_slice(blueprint.mounts);
        mounts.sort();
        let mounts = mounts.iter().enumerate();
        let mounts = mounts.map(|(number, mount)| bind(mount, &bundle.join(number.to_string())));

        // Without root, gVisor shows this user's files as root's. A namespace inside renames that
        // user, since PostgreSQL and others refuse to run as root.
        let rename = ["user", "group"].map(|kind| format!("--map-{kind}={USER_ID}"));
        let mut args = vec!["/usr/bin/env", "PATH=", "/usr/bin/unshare"];
        args.extend(rename.iter().map(String::as_str).chain([GUEST_PATH]));
        args.extend(arguments.iter().map(String::as_str));
        let namespaces = ["pid", "network", "ipc", "uts", "mount"].map(|it| json!({"type": it}));
        let specification = json!({
            "ociVersion": "1.0.0",
            "hostname": HOST_NAME,
            "root": {"path": "root", "readonly": true},
            "mounts": mounts.collect::<Result<Vec<_>>>()?,
            "process": {
                "args": args,
                "cwd": "/",
                "user": {"uid": 0, "gid": 0},
                // Newer kernels ask for it before they map root. The guest starts without it.
                "capabilities": {
                    "bounding": ["CAP_SETFCAP"],
                    "permitted": ["CAP_SETFCAP"],
                    "effective": ["CAP_SETFCAP"],
                },
                "noNewPrivileges": true,
            },
            "linux": {"namespaces": namespaces},
        });
        fs::write(bundle.join("config.json"), specification.to_string())?;

        let mut start = Command::new(&self.0);
        start.env_clear().current_dir(&bundle);
        start.args(["--rootless", "--network=none", "--ignore-cgroups", "--overlay2=none"]);
        start.arg("--root").arg(bundle.join("state"));
        // The name must be unique on the machine: gVisor may make an abstract socket of it.
        start.arg("run").arg(blueprint.name());
        Ok(Launcher { start, force_stop: None })
    }
}

/// `place` is where a text may be written.
fn bind(Mount { target, source }: &Mount, place: &Path) -> Result<Value> {
    let (source, access) = match source {
        Source::ReadOnly(path) => (path.as_path(), "ro"),
        Source::Writable(path) => (path.as_path(), "rw"),
        Source::Text(content) => {
            fs::write(place, content)?;
            (place, "ro")
        }
        Source::Layers(_) => unreachable!("this back end asks for copies"),
    };
    let text = |path: &Path| {
        path.to_str().map(str::to_owned).ok_or_else(|| {
            let cause = format!("gVisor cannot mount {}", path.display());
            Error::unavailable(cause, "Use a path that is valid UTF-8")
        })
    };
    Ok(json!({
        "type": "bind",
        "source": text(source)?,
        "destination": text(target)?,
        "options": ["rbind", "nosuid", access],
    }))
}

pub fn advice(complaint: &str) -> String {
    let says = |signs: &[&str]| signs.iter().any(|sign| complaint.contains(sign));
    if says(&["not permitted", "permission denied", "input/output error", "sync file"]) {
        "It needs user namespaces and mounts. A container around Reflex must be free of the \
         engine's seccomp and AppArmor profiles, and must not itself run under gVisor"
    } else {
        "It needs gVisor from 2024 or later. `reflex doctor` shows what else this machine offers"
    }
    .to_owned()
}
