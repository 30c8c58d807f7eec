//! What earlier reviews of a branch found. It is kept in the clone's git folder.

use std::fs::{self, File};
use std::io;
use std::path::PathBuf;

use anyhow::{Context, Result};
use reflex_git::Repo;
use reflex_schema::{EarlierFinding, Review};
use sha2::{Digest, Sha256};

pub(super) struct Rounds {
    pub findings: Vec<EarlierFinding>,
    /// Absent for what is no branch, which has no next round.
    file: Option<(PathBuf, File)>,
}

impl Rounds {
    /// Waits for any other review of the same branch.
    pub fn open(repo: &Repo, revision: Option<&str>) -> Result<Self> {
        let name = repo.git("rev-parse").args(["--quiet", "--verify", "--symbolic-full-name"]);
        let name = name.args(["--end-of-options", revision.unwrap_or("HEAD")]).text_if_found()?;
        let Some(branch) = name.filter(|name| name.starts_with("refs/")) else {
            return Ok(Self { findings: Vec::new(), file: None });
        };
        let dir = repo.private_dir().join("reviews");
        fs::create_dir_all(&dir).with_context(|| format!("cannot write to {}", dir.display()))?;
        let path = dir.join(format!("{}.json", hex::encode(&Sha256::digest(branch)[..8])));
        let lock = File::create(path.with_extension("lock"))?;
        lock.lock()?;
        let findings = match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            bytes => serde_json::from_slice(&bytes?).with_context(|| {
                format!("cannot read {}. Delete it to forget earlier rounds", path.display())
            })?,
        };
        Ok(Self { findings, file: Some((path, lock)) })
    }

    pub fn take_in(&mut self, review: &Review) -> Result<()> {
        self.findings.retain(|it| review.fixed.iter().all(|fixed| fixed.id != it.finding.id));
        for moved in review.open.iter().filter(|it| it.line.is_some()) {
            let known = self.findings.iter_mut().filter(|it| it.finding.id == moved.id);
            known.for_each(|it| it.finding = moved.clone());
        }
        self.findings.extend(review.survivors().map(|finding| EarlierFinding {
            finding: finding.clone(),
            commit: review.commit.clone(),
            dismissed: false,
        }));
        self.save()
    }

    pub fn dismiss(&mut self, ids: &[String]) -> Result<()> {
        for id in ids {
            let found = self.findings.iter_mut().find(|it| it.finding.id == id.trim());
            let unknown =
                || format!("this branch has no finding {id:?}. `reflex review` lists them");
            found.with_context(unknown)?.dismissed = true;
        }
        self.save()
    }

    fn save(&self) -> Result<()> {
        let Some((path, _)) = &self.file else { return Ok(()) };
        Ok(reflex_files::replace(path, &serde_json::to_vec(&self.findings)?)?)
    }
}
