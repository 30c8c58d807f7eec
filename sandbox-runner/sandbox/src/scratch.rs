//! A private folder that is removed whatever a task left in it, and however Reflex ends.

use std::fs::{self, DirBuilder, File};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, io};

use crate::{Error, Result};

pub struct Scratch {
    dir: PathBuf,
    /// Held for as long as the folder is in use. The kernel lets go when the process dies.
    _lock: File,
}

impl Scratch {
    pub fn new() -> Result<Self> {
        Self::create().map_err(Error::NoScratch)
    }

    pub fn join(&self, name: &str) -> PathBuf {
        self.dir.join(name)
    }

    fn create() -> io::Result<Self> {
        let parent = private_parent()?;
        // Keeps others from taking the new folder for abandoned before it is locked.
        let turn = File::open(&parent)?;
        turn.lock()?;
        let abandoned: Vec<_> =
            fs::read_dir(&parent)?.flatten().filter_map(|e| Self::claim(e.path()).ok()).collect();
        let scratch = Self::claim(tempfile::tempdir_in(&parent)?.keep());
        drop((turn, abandoned));
        scratch
    }

    fn claim(dir: PathBuf) -> io::Result<Self> {
        let lock = File::open(&dir)?;
        lock.try_lock()?;
        Ok(Self { dir, _lock: lock })
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if fs::remove_dir_all(&self.dir).is_err() {
            // Tests often leave read-only folders behind. `chmod -R` follows no link that it meets.
            let _ = Command::new("chmod").args(["-R", "u+rwx", "--"]).arg(&self.dir).output();
            let _ = fs::remove_dir_all(&self.dir);
        }
    }
}

/// The folder that holds this user's scratch folders, and that nobody else can enter.
fn private_parent() -> io::Result<PathBuf> {
    let user = rustix::process::geteuid().as_raw();
    let dir = env::temp_dir().canonicalize()?.join(format!("reflex-sandboxes-{user}"));
    DirBuilder::new().recursive(true).mode(0o700).create(&dir)?;
    if is_private(&dir, user)? {
        return Ok(dir);
    }
    Err(io::Error::other(format!("{} is not a private folder of this user", dir.display())))
}

fn is_private(dir: &Path, user: u32) -> io::Result<bool> {
    let about = dir.symlink_metadata()?;
    Ok(about.is_dir() && about.uid() == user && about.mode() & 0o077 == 0)
}
