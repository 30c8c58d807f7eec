//! The runner's private clone of a repository. No sandbox can write to it.

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use reflex_git::{Oid, Repo};
use reflex_schema::{Published, Repository};
use sha2::{Digest, Sha256};

use super::source::Source;
use crate::{Authority, Workspace};

/// Where the clone keeps the tip of the source's default branch.
const DEFAULT_BRANCH: &str = "refs/source/default";

pub(super) struct Mirror {
    source: Source,
    pub repo: Repo,
    /// The tip of the default branch.
    pub head: Oid,
    /// Runners that share a data folder take turns.
    _lock: File,
}

impl Mirror {
    /// Clones `repository` under `data`, or brings the clone up to date.
    pub fn sync(repository: &Repository, source: Source, data: &Path) -> Result<Self> {
        let name = hex::encode(Sha256::digest(format!("{}\0{}", repository.id, repository.source)));
        let dir = data.join("repositories").join(&name[..32]);
        let lock = std::fs::create_dir_all(&dir)
            .and_then(|()| File::create(dir.join("reflex.lock")))
            .with_context(|| {
                format!("cannot write to {}. Choose another `--data`", data.display())
            })?;
        lock.lock()?;
        let repo = Repo::bare(&dir)?;
        source
            .git(&repo, "fetch", &["--quiet", "--prune", "--update-head-ok", "--update-shallow"])
            .args(["+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"])
            .arg(format!("+HEAD:{DEFAULT_BRANCH}"))
            .bytes()
            .with_context(|| {
                format!(
                    "cannot fetch {}. It needs a commit, and the runner needs access",
                    repository.name
                )
            })?;
        let head = repo.commit(DEFAULT_BRANCH)?;
        // So that `HEAD~1` means here what it means at the source.
        repo.git("update-ref").args(["--no-deref", "HEAD", head.as_str()]).bytes()?;
        Ok(Self { source, repo, head, _lock: lock })
    }

    /// Fetches a revision that no branch or tag leads to, such as `refs/pull/7/head~1`.
    pub fn fetch_revision(&self, revision: &str) -> Result<()> {
        let name = revision.split(['~', '^']).next().unwrap_or_default();
        let plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c));
        let refspec = if plain && name.starts_with("refs/") && !name.starts_with("refs/source/") {
            format!("+{name}:{name}")
        } else if Oid::parse(name).is_ok() && self.repo.find(name, "tree")?.is_none() {
            name.to_owned()
        } else {
            return Ok(());
        };
        let fetch = self.source.git(&self.repo, "fetch", &["--quiet", "--no-tags"]).arg(refspec);
        fetch.bytes().with_context(|| format!("cannot fetch `{revision}`. Push it first"))?;
        Ok(())
    }

    pub fn workspace(&self, serves_team: bool) -> Result<Workspace> {
        Ok(Workspace {
            repo: self.repo.clone(),
            checkout: self.source.checkout(),
            serves_team,
            for_commands: Default::default(),
            authority: Authority::Tree(self.repo.tree(self.head.as_str())?),
        })
    }

    /// The only push that Reflex makes: `tree`, on top of the default branch, to a new branch
    /// `reflex/<name>`. If an earlier turn got that far, its branch is the answer.
    pub fn publish(&self, name: &str, tree: &Oid, message: &str) -> Result<Published> {
        ensure!(
            !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c)),
            "`{name}` cannot be part of a branch's name"
        );
        let branch = format!("reflex/{name}");
        let target = format!("refs/heads/{branch}");
        if let Some(commit) = self.repo.find(&target, "commit")? {
            return Ok(Published { branch, commit: commit.to_string() });
        }
        let commit = self.repo.commit_tree(tree, Some(&self.head), message)?;
        // An empty expected value lets the push create the branch, and never move one.
        let only_if_absent = format!("--force-with-lease={target}:");
        self.source
            .git(&self.repo, "push", &["--quiet", "--no-follow-tags", &only_if_absent])
            .arg(format!("{commit}:{target}"))
            .as_reflex()
            .bytes()
            .with_context(|| format!("cannot push {branch}. The runner needs write access"))?;
        Ok(Published { branch, commit: commit.to_string() })
    }
}
