//! The public demo's runner. It serves strangers, so it has no key, keeps a repository for each of
//! them, and reads their code only inside the sandbox.

mod confined;
mod guest;
mod shop;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::time::Duration;
use std::{env, fs, io};

use anyhow::{Context, Result, ensure};
use reflex_git::{Oid, Repo};
use reflex_schema::{Demo, Repository, Task, VISIT_SECONDS};

use super::mirror::Mirror;
use super::source::Source;
use super::{RunnerOptions, models};
pub(super) use confined::teach;
pub use guest::take_confined_turn;

/// Memory that was learned from a visitor's own code goes to a branch with this prefix.
const PASTED: &str = "reflex/pasted-";
/// A job that was leased just before its visit ended still finds its files.
const KEPT: Duration = Duration::from_secs(VISIT_SECONDS as u64 + 600);

pub(super) fn check(options: &RunnerOptions) -> Result<()> {
    let is_key = |name: &str| name.ends_with("_API_KEY") || name == "REFLEX_MODEL";
    let variables = env::vars_os().filter(|(_, value)| !value.is_empty());
    let mut names = variables.filter_map(|(name, _)| name.into_string().ok());
    if let Some(name) = names.find(|name| is_key(name)) {
        anyhow::bail!("a public demo holds no model and no key, and {name} is set. Unset it");
    }
    ensure!(
        models::configured(&options.models).is_empty(),
        "a public demo holds no model, and the model settings choose one. Start it with \
         REFLEX_MODEL_SETTINGS=/dev/null"
    );
    Ok(())
}

/// A clone of the visitor's own repository. Nothing that the server names is opened.
pub(super) fn mirror(repository: &Repository, data: &Path) -> Result<Mirror> {
    let id = &repository.id;
    ensure!(
        !id.is_empty() && id.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'),
        "the server has named a repository that is no visitor's"
    );
    let home = data.join("visitors").join(id);
    // A source with a `.git` counts as a checkout, which borrows this machine's Python.
    let source = home.join("shop");
    let git_dir = if *HAS_PACKAGES { source.join(".git") } else { source.clone() };
    if !git_dir.exists() {
        shop::create(&git_dir).context("cannot make the demo's repository")?;
    }
    let mirror = Mirror::sync(repository, Source::Local(source), &home)?;
    share_caches(&mirror.repo, &data.join("demo-cache"))?;
    Ok(mirror)
}

/// Otherwise the sandbox installs them.
static HAS_PACKAGES: LazyLock<bool> = LazyLock::new(|| {
    let mut python = Command::new("python3");
    python.args(["-I", "-c", "import pytest, structlog"]).stderr(Stdio::null());
    python.status().is_ok_and(|status| status.success())
});

/// The packages are installed once for everyone. Only the demo's own code ever runs with them.
fn share_caches(repo: &Repo, shared: &Path) -> io::Result<()> {
    fs::create_dir_all(shared)?;
    match std::os::unix::fs::symlink(shared, repo.private_dir()) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(()),
        linked => linked,
    }
}

/// Deletes the repositories of visits that have ended.
pub(super) fn sweep(data: &Path) {
    let is_old = |home: &PathBuf| {
        let made = home.metadata().and_then(|about| about.modified());
        made.is_ok_and(|made| made.elapsed().is_ok_and(|age| age > KEPT))
    };
    let homes = fs::read_dir(data.join("visitors")).into_iter().flatten().flatten();
    for home in homes.map(|entry| entry.path()).filter(is_old) {
        if let Err(error) = fs::remove_dir_all(&home) {
            tracing::warn!("cannot remove {}: {error}", home.display());
        }
    }
}

/// Whether a task that changes the memory at `base` would parse code that a visitor wrote.
pub(super) fn reads_pasted_code(repo: &Repo, task: &Task, base: &Oid) -> Result<bool> {
    match task {
        Task::Learn { correction } => {
            Ok(correction.versions != Demo::default().correction.versions)
        }
        Task::Revise { .. } => holds_pasted_code(repo, base),
        _ => Ok(true),
    }
}

/// The scripted agent copies code from the rules, and the host checks what it wrote.
pub(super) fn check_fresh(repo: &Repo, memory: &str) -> Result<()> {
    ensure!(
        !holds_pasted_code(repo, &repo.commit(memory)?)?,
        "the demo's scripted agent works only with the rules of the demo's own correction. To try \
         yours on an agent, run Reflex with a model"
    );
    Ok(())
}

fn holds_pasted_code(repo: &Repo, commit: &Oid) -> Result<bool> {
    let branches = repo.git("for-each-ref").arg(format!("--merged={commit}"));
    Ok(!branches.arg(format!("refs/heads/{PASTED}*")).text()?.is_empty())
}
