//! `reflex runner`, and the runner's thread that `reflex up` shares.

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{env, thread};

use anyhow::{Context, Result, ensure};
use reflex_workflow::runner::{self, RunnerOptions};
use reflex_workflow::studio::Berths;
use tokio::sync::oneshot;

use super::{Resources, termination};

/// How long a runner gets to end its turn. An idle one sits in a long poll and uses all of it, so
/// it is short. A job that is left goes to the next runner.
const GRACE: Duration = Duration::from_millis(500);

#[derive(clap::Args)]
pub struct Args {
    /// The server's address, such as https://reflex.example.com
    #[arg(long, value_name = "URL", env = "REFLEX_SERVER")]
    server: String,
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
    work_until(options(args.server, token, &args.resources, true)?, termination()?).await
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
        models: reflex_agent::Settings::load()?,
    })
}

/// Works on jobs until `end` comes or the runner fails.
pub async fn work_until(options: RunnerOptions, end: impl Future<Output = ()>) -> Result<()> {
    let stop = Arc::new(AtomicBool::new(false));
    let (report, mut outcome) = oneshot::channel();
    thread::Builder::new().name("runner".into()).spawn({
        let stop = stop.clone();
        move || report.send(runner::run(&options, &stop))
    })?;
    tokio::select! {
        outcome = &mut outcome => outcome.context("the runner crashed")?,
        () = end => {
            stop.store(true, Ordering::Relaxed);
            drop(tokio::time::timeout(GRACE, outcome).await);
            Ok(())
        }
    }
}
