//! What bubblewrap and overlays need from the kernel.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use rustix::fs::{CWD, FileType, MemfdFlags, Mode, memfd_create, mknodat};

pub const HAS_NAMESPACES: bool = true;

pub fn system_call_filter() -> io::Result<Vec<u8>> {
    super::seccomp::program().map_err(io::Error::other)
}

pub fn nameless_file() -> io::Result<File> {
    Ok(memfd_create("reflex", MemfdFlags::CLOEXEC)?.into())
}

/// Makes what hides `path` in an overlay. Anyone may make this one device, since Linux 5.8.
pub fn white_out(path: &Path) -> io::Result<()> {
    let make = || mknodat(CWD, path, FileType::CharacterDevice, Mode::empty(), 0);
    if make().is_err() {
        fs::create_dir_all(path.parent().unwrap_or(path))?;
        make()?;
    }
    Ok(())
}
