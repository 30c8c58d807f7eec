//! Choosing the two versions that a correction compares.

use anyhow::{Result, bail};
use reflex_git::{EntryKind, Oid, Repo, TreeEdit};
use reflex_schema::{FileChange, Version, Versions};

/// The agent's version, the accepted one, and the tree that the agent started from.
#[derive(Clone, Debug)]
pub struct Pair {
    pub base: Oid,
    pub before: Side,
    pub after: Side,
}

#[derive(Clone, Debug)]
pub struct Side {
    pub label: String,
    pub tree: Oid,
    /// The commit whose message belongs to this version, if there is one.
    pub commit: Option<Oid>,
}

impl Side {
    pub fn revision(repo: &Repo, revision: &str) -> Result<Self> {
        let (tree, commit) = rayon::join(|| repo.tree(revision), || repo.find(revision, "commit"));
        let (tree, commit) = (tree?, commit.ok().flatten());
        let label = match &commit {
            Some(commit) if is_id(revision) => commit.short().to_owned(),
            Some(commit) => format!("{revision} ({})", commit.short()),
            None => revision.to_owned(),
        };
        Ok(Self { label, tree, commit })
    }

    pub fn working_tree(repo: &Repo) -> Result<Self> {
        Ok(Self::uncommitted("the working tree", repo.working_tree()?))
    }

    pub fn uncommitted(label: impl Into<String>, tree: Oid) -> Self {
        Self { label: label.into(), tree, commit: None }
    }

    pub(super) fn version(&self) -> Version {
        Version { label: self.label.clone(), tree: self.tree.to_string() }
    }
}

impl Pair {
    /// The pair that a person means when they name some of its parts.
    pub fn choose(
        repo: &Repo,
        base: Option<&str>,
        before: Option<&str>,
        after: Option<&str>,
    ) -> Result<Self> {
        let accepted = match after {
            Some(revision) => Side::revision(repo, revision)?,
            None => Side::working_tree(repo)?,
        };
        let mut pair = match (before, after) {
            (Some(before), _) => Self::committed(repo, before, accepted)?,
            (None, Some(after)) => {
                let parent = format!("{after}^");
                if accepted.commit.is_none() || repo.find(&parent, "commit")?.is_none() {
                    bail!("`{after}` has no parent. Name the agent's version with `--before`");
                }
                Self::committed(repo, &parent, accepted)?
            }
            (None, None) => Self::committed(repo, "HEAD", accepted)?,
        };
        if let Some(base) = base {
            pair.base = repo.tree(base)?;
        }
        Ok(pair)
    }

    /// The pair that an API request describes. `HEAD` is the default branch.
    pub fn of_versions(repo: &Repo, versions: &Versions) -> Result<Self> {
        match versions {
            Versions::Revisions { base, before, after } => {
                Self::choose(repo, base.as_deref(), Some(before), Some(after))
            }
            Versions::Files { base, files } => {
                let base = repo.tree(base.as_deref().unwrap_or("HEAD"))?;
                let side = |label, text: fn(&FileChange) -> &Option<String>| -> Result<Side> {
                    Ok(Side::uncommitted(label, with_files(repo, &base, files, text)?))
                };
                let before = side("the agent's files", |file| &file.before)?;
                let after = side("the accepted files", |file| &file.after)?;
                Ok(Self { base, before, after })
            }
        }
    }

    pub(super) fn committed(repo: &Repo, before: &str, after: Side) -> Result<Self> {
        let before = Side::revision(repo, before)?;
        let parent = before.commit.as_ref().map(|commit| format!("{commit}^"));
        Ok(Self { base: tree_or_empty(repo, parent.as_deref())?, before, after })
    }
}

/// Whether `revision` is an object id or its parent, and so makes no name for people.
fn is_id(revision: &str) -> bool {
    let id = revision.trim_end_matches('^');
    id.len() >= 7 && id.bytes().all(|byte| byte.is_ascii_hexdigit())
}

pub(super) fn tree_or_empty(repo: &Repo, revision: Option<&str>) -> Result<Oid> {
    let found = revision.map(|revision| repo.find(revision, "tree")).transpose()?.flatten();
    Ok(found.map_or_else(|| repo.empty_tree(), Ok)?)
}

/// `base` with one side of each of `files`. A script stays executable.
fn with_files(
    repo: &Repo,
    base: &Oid,
    files: &[FileChange],
    text: fn(&FileChange) -> &Option<String>,
) -> Result<Oid> {
    let executable: std::collections::HashSet<_> = (repo.entries(base, &[])?.into_iter())
        .filter_map(|entry| (entry.kind == EntryKind::Executable).then_some(entry.path))
        .collect();
    let edit = |file: &FileChange| {
        let kind =
            if executable.contains(&file.path) { EntryKind::Executable } else { EntryKind::File };
        let content = text(file).clone().map(|text| (kind, text.into_bytes()));
        TreeEdit { path: file.path.clone(), content }
    };
    Ok(repo.edit_tree(base, &files.iter().map(edit).collect::<Vec<_>>())?)
}
