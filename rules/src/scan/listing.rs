//! The files of the working tree. Git's search for untracked ones reads every folder, which is
//! most of a cached scan, so its answer is kept for as long as nothing that it rests on changes.

use std::collections::HashSet;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rayon::prelude::*;
use reflex_git::evidence::{self, Evidence};
use reflex_git::{Repo, Stamp};
use serde::{Deserialize, Serialize};

use super::cache::Slot;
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
    evidence: Vec<Evidence>,
}

/// The tracked and unignored files.
pub(super) fn cached(repo: &Repo) -> Result<Vec<String>> {
    let key = format!("{:?}", (repo.root(), evidence::variables()));
    let slot = Slot::new(repo, "listing", [key.as_bytes()]);
    let kept = slot.load().and_then(|bytes| postcard::from_bytes::<Listing>(&bytes).ok());
    if let Some(kept) = kept.filter(|kept| evidence::holds(repo, &kept.evidence)) {
        return Ok(kept.paths);
    }

    let began = now_by_folder_stamps(repo.git_dir());
    let (tracked, untracked) = rayon::join(|| tracked(repo), || untracked(repo));
    let mut paths = [tracked?, untracked?].concat();
    drop_those_behind_links(repo, &mut paths);
    // What changed while it was being listed may have been missed.
    let evidence = began.and_then(|began| {
        gather(repo, &paths).filter(|all| all.iter().all(|one| one.is_older_than(began)))
    });
    let Some(evidence) = evidence else { return Ok(paths) };
    let listing = Listing { paths, evidence };
    slot.store(&postcard::to_stdvec(&listing).unwrap_or_default());
    Ok(listing.paths)
}

/// `None` on a file system that leaves a folder's times alone when a file is added to it.
fn now_by_folder_stamps(folder: &Path) -> Option<Stamp> {
    let before = Stamp::of(folder)?;
    let _probe = tempfile::NamedTempFile::new_in(folder).ok()?;
    Stamp::of(folder).filter(|after| *after != before)
}

/// What vouches for `paths`.
fn gather(repo: &Repo, paths: &[String]) -> Option<Vec<Evidence>> {
    let entered = folders_of(paths);
    let entered: HashSet<_> =
        entered.into_iter().chain([""]).map(|it| repo.root().join(it)).collect();
    // A folder that is itself listed is another repository, which git does not enter.
    let listed: HashSet<_> = paths.iter().map(|path| repo.root().join(path)).collect();
    let probed_device = repo.git_dir().metadata().ok()?.dev();
    let (mut all, mut bare) = (evidence::of_settings(repo).ok()?, Vec::new());
    for folder in &entered {
        // The index also lists the files of deleted folders, whose parents vouch for that.
        let Some(about) = folder.metadata().ok().filter(Metadata::is_dir) else { continue };
        let entries = evidence::read_names(folder).filter(|_| about.dev() == probed_device)?;
        all.extend(evidence::of_folder(
            folder,
            entries.iter().map(|(name, kind)| (&**name, *kind)),
        ));
        for (name, _) in entries.iter().filter(|(_, kind)| kind.is_dir()) {
            match folder.join(name) {
                inner if entered.contains(&inner) => {}
                inner if listed.contains(&inner) => all.push(Evidence::of_file(inner)),
                inner => bare.push(inner),
            }
        }
    }
    all.extend(evidence::of_bare_folders(repo, bare).ok()?);
    Some(all)
}
