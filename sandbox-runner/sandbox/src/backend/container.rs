//! The isolation policy, as the arguments of Podman or Docker.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Mutex;

use rustix::process::{Resource, getegid, geteuid, getrlimit};
use serde_json::Value;

use super::{Blueprint, GUEST_PATH, HOST_NAME, Launcher, image};
use crate::link::lock;
use crate::mount::{Mount, Source};
use crate::walk::Folder;
use crate::{Error, Result, Settings};

/// The user of root's containers. By convention it is nobody's account.
const NOBODY_IN_PARTICULAR: u32 = 65532;
/// gVisor needs up to about this many host threads for each process inside.
const GVISOR_THREADS: u64 = 6;
const ULIMITS: [(&str, Resource, u64); 2] =
    [("nofile", Resource::Nofile, 1 << 20), ("nproc", Resource::Nproc, 1 << 15)];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Engine {
    Podman,
    Docker,
}

#[derive(Clone, Debug)]
pub struct Container {
    engine: Engine,
    program: PathBuf,
    gvisor: bool,
    /// gVisor's program, where Podman has to be told it.
    runsc: PathBuf,
    /// What `info` says about the engine.
    facts: Value,
    pub(crate) image: String,
}

impl Container {
    pub fn find(settings: &Settings, gvisor: bool) -> Result<Self> {
        let (podman, docker) = ((Engine::Podman, "podman"), (Engine::Docker, "docker"));
        let wanted = match settings.engine {
            Some(crate::Engine::Podman) => vec![podman],
            Some(crate::Engine::Docker) => vec![docker],
            Some(crate::Engine::Runsc) | None => vec![podman, docker],
        };
        let mut wanted = wanted.into_iter();
        let found =
            wanted.find_map(|(engine, name)| Some((engine, which::which_global(name).ok()?)));
        let missing = |what: &str| {
            let advice = match gvisor {
                true => {
                    "Install both with `sudo apt install podman runsc`, or accept a shared \
                         kernel with REFLEX_SANDBOX=bubblewrap"
                }
                false => {
                    "Install Podman with `sudo apt install podman`, or on macOS with \
                          `brew install podman && podman machine init --now`"
                }
            };
            Error::unavailable(format!("{what} is not on PATH"), advice)
        };
        let (engine, program) = found.ok_or_else(|| missing("Podman or Docker"))?;
        let image = settings.image.clone().unwrap_or_else(image::default_name);
        let mut container =
            Self { engine, program, gvisor, runsc: PathBuf::new(), facts: Value::Null, image };
        if gvisor && engine == Engine::Podman {
            // By its name alone, Podman would prefer /usr/bin's to a newer one on PATH.
            container.runsc =
                which::which_global("runsc").map_err(|_| missing("gVisor (`runsc`)"))?;
        }
        // Asking takes as long as starting a container.
        static KNOWN: Mutex<BTreeMap<PathBuf, Value>> = Mutex::new(BTreeMap::new());
        let mut known = lock(&KNOWN);
        if let Some(facts) = known.get(&container.program) {
            return Ok(Self { facts: facts.clone(), ..container });
        }
        let facts = ask(container.command().args(["info", "--format", "{{json .}}"]));
        let facts =
            facts.and_then(|text| serde_json::from_str(&text).map_err(|error| error.to_string()));
        container.facts = facts.map_err(|complaint| {
            let advice =
                "Start its service or virtual machine, and check that this user may use it";
            Error::unavailable(
                format!("{} does not answer ({complaint})", container.name()),
                advice,
            )
        })?;
        known.insert(container.program.clone(), container.facts.clone());
        Ok(container)
    }

