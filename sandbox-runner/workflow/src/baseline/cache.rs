//! What one suite keeps between runs: results by tree, and its compiler's builds.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use reflex_git::{Oid, Repo};
use reflex_sandbox::Toolchains;
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use super::runner::Run;
use super::suite::Suite;
use super::{BaselineError, Result};

const KEPT_RESULTS: usize = 200;

pub struct Cache {
    results: PathBuf,
    builds: PathBuf,
    /// Everything but the tree that a result depends on.
    conditions: String,
}

/// A folder for builds that no other run uses until this is dropped.
pub struct Builds {
    pub dir: PathBuf,
    _lock: File,
}

impl Cache {
    pub fn new(dir: &Path, repo: &Repo, suite: &Suite, toolchains: &Toolchains) -> Self {
        let owner = digest(&format!("{:?}", (repo.common_dir(), &suite.label)));
        let conditions = (env!("CARGO_PKG_VERSION"), suite, toolchains.fingerprint());
        Self {
            results: dir.join("results"),
            builds: dir.join("builds").join(owner),
            conditions: format!("{conditions:?}"),
        }
    }

    /// An entry that cannot be read is a miss.
    pub fn load(&self, tree: &Oid) -> Option<Run> {
        serde_json::from_slice(&fs::read(self.entry(tree)).ok()?).ok()
    }

    pub fn store(&self, tree: &Oid, run: &Run) -> Result<()> {
        writing(&self.results, || {
            let mut file = NamedTempFile::new_in(&self.results)?;
            file.write_all(&serde_json::to_vec(run)?)?;
            file.persist(self.entry(tree))?;
            self.prune()
        })
    }

    pub fn lock_builds(&self) -> Result<Builds> {
        writing(&self.builds, || {
            let lock = File::create(self.builds.with_extension("lock"))?;
            lock.lock()?;
            Ok(Builds { dir: self.builds.clone(), _lock: lock })
        })
    }

    fn entry(&self, tree: &Oid) -> PathBuf {
        self.results.join(digest(&format!("{tree}{}", self.conditions)))
    }

    fn prune(&self) -> io::Result<()> {
        let dated = |entry: fs::DirEntry| {
            Some((Reverse(entry.metadata().ok()?.modified().ok()?), entry.path()))
        };
        let mut entries: Vec<_> =
            fs::read_dir(&self.results)?.flatten().filter_map(dated).collect();
        entries.sort();
        for (_, path) in entries.iter().skip(KEPT_RESULTS) {
            // Another run may have removed it first.
            let _ = fs::remove_file(path);
        }
        Ok(())
    }
}

fn writing<T>(dir: &Path, write: impl FnOnce() -> io::Result<T>) -> Result<T> {
    let written = fs::create_dir_all(dir).and_then(|()| write());
    written.map_err(|cause| BaselineError::Cache { dir: dir.display().to_string(), cause })
}

fn digest(text: &str) -> String {
    hex::encode(&Sha256::digest(text)[..16])
}
