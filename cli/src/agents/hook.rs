//! The hook protocol that Claude Code and Codex share.

use std::io::{self, IsTerminal, Read};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use reflex_git::Repo;
use reflex_workflow::turns;
use serde::{Deserialize, Serialize};

use super::feedback;
use crate::terminal::{plain, say};

const MAX_EVENT_BYTES: u64 = 64 << 20;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Kind {
    /// A person has typed a prompt: note where the turn starts
    Prompt,
    /// The agent wants to stop: send it back if its work breaks a rule
    Stop,
}

#[derive(Deserialize)]
struct Event {
    session_id: Option<String>,
    cwd: Option<PathBuf>,
    prompt: Option<String>,
    stop_hook_active: Option<bool>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Answer {
    #[serde(skip_serializing_if = "Option::is_none")]
    decision: Option<&'static str>,
    /// For the agent.
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    /// For the person.
    #[serde(skip_serializing_if = "Option::is_none")]
    system_message: Option<String>,
}

/// An error exits with 1, which agents show and pass over. They take 2 as an order to block.
pub fn run(kind: Kind) -> ExitCode {
    answer(kind).map(|()| ExitCode::SUCCESS).unwrap_or_else(|error| {
        eprintln!("Reflex's hook failed: {}", plain(&format!("{error:#}")));
        ExitCode::FAILURE
    })
}

fn answer(kind: Kind) -> Result<()> {
    let event = read_event()?;
    let Some(repo) = repository(event.cwd)? else { return Ok(()) };
    let session = event.session_id.unwrap_or_default();
    match kind {
        Kind::Prompt => turns::start(&repo, &session, &event.prompt.unwrap_or_default()),
        Kind::Stop => stop(&repo, &session, event.stop_hook_active.unwrap_or_default()),
    }
}

/// The worktree that the agent works in. Claude Code reports where its shell is, which may be a
/// submodule, another clone or a folder that is gone. Only a worktree of the project replaces it.
fn repository(reported: Option<PathBuf>) -> Result<Option<Repo>> {
    let around = |dir: Option<PathBuf>| match dir.filter(|dir| dir.is_dir()) {
        Some(dir) => match Repo::discover(&dir) {
            Err(reflex_git::Error::NotARepository(_)) => Ok(None),
            found => found.map(Some),
        },
        None => Ok(None),
    };
    let here = match around(reported)? {
        None => around(std::env::current_dir().ok())?,
        found => found,
    };
    let project = std::env::var_os("CLAUDE_PROJECT_DIR").map(PathBuf::from);
    let is_elsewhere = |dir: &PathBuf| here.as_ref().is_none_or(|here| here.root() != dir);
    Ok(match (around(project.filter(is_elsewhere))?, here) {
        (Some(project), Some(here)) if project.common_dir() != here.common_dir() => Some(project),
        (project, here) => here.or(project),
    })
}

fn stop(repo: &Repo, session: &str, continued: bool) -> Result<()> {
    let stop = turns::stop(repo, session, continued)?;
    let answer = Answer {
        decision: stop.send_back.then_some("block"),
        reason: stop.send_back.then(|| feedback::for_agent(repo, &stop.review)),
        system_message: feedback::for_person(&stop),
    };
    if answer.decision.is_some() || answer.system_message.is_some() {
        say(serde_json::to_string(&answer)?);
    }
    Ok(())
}

fn read_event() -> Result<Event> {
    let advice = "Agents run this command; `reflex check` is the one for people";
    ensure!(!io::stdin().is_terminal(), "there is no event on standard input. {advice}");
    let mut bytes = Vec::new();
    io::stdin().take(MAX_EVENT_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(
        bytes.len() as u64 <= MAX_EVENT_BYTES,
        "the event is over {} MiB",
        MAX_EVENT_BYTES >> 20
    );
    serde_json::from_str(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}'))
        .map_err(|error| anyhow::anyhow!("{error}. {advice}"))
        .context("standard input is not a hook's event")
}
