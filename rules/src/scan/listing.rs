//! The files of the working tree. Git's search for untracked ones reads every folder, which is
//! most of a cached scan, so its answer is kept for as long as nothing that it rests on changes.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use rayon::prelude::*;
use reflex_git::Repo;
use serde::{Deserialize, Serialize};

use super::cache::Slot;
use super::stamp::Stamp;
use crate::Result;

/// The files that the index lists, each once.
pub(super) fn tracked(repo: &Repo) -> Result<Vec<String>> {
    let mut paths = repo.git("ls-files").arg("-z").fields()?;
    paths.dedup();
    Ok(paths)
}

pub(super) fn untracked(repo: &Repo) -> Result<Vec<String>> {
    Ok(repo.git("ls-files").args(["-z", "--others", "--exclude-standard"]).fields()?)
}

/// The ignored files among `paths`.
pub(super) fn ignored(repo: &Repo, paths: &[String]) -> Result<Vec<String>> {
    let files: Vec<_> = paths.iter().filter(|path| repo.root().join(path).is_file()).collect();
    if files.is_empty() {
        return Ok(Vec::new());
    }
    let listing = repo.git("ls-files").args(["-z", "--others", "--ignored", "--exclude-standard"]);
    Ok(listing.arg("--").args(files).fields()?)
}

/// The index still lists the files of a folder that was replaced by a link.
pub(super) fn drop_those_behind_links(repo: &Repo, paths: &mut Vec<String>) {
    let folders = Vec::from_iter(folders_of(paths)).into_par_iter();
    let links = folders.filter(|folder| repo.root().join(folder).is_symlink());
    let links: Vec<_> = links.map(|link| format!("{link}/")).collect();
    paths.retain(|path| !links.iter().any(|link| path.starts_with(link)));
}

fn folders_of(paths: &[String]) -> HashSet<&str> {
    let mut folders = HashSet::new();
    for mut path in paths.iter().map(|path| path.trim_end_matches('/')) {
        while let Some((folder, _)) = path.rsplit_once('/')
            && folders.insert(folder)
        {
            path = folder;
        }
    }
    folders
}

#[derive(Serialize, Deserialize)]
struct Listing {
    paths: Vec<String>,
    /// Each folder that git reads, and each `.gitignore` in one.
    watched: Vec<(String, Stamp)>,
    setup: Setup,
}

/// The tracked and unignored files.
pub(super) fn cached(repo: &Repo) -> Result<Vec<String>> {
    let started = SystemTime::now();
    let slot = Slot::new(repo, "listing", []);
    let (setup, kept) = std::thread::scope(|scope| {
        let setup = scope.spawn(|| Setup::read(repo));
        let kept = slot.load().and_then(|bytes| postcard::from_bytes::<Listing>(&bytes).ok());
        let is_same = |(path, stamp): &(_, _)| Stamp::at(&repo.root().join(path)) == Some(*stamp);
        let kept = kept.filter(|kept| kept.watched.par_iter().all(is_same));
        (setup.join().ok().flatten(), kept)
    });
    if let Some(kept) = kept.filter(|kept| Some(&kept.setup) == setup.as_ref()) {
        return Ok(kept.paths);
    }

    let (tracked, untracked) = rayon::join(|| tracked(repo), || untracked(repo));
    let mut paths = [tracked?, untracked?].concat();
    drop_those_behind_links(repo, &mut paths);
    let Some((setup, watched)) = setup.zip(watch(repo, &paths, started)) else { return Ok(paths) };
    let listing = Listing { paths, watched, setup };
    slot.store(&postcard::to_stdvec(&listing).unwrap_or_default());
    Ok(listing.paths)
}

/// What git's answer rests on outside the working tree.
#[derive(PartialEq, Serialize, Deserialize)]
struct Setup {
    settings: Vec<String>,
    index: Stamp,
    /// The clone's patterns of ignored files, and the user's.
    excludes: [Option<Vec<u8>>; 2],
}

