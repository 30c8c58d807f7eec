//! A working tree's entries, each with whether git lists it as tracked or unignored.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::fs::{self, FileType};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use reflex_git::Repo;

use crate::mount::first_link;
use crate::{Error, Result};

/// One folder that holds listed files.
pub struct Listing<'a> {
    /// The innermost repository that it is in.
    pub repo: &'a Repo,
    /// From the top of the outermost one.
    pub path: &'a Path,
    pub entries: &'a [Entry],
}

pub struct Entry {
    pub name: OsString,
    pub kind: FileType,
    pub found: Found,
}

/// What is really there. The index also lists deleted files, and those of a folder that has
/// since become a link.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Found {
    Folder,
    File,
    Link,
    Unlisted,
}

type Visit<'a> = &'a (dyn Fn(&Listing) -> io::Result<()> + Sync);

pub fn list(repo: &Repo) -> Result<Vec<PathBuf>> {
    let listing =
        repo.git("ls-files").args(["-z", "--cached", "--others", "--exclude-standard"]).bytes()?;
    let paths = listing.split(|&byte| byte == 0).filter(|path| !path.is_empty());
    // A nested repository is listed with a final slash.
    Ok(paths
        .map(|path| OsStr::from_bytes(path.strip_suffix(b"/").unwrap_or(path)).into())
        .collect())
}

/// The repository that is checked out at `path` below `checkout`, if one is.
pub fn submodule(checkout: &Path, path: &Path) -> Result<Option<Repo>> {
    let dir = checkout.join(path);
    let is_there = first_link(checkout, path).is_none() && dir.join(".git").exists();
    Ok(is_there.then(|| Repo::discover(&dir)).transpose()?)
}

/// Visits every folder that holds some of the listed `files`, and those of nested repositories,
/// parents first.
pub fn visit(repo: &Repo, files: &[PathBuf], visit: Visit) -> Result<()> {
    Walk::new(repo, files, Path::new(""), visit).folder(Path::new(""))
}

struct Walk<'a> {
    repo: &'a Repo,
    /// Where `repo` is in the outermost repository.
    prefix: &'a Path,
    /// The listed names in each folder. Bytes, because hashing a `Path` parses it.
    folders: HashMap<&'a [u8], Vec<&'a [u8]>>,
    visit: Visit<'a>,
}

impl<'a> Walk<'a> {
    fn new(repo: &'a Repo, files: &'a [PathBuf], prefix: &'a Path, visit: Visit<'a>) -> Self {
        let mut folders: HashMap<&[u8], Vec<&[u8]>> = HashMap::from([(&b""[..], Vec::new())]);
        for file in files {
            let (mut dir, name) = split(file.as_os_str().as_bytes());
            let is_new = !folders.contains_key(dir);
            folders.entry(dir).or_default().push(name);
            while is_new && !dir.is_empty() {
                dir = split(dir).0;
                folders.entry(dir).or_default();
            }
        }
        Self { repo, prefix, folders, visit }
    }

    fn folder(&self, dir: &Path) -> Result<()> {
        let (root, path) = (self.repo.root(), &self.prefix.join(dir));
        let failed = |cause| Error::Copy { path: path.clone(), cause };
        let mut listed = self.folders[dir.as_os_str().as_bytes()].clone();
        listed.sort_unstable();
        let (mut entries, mut inner) = (Vec::new(), Vec::new());
        for entry in fs::read_dir(root.join(dir)).map_err(failed)? {
            let entry = entry?;
            let (name, kind) = (entry.file_name(), entry.file_type()?);
            let mut found = match listed.binary_search(&name.as_bytes()).is_ok() {
                true if kind.is_file() => Found::File,
                true if kind.is_symlink() => Found::Link,
                true if kind.is_dir() => Found::Folder,
                _ => Found::Unlisted,
            };
            if kind.is_dir() {
                let folder = dir.join(&name);
                let nested = (found == Found::Folder).then(|| submodule(root, &folder));
                let nested = nested.transpose()?.flatten();
                found = Found::Unlisted;
                if nested.is_some() || self.folders.contains_key(folder.as_os_str().as_bytes()) {
                    found = Found::Folder;
                    inner.push((folder, nested));
                }
            }
            entries.push(Entry { name, kind, found });
        }
        (self.visit)(&Listing { repo: self.repo, path, entries: &entries }).map_err(failed)?;
        inner.par_iter().try_for_each(|(folder, nested)| match nested {
            None => self.folder(folder),
            Some(repo) => Walk::new(repo, &list(repo)?, &self.prefix.join(folder), self.visit)
                .folder(Path::new("")),
        })
    }
}

/// A path's folder and name.
fn split(path: &[u8]) -> (&[u8], &[u8]) {
    let slash = path.iter().rposition(|&byte| byte == b'/');
    slash.map_or((b"", path), |at| (&path[..at], &path[at + 1..]))
}
