//! `reflex qa` and `reflex coverage`.

use std::env;
use std::process::ExitCode;

use anyhow::{Context, Result};
use reflex_agent::Settings;
use reflex_schema::{Message, PlanApproval, SessionKind};
use reflex_workflow::{Workspace, qa};

use super::host::Terminal;
use super::store::{Record, Store};
use super::{interrupt, run};
use crate::terminal::say;

#[derive(clap::Args)]
pub struct Explore {
    /// What to look at, in your own words; by default, everything
    focus: Option<String>,
    /// Report the bugs, and file none
    #[arg(long)]
    no_file: bool,
}

#[derive(clap::Args)]
pub struct Coverage {
    /// Where to look for gaps, in your own words; by default, everywhere
    focus: Option<String>,
    /// Approve the test plan unseen, however large
    #[arg(short, long)]
    yes: bool,
}

/// Fails if a bug was reproduced.
pub(super) fn explore(Explore { focus, no_file }: Explore) -> Result<ExitCode> {
    let (here, models) = (Workspace::local(&env::current_dir()?)?, Settings::load()?);
    let (store, message) =
        (Store::new(&here.repo, SessionKind::Qa), request(SessionKind::Qa, focus)?);
    let _lock = store.lock()?;
    let record = Record::new(message.clone(), &here, &[])?;
    let targets = record.targets(&here)?;
    let host = Terminal::new(SessionKind::Qa, &store, record, &targets);
    let request = qa::Request {
        session_id: &store.id,
        message: &message,
        target: &targets[0],
        file_nothing: no_file.then_some("You gave --no-file"),
        models: &models,
    };

    interrupt::listen()?;
    run::warn_of_uncommitted_work(&here.repo);
    let ending = interrupt::while_at_work(|| qa::run(&host, &request, None));
    if interrupt::is_cancelled() {
        return Ok(interrupt::EXIT_CODE.into());
    }
    ending?;
    let inner = host.inner();
    say("");
    crate::report::show(inner.report.as_ref().context("the session gave no report")?);
    if inner.screenshots > 0 {
        say(format!("\nScreenshots: {}", store.path("*.jpg").display()));
    }
    let is_clean = inner.bugs.iter().all(|bug| bug.reproduction.is_none());
    Ok(if is_clean { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// It is kept among the Builds, so `reflex run --continue` and `reflex checkout` find it.
pub(super) fn coverage(Coverage { focus, yes }: Coverage) -> Result<ExitCode> {
    let here = Workspace::local(&env::current_dir()?)?;
    let record = Record::new(request(SessionKind::Coverage, focus)?, &here, &[])?;
    let store = Store::new(&here.repo, SessionKind::Build);
    let _lock = store.lock()?;
    let approve_plan = if yes { PlanApproval::Never } else { PlanApproval::IfLarge };
    interrupt::listen()?;
    run::carry_out(&here, (&store, Record { is_coverage: true, ..record }), None, approve_plan)
}

fn request(kind: SessionKind, focus: Option<String>) -> Result<Message> {
    let mut request = focus.map(|text| run::message(&text, &[])).transpose()?.unwrap_or_default();
    kind.fill_in(&mut request);
    Ok(request)
}
