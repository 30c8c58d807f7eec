//! Every change to a workspace's files, and taking changes back. An undo is one more change, so it
//! loses nothing.

use std::collections::{BTreeSet, VecDeque};

use anyhow::{Context, Result};
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use reflex_git::{Oid, Repo};
use serde::{Deserialize, Serialize};

const MAX_PATCH_BYTES: u64 = 4 << 20;
/// Past either of these, the oldest changes can no longer be undone.
const MAX_KEPT_BYTES: usize = 6 << 20;
const MAX_CHANGES: usize = 1000;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct History {
    changes: VecDeque<Change>,
    /// The requests whose edits the files hold.
    pub applied: BTreeSet<u32>,
}

#[derive(Serialize, Deserialize)]
struct Change {
    turn: u32,
    /// An undo of everything belongs to none.
    thread: Option<u32>,
    /// From the files after it to those before, so that the oldest can be forgotten.
    way_back: String,
    /// What it did to `applied`.
    added: Vec<u32>,
    removed: Vec<u32>,
    #[serde(skip)]
    before: Option<Oid>,
}

/// Where the workspace is to go next.
pub(super) struct Step {
    pub tree: Oid,
    pub thread: Option<u32>,
    pub applied: BTreeSet<u32>,
}

pub(super) enum Undo {
    To(Step),
    /// Changes that are to stay have touched the same lines of these files.
    Conflict(Vec<String>),
}

impl History {
    pub fn is_blank(&self) -> bool {
        self.changes.is_empty() && self.applied.is_empty()
    }

    pub fn forget(&mut self) {
        self.changes.clear();
    }

    pub fn thread_of(&self, turn: u32) -> Option<u32> {
        self.changes.iter().find(|change| change.turn == turn)?.thread
    }

    pub fn record(&mut self, repo: &Repo, head: &Oid, turn: u32, step: &Step) -> Result<()> {
        self.changes.push_back(Change {
            turn,
            thread: step.thread,
            way_back: patch(repo, &step.tree, head)?,
            added: step.applied.difference(&self.applied).copied().collect(),
            removed: self.applied.difference(&step.applied).copied().collect(),
            before: Some(head.clone()),
        });
        self.applied.clone_from(&step.applied);
        let bytes = |changes: &VecDeque<Change>| changes.iter().map(|it| it.way_back.len()).sum();
        while self.changes.len() > MAX_CHANGES || MAX_KEPT_BYTES < bytes(&self.changes) {
            self.changes.pop_front();
        }
        Ok(())
    }

    /// Takes back `turn`, and the later changes of its thread or else of `everything`.
    pub fn undo(&mut self, repo: &Repo, head: &Oid, turn: u32, everything: bool) -> Result<Undo> {
        let first = self.changes.iter().position(|change| change.turn == turn);
        let first = first.context("that turn changed no file, or is too far back to undo")?;
        let thread = self.changes[first].thread.filter(|_| !everything);
        let trees = self.trees_from(repo, head, first)?;
        let changes = Vec::from_iter(self.changes.range(first..).enumerate());
        let goes = |&(position, change): &(usize, &Change)| {
            everything || position == 0 || (thread.is_some() && change.thread == thread)
        };

        let (mut tree, mut applied) = (head.clone(), self.applied.clone());
        let runs = changes.chunk_by(|one, next| goes(one) == goes(next));
        for mut run in runs.rev().filter(|run| goes(&run[0])) {
            // An undo of everything, which stays, may have taken these back already.
            while let [earlier @ .., (_, last)] = run
                && last.added == [last.turn]
                && !applied.contains(&last.turn)
            {
                run = earlier;
            }
            if run.is_empty() {
                continue;
            }
            let (before, after) = (&trees[run[0].0], &trees[run[0].0 + run.len()]);
            let (merged, conflicts) = repo.merge_trees(after, &tree, before)?;
            if !conflicts.is_empty() {
                return Ok(Undo::Conflict(conflicts));
            }
            tree = merged;
            for (_, change) in run.iter().rev() {
                applied.retain(|request| !change.added.contains(request));
                applied.extend(&change.removed);
            }
        }
        Ok(Undo::To(Step { tree, thread, applied }))
    }

    /// The files before each change from the `first` on, and then `head`.
    fn trees_from(&mut self, repo: &Repo, head: &Oid, first: usize) -> Result<Vec<Oid>> {
        let mut trees = vec![head.clone()];
        for change in self.changes.range_mut(first..).rev() {
            if change.before.is_none() {
                change.before = Some(apply(repo, &trees[trees.len() - 1], &change.way_back)?);
            }
            trees.extend(change.before.clone());
        }
        trees.reverse();
        Ok(trees)
    }
}

/// In Base64.
pub(super) fn patch(repo: &Repo, from: &Oid, to: &Oid) -> Result<String> {
    let patch = repo.patch(from, to, MAX_PATCH_BYTES)?.with_context(|| {
        format!("the changed files would take over {} MiB. Use smaller ones", MAX_PATCH_BYTES >> 20)
    })?;
    Ok(BASE64.encode(patch))
}

pub(super) fn apply(repo: &Repo, tree: &Oid, patch: &str) -> Result<Oid> {
    Ok(if patch.is_empty() { tree.clone() } else { repo.apply(tree, &BASE64.decode(patch)?)? })
}
