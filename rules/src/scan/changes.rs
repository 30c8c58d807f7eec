//! Asks git which files changed.

use std::collections::HashMap;

use reflex_git::{Oid, Repo, TreeChange, parse_raw_diff};
use reflex_schema::MessageKind;

use super::reading::File;
use super::{Scan, listing};
use crate::{Message, Result};

/// A file that was added, removed, edited or renamed.
pub(super) struct Change {
    pub before: Option<File>,
    pub after: Option<File>,
}

impl Change {
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        let [before, after] =
            [&self.before, &self.after].map(|side| side.as_ref().map(|file| &*file.path));
        after.into_iter().chain(before.filter(|_| before != after))
    }
}

pub fn is_merging(repo: &Repo) -> bool {
    repo.git_dir().join("MERGE_HEAD").exists()
}

/// Stores what the next commit would hold.
pub fn staged_tree(repo: &Repo) -> Result<Oid> {
    let mut git = repo.git("write-tree");
    // `git commit --all` shows its hooks an index of its own.
    if let Some(index) = std::env::var_os("GIT_INDEX_FILE") {
        git = git.env("GIT_INDEX_FILE", index);
    }
    Ok(Oid::parse(&git.text()?)?)
}

pub(super) fn commit_messages(repo: &Repo, base: &Oid, head: &Oid) -> Result<Vec<Message>> {
    let log = repo.git("log").args(["-z", "--no-merges", "--no-show-signature", "--format=%h%n%B"]);
    let entries = log.args([&format!("{base}..{head}"), "--"]).fields()?;
    let messages = entries.iter().filter_map(|entry| entry.split_once('\n')).map(|(id, text)| {
        Message { kind: MessageKind::Commit, label: format!("commit {id}"), text: text.to_owned() }
    });
    Ok(messages.collect())
}

pub(super) fn list(scan: &Scan) -> Result<Vec<Change>> {
    let base = match &scan.base {
        Some(base) => base.clone(),
        None => scan.repo.empty_tree()?,
    };
    if let Some(tree) = &scan.tree {
        let changes = scan.repo.changes(&base, tree)?.into_iter();
        let change = |change: TreeChange| Change {
            before: change.before.map(File::stored),
            after: change.after.map(File::stored),
        };
        return Ok(changes.map(change).collect());
    }
    let (changes, untracked) =
        rayon::join(|| tracked_changes(scan.repo, &base), || listing::untracked(scan.repo));
    let mut changes = changes?;
    let removed = changes.iter().enumerate().filter(|(_, change)| change.after.is_none());
    let removed: HashMap<_, _> = removed
        .filter_map(|(at, change)| Some((change.before.as_ref()?.path.clone(), at)))
        .collect();
    for path in [untracked?, listing::ignored(scan.repo, &scan.paths)?].concat() {
        // After `git rm --cached`, a file is both removed and untracked.
        match removed.get(&path) {
            Some(&at) => changes[at].after = Some(File::on_disk(path)),
            None => changes.push(Change { before: None, after: Some(File::on_disk(path)) }),
        }
    }
    Ok(changes)
}

fn tracked_changes(repo: &Repo, base: &Oid) -> Result<Vec<Change>> {
    // Unlike `diff-index`, `diff` leaves out files that were only touched.
    let diff =
        repo.git("diff").args(["--raw", "-z", "-M", "--no-abbrev", "--ignore-submodules=dirty"]);
    let changes = parse_raw_diff(diff.args([base.as_str(), "--"]).fields()?);
    let changes = changes.ok_or(reflex_git::Error::Unreadable("diff"))?.into_iter();
    let change = |change: TreeChange| Change {
        before: change.before.map(File::stored),
        after: change.after.map(|entry| File::on_disk(entry.path)),
    };
    Ok(changes.map(change).collect())
}
