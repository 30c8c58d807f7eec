//! `reflex runner`, and the runner's thread that `reflex up` shares.

use std::fs::DirBuilder;
use std::num::NonZero;
use std::os::unix::fs::DirBuilderExt;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;
use std::{env, mem, thread};

use anyhow::{Context, Result, ensure};
use reflex_workflow::runner::{self, RunnerOptions, Shift};
use reflex_workflow::studio::Berths;
use tokio::sync::oneshot;
use tokio::time::{Instant, sleep_until};

use super::{Resources, Stop, Stops};

/// Longer than a runner takes to clear up. One that is stuck in its start is not waited for.
const LAST_CHANCE: Duration = Duration::from_secs(9);

#[derive(clap::Args)]
pub struct Args {
    /// The server's address, such as https://reflex.example.com
    #[arg(long, value_name = "URL", env = "REFLEX_SERVER", required_unless_present = "probe")]
    server: Option<String>,
    /// Stop after this long without a job
    #[arg(long, value_name = "SECONDS")]
    exit_when_idle: Option<NonZero<u32>>,
    /// Start nothing: exit with 0 if the runner that uses --data is in contact with its server
    #[arg(long)]
    pub probe: bool,
    #[command(flatten)]
    resources: Resources,
}

pub async fn run(args: Args) -> Result<()> {
    // Not an argument, which every user of the machine could read.
    let token = env::var("REFLEX_RUNNER_TOKEN").unwrap_or_default().trim().to_owned();
    ensure!(
        !token.is_empty(),
        "set REFLEX_RUNNER_TOKEN; an admin gets one from POST /api/v1/runners on the server"
    );
    let options = options(args.server.unwrap_or_default(), token, &args.resources, true)?;
    let idle = args.exit_when_idle.map(|seconds| Duration::from_secs(seconds.get().into()));
    work_until(RunnerOptions { idle, ..options }, Stops::listen()?).await
}

pub fn probe(args: &Args) -> Result<ExitCode> {
    let data = args.resources.data()?;
    if runner::is_in_contact(&data.join("runner")) {
        return Ok(ExitCode::SUCCESS);
    }
    eprintln!("No runner in {} has heard from its server in the last minute.", data.display());
    Ok(ExitCode::FAILURE)
}

pub fn options(
    server: String,
    token: String,
    resources: &Resources,
    serves_team: bool,
) -> Result<RunnerOptions> {
    let (data, roots) = (resources.data()?.join("runner"), resources.roots()?);
    // It holds clones of private repositories.
    DirBuilder::new().recursive(true).mode(0o700).create(&data).with_context(|| {
        format!("cannot write to {}; choose another folder with --data", data.display())
    })?;
    Ok(RunnerOptions {
        server,
        token,
        data,
        roots,
        serves_team,
        jobs: resources.jobs,
        studios: Berths::new(resources.studios, Duration::from_secs(resources.studio_idle_seconds)),
        demo: resources.demo,
        drain: Duration::from_secs(resources.drain_seconds.into()),
        idle: None,
        models: reflex_agent::Settings::load()?,
    })
}

/// Works on jobs until it is stopped or fails. A second signal cuts a drain short.
pub async fn work_until(options: RunnerOptions, mut stops: Stops) -> Result<()> {
    let (shift, mut drain) = (Arc::new(Shift::default()), options.drain);
    let (report, mut outcome) = oneshot::channel();
    thread::Builder::new().name("runner".into()).spawn({
        let shift = shift.clone();
        move || report.send(runner::run(options, shift))
    })?;
    let mut limit = None;
    loop {
        tokio::select! {
            outcome = &mut outcome => return outcome.context("the runner crashed")?,
            stop = stops.next() => {
                let time = if stop == Stop::Gently { mem::take(&mut drain) } else { Duration::ZERO };
                shift.end_within(time);
                let end = Instant::now() + time + LAST_CHANCE;
                limit = Some(end.min(limit.unwrap_or(end)));
            }
            () = sleep_until(limit.unwrap_or_else(Instant::now)), if limit.is_some() => return Ok(()),
        }
    }
}
