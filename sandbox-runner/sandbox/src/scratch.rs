//! A private folder that is removed whatever a task left in it, and however Reflex ends.

use std::fs::{self, DirBuilder, File};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, io};

use crate::walk::Folder;
use crate::{Error, Result};

pub struct Scratch {
    dir: PathBuf,
    /// Held for as long as the folder is in use. The kernel lets go when the process dies.
    lock: File,
}

impl Scratch {
    pub fn new() -> Result<Self> {
        Self::within(&user_dir()?.join("tasks")).map_err(Error::NoScratch)
    }

    /// A new folder in `parent`, which is cleared of those that were abandoned.
    pub fn within(parent: &Path) -> io::Result<Self> {
        fs::create_dir_all(parent)?;
        // Keeps others from taking the new folder for abandoned before it is locked.
        let turn = File::open(parent)?;
        turn.lock()?;
        let abandoned: Vec<_> =
            fs::read_dir(parent)?.flatten().filter_map(|e| Self::claim(e.path()).ok()).collect();
        let scratch = Self::claim(
            tempfile::Builder::new().prefix("").rand_bytes(12).tempdir_in(parent)?.keep(),
        );
        drop((turn, abandoned));
        scratch
    }

    pub fn path(&self) -> &Path {
        &self.dir
    }

    /// Makes the folder `name` in this one.
    pub fn folder(&self, name: impl AsRef<Path>) -> io::Result<PathBuf> {
        let folder = self.dir.join(name);
        fs::create_dir_all(&folder).map(|()| folder)
    }

    /// Keeps the folder for other processes to use, until the next `within` finds it unlocked.
    pub fn share(mut self) -> io::Result<(PathBuf, File)> {
        // The lock is let go for a moment as it changes.
        let turn = File::open(self.dir.parent().unwrap_or(&self.dir))?;
        turn.lock()?;
        self.lock.lock_shared()?;
        let lock = self.lock.try_clone()?;
        Ok((std::mem::take(&mut self.dir), lock))
    }

    fn claim(dir: PathBuf) -> io::Result<Self> {
        let lock = File::open(&dir)?;
        lock.try_lock()?;
        Ok(Self { dir, lock })
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if !self.dir.as_os_str().is_empty() {
            remove(&self.dir);
        }
    }
}

/// Removes a folder that a task wrote and can no longer write.
pub fn remove(dir: &Path) {
    let emptied = Folder::open(dir).and_then(|top| top.walk(&mut Folder::remove));
    if emptied.and_then(|()| fs::remove_dir(dir)).is_err() && dir.exists() {
        // Tasks leave read-only and very deep folders behind. These follow no link that they meet.
        let _ = Command::new("chmod").args(["-R", "u+rwx"]).arg(dir).output();
        let _ = Command::new("rm").args(["-rf", "--"]).arg(dir).output();
    }
}

/// This user's folder for sandboxes, which nobody else can enter.
pub fn user_dir() -> Result<PathBuf> {
    let name = format!("reflex-sandbox-{}", rustix::process::geteuid().as_raw());
    private(&env::temp_dir().join(name)).map_err(Error::NoScratch)
}

/// Makes `dir` if need be, and returns its real path. A task's files must stay out of other
/// users' reach, because it can make them set-user-id.
pub fn private(dir: &Path) -> io::Result<PathBuf> {
    fs::create_dir_all(dir.parent().unwrap_or(dir))?;
    DirBuilder::new().recursive(true).mode(0o700).create(dir)?;
    let about = dir.symlink_metadata()?;
    if about.is_dir()
        && about.uid() == rustix::process::geteuid().as_raw()
        && about.mode() & 0o077 == 0
    {
        return dir.canonicalize();
    }
    Err(io::Error::other(format!("{} is not a private folder of this user", dir.display())))
}

/// The room on the disk that holds `dir`, unless its file system does not tell.
pub fn free_bytes(dir: &Path) -> Option<u64> {
    let disk = rustix::fs::statvfs(dir).ok().filter(|disk| disk.f_blocks > 0)?;
    Some(disk.f_bavail.saturating_mul(disk.f_frsize))
}
