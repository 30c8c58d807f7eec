//! `reflex checkout`. Git refuses a switch that would lose an edit, and nothing here forces one.

use std::env;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use reflex_git::{Oid, Repo};
use reflex_schema::{SavedWork, SessionKind};

use super::store::Store;
use crate::terminal::{plain, say};

#[derive(clap::Args)]
pub struct Args {
    /// A session's id or its page's address [default: the latest `reflex run`]
    session: Option<String>,
    /// Where a server's session has pushed its branch
    #[arg(long, default_value = "origin")]
    remote: String,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let repo = Repo::discover(&env::current_dir()?)?;
    let work =
        match (Store::find(&repo, SessionKind::Build, args.session.as_deref())?, &args.session) {
            (Some(store), _) => store.read()?.work()?,
            (None, Some(session)) => from_server(&repo, session, &args.remote)?,
            (None, None) => {
                anyhow::bail!("`reflex run` has no session here. Name one of the server's")
            }
        };
    let mut work: Vec<_> =
        work.into_iter().filter(|it| it.pushed || !it.patch.is_empty()).collect();
    ensure!(!work.is_empty(), "the session has changed nothing yet");
    work.retain(|work| Oid::parse(&work.commit).is_ok_and(|id| repo.commit(id.as_str()).is_ok()));
    let work = work.first().context(
        "the session's work is for another repository. Go to a clone of that one, or name its \
         `--remote`",
    )?;
    if work.patch.is_empty() {
        switch_to_branch(&repo, work)
    } else {
        switch_to_unfinished(&repo, work)
    }?;
    Ok(ExitCode::SUCCESS)
}

fn from_server(repo: &Repo, session: &str, remote: &str) -> Result<Vec<SavedWork>> {
    let id =
        session.split(['/', '?', '#']).find(|part| part.starts_with("session_")).unwrap_or(session);
    ensure!(
        !id.is_empty() && id.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'),
        "`{}` is not a session's id",
        plain(session)
    );
    let work = crate::server::Account::load()?.get(&format!("sessions/{id}/work"))?;
    repo.git("fetch").args(["--quiet", "--", remote]).bytes()?;
    Ok(work)
}

fn switch_to_branch(repo: &Repo, SavedWork { branch, commit, .. }: &SavedWork) -> Result<()> {
    ensure!(branch.starts_with("reflex/"), "the session names a branch that is not Reflex's");
    if repo.git("switch").args(["--quiet", "--guess", branch]).bytes().is_err() {
        let exists = repo.tip(branch)?.is_some();
        let target: &[&str] = if exists { &[branch] } else { &["--create", branch, commit] };
        repo.git("switch").arg("--quiet").args(target).bytes()?;
    }
    let merged = repo.git("merge").args(["--quiet", "--ff-only", commit]).bytes();
    merged.with_context(|| {
        format!("your {branch} and the session's have parted. Merge {commit:.8}")
    })?;
    say(format!("Switched to {}", plain(branch)));
    Ok(())
}

/// It gets no branch, since the session may yet write its own.
fn switch_to_unfinished(repo: &Repo, work: &SavedWork) -> Result<()> {
    let parent = repo.commit(&work.commit)?;
    let tree = repo.apply(&repo.tree(parent.as_str())?, &BASE64.decode(&work.patch)?)?;
    let commit = repo.commit_tree(&tree, Some(&parent), "Unfinished work, not verified")?;
    repo.git("switch").args(["--quiet", "--detach", commit.as_str()]).bytes()?;
    say(format!(
        "Switched to the session's unfinished work, as commit {}. It is not verified, and on no branch.",
        commit.short()
    ));
    Ok(())
}
