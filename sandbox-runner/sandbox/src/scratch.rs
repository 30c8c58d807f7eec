//! A private folder that is removed whatever a task left in it.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Error, Result};

pub struct Scratch(PathBuf);

impl Scratch {
    pub fn new() -> Result<Self> {
        let dir = tempfile::Builder::new()
            .prefix("reflex-sandbox-")
            .permissions(Permissions::from_mode(0o700))
            .tempdir();
        Ok(Self(dir.map_err(Error::NoScratch)?.keep()))
    }

    pub fn join(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        remove(&self.0);
    }
}

fn remove(dir: &Path) {
    if fs::remove_dir_all(dir).is_err() {
        // Tests often leave read-only folders behind. `chmod -R` follows no link that it meets.
        let _ = Command::new("chmod").args(["-R", "u+rwx", "--"]).arg(dir).output();
        let _ = fs::remove_dir_all(dir);
    }
}
