//! Uncommitted versions of a worktree, kept as a chain of commits under a private ref.

use crate::{Error, Oid, Repo, Result};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Snapshot {
    pub commit: Oid,
    pub tree: Oid,
    /// The commit that was checked out at the time.
    pub head: Option<Oid>,
    /// The branch that was checked out at the time.
    pub branch: Option<String>,
    /// Such as "5 minutes ago".
    pub age: String,
}

impl Repo {
    /// Adds the working tree to this worktree's chain.
    pub fn snapshot(&self) -> Result<Snapshot> {
        let (tree, head, branch) = (self.working_tree()?, self.head()?, self.branch()?);
        let last = self.snapshots(1)?.pop();
        if let Some(last) = &last
            && (&last.tree, &last.head, &last.branch) == (&tree, &head, &branch)
        {
            return Ok(last.clone());
        }
        let message = format!(
            "Snapshot\n\nHead: {}\nBranch: {}\n",
            head.as_ref().map_or("", Oid::as_str),
            branch.as_deref().unwrap_or_default()
        );
        let commit = self.commit_tree(&tree, last.as_ref().map(|last| &last.commit), &message)?;
        self.git("update-ref").args([&self.snapshot_ref(), commit.as_str()]).as_reflex().bytes()?;
        Ok(Snapshot { commit, tree, head, branch, age: "just now".to_owned() })
    }

    /// This worktree's latest snapshots, newest first.
    pub fn snapshots(&self, most: usize) -> Result<Vec<Snapshot>> {
        let log = self
            .git("log")
            .args(["-z", "--ignore-missing", "--no-show-signature", "--format=%H%n%T%n%cr%n%b"])
            .args([format!("--max-count={most}"), self.snapshot_ref(), "--".to_owned()]);
        log.fields()?.iter().map(|entry| parse(entry).ok_or(Error::Unreadable("log"))).collect()
    }

    // Not under `refs/worktree/`: `git gc` in another worktree would prune what those refs hold.
    fn snapshot_ref(&self) -> String {
        match self.git_dir().file_name().filter(|_| self.git_dir() != self.common_dir()) {
            Some(name) => format!("refs/reflex/snapshots/worktrees/{}", name.display()),
            None => "refs/reflex/snapshots/main".to_owned(),
        }
    }
}

fn parse(entry: &str) -> Option<Snapshot> {
    let trailer = |key: &str| {
        let value = entry.lines().find_map(|line| line.strip_prefix(key))?.trim();
        (!value.is_empty()).then(|| value.to_owned())
    };
    let mut lines = entry.lines();
    Some(Snapshot {
        commit: Oid::parse(lines.next()?).ok()?,
        tree: Oid::parse(lines.next()?).ok()?,
        age: lines.next()?.to_owned(),
        head: trailer("Head:").and_then(|head| Oid::parse(&head).ok()),
        branch: trailer("Branch:"),
    })
}