    pub fn name(&self) -> &'static str {
        match (self.engine, self.gvisor) {
            (Engine::Podman, false) => "Podman",
            (Engine::Podman, true) => "Podman with gVisor",
            (Engine::Docker, false) => "Docker",
            (Engine::Docker, true) => "Docker with gVisor",
        }
    }

    pub fn user(&self) -> (u32, u32) {
        match self.foreign_owner() {
            Some(user) => (user, user),
            // There, only root inside is the user outside.
            None if self.engine == Engine::Docker && self.is_rootless() => (0, 0),
            None => (geteuid().as_raw(), getegid().as_raw()),
        }
    }

    pub fn foreign_owner(&self) -> Option<u32> {
        geteuid().is_root().then_some(NOBODY_IN_PARTICULAR)
    }

    pub fn has_overlays(&self) -> bool {
        // gVisor passes over an overlay mount without a word.
        self.is_local_podman() && !self.gvisor
    }

    /// Whether the engine can use this cgroup controller.
    pub fn controls(&self, controller: &str) -> bool {
        let host = &self.facts["host"];
        let is_listed = host["cgroupControllers"]
            .as_array()
            .is_some_and(|all| all.contains(&controller.into()));
        let is_delegated = !self.is_rootless() || (host["cgroupVersion"] == "v2" && !self.gvisor);
        match (self.engine, controller) {
            (Engine::Podman, _) => is_listed && is_delegated,
            (Engine::Docker, "memory") => self.facts["MemoryLimit"] == true,
            (Engine::Docker, "pids") => self.facts["PidsLimit"] == true,
            (Engine::Docker, _) => self.facts["CpuCfsQuota"] == true,
        }
    }

    pub fn launcher(&self, blueprint: &Blueprint, guest: &Mount) -> Result<Launcher> {
        let name = blueprint.name();
        let (user, group) = self.user();
        let mut run = self.command();
        if self.gvisor && self.engine == Engine::Podman {
            run.arg("--runtime").arg(&self.runsc).arg("--runtime-flag=network=none");
            run.args(self.is_rootless().then_some("--runtime-flag=ignore-cgroups"));
        }
        run.args(["run", "--rm", "--interactive", "--pull=never", "--log-driver=none"]);
        run.args(["--name", &name, "--hostname", HOST_NAME, "--user", &format!("{user}:{group}")]);
        run.args(["--network=none", "--cap-drop=ALL", "--security-opt=no-new-privileges"]);
        run.args(["--read-only", "--no-healthcheck", "--init=false", "--workdir=/"]);
        match self.engine {
            Engine::Podman => {
                run.args([
                    "--http-proxy=false",
                    "--read-only-tmpfs=false",
                    "--image-volume=ignore",
                ]);
                run.args(self.is_rootless().then_some("--userns=keep-id"));
                // Its own defaults may be more than this process is allowed to grant.
                for (name, resource, ample) in ULIMITS {
                    let most = getrlimit(resource).maximum.unwrap_or(ample).min(ample);
                    run.args(
                        self.is_local_podman().then(|| format!("--ulimit={name}={most}:{most}")),
                    );
                }
            }
            Engine::Docker => {
                run.args(self.gvisor.then_some("--runtime=runsc"));
                // Its client would pass on the user's proxies, passwords included.
                for name in ["http_proxy", "https_proxy", "ftp_proxy", "all_proxy"] {
                    run.args(
                        [name.to_owned(), name.to_uppercase()].map(|name| format!("--env={name}=")),
                    );
                }
            }
        }
        let limits = blueprint.limits;
        let processes = limits.process_ceiling() * if self.gvisor { GVISOR_THREADS } else { 1 };
        if self.controls("memory") {
            run.args(
                ["memory", "memory-swap"]
                    .map(|flag| format!("--{flag}={}", limits.memory_ceiling())),
            );
        }
        run.args(self.controls("pids").then(|| format!("--pids-limit={processes}")));
        run.args(limits.cpus.filter(|_| self.controls("cpu")).map(|cpus| format!("--cpus={cpus}")));
        for (number, mount) in blueprint.mounts.iter().chain([guest]).enumerate() {
            run.arg("--volume")
                .arg(self.volume(mount, &blueprint.scratch.join(format!("layer-{number}")))?);
        }
        run.args(["--entrypoint", GUEST_PATH, "--", &self.image]);

        let mut remove = self.command();
        remove
            .args(["rm", "--force", &name])
            .args((self.engine == Engine::Podman).then_some("--time=0"));
        Ok(Launcher { start: run, force_stop: Some(remove) })
    }

    pub fn advice(&self, complaint: &str) -> String {
        let says = |signs: &[&str]| signs.iter().any(|sign| complaint.contains(sign));
        if says(&["image not known", "No such image"]) {
            "Get the image with `reflex sandbox image`"
        } else if self.gvisor && says(&["unknown or invalid runtime"]) {
            "Install gVisor for Docker: `sudo apt install runsc && sudo runsc install`, then restart Docker"
        } else if says(&["hybrid mode"]) {
            "crun does not support this machine's cgroups. Set `runtime = \"runc\"` in containers.conf"
        } else {
            "`reflex doctor` shows what else this machine offers"
        }
        .to_owned()
    }

    pub(super) fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.current_dir("/");
        command
    }

    fn is_local_podman(&self) -> bool {
        self.facts["host"]["serviceIsRemote"] == false
    }

    fn is_rootless(&self) -> bool {
        self.facts["host"]["security"]["rootless"] == true
            || self.facts["SecurityOptions"].to_string().contains("name=rootless")
    }

    /// `layer` is a place for a text, or for what is written to an overlay.
    fn volume(&self, mount: &Mount, layer: &Path) -> Result<OsString> {
        let text = |path: &Path| match path.to_str().filter(|text| !text.contains([':', ','])) {
            Some(text) => Ok(text.to_owned()),
            None => Err(Error::unavailable(
                format!("{} cannot mount {}", self.name(), path.display()),
                "Use a path with no colon or comma in it",
            )),
        };
        // `z` lets containers read a path where SELinux is on. Every source is Reflex's own.
        let (source, options) = match &mount.source {
            Source::ReadOnly(path) => (path, "ro,z".to_owned()),
            Source::Writable(path) => (path, "z".to_owned()),
            Source::Text(content) => {
                fs::write(layer, content)?;
                fs::set_permissions(layer, PermissionsExt::from_mode(0o644))?;
                (&layer.to_owned(), "ro,z".to_owned())
            }
            Source::Layers(paths) => {
                let (upper, work) = (layer.join("upper"), layer.join("work"));
                [&upper, &work].into_iter().try_for_each(fs::create_dir_all)?;
                if let Some(user) = self.foreign_owner() {
                    Folder::open(layer)?.hand_over(user)?;
                }
                (&paths[0], format!("O,upperdir={},workdir={}", text(&upper)?, text(&work)?))
            }
        };
        Ok(format!("{}:{}:{options}", text(source)?, text(&mount.target)?).into())
    }
}

/// What `command` prints, or else its complaint.
pub(super) fn ask(command: &mut Command) -> std::result::Result<String, String> {
    let output = command.stdin(Stdio::null()).output().map_err(|error| error.to_string())?;
    let text = |bytes| String::from_utf8_lossy(bytes).trim().to_owned();
    if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
}
