//! A throwaway copy of one version of a repository.
//!
//! A task can write all of it, so afterwards the host runs nothing there and follows no link.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use reflex_git::{EntryKind, Oid, Repo};
use rustix::fs::{Mode, OFlags};

use crate::bubblewrap::{HOST_NAME, USER_ID};
use crate::mount::{Mount, first_link};
use crate::scratch::Scratch;
use crate::task::HOME_DIR;
use crate::{Error, REPORTS_DIR, Result, Toolchains};

const MAX_REPORT_BYTES: u64 = 256 << 20;

pub struct Workspace {
    scratch: Scratch,
    pub(crate) toolchains: Toolchains,
}

impl Workspace {
    /// The files of `tree`, with the submodules that the toolchains' checkout has fetched.
    pub fn of_tree(repo: &Repo, tree: &Oid, toolchains: &Toolchains) -> Result<Self> {
        let workspace = Self::empty(toolchains.clone())?;
        export(repo, tree, &workspace.files(), toolchains.checkout())?;
        workspace.make_way()
    }

    /// The tracked and unignored files of `repo`'s working tree, as they are now.
    pub fn of_checkout(repo: &Repo) -> Result<Self> {
        let paths = unignored_files(repo)?;
        let workspace = Self::empty(Toolchains::find(Some(repo.root()), &paths)?)?;
        copy_files(repo.root(), &paths, &workspace.files())?;
        workspace.make_way()
    }

    /// The names and contents of the regular files that a task left in [`REPORTS_DIR`], by name.
    pub fn reports(&self) -> Result<Vec<(String, Vec<u8>)>> {
        let mut reports = Vec::new();
        let mut room = MAX_REPORT_BYTES;
        for entry in fs::read_dir(self.scratch.join("reports"))? {
            let entry = entry?;
            // NONBLOCK, because opening a named pipe would wait for a writer.
            let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
            let Ok(file) = rustix::fs::open(entry.path(), flags, Mode::empty()).map(File::from)
            else {
                continue;
            };
            let about = file.metadata()?;
            if !about.is_file() {
                continue;
            }
            let name = entry.file_name().to_string_lossy().into_owned();
            let Some(left) = room.checked_sub(about.len()) else {
                return Err(Error::ReportTooLarge { name, limit: MAX_REPORT_BYTES });
            };
            room = left;
            let mut content = Vec::with_capacity(about.len() as usize);
            file.take(about.len()).read_to_end(&mut content)?;
            reports.push((name, content));
        }
        reports.sort();
        Ok(reports)
    }

    /// Makes the folder `dir`, which is missing if it is empty or ignored in the checkout.
    pub(crate) fn make_dir(&self, dir: &Path) -> Result<()> {
        if first_link(&self.files(), dir).is_none() {
            fs::create_dir_all(self.files().join(dir))?;
        }
        Ok(())
    }

    /// Everything that a task in this workspace sees besides the system.
    pub(crate) fn mounts(&self) -> Vec<Mount> {
        let own = [
            Mount::writable(self.files(), self.toolchains.root()),
            Mount::writable(self.scratch.join("reports"), REPORTS_DIR),
            Mount::writable(self.scratch.join("home"), HOME_DIR),
        ];
        let settings = ["passwd", "group", "hosts"]
            .map(|name| Mount::read_only(self.scratch.join(name), Path::new("/etc").join(name)));
        own.into_iter().chain(settings).chain(self.toolchains.mounts().cloned()).collect()
    }

    /// Runs `run` with a host file for a task to write to, and says whether it did.
    pub(crate) fn with_marker<T>(&self, run: impl FnOnce(&Path) -> Result<T>) -> Result<(T, bool)> {
        let marker = self.scratch.join("started");
        fs::write(&marker, "")?;
        let value = run(&marker)?;
        Ok((value, fs::metadata(&marker)?.len() > 0))
    }

