//! The user's settings files, and writing a file in one step.

mod settings;

use std::io::{self, Write};
use std::path::Path;

pub use settings::{SettingsFile, config_folder, parse_settings};
use tempfile::NamedTempFile;

/// A reader finds the old content or the new, never a part. Only its owner can read the file.
pub fn replace(path: &Path, content: &[u8]) -> io::Result<()> {
    let mut draft = NamedTempFile::new_in(path.parent().ok_or(io::ErrorKind::IsADirectory)?)?;
    draft.write_all(content)?;
    draft.persist(path).map(drop).map_err(|failure| failure.error)
}
