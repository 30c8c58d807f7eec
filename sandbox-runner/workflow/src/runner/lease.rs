//! Holding a job. Its events reach the server in order, and one long poll keeps the lease and
//! brings back cancels and follow-ups.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::Duration;

use parking_lot::Mutex;
use reflex_schema::{
    Checkpoint, EventBatch, EventBody, FollowUp, GitAccess, GitAccessRequest, Heartbeat, Job, Role,
    Steering,
};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::POLL_SECONDS;
use super::client::{CallError, Client};
use super::shift::Slot;

/// A batch stops growing at this size, which keeps it well under the server's limit.
const BATCH_BYTES: usize = 128 * 1024;
const BATCH_EVENTS: usize = 200;
/// Once a job is cancelled, the server answers each poll at once.
const WINDING_DOWN: Duration = Duration::from_millis(500);

pub(super) struct Lease<'a> {
    client: &'a Client,
    job: &'a Job,
    pub slot: &'a Slot,
    outgoing: Sender<EventBody>,
    inbox: &'a Inbox,
}

#[derive(Default)]
struct Inbox {
    messages: Mutex<Vec<FollowUp>>,
    /// The `seq` of the last message that the workflow has taken.
    heard: AtomicU32,
    checkpoints: AtomicU32,
    ceiling: Mutex<Option<Role>>,
    is_cancelled: AtomicBool,
    /// A checkpoint was saved as the runner's time ran short, so this is the place to stop.
    may_be_handed_back: AtomicBool,
    /// The workflow has been told to stop for that. What it reports from then on is not true.
    is_handed_back: AtomicBool,
    is_closed: AtomicBool,
    failure: OnceLock<CallError>,
}

