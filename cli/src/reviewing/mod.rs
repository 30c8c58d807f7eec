//! `reflex review`.

mod rounds;
mod show;

use std::env;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use parking_lot::Mutex;
use reflex_agent::Settings;
use reflex_git::{Oid, Repo};
use reflex_schema::{EventBody, MAX_REQUEST_CHARS, Role, SessionKind};
use reflex_workflow::review::{self, Request};
use reflex_workflow::{Host, Workspace};

use self::rounds::Rounds;
use crate::building::interrupt;
use crate::progress::Progress;
use crate::terminal::say;

const TRUNKS: [&str; 5] = ["origin/HEAD", "origin/main", "origin/master", "main", "master"];

#[derive(clap::Args)]
pub struct Args {
    /// A branch or commit [default: your files as they are, committed or not]
    revision: Option<String>,
    /// The branch that the change is meant for [default: the default branch]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// What the change is for: a ticket's key, acceptance criteria, or your own words
    #[arg(short, long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    message: String,
    /// Dismiss this finding for good, and review nothing; may be repeated
    #[arg(long, value_name = "ID", conflicts_with_all = ["base", "message", "format"])]
    dismiss: Vec<String>,
    /// How to print the review
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let workspace = Workspace::local(&env::current_dir()?)?;
    let repo = &workspace.repo;
    let mut rounds = Rounds::open(repo, args.revision.as_deref())?;
    if !args.dismiss.is_empty() {
        rounds.dismiss(&args.dismiss)?;
        say("Dismissed. Later reviews of this branch leave that out.");
        return Ok(ExitCode::SUCCESS);
    }
    ensure!(
        args.message.chars().count() <= MAX_REQUEST_CHARS,
        "the message is over {MAX_REQUEST_CHARS} characters. Commit the details as a file, and name it"
    );
    let commit = match &args.revision {
        Some(revision) => repo.commit(revision)?,
        None => repo.head()?.context("there is no commit yet. Make one first")?,
    };
    let trunk = trunk(repo, args.base.as_deref())?;
    let (committed, files) = (repo.tree(commit.as_str())?, args.revision.is_none());
    let uncommitted = files.then(|| repo.working_tree()).transpose()?.filter(|it| *it != committed);
    let name = repo.root().file_name().unwrap_or_default().to_string_lossy();
    let request = Request {
        name: &name,
        workspace: &workspace,
        trunk: &trunk,
        commit: &commit,
        uncommitted: uncommitted.as_ref(),
        words: &args.message,
        earlier: &rounds.findings,
        models: &Settings::load()?,
    };
    let progress = (args.format == Format::Text).then(|| Progress::new(SessionKind::Review));
    let host = Terminal(Mutex::new(progress));

    interrupt::listen()?;
    let review = match interrupt::while_at_work(|| review::run(&host, &request)) {
        Err(_) if interrupt::is_cancelled() => return Ok(interrupt::EXIT_CODE.into()),
        ran => ran?.0,
    };
    match args.format {
        Format::Text => show::review(&review),
        Format::Json => say(serde_json::to_string_pretty(&review)?),
    }
    rounds.take_in(&review)?;
    Ok(if review.is_clean() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn trunk(repo: &Repo, named: Option<&str>) -> Result<Oid> {
    if let Some(named) = named {
        return Ok(repo.commit(named)?);
    }
    let found = TRUNKS.iter().find_map(|name| repo.find(name, "commit").transpose()).transpose()?;
    found.context("cannot tell the default branch. Name it with `--base`")
}

struct Terminal(Mutex<Option<Progress>>);

impl Host for Terminal {
    fn emit(&self, event: EventBody) {
        if let Some(progress) = &mut *self.0.lock() {
            progress.show(event);
        }
    }

    fn is_cancelled(&self) -> bool {
        interrupt::is_cancelled()
    }

    fn role(&self) -> Option<Role> {
        Some(Role::Admin)
    }
}
