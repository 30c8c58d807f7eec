//! Throwaway views of one or more repositories.
//!
//! A task can write all of it, so afterwards the host runs nothing there and follows no link.

mod browse;
mod checkout;
mod git_files;
mod listing;
mod patch;
mod stamps;
mod survey;
mod tree;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::Command;

use reflex_git::{Oid, Repo};

use self::browse::Browse;
pub use self::browse::SeenFile;
pub use self::checkout::Checkout;
pub use self::patch::Patch;
use self::stamps::Stamps;
use crate::backend::{Backend, HOST_NAME};
use crate::mount::{Mount, Source, first_link};
use crate::scratch::{self, Scratch};
use crate::walk::Folder;
use crate::{CACHE_DIR, Error, REPORTS_DIR, Result, Sandbox, Secrets, Toolchains};

/// Settings that lie among the system's programs and may hold tokens. Tasks find them empty.
const SYSTEM_CREDENTIALS: [&str; 2] = ["/usr/etc/npmrc", "/usr/local/etc/npmrc"];
const MAX_REPORT_BYTES: u64 = 256 << 20;

pub struct Workspace {
    pub(crate) scratch: Scratch,
    parts: Vec<Part>,
}

/// One repository.
struct Part {
    toolchains: Toolchains,
    /// Holds `files` and `home`.
    dir: PathBuf,
    version: Version,
}

enum Version {
    Tree { repo: Repo, tree: Oid, stamps: Stamps },
    Checkout(Checkout),
}

impl Workspace {
    pub fn new() -> Result<Self> {
        Ok(Self { scratch: Scratch::new()?, parts: Vec::new() })
    }

    /// Adds the files of `tree`, with the submodules that the toolchains' checkout has fetched.
    pub fn with_tree(self, repo: &Repo, tree: &Oid, toolchains: &Toolchains) -> Result<Self> {
        let version =
            Version::Tree { repo: repo.clone(), tree: tree.clone(), stamps: Stamps::default() };
        let (workspace, files) = self.with(toolchains, version)?;
        fs::create_dir(&files)?;
        tree::export(repo, tree, &files, toolchains.checkout())?;
        Ok(workspace)
    }

    pub fn with_checkout(self, checkout: Checkout, toolchains: &Toolchains) -> Result<Self> {
        Ok(self.with(toolchains, Version::Checkout(checkout))?.0)
    }

    pub(crate) fn within(scratch: Scratch) -> Self {
        Self { scratch, parts: Vec::new() }
    }

    /// Where the first repository's files and home folder are on the host.
    pub(crate) fn first_folders(&self) -> [PathBuf; 2] {
        [self.parts[0].files(), self.parts[0].dir.join("home")]
    }

    /// `dir` as an absolute path inside, and the variables of a task that works there.
    pub(crate) fn locate(
        &self,
        dir: &Path,
        system_path: &[u8],
    ) -> (PathBuf, BTreeMap<&'static str, OsString>) {
        let Some(first) = self.parts.first() else {
            return (Path::new("/").join(dir), BTreeMap::new());
        };
        let dir = crate::toolchain::tidy(&first.toolchains.root().join(dir));
        let owner = self.parts.iter().find(|part| dir.starts_with(part.toolchains.root()));
        let env = owner.unwrap_or(first).toolchains.env(&dir, system_path);
        (dir, env)
    }

    /// What a task sees besides the system. Unless `layered`, what an overlay would show is copied.
    pub(crate) fn mounts(
        &self,
        sandbox: &Sandbox,
        cache: Option<&Path>,
        layered: bool,
    ) -> Result<Vec<Mount>> {
        let mut mounts = self.common_mounts(sandbox, cache)?;
        for part in &self.parts {
            mounts.extend(part.mounts(sandbox, layered)?);
        }
        Ok(mounts)
    }

    /// Whether the view has anything that an overlay would spare from being copied.
    pub(crate) fn wants_layers(&self, backend: &Backend) -> bool {
        let is_set_up = |part: &Part| part.toolchains.set_up.is_some();
        match backend {
            Backend::Bubblewrap(_) => {
                self.parts.iter().any(|part| part.is_checkout() || is_set_up(part))
            }
            Backend::Container(container) => {
                container.has_overlays() && self.parts.iter().any(is_set_up)
            }
            Backend::Runsc(_) => false,
        }
    }

