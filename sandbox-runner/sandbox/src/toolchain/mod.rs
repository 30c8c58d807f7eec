//! The installed programs and dependencies that a repository's commands need.
//!
//! A repository's files only say which languages to look for. What gets mounted is decided by
//! the user's PATH and by folders that git does not track, and none of its code runs on the host.

mod browser;
mod go;
mod java;
mod node;
mod programs;
mod python;
mod rust;

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::ffi::{OsStr, OsString};
use std::fmt::Write;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use reflex_git::Git;

pub use self::browser::BROWSERS;
pub(crate) use self::programs::tidy;
use crate::mount::{Mount, SYSTEM, first_link};
use crate::{CACHE_DIR, Result};

/// Where a version is mounted when there is no checkout whose place it could take.
const DEFAULT_ROOT: &str = "/workspace";
const HOMES: &str = "/run/reflex/home";
const LENT: &str = "/run/reflex/lent";
const SYSTEM_PATH: [&str; 5] = ["/usr/local/bin", "/usr/bin", "/bin", "/usr/sbin", "/sbin"];
/// Where a project's own programs are, in any of its folders.
const PROJECT_BINS: [&str; 2] = [".venv/bin", "node_modules/.bin"];
const OTHER_MANIFESTS: [&str; 3] = ["package.json", "Cargo.toml", "go.mod"];
/// Languages whose files call for a toolchain even without a manifest.
const EXTENSIONS: [&str; 4] = [".py", ".js", ".mjs", ".cjs"];

/// Where a repository goes in a sandbox, and where its dependencies come from.
#[derive(Clone, Copy, Debug, Default)]
pub struct Place<'a> {
    /// A working tree on this machine. If its dependencies are used, the repository gets its path.
    pub checkout: Option<&'a Path>,
    /// Otherwise it goes to `/workspace`, or with a name to `/workspace/<name>`.
    pub name: Option<&'a str>,
    /// Whether a set-up provides the dependencies, so that this machine lends only programs.
    pub set_up: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Toolchains {
    root: PathBuf,
    checkout: Option<PathBuf>,
    /// Whether the dependencies are those on this machine.
    borrows: bool,
    untracked: Arc<[OsString]>,
    mounts: BTreeSet<Mount>,
    env: BTreeMap<&'static str, OsString>,
    /// Folders for PATH, each with the part of the repository that it serves.
    bins: Vec<(PathBuf, PathBuf)>,
    home_files: BTreeMap<PathBuf, String>,
    /// Those that are shown already. One program's links lead to the same one several times.
    installations: BTreeSet<PathBuf>,
    /// Paths whose time changes when something is installed.
    watched: BTreeSet<PathBuf>,
    /// The lock that keeps a set-up's result from being removed, if the mounts hold one.
    pub(crate) set_up: Option<Arc<File>>,
}

impl Toolchains {
    pub(crate) fn none(place: &Place) -> Result<Self> {
        let mut root = PathBuf::from(DEFAULT_ROOT);
        root.extend(place.name.map(plain_name));
        let checkout = place.checkout.map(Path::canonicalize).transpose()?;
        Ok(Self { root, checkout, ..Self::default() })
    }

    /// What is installed, in the checkout and on this machine, for a repository of these `files`.
    /// Git is known to track nothing in the `untracked` paths.
    pub(crate) fn find(
        place: &Place,
        files: &[impl AsRef<Path>],
        untracked: &[OsString],
    ) -> Result<Self> {
        let files: Vec<_> = files.iter().map(AsRef::as_ref).collect();
        let mut found =
            Self { borrows: !place.set_up, untracked: untracked.into(), ..Self::none(place)? };
        if let Some(checkout) = found.checkout.clone().filter(|_| found.borrows) {
            found.root = checkout;
        }
        python::add(&mut found, &files)?;
        rust::add(&mut found, &files);
        go::add(&mut found, &files);
        node::add(&mut found, &files)?;
        java::add(&mut found, &files);
        found.keep_the_version_in_sight()?;
        Ok(found)
    }

    /// The path of the repository inside the sandbox.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Also shows one program of this machine, even to an image, and returns its path inside.
    pub fn lend(&mut self, program: &Path) -> PathBuf {
        let inside = Path::new(LENT).join(program.file_name().unwrap_or_default());
        self.mounts.insert(Mount::read_only(program, &inside));
        inside
    }

    /// Text that changes when a toolchain is swapped or a dependency is installed.
    pub fn fingerprint(&self) -> String {
        let mut text = format!("{:?}", (self.root(), &self.mounts, &self.env, &self.bins));
        for path in &self.watched {
            let _ = write!(text, "{:?}", path.metadata().and_then(|about| about.modified()).ok());
        }
        text
    }

    /// Each repository has a home folder of its own, since set-up fills it.
    pub(crate) fn home(&self) -> PathBuf {
        Path::new(HOMES)
            .join(plain_name(&self.root.file_name().unwrap_or_default().to_string_lossy()))
    }

