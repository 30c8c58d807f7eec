//! The job loop: claim a job, take a turn at its session, report how it ended.

mod client;
mod contact;
mod context_sources;
mod debris;
mod demo;
mod dispatch;
mod host;
mod lease;
mod lessons;
mod mirror;
mod models;
mod room;
mod shift;
mod source;
mod tunnel;
mod turn;

use std::num::NonZero;
use std::path::PathBuf;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use reflex_sandbox::{Halt, Sandbox, Settings};
use reflex_schema::Claim;

use client::{CallError, Client};
pub use contact::is_in_contact;
pub use demo::take_confined_turn;
pub use shift::Shift;

/// How long the server may hold a claim open.
const POLL_SECONDS: u32 = 20;
const RECONNECT: Duration = Duration::from_secs(1);
/// How long jobs get to clear up once their sandboxes have been ended.
const OVERTIME: Duration = Duration::from_secs(5);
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
    /// How long its jobs get when it has to stop.
    pub drain: Duration,
    /// It stops once it has had no job for this long.
    pub idle: Option<Duration>,
}

/// Works until the shift ends or the server refuses it. It then holds no job and no sandbox, and the
/// process must end, since no sandbox starts in it again.
pub fn run(options: RunnerOptions, shift: Arc<Shift>) -> Result<()> {
    let client = Client::new(&options.server, &options.token, &options.data)?;
    contact::forget(&options.data);
    if options.demo {
        demo::check(&options)?;
    } else if crate::context::Sources::path().is_file() {
        context_sources::test(&client);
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
    let instance = format!("{:016x}", fastrand::u64(..));
    let claim = Claim {
        wait_seconds: POLL_SECONDS,
        isolation,
        models,
        demo: options.demo,
        instance: instance.clone(),
        slots: options.jobs.get().try_into()?,
    };
    tracing::info!(instance, slots = claim.slots, "the runner is asking for jobs");

    // Nobody waits for this thread, which may be in a long poll. The server leases nothing there.
    let (options, (failed, failure)) = (Arc::new(options), mpsc::channel());
    thread::spawn({
        let (client, options, shift) = (client.clone(), options.clone(), shift.clone());
        move || {
            if let Err(error) = claim_jobs(&client, &claim, &options, &shift) {
                drop(failed.send(error));
                shift.end_within(options.drain);
            }
        }
    });

    let jobs = shift.wait_for_ending(options.idle);
    tracing::info!(jobs, "the runner is stopping");
    shift.wait_for_jobs(Duration::ZERO);
    Halt::all();
    shift.wait_for_jobs(OVERTIME);
    let left = client.leave(instance);
    contact::forget(&options.data);
    if let Ok(error) = failure.try_recv() {
        return Err(error);
    }
    if let (Err(error), 1..) = (left, jobs) {
        tracing::warn!("{error}; any job that is left goes to the next runner when its lease ends");
    }
    Ok(())
}

fn claim_jobs(
    client: &Client,
    claim: &Claim,
    options: &Arc<RunnerOptions>,
    shift: &Arc<Shift>,
) -> Result<()> {
    // The first claim does not wait, so that a probe passes as soon as the server answers.
    let (mut connected, mut first) = (true, Some(Claim { wait_seconds: 0, ..claim.clone() }));
    while shift.wait_for_room(options.jobs.get()) {
        if claim.demo {
            demo::sweep(&options.data);
        }
        if room::is_short(&options.data) {
            thread::sleep(RECONNECT);
            continue;
        }
        let job = match client.claim(first.as_ref().unwrap_or(claim)) {
            Err(error @ CallError::Unreachable(_)) => {
                if std::mem::replace(&mut connected, false) && !shift.is_ending() {
                    tracing::warn!("{error}; trying again");
                }
                thread::sleep(RECONNECT);
                continue;
            }
            claimed => claimed?,
        };
        (connected, first) = (true, None);
        let Some(job) = job else { continue };
        let Some(slot) = shift.take_slot() else { return Ok(turn::hand_back(client, &job)?) };
        let (client, options) = (client.clone(), options.clone());
        thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
            let _span =
                tracing::error_span!("job", session = job.session_id, job = job.id).entered();
            if let Err(error) = turn::take(&client, &job, &options, &slot) {
                tracing::warn!("gave up the job: {error}");
            }
        })?;
    }
    Ok(())
}
