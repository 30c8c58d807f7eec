//! The installed programs and dependencies that a repository's commands need.
//!
//! A repository's files only say which languages to look for. What gets mounted is decided by
//! the user's PATH and by folders that git does not track, and none of its code runs on the host.

mod go;
mod node;
mod programs;
mod python;
mod rust;

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::ffi::{OsStr, OsString};
use std::fmt::Write;
use std::path::{Path, PathBuf};

use reflex_git::Git;

use crate::Result;
use crate::mount::{Mount, SYSTEM, Source, first_link};
use crate::task::HOME_DIR;

/// Where a version is mounted when there is no checkout whose place it could take.
const DEFAULT_ROOT: &str = "/workspace";
const SYSTEM_PATH: [&str; 5] = ["/usr/local/bin", "/usr/bin", "/bin", "/usr/sbin", "/sbin"];

#[derive(Clone, Debug, Default)]
pub struct Toolchains {
    checkout: Option<PathBuf>,
    mounts: BTreeSet<Mount>,
    env: BTreeMap<&'static str, OsString>,
    /// Folders for PATH, each with the part of the repository that it serves.
    bins: Vec<(PathBuf, PathBuf)>,
    /// Files for the sandbox's home folder.
    home_files: Vec<(&'static str, String)>,
    /// Paths whose time changes when something is installed.
    watched: BTreeSet<PathBuf>,
}

impl Toolchains {
    /// What is installed, in `checkout` and on this machine, for a repository of these `files`.
    pub fn find(checkout: Option<&Path>, files: &[impl AsRef<Path>]) -> Result<Self> {
        let files: Vec<_> = files.iter().map(AsRef::as_ref).collect();
        let checkout = checkout.map(Path::canonicalize).transpose()?;
        let mut found = Self { checkout, ..Self::default() };
        python::add(&mut found, &files)?;
        rust::add(&mut found, &files);
        go::add(&mut found, &files);
        node::add(&mut found, &files)?;
        found.keep_the_version_in_sight()?;
        Ok(found)
    }

    /// The path of the repository inside the sandbox.
    pub fn root(&self) -> &Path {
        self.checkout().unwrap_or(Path::new(DEFAULT_ROOT))
    }

    /// Text that changes when a toolchain is swapped or a dependency is installed.
    pub fn fingerprint(&self) -> String {
        let mut text = format!("{:?}", (self.root(), &self.mounts, &self.env, &self.bins));
        for path in &self.watched {
            let _ = write!(text, "{:?}", path.metadata().and_then(|about| about.modified()).ok());
        }
        text
    }

    pub(crate) fn checkout(&self) -> Option<&Path> {
        self.checkout.as_deref()
    }

    pub(crate) fn mounts(&self) -> impl Iterator<Item = &Mount> {
        self.mounts.iter()
    }

    pub(crate) fn home_files(&self) -> &[(&'static str, String)] {
        &self.home_files
    }

    /// The whole environment of a task that works in `dir`.
    pub(crate) fn env(&self, dir: &Path) -> BTreeMap<&'static str, OsString> {
        let mut bins: Vec<_> = self.bins.iter().filter(|(part, _)| dir.starts_with(part)).collect();
        bins.sort_by_key(|(part, _)| std::cmp::Reverse(part.components().count()));
        let bins = bins.iter().map(|(_, bin)| bin.as_os_str()).chain(SYSTEM_PATH.map(OsStr::new));
        let mut env = self.env.clone();
        env.insert("PATH", bins.collect::<Vec<_>>().join(OsStr::new(":")));
        let fixed = [("HOME", HOME_DIR), ("USER", "sandbox"), ("LANG", "C.UTF-8")];
        env.extend(fixed.map(|(name, value)| (name, value.into())));
        env
    }

    /// Shows `path` read-only at its own place, if it exists.
    fn show(&mut self, path: impl Into<PathBuf>) {
        let path = path.into();
        let in_checkout = self.checkout().is_some_and(|checkout| path.starts_with(checkout));
        let is_shown = self.mounts.iter().any(|mount| path.starts_with(&mount.target));
        if path.is_absolute() && !is_shown && (in_checkout || !is_system(&path)) && path.exists() {
            self.mounts.insert(Mount::read_only(&path, &path));
        }
    }

    fn set(&mut self, name: &'static str, value: impl Into<OsString>) {
        self.env.insert(name, value.into());
    }

    /// Those of `paths` in the checkout that the user put there: git tracks nothing in them.
    fn installed(&self, mut paths: Vec<PathBuf>) -> Result<Vec<PathBuf>> {
        let Some(checkout) = self.checkout() else { return Ok(Vec::new()) };
        paths.retain(|path| {
            path.parent().is_some_and(|dir| first_link(checkout, dir).is_none())
                && checkout.join(path).exists()
        });
        if !paths.is_empty() {
            let tracked =
                Git::new(checkout, "ls-files").args(["-z", "--"]).args(&paths).fields()?;
            paths.retain(|path| !tracked.iter().any(|file| Path::new(file).starts_with(path)));
        }
        Ok(paths)
    }

    /// Drops mounts that would cover files of the version under test, or show ignored ones.
    fn keep_the_version_in_sight(&mut self) -> Result<()> {
        let root = self.root().to_owned();
        let inside = |mount: &Mount| mount.target.strip_prefix(&root).ok().map(Path::to_owned);
        let installed = self.installed(self.mounts.iter().filter_map(inside).collect())?;
        self.mounts.retain(|mount| match inside(mount) {
            Some(path) => mount.source == Source::Empty || installed.contains(&path),
            None => !root.starts_with(&mount.target),
        });
        Ok(())
    }
}

fn is_system(path: &Path) -> bool {
    SYSTEM.iter().any(|system| path.starts_with(system))
}

/// The folders that hold a file with one of these names.
fn dirs_with<'a>(files: &[&'a Path], names: &[&str]) -> BTreeSet<&'a Path> {
    let named = files.iter().filter(|file| names.iter().any(|name| file.ends_with(name)));
    named.filter_map(|file| file.parent()).collect()
}

fn has_extension(files: &[&Path], extensions: &[&str]) -> bool {
    files.iter().filter_map(|file| file.extension()).any(|e| extensions.iter().any(|x| e == *x))
}

/// The folder that the variable `name` gives, or else `default` in the user's home folder.
fn user_dir(name: &str, default: &str) -> Option<PathBuf> {
    let given = env::var_os(name).filter(|value| !value.is_empty());
    given.map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(default)))
}

fn children(dir: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    dir.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
}
