//! Holding a job: heartbeats keep its lease, and its events reach the server in order.

use std::sync::OnceLock;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use reflex_schema::{Checkpoint, EventBatch, EventBody, Heartbeat, Job};
use serde_json::Value;

use super::client::{CallError, Client};

/// A batch stops growing at this size, which keeps it well under the server's limit.
const BATCH_BYTES: usize = 128 * 1024;
const BATCH_EVENTS: usize = 20;

pub(super) struct Lease<'a> {
    client: &'a Client,
    job: &'a Job,
    outgoing: Sender<EventBody>,
    failure: &'a OnceLock<CallError>,
}

impl Lease<'_> {
    /// Keeps the lease while `work` runs, and returns once every event is delivered.
    pub fn hold<T>(
        client: &Client,
        job: &Job,
        work: impl FnOnce(&Lease) -> T,
    ) -> Result<T, CallError> {
        let failure = OnceLock::new();
        let (outgoing, queued) = mpsc::channel();
        let value = thread::scope(|scope| {
            let failure = &failure;
            scope.spawn(move || {
                if let Err(error) = relay(client, job, &queued) {
                    failure.get_or_init(|| error);
                }
            });
            work(&Lease { client, job, outgoing, failure })
        });
        failure.into_inner().map_or(Ok(value), Err)
    }

    pub fn emit(&self, event: EventBody) {
        // The relay has stopped only if it failed, which `hold` reports.
        let _ = self.outgoing.send(event);
    }

    pub fn checkpoint(&self, state: Value) -> Result<(), CallError> {
        self.confirm()?;
        let checkpoint = Checkpoint { lease: self.job.lease.clone(), state, heard: 0 };
        self.client.post(&self.job.id, "checkpoint", &checkpoint)
    }

    /// Makes sure that the job is still this runner's.
    pub fn confirm(&self) -> Result<(), CallError> {
        match self.failure.get() {
            Some(failure) => Err(failure.clone()),
            None => heartbeat(self.client, self.job),
        }
    }
}

fn heartbeat(client: &Client, job: &Job) -> Result<(), CallError> {
    client.post(
        &job.id,
        "heartbeat",
        &Heartbeat { lease: job.lease.clone(), after: 0, wait_seconds: 0 },
    )
}

fn relay(client: &Client, job: &Job, queued: &Receiver<EventBody>) -> Result<(), CallError> {
    let interval = Duration::from_secs(job.lease_seconds.into()) / 3;
    let mut last_heartbeat = Instant::now();
    let mut offset = 0;
    loop {
        match queued.recv_timeout(interval.saturating_sub(last_heartbeat.elapsed())) {
            Ok(first) => {
                let batch =
                    EventBatch { lease: job.lease.clone(), offset, events: batch(first, queued) };
                client.post(&job.id, "events", &batch)?;
                offset += batch.events.len() as u32;
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return Ok(()),
        }
        if last_heartbeat.elapsed() >= interval {
            heartbeat(client, job)?;
            last_heartbeat = Instant::now();
        }
    }
}

/// `first`, and the events that queued up behind it.
fn batch(first: EventBody, queued: &Receiver<EventBody>) -> Vec<EventBody> {
    let (mut events, mut bytes) = (Vec::new(), 0);
    for event in std::iter::once(first).chain(queued.try_iter()) {
        bytes += serde_json::to_vec(&event).map_or(0, |json| json.len());
        events.push(event);
        if bytes >= BATCH_BYTES || events.len() == BATCH_EVENTS {
            break;
        }
    }
    events
}
