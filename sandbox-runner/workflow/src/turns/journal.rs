//! The latest turns of the agents in one worktree.
//!
//! It holds what people typed, so it is a private file and no git object: no push can carry it.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use reflex_git::{Capture, Oid, Repo};
use serde::{Deserialize, Serialize};

/// Few enough that the chain of snapshots still holds the trees of them all.
const KEPT_TURNS: usize = 32;
const FILE: &str = "turns.json";

/// The worktree at one moment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct State {
    pub tree: Oid,
    pub head: Option<Oid>,
    pub branch: Option<String>,
    /// Seconds since 1970.
    pub at: i64,
}

impl State {
    pub fn of(capture: &Capture) -> Self {
        let Capture { tree, head, branch, .. } = capture.clone();
        Self { tree, head, branch, at: jiff::Timestamp::now().as_second() }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Turn {
    /// The agent's own name for the conversation.
    pub session: String,
    /// The start of what the person typed.
    pub words: Option<String>,
    /// Absent if no prompt was seen.
    pub start: Option<State>,
    /// Absent while the agent works, and for good if it was interrupted.
    pub end: Option<State>,
    /// The agent answers for what is new since then. Absent means since HEAD.
    pub origin: Option<State>,
    /// A digest of each set of violations that the agent was sent back with.
    pub sent_back: Vec<u64>,
    pub finished: bool,
}

/// Oldest first. A journal that is missing or damaged is empty: it only holds recent history.
pub(crate) fn read(repo: &Repo) -> Vec<Turn> {
    let bytes = fs::read(folder(repo.git_dir()).join(FILE)).unwrap_or_default();
    serde_json::from_slice(&bytes).unwrap_or_default()
}

/// Edits the journal while other agents' hooks wait.
pub(super) fn update(repo: &Repo, edit: impl FnOnce(&mut Vec<Turn>)) -> Result<()> {
    let write = |folder: &Path| -> Result<()> {
        fs::create_dir_all(folder)?;
        let lock = File::create(folder.join("turns.lock"))?;
        lock.lock()?;
        let mut turns = read(repo);
        edit(&mut turns);
        let kept = &turns[turns.len().saturating_sub(KEPT_TURNS)..];
        Ok(reflex_files::replace(&folder.join(FILE), &serde_json::to_vec(kept)?)?)
    };
    let folder = folder(repo.git_dir());
    write(&folder).with_context(|| format!("cannot write to {}", folder.display()))
}

/// Deletes every worktree's journal, and with it every typed word.
pub fn forget(repo: &Repo) -> Result<()> {
    let linked = repo.linked_git_dirs()?;
    let git_dirs = linked.iter().map(PathBuf::as_path).chain([repo.common_dir()]);
    for file in git_dirs.map(|git_dir| folder(git_dir).join(FILE)).filter(|file| file.exists()) {
        fs::remove_file(&file).with_context(|| format!("cannot remove {}", file.display()))?;
    }
    Ok(())
}

fn folder(git_dir: &Path) -> PathBuf {
    git_dir.join("reflex")
}
