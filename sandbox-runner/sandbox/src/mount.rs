//! What a sandbox sees of the host's files, whatever launches it.

use std::path::{Path, PathBuf};

use crate::{Error, Result};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mount {
    /// The path inside. It comes first, so that sorted mounts have parents before children.
    pub target: PathBuf,
    pub source: Source,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    ReadOnly(PathBuf),
    Writable(PathBuf),
    /// An empty, writable folder that ends with the task.
    Empty,
}

impl Mount {
    pub fn read_only(source: impl Into<PathBuf>, target: impl Into<PathBuf>) -> Self {
        Self { target: target.into(), source: Source::ReadOnly(source.into()) }
    }

    pub fn writable(source: impl Into<PathBuf>, target: impl Into<PathBuf>) -> Self {
        Self { target: target.into(), source: Source::Writable(source.into()) }
    }

    pub fn empty(target: impl Into<PathBuf>) -> Self {
        Self { target: target.into(), source: Source::Empty }
    }
}

/// The host's programs and libraries. Those that exist are read-only in every sandbox.
pub const SYSTEM: &[&str] = &["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store"];

/// The parts of `/etc` that programs need in order to start. The rest may hold credentials.
pub const SYSTEM_SETTINGS: &[&str] = &[
    "/etc/alternatives",
    "/etc/ld.so.cache",
    "/etc/mime.types",
    "/etc/os-release",
    "/etc/protocols",
    "/etc/services",
    "/etc/ssl/certs",
];

/// Refuses mounts that a link among untrusted files would send somewhere else.
pub fn refuse_links(mounts: &[Mount]) -> Result<()> {
    for outer in mounts {
        let Source::Writable(files) = &outer.source else { continue };
        for inner in mounts {
            if let Ok(inside) = inner.target.strip_prefix(&outer.target)
                && let Some(link) = first_link(files, inside)
            {
                return Err(Error::LinkInTheWay(link.to_owned()));
            }
        }
    }
    Ok(())
}

/// The outermost part of `path` below `root` that is a symbolic link, if one is.
pub fn first_link<'a>(root: &Path, path: &'a Path) -> Option<&'a Path> {
    let parts = path.ancestors().filter(|part| !part.as_os_str().is_empty());
    parts.filter(|part| root.join(part).is_symlink()).last()
}
