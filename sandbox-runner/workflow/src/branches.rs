//! What Reflex's own branches have in common, whichever kind of session writes them.

use anyhow::Result;
use reflex_git::{Oid, Repo};
use reflex_rules::memory::{Memory, is_memory_path};

const SUFFIX_CHARS: usize = 6;

/// The end of a session's id, which keeps its branch apart from others of the same name.
pub(crate) fn suffix(session: &str) -> &str {
    &session[session.floor_char_boundary(session.len().saturating_sub(SUFFIX_CHARS))..]
}

/// The line of a commit message by which a session knows its own commits.
pub(crate) fn trailer(session: &str) -> String {
    format!("Reflex-Session: {session}")
}

/// `tip` with `trunk` merged in. Files that Reflex writes are written anew where they conflict.
/// A conflict with what a person pushed is left to them.
pub(crate) fn catch_up(repo: &Repo, tip: &Oid, trunk: &Oid) -> Result<Oid> {
    match repo.merge_base(tip, trunk)? {
        Some(shared) if shared == *tip => return Ok(trunk.clone()),
        Some(shared) if shared != *trunk => {}
        _ => return Ok(tip.clone()),
    }
    let (mut tree, conflicts) = repo.merge_deciding(tip, trunk, trunk)?;
    if !conflicts.is_empty() {
        let log = repo.git("log").args(["--no-show-signature", "--format=%cn"]);
        let committers = log.args([&format!("{trunk}..{tip}"), "--"]).args(&conflicts).text()?;
        let is_ours = committers.lines().all(|name| name == "Reflex");
        if !is_ours || !conflicts.iter().all(|path| is_memory_path(path)) {
            return Ok(tip.clone());
        }
        tree = synced(repo, &tree)?;
    }
    Ok(repo.commit_tree(&tree, [tip, trunk], "Merge the default branch\n")?)
}

/// `tree`, with what agents read of its rules brought up to date.
pub(crate) fn synced(repo: &Repo, tree: &Oid) -> Result<Oid> {
    Ok(repo.edit_tree(tree, Memory::in_tree(repo, tree)?.plan_sync()?.edits())?)
}