impl Setup {
    fn read(repo: &Repo) -> Option<Self> {
        let now = SystemTime::now();
        let query = repo.git("config").args(["-z", "--path", "--get-regexp"]);
        let wanted = r"^core\.(excludesfile|ignorecase|precomposeunicode)$";
        let settings = query.arg(wanted).text_if_found().ok()?.unwrap_or_default();
        let settings: Vec<_> = settings.split('\0').map(str::to_owned).collect();
        let chosen = settings.iter().rev().find_map(|s| s.strip_prefix("core.excludesfile\n"));
        let users = chosen.map(|path| repo.root().join(path)).or_else(default_excludes);
        let excludes = [Some(repo.common_dir().join("info/exclude")), users];
        let index = fs::metadata(repo.git_dir().join("index")).ok()?;
        Some(Self {
            index: Some(Stamp::of(&index)).filter(|stamp| stamp.has_settled_by(now))?,
            excludes: excludes.map(|path| fs::read(path?).ok()),
            settings,
        })
    }
}

fn default_excludes() -> Option<PathBuf> {
    let folder = |name| std::env::var_os(name).filter(|path| !path.is_empty()).map(PathBuf::from);
    let config = folder("XDG_CONFIG_HOME").or_else(|| Some(folder("HOME")?.join(".config")))?;
    Some(config.join("git/ignore"))
}

/// The stamps that vouch for `paths`, which git listed after `started`. `None` if there are none
/// to trust.
fn watch(repo: &Repo, paths: &[String], started: SystemTime) -> Option<Vec<(String, Stamp)>> {
    let device = device_that_stamps_folders(repo.git_dir())?;
    let listed: HashSet<_> = folders_of(paths).iter().map(|path| format!("./{path}")).collect();
    let (mut level, mut watched) = (vec![".".to_owned()], Vec::new());
    let mut unlisted = Vec::new();
    while !level.is_empty() {
        let read = |folder: &String| Entries::of(repo.root(), folder);
        let read: Vec<_> = level.par_iter().map(read).collect::<Option<_>>()?;
        for (folder, entries) in std::mem::take(&mut level).into_iter().zip(read) {
            // Git does not enter another repository.
            if !entries.has_git || folder == "." || listed.contains(&folder) {
                for inner in entries.folders {
                    if listed.contains(&inner) { &mut level } else { &mut unlisted }.push(inner);
                }
            }
            watched.extend(entries.gitignore.into_iter().chain([folder]));
        }
        if level.is_empty() {
            // Each of these is ignored, or holds nothing unignored yet.
            level = unignored(repo, std::mem::take(&mut unlisted))?;
        }
    }
    let stamp = |path: String| {
        let stamp = Stamp::at(&repo.root().join(&path))?;
        (stamp.device == device && stamp.has_settled_by(started)).then_some((path, stamp))
    };
    watched.into_par_iter().map(stamp).collect()
}

/// Some file systems leave a folder's times alone when a file is added to it.
fn device_that_stamps_folders(folder: &Path) -> Option<u64> {
    let before = Stamp::at(folder)?;
    let _probe = tempfile::NamedTempFile::new_in(folder).ok()?;
    (Stamp::at(folder)? != before).then_some(before.device)
}

#[derive(Default)]
struct Entries {
    folders: Vec<String>,
    gitignore: Option<String>,
    has_git: bool,
}

impl Entries {
    fn of(root: &Path, folder: &str) -> Option<Self> {
        let mut entries = Self::default();
        for entry in fs::read_dir(root.join(folder)).ok()? {
            let entry = entry.ok()?;
            let name = entry.file_name();
            if name == ".git" {
                entries.has_git = true;
            } else if entry.file_type().ok()?.is_dir() {
                entries.folders.push(format!("{folder}/{}", name.to_str()?));
            } else if name.eq_ignore_ascii_case(".gitignore") {
                entries.gitignore = Some(format!("{folder}/{}", name.to_str()?));
            }
        }
        Some(entries)
    }
}

fn unignored(repo: &Repo, mut folders: Vec<String>) -> Option<Vec<String>> {
    if !folders.is_empty() {
        // It refuses this setting. The `./` before each path has the same effect.
        let query = repo.git("check-ignore").env("GIT_LITERAL_PATHSPECS", "0");
        let query = query.args(["--no-index", "--stdin", "-z"]).input(folders.join("\0"));
        let ignored = query.text_if_found().ok()?.unwrap_or_default();
        let ignored: HashSet<_> = ignored.split('\0').collect();
        folders.retain(|folder| !ignored.contains(folder.as_str()));
    }
    Some(folders)
}
