//! Uncommitted versions of a worktree, kept as a chain of commits under a private ref.

use std::path::Path;

use crate::joined;
use crate::{Error, Oid, Repo, Result};

/// A chain of this many snapshots replaces the one before it, and a new chain starts.
/// So the latest ones always stay, and `git gc` can drop all but twice as many.
pub const KEPT_SNAPSHOTS: u64 = 200;

const CHAINS: [&str; 2] = ["snapshots", "earlier-snapshots"];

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
    /// Counts this worktree's snapshots from 0.
    number: u64,
}

/// A worktree as it is now. Its tree is stored, but no ref holds it yet.
#[derive(Clone, Debug)]
pub struct Capture {
    pub tree: Oid,
    pub head: Option<Oid>,
    pub branch: Option<String>,
    /// The untracked files that the tree lacks for their size.
    pub too_large: Vec<String>,
    last: Option<Snapshot>,
}

impl Repo {
    /// Adds the working tree to this worktree's chain.
    pub fn snapshot(&self) -> Result<Snapshot> {
        self.keep(&self.capture()?)
    }

    /// The first half of [`Repo::snapshot`].
    pub fn capture(&self) -> Result<Capture> {
        std::thread::scope(|scope| {
            let stored = scope.spawn(|| self.store_files());
            let (head, branch, last) = (self.head()?, self.branch()?, self.snapshots(1)?.pop());
            let (tree, too_large) = joined(stored)?;
            Ok(Capture { tree, head, branch, too_large, last })
        })
    }

    /// The second half of [`Repo::snapshot`].
    pub fn keep(&self, capture: &Capture) -> Result<Snapshot> {
        let Capture { tree, head, branch, mut last, .. } = capture.clone();
        loop {
            if let Some(last) = &last
                && (&last.tree, &last.head, &last.branch) == (&tree, &head, &branch)
            {
                return Ok(last.clone());
            }
            let number = last.as_ref().map_or(0, |last| last.number + 1);
            let message = format!(
                "Snapshot\n\nNumber: {number}\nHead: {}\nBranch: {}\n",
                head.as_ref().map_or("", Oid::as_str),
                branch.as_deref().unwrap_or_default()
            );
            let tip = last.as_ref().map(|last| &last.commit);
            let full = tip.filter(|_| number % KEPT_SNAPSHOTS == 0);
            let commit = self.commit_tree(&tree, tip.filter(|_| full.is_none()), &message)?;
            let [current, earlier] = self.snapshot_refs();
            let mut moves = match tip {
                Some(tip) => format!("update {current} {commit} {tip}\n"),
                None => format!("create {current} {commit}\n"),
            };
            moves.extend(full.map(|full| format!("update {earlier} {full}\n")));
            let Err(error) = self.git("update-ref").arg("--stdin").as_reflex().input(moves).bytes()
            else {
                if number == 0 {
                    self.drop_chains_of_removed_worktrees()?;
                }
                let age = "just now".to_owned();
                return Ok(Snapshot { commit, tree, head, branch, age, number });
            };
            // Another agent's hook may have got there first.
            let newest = self.snapshots(1)?.pop();
            if newest.as_ref().map(|newest| &newest.commit) == tip {
                return Err(error);
            }
            last = newest;
        }
    }

    /// This worktree's latest snapshots, newest first.
    pub fn snapshots(&self, most: usize) -> Result<Vec<Snapshot>> {
        let mut found = Vec::new();
        for chain in self.snapshot_refs() {
            let log = self
                .git("log")
                .args(["-z", "--ignore-missing", "--no-show-signature", "--no-notes"])
                .args(["--format=%H%n%T%n%cr%n%b", &format!("--max-count={}", most - found.len())]);
            for entry in log.args([&chain, "--"]).fields()? {
                found.push(parse(&entry).ok_or(Error::Unreadable("log"))?);
            }
            if found.len() == most || found.last().is_none_or(|oldest| oldest.number == 0) {
                break;
            }
        }
        Ok(found)
    }

    /// Agents make a worktree for each task, so their chains would pile up for good.
    fn drop_chains_of_removed_worktrees(&self) -> Result<()> {
        let linked = CHAINS.map(|chain| format!("refs/reflex/{chain}/worktrees"));
        let chains = self.git("for-each-ref").arg("--format=%(refname)").args(linked).text()?;
        let present = self.linked_git_dirs()?;
        let is_removed = |chain: &&str| {
            !present.iter().any(|dir| dir.file_name() == Path::new(chain).file_name())
        };
        let deletions: String =
            chains.lines().filter(is_removed).map(|chain| format!("delete {chain}\n")).collect();
        if !deletions.is_empty() {
            self.git("update-ref").arg("--stdin").input(deletions).bytes()?;
        }
        Ok(())
    }

    /// The chain that grows, and the full one before it.
    // Not under `refs/worktree/`: `git gc` in another worktree would prune what those refs hold.
    fn snapshot_refs(&self) -> [String; 2] {
        let worktree = match self.git_dir().file_name() {
            Some(name) if self.git_dir() != self.common_dir() => {
                format!("worktrees/{}", name.display())
            }
            _ => "main".to_owned(),
        };
        CHAINS.map(|chain| format!("refs/reflex/{chain}/{worktree}"))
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
        number: trailer("Number:").and_then(|number| number.parse().ok()).unwrap_or(0),
    })
}