    fn empty(toolchains: Toolchains) -> Result<Self> {
        let scratch = Scratch::new()?;
        for dir in ["files", "reports", "home"] {
            fs::create_dir(scratch.join(dir))?;
        }
        let user = format!("sandbox:x:{USER_ID}:{USER_ID}::{HOME_DIR}:/bin/sh\n");
        fs::write(scratch.join("passwd"), user)?;
        fs::write(scratch.join("group"), format!("sandbox:x:{USER_ID}:\n"))?;
        let hosts = format!("127.0.0.1 localhost {HOST_NAME}\n::1 localhost\n");
        fs::write(scratch.join("hosts"), hosts)?;
        for (path, content) in toolchains.home_files() {
            let file = scratch.join("home").join(path);
            fs::create_dir_all(file.parent().expect("it is below the home folder"))?;
            fs::write(file, content)?;
        }
        Ok(Self { scratch, toolchains })
    }

    /// Removes links from where dependencies go. The pattern `node_modules/` ignores no link, so
    /// a linked dependency folder is often part of the version.
    fn make_way(self) -> Result<Self> {
        for mount in self.toolchains.mounts() {
            if let Ok(path) = mount.target.strip_prefix(self.toolchains.root())
                && let Some(link) = first_link(&self.files(), path)
            {
                fs::remove_file(self.files().join(link))?;
            }
        }
        Ok(self)
    }

    fn files(&self) -> PathBuf {
        self.scratch.join("files")
    }
}

fn export(repo: &Repo, tree: &Oid, into: &Path, checkout: Option<&Path>) -> Result<()> {
    repo.export(tree, into)?;
    let Some(checkout) = checkout.filter(|_| into.join(".gitmodules").is_file()) else {
        return Ok(());
    };
    for entry in repo.entries(tree, &[])? {
        let path = Path::new(&entry.path);
        if entry.kind == EntryKind::Submodule
            && first_link(into, path).is_none()
            && let Some(submodule) = submodule(checkout, path)?
            && let Some(tree) = submodule.find(entry.oid.as_str(), "tree")?
        {
            export(&submodule, &tree, &into.join(path), Some(submodule.root()))?;
        }
    }
    Ok(())
}

/// The repository that is checked out at `path` below `checkout`, if one is.
fn submodule(checkout: &Path, path: &Path) -> Result<Option<Repo>> {
    let dir = checkout.join(path);
    let is_there = first_link(checkout, path).is_none() && dir.join(".git").exists();
    Ok(is_there.then(|| Repo::discover(&dir)).transpose()?)
}

fn unignored_files(repo: &Repo) -> Result<Vec<PathBuf>> {
    let options = ["-z", "--cached", "--others", "--exclude-standard", "--deduplicate"];
    let listing = repo.git("ls-files").args(options).bytes()?;
    let paths = listing.split(|&byte| byte == 0).filter(|path| !path.is_empty());
    Ok(paths.map(|path| OsStr::from_bytes(path).into()).collect())
}

fn copy_files(from: &Path, paths: &[PathBuf], into: &Path) -> Result<()> {
    // The index still lists the files of a folder that has since become a link or a file.
    let mut dirs: BTreeSet<_> = paths.iter().filter_map(|path| path.parent()).collect();
    dirs.retain(|dir| first_link(from, dir).is_none() && from.join(dir).is_dir());
    for dir in &dirs {
        fs::create_dir_all(into.join(dir))?;
    }
    let present = paths.par_iter().filter(|path| path.parent().is_some_and(|d| dirs.contains(d)));
    present.try_for_each(|path| {
        let (source, target) = (from.join(path), into.join(path));
        let copied = match source.symlink_metadata() {
            Ok(about) if about.is_file() => fs::copy(&source, &target).map(drop),
            Ok(about) if about.is_symlink() => {
                fs::read_link(&source).and_then(|link| symlink(link, &target))
            }
            Ok(_) => match submodule(from, path)? {
                Some(inner) => return copy_files(&source, &unignored_files(&inner)?, &target),
                None => Ok(()),
            },
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            Err(error) => Err(error),
        };
        copied.map_err(|cause| Error::Copy { path: path.clone(), cause })
    })
}
