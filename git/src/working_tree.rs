//! Stores the files on disk as a tree.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::thread;

use crate::tree::ScratchIndex;
use crate::{Oid, Repo, Result, joined};

/// A larger file that nobody added is data, and a copy of each version of it would fill `.git`.
pub const MAX_UNTRACKED_BYTES: u64 = 8 << 20;

impl Repo {
    /// Stores the tracked and unignored files as they are now, but for large untracked ones.
    pub fn working_tree(&self) -> Result<Oid> {
        Ok(self.store_files()?.0)
    }

    /// The tree, and the paths that were too large for it.
    pub(crate) fn store_files(&self) -> Result<(Oid, Vec<String>)> {
        let index = ScratchIndex::copy_of_real(self)?;
        let untracked = thread::scope(|scope| {
            let tracked = scope.spawn(|| index.git("add").arg("--update").bytes());
            let untracked = self.git("ls-files").args(["-z", "--others", "--exclude-standard"]);
            let untracked = untracked.bytes();
            joined(tracked).and(untracked)
        })?;
        let (mut wanted, mut too_large) = (Vec::new(), Vec::new());
        for path in untracked.split(|&byte| byte == 0).filter(|path| !path.is_empty()) {
            match self.root().join(OsStr::from_bytes(path)).symlink_metadata() {
                // A folder is listed only if it is a repository of its own.
                Ok(about) if about.is_dir() => {}
                Ok(about) if about.len() > MAX_UNTRACKED_BYTES => {
                    too_large.push(String::from_utf8_lossy(path).into_owned());
                }
                _ => wanted.extend([path, b"\0"].concat()),
            }
        }
        if !wanted.is_empty() {
            let add = index.git("update-index").args(["--add", "--remove", "--replace"]);
            add.args(["-z", "--stdin"]).input(wanted).bytes()?;
        }
        Ok((index.write_tree()?, too_large))
    }
}
