//! What a working tree must hide, remembered from one start to the next.

use std::cmp::Reverse;
use std::ffi::OsString;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use rayon::prelude::*;
use reflex_git::evidence::{self, Evidence};
use reflex_git::{Repo, Stamp};
use serde::{Deserialize, Serialize};

use super::listing::{self, Found};
use crate::link::lock;
use crate::platform::white_out;
use crate::scratch::{self, Scratch};
use crate::{Error, Result, toolchain};

const RECORD: &str = "survey";
const MASK: &str = "mask";
const KEPT_TREES: usize = 32;

pub struct Survey {
    findings: Findings,
    dir: PathBuf,
    /// Keeps `dir` from being cleared away.
    _in_use: File,
}

#[derive(Serialize, Deserialize)]
struct Findings {
    /// The listed files that say which toolchains the repository needs.
    landmarks: Vec<OsString>,
    /// The outermost paths in which nothing is listed.
    hidden: Vec<OsString>,
    has_mask: bool,
    evidence: Vec<Evidence>,
}

impl Survey {
    pub fn of(repo: &Repo) -> Result<Self> {
        let shelves = scratch::user_dir()?.join("surveys");
        let shelf = shelves.join(key(repo));
        let kept = fs::read_dir(&shelf).into_iter().flatten().flatten();
        match kept.into_iter().find_map(|entry| Self::recall(repo, entry.path())) {
            Some(survey) => Ok(survey),
            None => {
                let scratch = Scratch::within(&shelf).map_err(Error::NoScratch)?;
                rayon::join(|| Self::make(repo, scratch), || prune(&shelves)).0
            }
        }
    }

    pub fn landmarks(&self) -> &[OsString] {
        &self.findings.landmarks
    }

    pub fn hidden(&self) -> &[OsString] {
        &self.findings.hidden
    }

    /// An overlay's layer that hides all that is not listed, if this system can make one.
    pub fn mask(&self) -> Option<PathBuf> {
        self.findings.has_mask.then(|| self.dir.join(MASK))
    }

    fn recall(repo: &Repo, dir: PathBuf) -> Option<Self> {
        let in_use = File::open(&dir).ok()?;
        in_use.try_lock_shared().ok()?;
        let findings: Findings = postcard::from_bytes(&fs::read(dir.join(RECORD)).ok()?).ok()?;
        evidence::holds(repo, &findings.evidence).then_some(Self { findings, dir, _in_use: in_use })
    }

    fn make(repo: &Repo, scratch: Scratch) -> Result<Self> {
        let began = Stamp::of(scratch.path());
        let mask = scratch.folder(MASK)?;
        let (files, own) = rayon::join(|| listing::list(repo), || evidence::of_settings(repo));
        let (files, seen, hidden) = (files?, Mutex::new(own?), Mutex::new(Vec::new()));
        let repositories = Mutex::new(vec![(repo.clone(), Vec::new())]);
        listing::visit(repo, &files, &|folder| {
            let unlisted = folder.entries.iter().filter(|entry| entry.found == Found::Unlisted);
            lock(&hidden).extend(unlisted.clone().map(|entry| folder.path.join(&entry.name)));
            let whole = repo.root().join(folder.path);
            let inner = unlisted.filter(|entry| entry.kind.is_dir()).map(|e| whole.join(&e.name));
            let names = folder.entries.iter().map(|entry| (entry.name.as_os_str(), entry.kind));
            let found = evidence::of_folder(&whole, names);
            lock(&seen).extend(found);
            let mut repositories = lock(&repositories);
            let is_own = |(known, _): &(Repo, _)| known.root() == folder.repo.root();
            match repositories.iter().position(is_own) {
                Some(place) => repositories[place].1.extend(inner),
                None => repositories.push((folder.repo.clone(), inner.collect())),
            }
            Ok(())
        })?;
        let mut evidence = std::mem::take(&mut *lock(&seen));
        let hidden = std::mem::take(&mut *lock(&hidden));
        let (whited_out, more) = rayon::join(
            || hidden.par_iter().try_for_each(|path| white_out(&mask.join(path))),
            || -> Result<()> {
                for (number, (repo, folders)) in lock(&repositories).drain(..).enumerate() {
                    if number > 0 {
                        evidence.extend(evidence::of_settings(&repo)?);
                    }
                    evidence.extend(evidence::of_bare_folders(&repo, folders)?);
                }
                Ok(())
            },
        );
        more?;
        // What changed while it was being read may have been missed.
        let is_settled =
            began.is_some_and(|began| evidence.iter().all(|one| one.is_older_than(began)));
        // A cleaner of old temporary files must not uncover anything.
        let mut folders: Vec<_> = hidden.iter().filter_map(|path| path.parent()).collect();
        folders.dedup();
        evidence.extend(folders.into_iter().map(|dir| Evidence::of_file(mask.join(dir))));

        let findings = Findings {
            landmarks: toolchain::landmarks(&files).into_iter().map(Into::into).collect(),
            hidden: hidden.into_iter().map(Into::into).collect(),
            has_mask: whited_out.is_ok(),
            evidence,
        };
        if is_settled {
            let record = postcard::to_stdvec(&findings).map_err(io::Error::other)?;
            fs::write(scratch.path().join(RECORD), record)?;
        }
        let (dir, in_use) = scratch.share()?;
        Ok(Self { findings, dir, _in_use: in_use })
    }
}

/// Forgets the working trees that were listed longest ago, unless a sandbox has them now.
fn prune(shelves: &Path) {
    let dated = |shelf: fs::DirEntry| {
        Some((Reverse(shelf.metadata().ok()?.modified().ok()?), shelf.path()))
    };
    let mut all: Vec<_> =
        fs::read_dir(shelves).into_iter().flatten().flatten().filter_map(dated).collect();
    all.sort();
    for (_, shelf) in all.iter().skip(KEPT_TREES) {
        drop(Scratch::within(shelf));
        let _ = fs::remove_dir(shelf);
    }
}

/// Names the working tree, with the variables that steer git to its settings.
fn key(repo: &Repo) -> String {
    let mut hasher = DefaultHasher::new();
    (env!("CARGO_PKG_VERSION"), repo.root(), repo.git_dir(), evidence::variables())
        .hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}
