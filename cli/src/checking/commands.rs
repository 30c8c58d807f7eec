//! Runs rules' commands in the sandbox.

use anyhow::{Context, Result};
use reflex_git::{Oid, Repo};
use reflex_sandbox::{Exit, Sandbox, Task};

/// What `command` printed, if it fails on `tree` or else on the working tree.
pub fn failure(repo: &Repo, tree: Option<&Oid>, command: &str) -> Result<Option<String>> {
    let task = Task::shell(command);
    let outcome = Sandbox::detect().and_then(|sandbox| match tree {
        Some(tree) => sandbox.run_on_tree(repo, tree, Some(repo.root()), &task),
        None => sandbox.run_on_checkout(repo, &task),
    });
    let outcome = outcome.with_context(|| format!("`{command}` was not run"))?;
    Ok(match outcome.exit {
        Exit::Code(0) => None,
        Exit::Code(_) => Some(outcome.output),
        Exit::TimedOut => {
            Some(format!("{}\nStopped after {} s.", outcome.output, task.time_limit.as_secs()))
        }
    })
}
