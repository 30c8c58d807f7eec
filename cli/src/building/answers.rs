//! What the person at the terminal says: to a plan, to a question, or while the agent works.

use std::io::{self, IsTerminal};
use std::process::Command;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{env, fs, thread};

use anyhow::{Context, Result, ensure};
use console::style;
use reflex_schema::{Decision, Message, Proposal};

use crate::terminal::{plain, read_line, say};

const POLL: Duration = Duration::from_millis(50);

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

/// Does `work`, and passes on each line that is typed meanwhile: Ctrl-C would discard a line that
/// waits, and the shell would run one that is left. Also says whether there was any.
pub(super) fn listening<T>(
    hear: impl Fn(Message) -> Result<()> + Send,
    work: impl FnOnce() -> T,
) -> Result<(T, bool)> {
    let stdin = &io::stdin();
    let has_line = || rustix::io::ioctl_fionread(stdin).is_ok_and(|bytes| bytes > 0);
    thread::scope(|scope| {
        let (working, done) = mpsc::channel::<()>();
        let listener = scope.spawn(move || {
            let (mut is_open, mut has_typed) = (stdin.is_terminal(), false);
            while is_open {
                is_open = done.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout);
                let mut line = String::new();
                while has_line() && stdin.read_line(&mut line)? > 0 {}
                if !line.trim().is_empty() {
                    has_typed = true;
                    hear(line.trim().into())?;
                }
            }
            anyhow::Ok(has_typed)
        });
        let value = work();
        drop(working);
        Ok((value, reflex_git::joined(listener)?))
    })
}
