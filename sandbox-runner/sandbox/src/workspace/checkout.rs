//! A working tree's tracked and unignored files: under a mask that hides the rest, or else copied.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

use rayon::prelude::*;
use reflex_git::Repo;

use crate::mount::first_link;
use crate::{Error, Result};

pub struct Checkout {
    pub root: PathBuf,
    pub files: Vec<PathBuf>,
}

/// What is really there. The index also lists deleted files, and those of a folder that has
/// since become a link.
enum Found {
    Folder,
    File,
    Link,
    Unlisted,
}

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

impl Checkout {
    /// Fills `mask` with an overlay's whiteouts: for all that is not listed, and for whatever is
    /// in the way of a mount at one of `places`.
    pub fn mask(&self, mask: &Path, places: &[PathBuf]) -> Result<()> {
        fs::create_dir_all(mask)?;
        self.visit(Path::new(""), &|path, found| match found {
            Found::Folder => Ok(()),
            Found::File | Found::Link if !places.iter().any(|place| place.starts_with(path)) => {
                Ok(())
            }
            _ => white_out(&mask.join(path)),
        })
    }

    pub fn copy(&self, into: &Path) -> Result<()> {
        self.visit(Path::new(""), &|path, found| {
            let (source, target) = (self.root.join(path), into.join(path));
            match found {
                Found::Folder => fs::create_dir_all(target),
                Found::File => fs::copy(source, target).map(drop),
                Found::Link => symlink(fs::read_link(source)?, target),
                Found::Unlisted => Ok(()),
            }
        })
    }

    /// Visits each entry of every folder that holds listed files, parents first.
    fn visit(
        &self,
        prefix: &Path,
        visit: &(dyn Fn(&Path, Found) -> io::Result<()> + Sync),
    ) -> Result<()> {
        // Bytes, because hashing a `Path` parses it.
        let mut folders: HashMap<&[u8], Vec<&[u8]>> = HashMap::from([(&b""[..], Vec::new())]);
        for file in &self.files {
            let (mut dir, name) = split(file.as_os_str().as_bytes());
            let is_new = !folders.contains_key(dir);
            folders.entry(dir).or_default().push(name);
            while is_new && !dir.is_empty() {
                dir = split(dir).0;
                folders.entry(dir).or_default();
            }
        }
        self.visit_folder(Path::new(""), prefix, &folders, visit)
    }

    fn visit_folder(
        &self,
        dir: &Path,
        prefix: &Path,
        folders: &HashMap<&[u8], Vec<&[u8]>>,
        visit: &(dyn Fn(&Path, Found) -> io::Result<()> + Sync),
    ) -> Result<()> {
        let failed = |path: &Path, cause| Error::Copy { path: prefix.join(path), cause };
        let mut listed = folders[dir.as_os_str().as_bytes()].clone();
        listed.sort_unstable();
        let mut inner = Vec::new();
        for entry in fs::read_dir(self.root.join(dir)).map_err(|cause| failed(dir, cause))? {
            let entry = entry?;
            let (name, kind) = (entry.file_name(), entry.file_type()?);
            let is_listed = listed.binary_search(&name.as_bytes()).is_ok();
            let path = dir.join(name);
            let holds_files = kind.is_dir() && folders.contains_key(path.as_os_str().as_bytes());
            let nested = (is_listed && kind.is_dir()).then(|| submodule(&self.root, &path));
            let nested = nested.transpose()?.flatten();
            let found = match is_listed {
                _ if holds_files || nested.is_some() => Found::Folder,
                true if kind.is_file() => Found::File,
                true if kind.is_symlink() => Found::Link,
                _ => Found::Unlisted,
            };
            let whole = if prefix.as_os_str().is_empty() { &path } else { &prefix.join(&path) };
            visit(whole, found).map_err(|cause| failed(&path, cause))?;
            if let Some(repo) = nested {
                Self { root: self.root.join(&path), files: list(&repo)? }.visit(whole, visit)?;
            } else if holds_files {
                inner.push(path);
            }
        }
        inner.par_iter().try_for_each(|dir| self.visit_folder(dir, prefix, folders, visit))
    }
}

/// A path's folder and name.
fn split(path: &[u8]) -> (&[u8], &[u8]) {
    let slash = path.iter().rposition(|&byte| byte == b'/');
    slash.map_or((b"", path), |at| (&path[..at], &path[at + 1..]))
}

/// Anyone may make this one device, since Linux 5.8.
#[cfg(target_os = "linux")]
fn white_out(path: &Path) -> io::Result<()> {
    use rustix::fs::{CWD, FileType, Mode, mknodat};
    let make = || mknodat(CWD, path, FileType::CharacterDevice, Mode::empty(), 0);
    if make().is_err() {
        fs::create_dir_all(path.parent().unwrap_or(path))?;
        make()?;
    }
    Ok(())
}

#[cfg(not(target_os = "linux"))]
fn white_out(_: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
