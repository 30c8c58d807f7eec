//! The job loop: claim a job, take a turn at its session, report how it ended.

mod client;
mod debris;
mod demo;
mod dispatch;
mod host;
mod lease;
pub(crate) mod lessons;
mod mirror;
mod models;
mod room;
mod slot;
mod source;
mod sources;
mod tunnel;
mod turn;

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use reflex_sandbox::{Sandbox, Settings};
use reflex_schema::{Claim, Job};

use client::{CallError, Client};
pub use demo::take_confined_turn;

/// How long the server may hold a claim open.
const POLL_SECONDS: u32 = 20;
const RECONNECT: Duration = Duration::from_secs(1);
/// Parsers and tree walks recurse, so a job gets as much as a main thread.
const STACK_BYTES: usize = 8 << 20;

pub struct RunnerOptions {
    pub server: String,
    pub token: String,
    /// Where the private clones and their caches are kept.
    pub data: PathBuf,
    /// The folders under which a repository may be a local path.
    pub roots: Vec<PathBuf>,
    pub models: reflex_agent::Settings,
    /// Whether it runs other people's code, so that the default sandbox is gVisor.
    pub serves_team: bool,
    /// How many jobs it works on at once.
    pub jobs: NonZero<usize>,
    pub studios: crate::studio::Berths,
    /// Whether it serves the public demo.
    pub demo: bool,
}

/// Works until `stop` is set, which it looks at between claims, or until the server refuses it.
pub fn run(options: &RunnerOptions, stop: &AtomicBool) -> Result<()> {
    let client = Client::new(&options.server, &options.token)?;
    if options.demo {
        demo::check(options)?;
    } else if crate::context::Sources::path().is_file() {
        sources::test(&client);
    }
    if let Some(model) = crate::learn::model::chosen(&options.models)? {
        tracing::info!("{model} will see each correction's diff");
    }
    let sandbox = Sandbox::detect(Settings::load_for(options.serves_team)?)
        .inspect_err(|error| tracing::warn!("{error}"));
    let isolation = if options.demo {
        let name = sandbox.context("a public demo needs a sandbox")?.name();
        tracing::info!("serving the public demo, with {name}");
        Some(name.to_owned())
    } else {
        sandbox.ok().map(|sandbox| sandbox.name().to_owned())
    };
    let models = models::configured(&options.models);
    let claim = Claim { wait_seconds: POLL_SECONDS, isolation, models, demo: options.demo };
    let (client, (free, slots)) = (&client, mpsc::channel());
    (0..options.jobs.get()).try_for_each(|_| free.send(()))?;
    thread::scope(|scope| {
        while slots.recv().is_ok()
            && let Some(job) = next_job(client, &claim, &options.data, stop)?
        {
            let slot = slot::Slot::new(free.clone());
            thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, move || {
                if let Err(error) = turn::take(client, &job, options, &slot) {
                    tracing::warn!(session = job.session_id, "gave up the job: {error}");
                }
            })?;
        }
        Ok(())
    })
}

/// `None` once `stop` is set.
fn next_job(client: &Client, claim: &Claim, data: &Path, stop: &AtomicBool) -> Result<Option<Job>> {
    let mut connected = true;
    while !stop.load(Ordering::Relaxed) {
        if claim.demo {
            demo::sweep(data);
        }
        if room::is_short(data) {
            thread::sleep(RECONNECT);
            continue;
        }
        match client.claim(claim) {
            Ok(None) => connected = true,
            Err(error @ CallError::Unreachable(_)) => {
                if std::mem::replace(&mut connected, false) && !stop.load(Ordering::Relaxed) {
                    tracing::warn!("{error}; trying again");
                }
                thread::sleep(RECONNECT);
            }
            claimed => return Ok(claimed?),
        }
    }
    Ok(None)
}
