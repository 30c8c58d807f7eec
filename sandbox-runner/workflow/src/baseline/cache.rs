//! What one suite keeps between runs: results by tree, and its compiler's builds.

use std::cmp::Reverse;
use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use reflex_git::Oid;
use reflex_sandbox::{Sandbox, Toolchains};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};
use tempfile::TempDir;

use super::suite::Suite;
use super::{Baseline, BaselineError, Result};

const KEPT_RESULTS: usize = 200;

pub struct Cache {
    results: PathBuf,
    builds: PathBuf,
    /// What a result depends on besides its tree and toolchains.
    conditions: String,
    /// Holds the builds, where they must not outlast this comparison.
    _own_builds: Option<TempDir>,
}

/// A folder for builds that no other run uses until this is dropped.
pub struct Builds {
    pub dir: PathBuf,
    _lock: File,
}

impl Cache {
    pub fn new(baseline: &Baseline, sandbox: &Sandbox, suite: &Suite) -> Result<Self> {
        let Baseline { repo, checkout, config, cache_dir, .. } = *baseline;
        let mut builds = cache_dir.join("builds");
        // Tests can write the builds, so only a person's own checkout keeps them for next time.
        let is_shared = checkout.is_none() || sandbox.image().is_some();
        let own =
            (is_shared && suite.compiles).then(|| writing(&builds, || TempDir::new_in(&builds)));
        let own = own.transpose()?;
        builds = own.as_ref().map_or(builds, |dir| dir.path().to_owned());
        let needs = (&config.setup, &config.services, &config.hosts);
        let conditions = (env!("CARGO_PKG_VERSION"), suite, needs, sandbox.fingerprint());
        Ok(Self {
            results: cache_dir.join("results"),
            builds: builds.join(digest(&format!("{:?}", (repo.common_dir(), &suite.label)))),
            conditions: format!("{conditions:?}"),
            _own_builds: own,
        })
    }

    /// An entry that cannot be read is a miss.
    pub fn load<T: DeserializeOwned>(&self, tree: &Oid, toolchains: &Toolchains) -> Option<T> {
        serde_json::from_slice(&fs::read(self.entry(tree, toolchains)).ok()?).ok()
    }

    pub fn store(&self, tree: &Oid, toolchains: &Toolchains, run: &impl Serialize) -> Result<()> {
        writing(&self.results, || {
            reflex_files::replace(&self.entry(tree, toolchains), &serde_json::to_vec(run)?)?;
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

    fn entry(&self, tree: &Oid, toolchains: &Toolchains) -> PathBuf {
        self.results.join(digest(&format!("{tree}{}{}", self.conditions, toolchains.fingerprint())))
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
    // Private, because a task can leave set-user-id files among its builds.
    let written = DirBuilder::new().recursive(true).mode(0o700).create(dir).and_then(|()| write());
    written.map_err(|cause| BaselineError::Cache { dir: dir.display().to_string(), cause })
}

fn digest(text: &str) -> String {
    hex::encode(&Sha256::digest(text)[..16])
}
