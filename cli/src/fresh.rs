//! `reflex fresh`.

use std::env;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use console::style;
use parking_lot::Mutex;
use reflex_agent::Settings;
use reflex_schema::{Attempt, EventBody, Evidence, MAX_REQUEST_CHARS, SessionKind};
use reflex_workflow::fresh::{self, Request};
use reflex_workflow::{Host, Workspace};

use crate::progress::Progress;
use crate::terminal::{plain, say};

#[derive(clap::Args)]
pub struct Args {
    /// What both agents are to do. By default a model chooses a task that the rules bear on
    task: Option<String>,
    /// The revision that has the files and the memory. By default, the working tree
    #[arg(long, value_name = "REV")]
    memory: Option<String>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let task = args.task.as_deref();
    ensure!(
        task.is_none_or(|task| task.chars().count() <= MAX_REQUEST_CHARS),
        "the task is over {MAX_REQUEST_CHARS} characters. Give a smaller one"
    );
    let workspace = Workspace::local(&env::current_dir()?)?;
    let repo = &workspace.repo;
    let tree = args.memory.map_or_else(|| repo.working_tree(), |revision| repo.tree(&revision))?;
    let name = repo.root().file_name().unwrap_or_default().to_string_lossy();
    let request = Request { name: &name, tree, task, models: &Settings::load()? };
    let host = Terminal(Mutex::new(Progress::new(SessionKind::Fresh)));
    let conclusion = fresh::run(&host, &workspace, &request)?;
    Ok(if conclusion.held { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

struct Terminal(Mutex<Progress>);

impl Host for Terminal {
    fn emit(&self, event: EventBody) {
        let evidence = match &event {
            EventBody::PhaseFinished(report) => report.evidence.clone(),
            _ => Vec::new(),
        };
        self.0.lock().show(event);
        for evidence in evidence {
            match evidence {
                Evidence::Plan { plan } => plan.lines().for_each(|line| indented(plain(line))),
                Evidence::Attempt(attempt) => show(&attempt),
                _ => {}
            }
        }
    }
}

fn show(attempt: &Attempt) {
    for line in attempt.files.iter().flat_map(|file| file.patch.lines()) {
        let text = style(plain(line));
        indented(match line.as_bytes() {
            [b'+', b'+', b'+', b' ', ..] | [b'-', b'-', b'-', b' ', ..] => text.bold(),
            [b'+', ..] => text.green(),
            [b'-', ..] => text.red(),
            _ => text.dim(),
        });
    }
    for breach in &attempt.breaches {
        let place = format!("{}:{} breaks {}", breach.path, breach.line, breach.rule);
        indented(format!("{}  {}", style(plain(&place)).red().bold(), plain(&breach.statement)));
    }
}

fn indented(line: impl std::fmt::Display) {
    say(format!("      {line}"));
}