impl Lease<'_> {
    /// Keeps the lease while `work` runs, and returns once every event is delivered. The number
    /// is the `seq` of the last message that needs no further turn.
    pub fn hold<T>(
        client: &Client,
        job: &Job,
        slot: &Slot,
        work: impl FnOnce(&Lease) -> T,
    ) -> (Result<T, CallError>, u32) {
        let given = job.messages.last().map_or(0, |message| message.seq);
        let inbox = Arc::new(Inbox { messages: job.messages.clone().into(), ..Inbox::default() });
        let poll = Heartbeat { lease: job.lease.clone(), after: given, wait_seconds: POLL_SECONDS };
        // Not scoped: the server holds its last poll open until the turn has been reported.
        thread::spawn({
            let (client, id, inbox) = (client.clone(), job.id.clone(), inbox.clone());
            move || inbox.fail_on(listen(&client, &id, poll, &inbox))
        });
        let (outgoing, queued) = mpsc::channel();
        let value = thread::scope(|scope| {
            let inbox = &*inbox;
            scope.spawn(move || inbox.fail_on(relay(client, job, &queued)));
            work(&Lease { client, job, slot, outgoing, inbox })
        });
        inbox.is_closed.store(true, Ordering::Relaxed);
        // A turn that failed before it read its messages would fail the same way again.
        let heard = inbox.heard.load(Ordering::Relaxed).max(given);
        (inbox.failure.get().cloned().map_or(Ok(value), Err), heard)
    }

    pub fn client(&self) -> &Client {
        self.client
    }

    pub fn emit(&self, event: EventBody) {
        if !self.is_handed_back() || matches!(event, EventBody::Spent { .. }) {
            // The relay has stopped only if it failed, which `hold` reports.
            let _ = self.outgoing.send(event);
        }
    }

    pub fn checkpoint(&self, state: Value, first_open: Option<u32>) -> Result<(), CallError> {
        let taken = self.inbox.heard.load(Ordering::Relaxed);
        let heard = first_open.map_or(taken, |seq| seq.saturating_sub(1));
        let number = self.inbox.checkpoints.fetch_add(1, Ordering::Relaxed);
        let checkpoint = Checkpoint { lease: self.job.lease.clone(), state, heard, number };
        self.inbox.failure.get().cloned().map_or(Ok(()), Err)?;
        if self.is_handed_back() {
            return Err(CallError::LeaseLost);
        }
        self.client.post(&self.job.id, "checkpoint", &checkpoint)?;
        self.inbox.may_be_handed_back.store(self.slot.shift.is_past_halfway(), Ordering::Relaxed);
        Ok(())
    }

    /// Whether the runner's shutdown has cut the work short, so that another must go on with it.
    pub fn is_handed_back(&self) -> bool {
        let shift = &self.slot.shift;
        // A Studio would not finish, and has saved all but its open turns.
        let is_due =
            if self.job.task.kind().is_studio() { shift.is_ending() } else { shift.is_over() };
        is_due || self.inbox.is_handed_back.load(Ordering::Relaxed)
    }

    /// The server's token for git, if it has one for the repository with this id.
    pub fn git_token(&self, repository: &str, write: bool) -> Result<Option<String>, CallError> {
        if !self.job.linked.iter().any(|linked| linked == repository) {
            return Ok(None);
        }
        let (lease, repository) = (self.job.lease.clone(), repository.to_owned());
        let request = GitAccessRequest { lease, repository, write };
        Ok(self.ask::<GitAccess>("git-access", &request)?.token)
    }

    pub fn ask<T: DeserializeOwned>(
        &self,
        action: &str,
        request: &impl Serialize,
    ) -> Result<T, CallError> {
        self.client.post(&self.job.id, action, request)?.json().map_err(super::client::unreachable)
    }

    /// The job's, until someone with a lower one writes to the session.
    pub fn role(&self) -> Role {
        self.inbox.ceiling.lock().map_or(self.job.role, |ceiling| ceiling.min(self.job.role))
    }

    pub fn take_messages(&self) -> Vec<FollowUp> {
        let taken = std::mem::take(&mut *self.inbox.messages.lock());
        self.inbox.heard.fetch_max(taken.last().map_or(0, |last| last.seq), Ordering::Relaxed);
        taken
    }

    pub fn is_cancelled(&self) -> bool {
        self.inbox.is_cancelled.load(Ordering::Relaxed)
    }

    /// Whether the work should stop: a human said so, or it is no longer this runner's.
    pub fn is_over(&self) -> bool {
        if self.inbox.may_be_handed_back.load(Ordering::Relaxed) {
            self.inbox.is_handed_back.store(true, Ordering::Relaxed);
        }
        self.is_handed_back()
            || self.inbox.is_cancelled.load(Ordering::Relaxed)
            || self.inbox.failure.get().is_some()
    }

    /// Asks the server whether the job is still this runner's, and still wanted.
    pub fn confirm(&self) -> anyhow::Result<()> {
        let now = Heartbeat { lease: self.job.lease.clone(), after: u32::MAX, wait_seconds: 0 };
        if heartbeat(self.client, &self.job.id, &now)?.cancelled {
            self.inbox.is_cancelled.store(true, Ordering::Relaxed);
        }
        anyhow::ensure!(!self.is_over(), reflex_agent::Error::Cancelled);
        Ok(())
    }
}

impl Inbox {
    fn fail_on(&self, outcome: Result<(), CallError>) {
        if let Err(error) = outcome {
            self.failure.get_or_init(|| error);
        }
    }
}

fn heartbeat(client: &Client, job: &str, poll: &Heartbeat) -> Result<Steering, CallError> {
    client.post(job, "heartbeat", poll)?.json().map_err(super::client::unreachable)
}

fn listen(client: &Client, job: &str, mut poll: Heartbeat, inbox: &Inbox) -> Result<(), CallError> {
    while !inbox.is_closed.load(Ordering::Relaxed) {
        let Steering { cancelled, messages, ceiling } = heartbeat(client, job, &poll)?;
        if ceiling.is_some() {
            *inbox.ceiling.lock() = ceiling;
        }
        poll.after = messages.last().map_or(poll.after, |last| last.seq);
        // First, so that whoever takes a message from after the cancel knows of the cancel.
        inbox.is_cancelled.fetch_or(cancelled, Ordering::Relaxed);
        inbox.messages.lock().extend(messages);
        if cancelled {
            thread::sleep(WINDING_DOWN);
        }
    }
    Ok(())
}

fn relay(client: &Client, job: &Job, queued: &Receiver<EventBody>) -> Result<(), CallError> {
    let mut offset = 0;
    for first in queued {
        let batch = EventBatch { lease: job.lease.clone(), offset, events: batch(first, queued) };
        client.post(&job.id, "events", &batch)?;
        offset += batch.events.len() as u32;
    }
    Ok(())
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
