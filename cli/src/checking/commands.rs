//! Runs rules' commands in the sandbox.

use anyhow::{Context, Result};
use reflex_git::{Oid, Repo};
use reflex_sandbox::{Exit, Settings, Task};
use reflex_workflow::config::Config;
use reflex_workflow::environment::Environment;

/// What `command` printed, if it fails on `tree` or else on the working tree.
pub fn failure(repo: &Repo, tree: Option<&Oid>, command: &str) -> Result<Option<String>> {
    let task = Task::shell(command);
    // The repository's config is left out, since the patch under test may have written it.
    let config = Config::default();
    let outcome = Settings::load()
        .and_then(|settings| Environment::new(settings, repo, Some(repo.root()), &config))
        .and_then(|environment| Ok(environment.run(tree, &task, &|_| {})?.0));
    let outcome = outcome.with_context(|| format!("`{command}` was not run"))?;
    Ok(match outcome.exit {
        Exit::Code(0) => None,
        Exit::Code(_) => Some(outcome.output),
        Exit::TimedOut => {
            Some(format!("{}\nStopped after {} s.", outcome.output, task.time_limit.as_secs()))
        }
    })
}
