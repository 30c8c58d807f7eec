//! The ways to start the guest in isolation. After that, they are all the same.

mod bubblewrap;
mod container;
mod image;
mod runsc;

use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use self::bubblewrap::Bubblewrap;
pub(crate) use self::container::Container;
pub use self::image::Image;
use self::runsc::Runsc;
use crate::mount::Mount;
use crate::{Enforcement, Engine, Error, Isolation, Limit, Limits, Result, Settings, scratch};

pub const HOST_NAME: &str = "sandbox";
/// The user and group that a task runs as where there is no image, whoever runs Reflex.
const USER_ID: u32 = 1000;
const GUEST_PATH: &str = "/run/reflex/guest";
const GUEST: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/guest"));

#[derive(Clone, Debug)]
pub enum Backend {
    Bubblewrap(Bubblewrap),
    Container(Container),
    Runsc(Runsc),
}

/// One sandbox, as any back end is asked for it.
pub struct Blueprint<'a> {
    /// Sorted.
    pub mounts: &'a [Mount],
    pub scratch: &'a Path,
    pub limits: &'a Limits,
    /// Whether the guest is given this process's standard streams.
    pub host_streams: bool,
}

impl Blueprint<'_> {
    fn name(&self) -> String {
        format!("reflex-{}", self.scratch.file_name().unwrap_or_default().display())
    }
}

pub struct Launcher {
    pub start: Command,
    /// Ends a sandbox whose guest no longer answers, where killing `start` does not.
    pub force_stop: Option<Command>,
}

impl Backend {
    pub fn choose(settings: &Settings) -> Result<Self> {
        Ok(match settings.isolation() {
            Isolation::Bubblewrap => Self::Bubblewrap(Bubblewrap::find()?),
            Isolation::Gvisor if settings.engine == Some(Engine::Runsc) => {
                Self::Runsc(Runsc::find()?)
            }
            isolation => {
                Self::Container(Container::find(settings, isolation == Isolation::Gvisor)?)
            }
        })
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Bubblewrap(_) => "bubblewrap",
            Self::Container(container) => container.name(),
            Self::Runsc(_) => "gVisor",
        }
    }

    /// The user and group inside.
    pub fn user(&self) -> (u32, u32) {
        match self {
            Self::Bubblewrap(_) | Self::Runsc(_) => (USER_ID, USER_ID),
            Self::Container(container) => container.user(),
        }
    }

    /// The host's user who must own what a task writes, unless that is the current one.
    pub fn foreign_owner(&self) -> Option<u32> {
        match self {
            Self::Bubblewrap(_) | Self::Runsc(_) => None,
            Self::Container(container) => container.foreign_owner(),
        }
    }

    pub fn enforcement(&self, limit: Limit) -> Enforcement {
        match (self, limit) {
            (_, Limit::Time | Limit::Output) => Enforcement::Exact,
            (Self::Bubblewrap(_), Limit::Processes) if bubblewrap::can_cap_processes() => {
                Enforcement::Capped
            }
            (Self::Container(container), Limit::Memory) if container.controls("memory") => {
                Enforcement::Capped
            }
            (Self::Container(container), Limit::Processes) if container.controls("pids") => {
                Enforcement::Capped
            }
            _ => Enforcement::Sampled,
        }
    }

    pub fn launcher(&self, blueprint: &Blueprint) -> Result<Launcher> {
        let guest = Mount::read_only(install_guest()?, GUEST_PATH);
        let Limits { memory, processes, disk, .. } = blueprint.limits;
        let is_bubblewrap = matches!(self, Self::Bubblewrap(_));
        let caps_processes = is_bubblewrap && bubblewrap::can_cap_processes();
        let ceiling = if caps_processes { blueprint.limits.process_ceiling() } else { 0 };
        let numbers =
            [memory.0, (*processes).into(), ceiling, disk.0, blueprint.host_streams.into()];
        let numbers = numbers.map(|number| number.to_string());
        // bubblewrap keeps the writes to all of its overlays in one tmpfs.
        let overlay = blueprint.mounts.iter().find(|mount| is_bubblewrap && mount.is_layered());
        let mut launcher = match self {
            Self::Bubblewrap(bubblewrap) => bubblewrap.launcher(blueprint, &guest)?,
            Self::Container(container) => container.launcher(blueprint, &guest)?,
            Self::Runsc(runsc) => return runsc.launcher(blueprint, &guest, &numbers),
        };
        launcher.start.args(numbers).args(overlay.map(|mount| &mount.target));
        Ok(launcher)
    }

    /// The error for a sandbox that did not start, from what its launcher printed.
    pub fn diagnose(&self, complaint: &str) -> Error {
        let advice = match self {
            Self::Bubblewrap(_) => bubblewrap::advice(complaint),
            Self::Container(container) => container.advice(complaint),
            Self::Runsc(_) => runsc::advice(complaint),
        };
        Error::unavailable(format!("{} cannot start one ({complaint})", self.name()), advice)
    }
}

/// Writes the guest to a file, once for each user and version.
fn install_guest() -> Result<PathBuf> {
    if GUEST.is_empty() {
        let target = format!("{}-unknown-linux-musl", std::env::consts::ARCH);
        let advice = format!("Run `rustup target add {target}`, and build Reflex again");
        return Err(Error::unavailable("this build has no program for Linux containers", advice));
    }
    let dir = scratch::user_dir()?;
    let path = dir.join(concat!("guest-", env!("GUEST_HASH")));
    if !fs::metadata(&path).is_ok_and(|about| about.len() == GUEST.len() as u64) {
        let mut file = tempfile::NamedTempFile::new_in(&dir)?;
        file.write_all(GUEST)?;
        file.as_file().set_permissions(Permissions::from_mode(0o555))?;
        file.into_temp_path().persist(&path).map_err(|failure| failure.error)?;
    }
    Ok(path)
}