    pub(crate) fn with_set_up(&self, mounts: impl Iterator<Item = Mount>, lock: File) -> Self {
        let mounts = self.mounts.iter().cloned().chain(mounts).collect();
        Self { mounts, set_up: Some(Arc::new(lock)), ..self.clone() }
    }

    pub(crate) fn checkout(&self) -> Option<&Path> {
        self.checkout.as_deref()
    }

    pub(crate) fn mounts(&self) -> impl Iterator<Item = &Mount> {
        self.mounts.iter()
    }

    pub(crate) fn home_files(&self) -> impl Iterator<Item = (&PathBuf, &String)> {
        self.home_files.iter()
    }

    /// The variables of a task that works in the absolute folder `dir`.
    pub(crate) fn env(&self, dir: &Path, image_path: &[u8]) -> BTreeMap<&'static str, OsString> {
        let dir = dir.strip_prefix(&self.root).unwrap_or(Path::new(""));
        let mut bins = Vec::new();
        for part in dir.ancestors() {
            // Not those that came with the version, which could stand in for a check's program.
            let own = PROJECT_BINS.map(|bin| self.root.join(part).join(bin));
            let is_installed =
                |bin: &PathBuf| self.mounts.iter().any(|mount| bin.parent() == Some(&mount.target));
            bins.extend(own.into_iter().filter(is_installed).map(OsString::from));
            bins.extend(self.bins.iter().filter(|(of, _)| of == part).map(|(_, bin)| bin.into()));
        }
        match image_path {
            [] => bins.extend(SYSTEM_PATH.map(OsString::from)),
            path => bins.push(OsStr::from_bytes(path).into()),
        }
        let home = self.home();
        // An image's own values for these often name folders that are read-only here.
        let mut env = BTreeMap::from([
            ("PATH", bins.join(OsStr::new(":"))),
            ("USER", "sandbox".into()),
            ("LANG", "C.UTF-8".into()),
            ("CARGO_HOME", home.join(".cargo").into()),
            ("CARGO_TARGET_DIR", format!("{CACHE_DIR}/cargo").into()),
            ("GOPATH", home.join("go").into()),
            ("GOCACHE", format!("{CACHE_DIR}/go").into()),
            ("GRADLE_USER_HOME", home.join(".gradle").into()),
            ("MAVEN_OPTS", format!("-Duser.home={}", home.display()).into()),
            ("npm_config_update_notifier", "false".into()),
            ("HOME", home.into()),
        ]);
        env.extend(self.env.clone());
        env
    }

    /// Shows `path` read-only at its own place, if it exists.
    fn show(&mut self, path: impl Into<PathBuf>) {
        let path = path.into();
        let in_checkout = path.starts_with(&self.root);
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
        let Some(checkout) = self.checkout().filter(|_| self.borrows) else {
            return Ok(Vec::new());
        };
        paths.retain(|path| {
            path.parent().is_some_and(|dir| first_link(checkout, dir).is_none())
                && checkout.join(path).exists()
        });
        if !paths.iter().all(|path| self.untracked.iter().any(|known| path.starts_with(known))) {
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
            Some(path) => mount.is_layered() || installed.contains(&path),
            None => !root.starts_with(&mount.target),
        });
        Ok(())
    }
}

/// Those of `files` from which [`Toolchains::find`] finds as much as from all of them.
pub(crate) fn landmarks(files: &[PathBuf]) -> Vec<&Path> {
    let files: Vec<_> = files.iter().map(PathBuf::as_path).collect();
    let manifests = [&python::MANIFESTS[..], &java::MANIFESTS, &OTHER_MANIFESTS].concat();
    let samples = EXTENSIONS.into_iter().filter_map(|end| ending_in(&files, &[end]).next());
    ending_in(&files, &manifests).chain(samples).collect()
}

fn is_system(path: &Path) -> bool {
    SYSTEM.iter().any(|system| path.starts_with(system))
}

/// The folders that hold a file with one of these names.
fn dirs_with<'a>(files: &[&'a Path], names: &[&str]) -> BTreeSet<&'a Path> {
    let named =
        ending_in(files, names).filter(|file| names.iter().any(|name| file.ends_with(name)));
    named.filter_map(|file| file.parent()).collect()
}

fn has_extension(files: &[&Path], extensions: &[&str]) -> bool {
    ending_in(files, extensions).next().is_some()
}

/// By bytes, which on a large repository is many times quicker than parsing each path.
fn ending_in<'a>(files: &[&'a Path], ends: &[&str]) -> impl Iterator<Item = &'a Path> {
    let has_end =
        |file: &&Path| ends.iter().any(|end| file.as_os_str().as_bytes().ends_with(end.as_bytes()));
    files.iter().copied().filter(has_end)
}

/// `name` as one part of a path that no tool stumbles over.
fn plain_name(name: &str) -> String {
    let name = name.replace(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c), "_");
    if name.trim_matches('.').is_empty() { "_".to_owned() } else { name }
}

/// The folder that the variable `name` gives, or else `default` in the user's home folder.
fn user_dir(name: &str, default: &str) -> Option<PathBuf> {
    let given = env::var_os(name).filter(|value| !value.is_empty());
    given.map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(default)))
}

fn children(dir: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    dir.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
}
