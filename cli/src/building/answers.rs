//! What the person at the terminal says: to a plan, to a question, or while the agent works.

use std::io::{self, IsTerminal};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use console::style;
use reflex_schema::{Decision, Message, Proposal};

use crate::terminal::{plain, read_line, say};

pub(super) enum Answer {
    Decision(Decision),
    Message(Message),
}

/// `None` if the input ends before an answer.
pub(super) fn ask(proposal: &Proposal) -> Result<Option<Answer>> {
    let (text, prompt) = match proposal {
        Proposal::Plan { plan } => (plan, "Go ahead? [y]es, [n]o, [e]dit, or say what to change: "),
        Proposal::Question { question } => (question, "Your answer: "),
        Proposal::Lessons { .. } => return Ok(None),
    };
    say("");
    text.lines().for_each(|line| say(plain(line)));
    let approve = |plan| Answer::Decision(Decision::Approve { lessons: None, plan });
    loop {
        let Some(answer) = read_line(&format!("\n{}", style(prompt).bold()))? else {
            return Ok(None);
        };
        return Ok(Some(match (proposal, answer.to_lowercase().as_str()) {
            (_, "") => continue,
            (Proposal::Plan { .. }, "y" | "yes") => approve(None),
            (Proposal::Plan { .. }, "n" | "no") => {
                Answer::Decision(Decision::Reject { reason: None })
            }
            (Proposal::Plan { plan }, "e" | "edit") => match edit(plan) {
                Ok(edited) => approve(Some(edited)),
                Err(error) => {
                    say(format!("{error:#}"));
                    continue;
                }
            },
            _ => Answer::Message(answer.as_str().into()),
        }));
    }
}

fn edit(plan: &str) -> Result<String> {
    let file = tempfile::Builder::new().prefix("plan-").suffix(".md").tempfile()?;
    fs::write(&file, plan)?;
    let editor = ["VISUAL", "EDITOR"].into_iter().find_map(|name| env::var(name).ok());
    let editor = editor.filter(|editor| !editor.is_empty()).unwrap_or_else(|| "vi".to_owned());
    // As in git, the variable is a shell command, such as `code --wait`.
    let script = format!("{editor} \"$1\"");
    let status = Command::new("sh").args(["-c", &script, "sh"]).arg(file.path()).status();
    ensure!(status.context("cannot start a shell")?.success(), "`{editor}` failed. Check EDITOR");
    let edited = tidy(&String::from_utf8_lossy(&fs::read(&file)?));
    ensure!(!edited.is_empty(), "The plan is empty. Answer n to reject it");
    Ok(edited)
}

pub(super) fn tidy(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n").trim().to_owned()
}

/// The lines that were typed since this was last asked. It never waits for one.
pub(super) fn typed_meanwhile() -> Vec<Message> {
    let stdin = io::stdin();
    let has_line =
        || stdin.is_terminal() && rustix::io::ioctl_fionread(&stdin).is_ok_and(|n| n > 0);
    let lines = std::iter::from_fn(|| has_line().then(|| io::stdin().lines().next()?.ok())?);
    lines.filter(|line| !line.trim().is_empty()).map(|line| line.trim().into()).collect()
}