    /// Notes the state of every tree's files, so that a patch need read only those that change.
    pub(crate) fn stamp(&mut self) -> Result<()> {
        for part in &mut self.parts {
            let files = part.files();
            if let Version::Tree { stamps, .. } = &mut part.version {
                *stamps = Stamps::take(&files)?;
            }
        }
        Ok(())
    }

    /// Waits until a change to any file would show in its stamp.
    pub(crate) fn let_stamps_age(&self) -> io::Result<()> {
        self.parts.iter().try_for_each(|part| match &part.version {
            Version::Tree { stamps, .. } => stamps.wait_for_next_tick(&part.dir.join("clock")),
            Version::Checkout(_) => Ok(()),
        })
    }

    pub(crate) fn patches(&self, secrets: &Secrets) -> Result<Vec<Patch>> {
        let patch = |part: &Part| match &part.version {
            Version::Tree { repo, tree, stamps } => {
                let root = part.toolchains.root();
                let covered =
                    part.toolchains.mounts().filter_map(|m| m.target.strip_prefix(root).ok());
                patch::make(
                    repo,
                    tree,
                    stamps,
                    &part.files(),
                    &covered.collect::<Vec<_>>(),
                    secrets,
                )
            }
            Version::Checkout(_) => {
                Err(Error::NoPatch("the session began from a checkout, not a tree".into()))
            }
        };
        self.parts.iter().map(patch).collect()
    }

    pub(crate) fn browse<T: Send>(
        &self,
        number: usize,
        within: &Path,
        look: &(dyn Fn(&SeenFile) -> Option<T> + Sync),
    ) -> Result<Vec<T>> {
        let part = &self.parts[number];
        let Version::Tree { stamps, .. } = &part.version else {
            return Err(Error::NoPatch("the session began from a checkout, not a tree".into()));
        };
        let browse = Browse { stamps, known_folders: Default::default(), within, look };
        Ok(browse.of(&Folder::open(&part.files())?, &[], false))
    }

    pub(crate) fn reports(&self) -> Result<Vec<(String, Vec<u8>)>> {
        let folder = Folder::open(&self.scratch.path().join("reports"))?;
        let mut reports = Vec::new();
        let mut room = MAX_REPORT_BYTES;
        for entry in folder.entries()? {
            let Ok(file) = folder.file(&entry.name) else { continue };
            let (name, size) = (entry.name.to_string_lossy().into_owned(), file.metadata()?.len());
            let Some(left) = room.checked_sub(size) else {
                return Err(Error::ReportTooLarge { name, limit: MAX_REPORT_BYTES });
            };
            room = left;
            let mut content = Vec::with_capacity(size as usize);
            file.take(size).read_to_end(&mut content)?;
            reports.push((name, content));
        }
        reports.sort();
        Ok(reports)
    }

    fn with(mut self, toolchains: &Toolchains, version: Version) -> Result<(Self, PathBuf)> {
        let root = toolchains.root();
        let clashes = |other: &&Toolchains| {
            other.home() == toolchains.home()
                || root.starts_with(other.root())
                || other.root().starts_with(root)
        };
        if let Some(other) = self.parts.iter().map(|part| &part.toolchains).find(clashes) {
            return Err(Error::Overlap(other.root().to_owned(), root.to_owned()));
        }
        let dir = self.scratch.folder(self.parts.len().to_string())?;
        let part = Part { toolchains: toolchains.clone(), dir, version };
        let files = part.files();
        self.parts.push(part);
        Ok((self, files))
    }

