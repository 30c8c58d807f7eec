//! What spares a scan from repeating work. A cache that cannot be read or written is only slower.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;
use std::time::SystemTime;

use rayon::prelude::*;
use reflex_git::{Repo, Stamp, Stamper};
use sha2::{Digest, Sha256};

use super::Scan;
use super::reading::{self, File, Reading};
use crate::check::Finding;
use crate::memory::plan::replace_file;
use crate::{Checker, Result};

/// One file of this worktree's cache, valid for one key and one build of Reflex.
pub(super) struct Slot {
    path: PathBuf,
    key: [u8; 32],
}

impl Slot {
    pub fn new<'a>(repo: &Repo, name: &str, key_parts: impl IntoIterator<Item = &'a [u8]>) -> Self {
        let program = std::env::current_exe().map(Stamp::of);
        let mut key = Sha256::new_with_prefix(format!("{program:?}"));
        for part in key_parts {
            key.update(part.len().to_le_bytes());
            key.update(part);
        }
        Self { path: repo.git_dir().join("reflex/cache").join(name), key: key.finalize().into() }
    }

    pub fn load(&self) -> Option<Vec<u8>> {
        let mut bytes = fs::read(&self.path).ok().filter(|bytes| bytes.starts_with(&self.key))?;
        bytes.drain(..self.key.len());
        Some(bytes)
    }

    pub fn store(&self, content: &[u8]) {
        let folder = self.path.parent().map(fs::create_dir_all);
        if matches!(folder, Some(Ok(()))) {
            replace_file(&self.path, [&self.key, content].concat()).ok();
        }
    }
}

/// The findings of each file in the working tree, under one set of rules.
pub(super) struct FindingsCache {
    slot: Slot,
    known: HashMap<String, (Stamp, Vec<Finding>)>,
}

impl FindingsCache {
    pub fn open(repo: &Repo, checker: &Checker) -> Self {
        let decisive: Vec<_> =
            checker.rules().iter().map(|rule| (&rule.id, &rule.scope, &rule.checks)).collect();
        let slot =
            Slot::new(repo, "findings", [&*serde_json::to_vec(&decisive).unwrap_or_default()]);
        let known = slot.load().and_then(|bytes| postcard::from_bytes(&bytes).ok());
        Self { slot, known: known.unwrap_or_default() }
    }

    /// The findings of each of `files`, of which only the changed ones are read.
    pub fn findings(
        mut self,
        scan: &Scan,
        checker: &Checker,
        files: &[File],
    ) -> Result<Vec<Reading<Vec<Finding>>>> {
        let now = SystemTime::now();
        let stamper = Stamper::below(scan.repo.root());
        let stamp = |file: &File| {
            stamper.as_ref()?.of_entry(file.path.as_ref()).filter(|stamp| stamp.has_settled_by(now))
        };
        let stamps: Vec<_> = files.par_iter().map(stamp).collect();
        let recall = |(file, stamp): (&File, &Option<Stamp>)| {
            let (_, findings) =
                self.known.remove(&file.path).filter(|(known, _)| Some(*known) == *stamp)?;
            Some(Reading::Checked(findings))
        };
        let recalled: Vec<_> = files.iter().zip(&stamps).map(recall).collect();
        let stale = files.iter().zip(&recalled).filter(|(_, recalled)| recalled.is_none());
        let stale: Vec<_> = stale.map(|(file, _)| file.clone()).collect();
        let fresh = reading::check(scan.repo, checker, &stale, |findings, _| findings)?;
        let learned = fresh.iter().any(|outcome| matches!(outcome, Reading::Checked(_)));
        let mut fresh = fresh.into_iter();
        let outcomes: Vec<_> =
            recalled.into_iter().filter_map(|known| known.or_else(|| fresh.next())).collect();

        if learned {
            let unselected = self.known.iter().filter(|(path, _)| !scan.selects(path));
            let mut entries: HashMap<_, _> =
                unselected.map(|(path, (stamp, findings))| (path, (stamp, findings))).collect();
            for ((file, stamp), outcome) in files.iter().zip(&stamps).zip(&outcomes) {
                if let (Some(stamp), Reading::Checked(findings)) = (stamp, outcome) {
                    entries.insert(&file.path, (stamp, findings));
                }
            }
            self.slot.store(&postcard::to_stdvec(&entries).unwrap_or_default());
        }
        Ok(outcomes)
    }
}
