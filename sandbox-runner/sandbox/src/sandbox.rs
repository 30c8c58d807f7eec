//! Finding a sandbox that works, and running tasks in it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use reflex_git::{Oid, Repo};

use crate::mount::{self, Mount};
use crate::{
    CACHE_DIR, Error, Exit, Outcome, Result, Task, Toolchains, Workspace, bubblewrap, process,
};

const PROBE_TIME_LIMIT: Duration = Duration::from_secs(30);

/// bwrap exits with 1 when it cannot set up, as a failing command does. The mark tells them apart.
const MARKER: &str = "/run/reflex/started";

#[derive(Clone, Debug)]
pub struct Sandbox {
    bwrap: PathBuf,
}

impl Sandbox {
    /// A sandbox that has been seen to start on this machine.
    pub fn detect() -> Result<Self> {
        let bwrap = which::which_global("bwrap").map_err(|_| Error::NotInstalled)?;
        let mut probe = bubblewrap::command(&bwrap, &[]);
        probe.args(["--", "/bin/sh", "-c", ":"]);
        match process::run(probe, PROBE_TIME_LIMIT, false) {
            Ok(outcome) if outcome.succeeded() => Ok(Self { bwrap }),
            Ok(outcome) => Err(Error::Unusable(outcome.output.trim().to_owned())),
            Err(error) => Err(Error::Unusable(error.to_string())),
        }
    }

    pub fn name(&self) -> &'static str {
        "bubblewrap"
    }

    /// Runs `task` to its end or its time limit. No process of it lives on.
    pub fn run(&self, workspace: &Workspace, task: &Task) -> Result<Outcome> {
        let toolchains = &workspace.toolchains;
        let mut mounts = workspace.mounts();
        mounts.push(match &task.cache {
            Some(cache) => Mount::writable(cache, CACHE_DIR),
            None => Mount::empty(CACHE_DIR),
        });
        mount::refuse_links(&mounts)?;
        let (outcome, started) = workspace.with_marker(|marker| {
            mounts.push(Mount::writable(marker, MARKER));
            mounts.sort();
            let mut command = bubblewrap::command(&self.bwrap, &mounts);
            for (name, value) in toolchains.env(&task.dir) {
                command.args(["--setenv", name]).arg(value);
            }
            for (name, value) in &task.env {
                command.args(["--setenv", name, value]);
            }
            let dir: PathBuf = toolchains.root().iter().chain(&task.dir).collect();
            command.arg("--chdir").arg(dir);
            let launch = format!("echo >{MARKER} && exec \"$@\"");
            command.args(["--", "/bin/sh", "-c", &launch, "sandbox"]).args(&task.argv);
            Ok(process::run(command, task.time_limit, task.attached)?)
        })?;
        if started || outcome.exit == Exit::TimedOut {
            return Ok(outcome);
        }
        let reason = if task.attached { "see the message above" } else { outcome.output.trim() };
        Err(Error::NotStarted(reason.to_owned()))
    }

    /// Runs `task` on a throwaway copy of `repo`'s working tree.
    pub fn run_on_checkout(&self, repo: &Repo, task: &Task) -> Result<Outcome> {
        let workspace = Workspace::of_checkout(repo)?;
        workspace.make_dir(&task.dir)?;
        self.run(&workspace, task)
    }

    /// Runs `task` on a throwaway copy of `tree`, with the dependencies installed in `checkout`.
    pub fn run_on_tree(
        &self,
        repo: &Repo,
        tree: &Oid,
        checkout: Option<&Path>,
        task: &Task,
    ) -> Result<Outcome> {
        let paths: Vec<_> = repo.entries(tree, &[])?.into_iter().map(|entry| entry.path).collect();
        self.run(&Workspace::of_tree(repo, tree, &Toolchains::find(checkout, &paths)?)?, task)
    }
}
