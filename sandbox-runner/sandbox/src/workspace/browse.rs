//! Looking through a session's files from outside, which needs no program in the image.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use ignore::gitignore::Gitignore;
use rayon::prelude::*;
use rustix::fs::FileType;

use super::git_files::{ignore_rules, is_ignored};
use super::stamps::Stamps;
use crate::walk::{Entry, Folder};

/// A file or a link, as it is now.
pub struct SeenFile<'a> {
    /// From the repository's top.
    pub path: PathBuf,
    pub is_link: bool,
    folder: &'a Folder,
    name: &'a OsStr,
}

impl SeenFile<'_> {
    /// Its exact bytes, not redacted. `None` for a link, a larger file, or one that has gone.
    pub fn read(&self, max_bytes: u64) -> Option<Vec<u8>> {
        let file = self.folder.file(self.name).ok()?;
        let size = Some(file.metadata().ok()?.len()).filter(|&size| size <= max_bytes)?;
        let mut bytes = Vec::with_capacity(size as usize);
        file.take(size).read_to_end(&mut bytes).ok()?;
        Some(bytes)
    }
}

pub(super) struct Browse<'a, T> {
    pub stamps: &'a Stamps,
    pub known_folders: OnceLock<HashSet<&'a Path>>,
    pub within: &'a Path,
    pub look: &'a (dyn Fn(&SeenFile) -> Option<T> + Sync),
}

impl<T: Send> Browse<'_, T> {
    /// `above` are the rules of the folders above this one. What cannot be read is passed over.
    pub fn of(&self, folder: &Folder, above: &[&Gitignore], in_ignored: bool) -> Vec<T> {
        let mut entries = folder.entries().unwrap_or_default();
        entries.sort_unstable_by(|one, other| one.name.cmp(&other.name));
        let own = ignore_rules(folder);
        let rules = [above, &[&own]].concat();
        let visit = |entry: &Entry| {
            let (path, is_folder) =
                (folder.path.join(&entry.name), entry.kind == FileType::Directory);
            if !(path.starts_with(self.within) || self.within.starts_with(&path))
                || entry.name == ".git"
            {
                return None;
            }
            let is_ignored = || in_ignored || is_ignored(&rules, &path, is_folder);
            if is_folder {
                let is_ignored = is_ignored();
                let is_shown = !is_ignored
                    || self
                        .known_folders
                        .get_or_init(|| self.stamps.folders().collect())
                        .contains(&*path);
                let inner = is_shown.then(|| folder.folder(&entry.name).ok())??;
                return Some(self.of(&inner, &rules, is_ignored));
            }
            let is_shown = path.starts_with(self.within)
                && (self.stamps.0.contains_key(&path) || !is_ignored());
            let file = SeenFile {
                path,
                is_link: entry.kind == FileType::Symlink,
                folder,
                name: &entry.name,
            };
            Some(vec![is_shown.then(|| (self.look)(&file))??])
        };
        entries.par_iter().filter_map(visit).flatten_iter().collect()
    }
}
