//! Committing the memory, and nothing else that is staged or edited.

use std::collections::HashSet;

use anyhow::{Context, Result};
use reflex_git::Repo;
use reflex_rules::memory::{Plan, is_generated};
use reflex_workflow::Written;

pub(super) fn write_and_commit(repo: &Repo, plan: &Plan, message: &str) -> Result<Written> {
    plan.write(repo.root())?;
    commit(repo, plan, message)
        .context("the memory is written, but not committed. Commit it yourself")
}

fn commit(repo: &Repo, plan: &Plan, message: &str) -> Result<Written> {
    let planned: HashSet<_> = plan.edits().iter().map(|edit| edit.path.as_str()).collect();
    // Asking git leaves out ignored files. Earlier rules that were never committed go in too,
    // since AGENTS.md names them.
    let status =
        repo.git("status").args(["--porcelain", "-z", "--no-renames", "-uall"]).fields()?;
    let changed = status.iter().filter_map(|row| row.get(3..));
    let paths: Vec<_> =
        changed.filter(|path| planned.contains(path) || is_generated(path)).collect();
    if paths.is_empty() {
        return Ok(Written::WorkingTree);
    }
    let list = paths.join("\0") + "\0";
    repo.git("update-index").args(["--add", "--remove", "-z", "--stdin"]).input(&*list).bytes()?;
    repo.git("commit")
        .args(["--quiet", "--only", "--pathspec-from-file=-", "--pathspec-file-nul"])
        .args(["--message", message])
        // The user's hooks would inherit it, and their globs would stop matching.
        .env("GIT_LITERAL_PATHSPECS", "0")
        .input(paths.iter().map(|path| format!(":(literal){path}\0")).collect::<String>())
        .bytes()?;
    Ok(Written::Commit(repo.commit("HEAD")?.to_string()))
}
