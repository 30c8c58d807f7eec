//! Taking a task's changes out as a git tree.
//!
//! Git never sees the task's folder. Changed files are copied, without following links, to a
//! folder that no task can reach, and git reads them there under the base's own attributes.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Component, Path, PathBuf};

use ignore::gitignore::Gitignore;
use reflex_git::{EntryKind, Git, Oid, Repo, TreeEdit};
use rustix::fs::FileType;

use super::git_files::{self, ignore_rules, read_small};
use super::stamps::Stamps;
use crate::scratch::Scratch;
use crate::walk::{Entry, Folder};
use crate::{Error, Result, Secrets};

const MAX_FILES: usize = 100_000;
const MAX_BYTES: u64 = 1 << 30;
/// In place of those settings of the user's that would drop modes, misread the staging folder, or
/// leave half of the scratch index in the git folder.
const GIT_SETTINGS: [&str; 5] = [
    "core.fileMode=true",
    "core.symlinks=true",
    "core.fsmonitor=false",
    "core.sparseCheckout=false",
    "core.splitIndex=false",
];

/// What became of one repository's files.
#[derive(Clone, Debug)]
pub struct Patch {
    repo: Repo,
    pub base: Oid,
    /// Stored in the repository, with no ref that keeps it.
    pub tree: Oid,
    /// Changes that a patch must not carry, each with the reason. Ignored files are not listed.
    pub left_out: Vec<(PathBuf, &'static str)>,
}

impl Patch {
    /// For `git apply`: binary files, modes, renames and deletions included.
    pub fn diff(&self) -> Result<Vec<u8>> {
        Ok(self.repo.patch(&self.base, &self.tree, u64::MAX)?.unwrap_or_default())
    }
}

/// `covered` are the places where something else was mounted.
pub fn make(
    repo: &Repo,
    base: &Oid,
    stamps: &Stamps,
    files: &Path,
    covered: &[&Path],
    secrets: &Secrets,
) -> Result<Patch> {
    let entries = repo.entries(base, &[])?;
    let submodules = entries.iter().filter(|entry| entry.kind == EntryKind::Submodule);
    let scratch = Scratch::new()?;
    let mut collector = Collector {
        stamps,
        covered,
        submodules: submodules.map(|entry| Path::new(&entry.path)).collect(),
        known_folders: stamps.folders().collect(),
        staging: scratch.folder("files")?,
        ignores: Vec::new(),
        gone: stamps.0.keys().map(PathBuf::as_path).collect(),
        staged: Vec::new(),
        attributes: Vec::new(),
        left_out: Vec::new(),
        room: MAX_BYTES,
    };
    collector.collect(&Folder::open(files)?, false)?;
    let leaks = collector.leaks(repo, base, secrets)?;
    let Collector { staging, gone, mut staged, mut attributes, mut left_out, submodules, .. } =
        collector;
    staged.retain(|path| !leaks.contains(path));
    attributes.retain(|edit| !leaks.contains(Path::new(&edit.path)));
    left_out.extend(leaks.into_iter().map(|path| (path, "it adds a secret that Reflex knows")));
    let gone =
        gone.into_iter().filter(|path| !submodules.iter().any(|inner| path.starts_with(inner)));

    let git = |name| {
        Git::with_settings(&staging, name, &GIT_SETTINGS)
            .env("GIT_DIR", repo.git_dir())
            .env("GIT_WORK_TREE", &staging)
            .env("GIT_INDEX_FILE", scratch.path().join("index"))
    };
    git("read-tree").arg(base.as_str()).bytes()?;
    git("update-index").args(["--force-remove", "-z", "--stdin"]).input(listing(gone)).bytes()?;
    let staged = listing(staged.iter().map(PathBuf::as_path));
    git("update-index").args(["--add", "--replace", "-z", "--stdin"]).input(staged).bytes()?;
    let mut tree = Oid::parse(&git("write-tree").text()?)?;
    if !attributes.is_empty() {
        tree = repo.edit_tree(&tree, &attributes)?;
    }
    for (path, _) in &mut left_out {
        *path = OsStr::from_bytes(&secrets.redact_bytes(path.as_os_str().as_bytes())).into();
    }
    left_out.sort();
    Ok(Patch { repo: repo.clone(), base: base.clone(), tree, left_out })
}

struct Collector<'a> {
    stamps: &'a Stamps,
    covered: &'a [&'a Path],
    submodules: Vec<&'a Path>,
    known_folders: BTreeSet<&'a Path>,
    staging: PathBuf,
    /// The rules of the folders from the top down to the current one.
    ignores: Vec<Gitignore>,
    /// The base's files that have not been met yet.
    gone: BTreeSet<&'a Path>,
    staged: Vec<PathBuf>,
    /// Kept out of the staging folder, where they would choose filters for git to run.
    attributes: Vec<TreeEdit>,
    left_out: Vec<(PathBuf, &'static str)>,
    room: u64,
}

