//! A repository, and the names of its revisions.

use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use crate::{Error, Git, Result};

/// An object id in hexadecimal.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Oid(String);

impl Oid {
    pub fn parse(hex: &str) -> Result<Self> {
        if matches!(hex.len(), 40 | 64) && hex.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            Ok(Self(hex.to_owned()))
        } else {
            Err(Error::UnknownRevision(hex.to_owned()))
        }
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn short(&self) -> &str {
        &self.0[..8]
    }
}

impl fmt::Display for Oid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[derive(Clone, Debug)]
pub struct Repo {
    pub(crate) root: PathBuf,
    pub(crate) git_dir: PathBuf,
    pub(crate) common_dir: PathBuf,
    pub(crate) private_dir: Option<PathBuf>,
    /// By object id, the trees found so far. They never change, and each takes a process to find.
    pub(crate) trees: Arc<Mutex<HashMap<Oid, Oid>>>,
}

impl Repo {
    /// The bare repository at `dir`, which is created if need be.
    pub fn bare(dir: &Path) -> Result<Self> {
        std::fs::create_dir_all(dir)?;
        let dir = dir.canonicalize()?;
        // Either is missing after a `git init` that was cut off.
        if !(dir.join("HEAD").exists() && dir.join("objects").exists()) {
            Git::new(&dir, "init").args(["--quiet", "--bare", "--template="]).bytes()?;
        }
        Ok(Self {
            root: dir.clone(),
            git_dir: dir.clone(),
            common_dir: dir,
            private_dir: None,
            trees: Arc::default(),
        })
    }

    /// The top of the working tree, or a bare repository's own folder.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// This worktree's git folder.
    pub fn git_dir(&self) -> &Path {
        &self.git_dir
    }

    /// The git folder that all worktrees share.
    pub fn common_dir(&self) -> &Path {
        &self.common_dir
    }

    /// The git folder of each linked worktree.
    pub fn linked_git_dirs(&self) -> Result<Vec<PathBuf>> {
        match std::fs::read_dir(self.common_dir.join("worktrees")) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(Vec::new()),
            entries => entries?.map(|entry| Ok(entry?.path())).collect(),
        }
    }

    /// Where Reflex keeps what belongs to this clone and is never committed.
    pub fn private_dir(&self) -> PathBuf {
        self.private_dir.clone().unwrap_or_else(|| self.common_dir.join("reflex"))
    }

    /// The same repository, sharing none of what is kept in [`Self::private_dir`].
    pub fn with_private_dir(&self, dir: PathBuf) -> Self {
        Self { private_dir: Some(dir), ..self.clone() }
    }

    /// `git <name>` in this repository.
    pub fn git(&self, name: &str) -> Git {
        self.git_with_settings(name, &[])
    }

    /// As [`Self::git`], with each `key=value` in place of the user's.
    pub fn git_with_settings(&self, name: &str, settings: &[&str]) -> Git {
        // Named outright, because `safe.bareRepository` may forbid finding a bare one.
        let git = Git::with_settings(&self.root, name, settings);
        if self.root == self.git_dir { git.env("GIT_DIR", &self.git_dir) } else { git }
    }

    /// The current commit. A repository with no commit yet has none.
    pub fn head(&self) -> Result<Option<Oid>> {
        self.find("HEAD", "commit")
    }

    /// The current branch's full name, unless HEAD is detached.
    pub fn branch(&self) -> Result<Option<String>> {
        self.git("symbolic-ref").args(["--quiet", "HEAD"]).text_if_found()
    }

    /// The tip of the branch `name`, if there is one.
    pub fn tip(&self, name: &str) -> Result<Option<Oid>> {
        self.find(&format!("refs/heads/{name}"), "commit")
    }

    pub fn commit(&self, revision: &str) -> Result<Oid> {
        self.find(revision, "commit")?.ok_or_else(|| Error::UnknownRevision(revision.to_owned()))
    }

    pub fn tree(&self, revision: &str) -> Result<Oid> {
        let id = Oid::parse(revision).ok();
        if let Some(known) = id.as_ref().and_then(|id| self.trees.lock().get(id).cloned()) {
            return Ok(known);
        }
        let tree = self.find(revision, "tree")?;
        let tree = tree.ok_or_else(|| Error::UnknownRevision(revision.to_owned()))?;
        self.trees.lock().extend(id.map(|id| (id, tree.clone())));
        Ok(tree)
    }

    pub fn message(&self, commit: &Oid) -> Result<String> {
        self.git("log").args(["-1", "--no-show-signature", "--format=%B", commit.as_str()]).text()
    }

    /// The best common ancestor, if the two share history.
    pub fn merge_base(&self, one: &Oid, other: &Oid) -> Result<Option<Oid>> {
        let found = self.git("merge-base").args([one.as_str(), other.as_str()]).text_if_found()?;
        found.as_deref().map(Oid::parse).transpose()
    }

    /// A commit counts as its own ancestor.
    pub fn is_ancestor(&self, older: &Oid, newer: &Oid) -> Result<bool> {
        Ok(self.merge_base(older, newer)?.as_ref() == Some(older))
    }

    /// The object of type `kind` that `revision` leads to.
    pub fn find(&self, revision: &str, kind: &str) -> Result<Option<Oid>> {
        let found = self
            .git("rev-parse")
            .args(["--quiet", "--verify", "--end-of-options"])
            .arg(format!("{revision}^{{{kind}}}"))
            .text_if_found()?;
        found.as_deref().map(Oid::parse).transpose()
    }

    /// Stores a commit by Reflex. No ref moves.
    pub fn commit_tree<'a>(
        &self,
        tree: &Oid,
        parents: impl IntoIterator<Item = &'a Oid>,
        message: &str,
    ) -> Result<Oid> {
        let commit = self
            .git("commit-tree")
            .args(["--no-gpg-sign", tree.as_str()])
            .args(parents.into_iter().flat_map(|parent| ["-p", parent.as_str()]))
            .as_reflex()
            .input(message)
            .text()?;
        Oid::parse(&commit)
    }
}
