//! Systems without namespaces or overlays, such as macOS.

use std::io;
use std::path::Path;

pub use tempfile::tempfile as nameless_file;

pub const HAS_NAMESPACES: bool = false;

pub fn system_call_filter() -> io::Result<Vec<u8>> {
    Err(io::ErrorKind::Unsupported.into())
}

pub fn white_out(_: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