impl Collector<'_> {
    fn collect(&mut self, folder: &Folder, is_ignored: bool) -> Result<()> {
        self.ignores.push(ignore_rules(folder));
        for entry in folder.entries().map_err(|cause| unreadable(&folder.path, cause))? {
            let path = folder.path.join(&entry.name);
            let is_folder = entry.kind == FileType::Directory;
            let is_known = if is_folder {
                self.known_folders.contains(&*path)
            } else {
                self.gone.remove(&*path)
            };
            if self.covered.contains(&&*path) {
                self.gone.retain(|file| !file.starts_with(&path));
                continue;
            }
            let is_ignored =
                || is_ignored || git_files::is_ignored(&self.ignores, &path, is_folder);
            if (!is_folder && self.stamps.0.get(&path) == Some(&(&entry.about).into()))
                || (!is_known && is_ignored())
            {
                continue;
            }
            let refusal = if is_reserved(&entry.name) {
                Some("git keeps that name for itself")
            } else if is_folder {
                let is_ignored = is_ignored();
                self.collect(
                    &folder.folder(&entry.name).map_err(|cause| unreadable(&path, cause))?,
                    is_ignored,
                )?;
                None
            } else if self.submodules.iter().any(|inner| path.starts_with(inner)) {
                Some("it belongs to a submodule")
            } else {
                self.stage(folder, &entry, &path).map_err(|cause| unreadable(&path, cause))?
            };
            self.left_out.extend(refusal.map(|reason| (path, reason)));
        }
        self.ignores.pop();
        Ok(())
    }

    /// The changed files that add a known secret. They are found before git stores anything.
    fn leaks(&self, repo: &Repo, base: &Oid, secrets: &Secrets) -> Result<BTreeSet<PathBuf>> {
        let Self { staged, staging, stamps, attributes, .. } = self;
        let mut leaks = BTreeSet::new();
        for path in staged {
            let (name, copy) = (path.as_os_str().as_bytes(), staging.join(path));
            let added = match fs::read_link(&copy) {
                Ok(target) => secrets.count_in(target.as_os_str().as_bytes())?,
                Err(_) => secrets.count_in(File::open(copy)?)?,
            };
            // What the repository had already is no leak, and must not block edits around it.
            let had = || -> Result<usize> {
                let old = repo.read_file(base, &path.to_string_lossy())?.unwrap_or_default();
                Ok(secrets.count_in(&old[..])?)
            };
            let is_new = !stamps.0.contains_key(path);
            if (is_new && secrets.count_in(name)? > 0) || (added > 0 && added > had()?) {
                leaks.insert(path.clone());
            }
        }
        for TreeEdit { path, content } in attributes {
            let content = content.as_ref().map_or(&[][..], |(_, content)| content);
            if secrets.count_in(path.as_bytes().chain(content))? > 0 {
                leaks.insert(path.into());
            }
        }
        Ok(leaks)
    }

    /// Copies a changed file, or says why it stays out.
    fn stage(
        &mut self,
        folder: &Folder,
        entry: &Entry,
        path: &Path,
    ) -> io::Result<Option<&'static str>> {
        if self.staged.len() >= MAX_FILES {
            return Err(io::Error::other(format!("more than {MAX_FILES} files changed")));
        }
        let copy = self.staging.join(path);
        fs::create_dir_all(self.staging.join(&folder.path))?;
        let is_git_s = entry.name.as_bytes().to_ascii_lowercase().starts_with(b".git");
        match entry.kind {
            FileType::Symlink if is_git_s => return Ok(Some("git's own files cannot be links")),
            FileType::Symlink => match folder.link_target(&entry.name)? {
                target if stays_inside(&folder.path, &target) => symlink(target, copy)?,
                _ => return Ok(Some("it is a link that leads out of the repository")),
            },
            FileType::RegularFile if entry.name.eq_ignore_ascii_case(".gitattributes") => {
                let (Some(path), Some(content)) = (path.to_str(), read_small(folder, &entry.name))
                else {
                    return Ok(Some("it is too large, or its path is not UTF-8"));
                };
                self.take_room(content.len() as u64)?;
                self.attributes.push(TreeEdit {
                    path: path.to_owned(),
                    content: Some((EntryKind::File, content)),
                });
                return Ok(None);
            }
            FileType::RegularFile => {
                let source = folder.file(&entry.name)?;
                let about = source.metadata()?;
                self.take_room(about.len())?;
                let mut target = File::create_new(copy)?;
                io::copy(&mut source.take(about.len()), &mut target)?;
                let mode = if about.mode() & 0o100 == 0 { 0o644 } else { 0o755 };
                target.set_permissions(PermissionsExt::from_mode(mode))?;
            }
            _ => return Ok(Some("it is neither a file nor a link")),
        }
        self.staged.push(path.to_owned());
        Ok(None)
    }

    fn take_room(&mut self, bytes: u64) -> io::Result<()> {
        let too_large =
            || io::Error::other(format!("the changed files pass {} GiB", MAX_BYTES >> 30));
        self.room = self.room.checked_sub(bytes).ok_or_else(too_large)?;
        Ok(())
    }
}

fn unreadable(path: &Path, cause: io::Error) -> Error {
    Error::NoPatch(format!("{path:?} cannot be taken ({cause}). Remove it, or have git ignore it"))
}

/// Whether `name` is `.git` on some file system that the patch may reach.
fn is_reserved(name: &OsStr) -> bool {
    let is_invisible = |c| matches!(c, '\u{200c}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{206a}'..='\u{206f}' | '\u{feff}');
    let name = name.to_string_lossy().to_lowercase().replace(is_invisible, "");
    name.split('\\').any(|part| {
        let stem = part.split(':').next().unwrap_or(part).trim_end_matches(['.', ' ']);
        [".git", "git~1"].contains(&stem)
    })
}

/// Whether a link in `dir` leads to something in the repository. It may climb only at its start,
/// since climbing from another link could end anywhere.
fn stays_inside(dir: &Path, target: &Path) -> bool {
    let parts = || target.components().filter(|part| *part != Component::CurDir);
    let climbs = parts().take_while(|part| *part == Component::ParentDir).count();
    climbs <= dir.iter().count()
        && parts()
            .skip(climbs)
            .all(|part| matches!(part, Component::Normal(name) if !is_reserved(name)))
}

fn listing<'a>(paths: impl Iterator<Item = &'a Path>) -> Vec<u8> {
    paths.flat_map(|path| [path.as_os_str().as_bytes(), b"\0"]).flatten().copied().collect()
}
