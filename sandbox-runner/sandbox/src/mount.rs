//! What a sandbox sees of the host's files, whatever launches it.

use std::path::{Path, PathBuf};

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
    /// A read-only file with this content.
    Text(Vec<u8>),
    /// Folders seen through each other, lowest first. Writes end with the sandbox.
    Layers(Vec<PathBuf>),
}

impl Mount {
    pub fn read_only(source: impl Into<PathBuf>, target: impl Into<PathBuf>) -> Self {
        Self { target: target.into(), source: Source::ReadOnly(source.into()) }
    }

    pub fn writable(source: impl Into<PathBuf>, target: impl Into<PathBuf>) -> Self {
        Self { target: target.into(), source: Source::Writable(source.into()) }
    }

    pub fn layers(sources: Vec<PathBuf>, target: impl Into<PathBuf>) -> Self {
        Self { target: target.into(), source: Source::Layers(sources) }
    }

    pub fn is_layered(&self) -> bool {
        matches!(self.source, Source::Layers(_))
    }
}

/// The host's programs and libraries. Those that exist are read-only where there is no image.
pub const SYSTEM: &[&str] = &["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store"];

/// The parts of `/etc` that programs need in order to start. The rest may hold credentials.
pub const SYSTEM_SETTINGS: [&str; 9] = [
    "/etc/alternatives",
    "/etc/fonts",
    "/etc/ld.so.cache",
    "/etc/mime.types",
    "/etc/os-release",
    "/etc/pki/ca-trust/extracted",
    "/etc/protocols",
    "/etc/services",
    "/etc/ssl/certs",
];
/// Debian's `chromium` does not start unless this folder holds a file.
pub const CHROMIUM_SETTINGS: &str = "/etc/chromium.d/README";

/// The outermost part of `path` below `root` that is a symbolic link, if one is.
pub fn first_link<'a>(root: &Path, path: &'a Path) -> Option<&'a Path> {
    let parts = path.ancestors().filter(|part| !part.as_os_str().is_empty());
    parts.filter(|part| root.join(part).is_symlink()).last()
}
