//! `reflex triage` and `reflex ask`.

use std::env;
use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use reflex_agent::Settings;
use reflex_schema::{Ending, PlanApproval, SessionKind};
use reflex_workflow::investigate::Request;
use reflex_workflow::{Workspace, insights, triage};

use super::host::Terminal;
use super::store::{Record, Store};
use super::{interrupt, run};
use crate::terminal::say;

#[derive(clap::Args)]
pub struct Args {
    /// In your own words, with any ticket keys and links; `-` reads it from standard input
    #[arg(required_unless_present = "resume")]
    request: Option<String>,
    /// Go on with the latest one; REQUEST is then a follow-up
    #[arg(short = 'c', long = "continue")]
    resume: bool,
    /// A screenshot for the agent to see; may be repeated
    #[arg(long = "image", value_name = "FILE", requires = "request")]
    images: Vec<PathBuf>,
    /// Another repository to read; may be repeated
    #[arg(long = "with", value_name = "DIR", conflicts_with = "resume")]
    others: Vec<PathBuf>,
    /// Print the report as JSON, and nothing else
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
pub struct Triage {
    #[command(flatten)]
    args: Args,
    /// If the cause is found with high confidence, go on to fix it as `reflex run` does
    #[arg(long, conflicts_with = "json")]
    build: bool,
}

pub(super) fn triage(Triage { args, build }: Triage) -> Result<ExitCode> {
    investigate(SessionKind::Triage, args, build)
}

pub(super) fn ask(args: Args) -> Result<ExitCode> {
    investigate(SessionKind::Insights, args, false)
}

fn investigate(kind: SessionKind, args: Args, then_build: bool) -> Result<ExitCode> {
    let here = Workspace::local(&env::current_dir()?)?;
    let models = Settings::load()?;
    let mut message = args.request.map(|text| run::message(&text, &args.images)).transpose()?;
    let (store, new) = match message.take_if(|_| !args.resume) {
        Some(first) => {
            (Store::new(&here.repo, kind), Some(Record::new(first, &here, &args.others)?))
        }
        None => {
            let latest = Store::find(&here.repo, kind, None)?;
            (latest.context("this clone has none to go on with. Leave out --continue")?, None)
        }
    };
    let _lock = store.lock()?;
    let record = new.map_or_else(|| store.read(), Ok)?;
    let (first, targets) = (record.request.clone(), record.targets(&here)?);
    let checkpoint = record.checkpoint.clone();
    let host = Terminal::new(kind, &store, record, &targets);
    if args.json || !io::stdout().is_terminal() {
        host.inner().progress = None;
    }
    message.into_iter().try_for_each(|message| host.hear(message))?;

    interrupt::listen()?;
    run::warn_of_uncommitted_work(&here.repo);
    let request = Request { message: &first, targets: &targets, models: &models };
    let ending = interrupt::while_at_work(|| match kind {
        SessionKind::Triage => triage::run(&host, &request, checkpoint, then_build.then(Vec::new)),
        _ => insights::run(&host, &request, checkpoint),
    });
    if interrupt::is_cancelled() {
        return Ok(interrupt::EXIT_CODE.into());
    }
    let ending = ending?;
    let report = host.inner().report.take().context("the session gave no report")?;
    match args.json {
        true => say(serde_json::to_string_pretty(&report)?),
        false => crate::report::show(&report),
    }
    if let Ending::Routed { .. } = ending {
        let (build, record) = (Store::new(&here.repo, SessionKind::Build), store.read()?);
        let _lock = build.lock()?;
        say("");
        return run::carry_out(&here, (&build, record), None, PlanApproval::IfLarge);
    }
    if then_build {
        say("\nNo Build was started: that takes high confidence, and a fix in the code.");
        return Ok(ExitCode::FAILURE);
    }
    Ok(ExitCode::SUCCESS)
}