    /// Every writable folder is on the host's disk, where one limit counts them all.
    fn common_mounts(&self, sandbox: &Sandbox, cache: Option<&Path>) -> Result<Vec<Mount>> {
        let cache = cache.map_or_else(|| self.scratch.folder("cache"), Path::canonicalize)?;
        let tmp = self.scratch.folder("tmp")?;
        let mut mounts = vec![
            Mount::writable(cache, CACHE_DIR),
            Mount::writable(self.scratch.folder("reports")?, REPORTS_DIR),
            Mount::writable(self.scratch.folder("shm")?, "/dev/shm"),
            Mount::writable(self.scratch.folder("var-tmp")?, "/var/tmp"),
            Mount::writable(tmp, "/tmp"),
        ];
        let (user, group) = sandbox.backend.user();
        let home = self.parts.first().map_or("/tmp".into(), |part| part.toolchains.home());
        let mut files = vec![
            (
                "/etc/passwd",
                format!("sandbox:x:{user}:{group}::{}:/bin/sh\n", home.display()).into_bytes(),
            ),
            ("/etc/group", format!("sandbox:x:{group}:\n").into()),
            ("/etc/hosts", format!("127.0.0.1 localhost {HOST_NAME}\n::1 localhost\n").into()),
        ];
        let is_shown = |path: &&str| sandbox.image().is_none() && Path::new(path).is_file();
        files
            .extend(SYSTEM_CREDENTIALS.into_iter().filter(is_shown).map(|path| (path, Vec::new())));
        let text = |(target, content): (&str, _)| Mount {
            target: target.into(),
            source: Source::Text(content),
        };
        mounts.extend(files.into_iter().map(text));
        Ok(mounts)
    }
}

impl Part {
    fn files(&self) -> PathBuf {
        self.dir.join("files")
    }

    fn is_checkout(&self) -> bool {
        matches!(self.version, Version::Checkout(_))
    }

    fn mounts(&self, sandbox: &Sandbox, layered: bool) -> Result<Vec<Mount>> {
        let (root, files) = (self.toolchains.root(), self.files());
        let mut mounts: Vec<_> = self.toolchains.mounts().cloned().collect();
        let places: Vec<_> = mounts
            .iter()
            .filter_map(|m| m.target.strip_prefix(root).ok().map(Path::to_owned))
            .collect();
        let own = match &self.version {
            // Only bubblewrap stacks one folder on another.
            Version::Checkout(checkout) if layered && sandbox.image().is_none() => {
                Mount::layers(checkout.layers(&places, &self.dir.join("mask"))?, root)
            }
            version => {
                if let Version::Checkout(checkout) = version {
                    // A start with overlays may have come first.
                    scratch::remove(&files);
                    fs::create_dir(&files)?;
                    checkout.copy(&files)?;
                }
                for obstacle in obstacles(&files, &places) {
                    fs::remove_file(files.join(obstacle))?;
                }
                // An engine would make them as its own root, whose files Reflex cannot remove.
                for place in places.iter().filter(|_| sandbox.image().is_some()) {
                    fs::create_dir_all(files.join(place))?;
                }
                Mount::writable(&files, root)
            }
        };
        if self.toolchains.set_up.is_none() {
            let home = self.dir.join("home");
            fs::create_dir_all(&home)?;
            let settings = sandbox.settings().home.iter();
            for (path, content) in self.toolchains.home_files().chain(settings) {
                fs::create_dir_all(home.join(path).parent().unwrap_or(&home))?;
                fs::write(home.join(path), content)?;
            }
            mounts.push(Mount::writable(home, self.toolchains.home()));
        }
        for (number, mount) in mounts.iter_mut().enumerate() {
            if let Source::Layers(folders) = &mount.source
                && (!layered || folders.is_empty())
            {
                let copy = self.dir.join(format!("copy-{number}"));
                fs::create_dir_all(&copy)?;
                folders.iter().try_for_each(|folder| copy_folder(folder, &copy))?;
                mount.source = Source::Writable(copy);
            }
        }
        mounts.push(own);
        Ok(mounts)
    }
}

/// The links and files below `top` that are in the way of the `places` where dependencies go. The
/// pattern `node_modules/` ignores no link, so a linked dependency folder is often part of the
/// version, and it would send the mount elsewhere.
fn obstacles<'a>(top: &Path, places: &'a [PathBuf]) -> BTreeSet<&'a Path> {
    let blocks = |part: &&Path| top.join(part).is_file();
    let of = |place: &'a PathBuf| first_link(top, place).or_else(|| place.ancestors().find(blocks));
    places.iter().filter_map(of).collect()
}

/// `cp -a` keeps links, modes and times, and shares blocks where the file system can.
fn copy_folder(from: &Path, to: &Path) -> Result<()> {
    let copied = Command::new("cp").arg("-a").arg(from.join(".")).arg(to).output()?;
    let cause = io::Error::other(String::from_utf8_lossy(&copied.stderr).trim().to_owned());
    copied.status.success().then_some(()).ok_or(Error::Copy { path: from.to_owned(), cause })
}
