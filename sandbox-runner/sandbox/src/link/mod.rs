//! Many streams over one pair of pipes: all that joins the host to a sandbox.
//!
//! Pipes cross every kind of isolation, and they close when the host dies. The guest is built
//! from this module too, so it uses only the standard library. Neither side trusts the other:
//! frames, streams and queues are all bounded.

mod connection;
pub mod message;

use std::collections::{HashMap, VecDeque};
use std::io::{self, BufReader, Read, Write};
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, mpsc};
use std::thread;
use std::time::Duration;

pub use connection::Connection;

/// The most bytes of a command's output, or of a connection, that one message carries.
pub const CHUNK: usize = 64 << 10;
/// How many messages a stream may send ahead of its reader.
const WINDOW: usize = 8;
const MAX_STREAMS: usize = 256;
const MAX_OPENING: usize = 4 << 20;
const MAX_BACKLOG: usize = 16 * WINDOW * MAX_STREAMS;

const OPEN: u8 = 0;
const DATA: u8 = 1;
const TAKEN: u8 = 2;
const CLOSE: u8 = 3;

/// The sides number their streams odd and even.
#[derive(Clone, Copy)]
pub enum Side {
    Host = 1,
    #[allow(dead_code, reason = "the guest uses it")]
    Guest = 2,
}

#[derive(Clone)]
pub struct Link(Arc<Shared>);

struct Shared {
    /// Frames for the writing thread, so that a peer that stops reading blocks nobody else.
    outbox: Mutex<Option<mpsc::Sender<Vec<u8>>>>,
    backlog: Arc<AtomicUsize>,
    /// `None` once the link is closed.
    inboxes: Mutex<Option<HashMap<u32, Arc<Inbox>>>>,
    next_id: AtomicU32,
}

#[derive(Default)]
struct Inbox {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    received: VecDeque<Vec<u8>>,
    in_flight: usize,
    closed: bool,
}

/// Messages in both directions, in order. Dropping it closes it.
pub struct Stream {
    pub id: u32,
    link: Link,
    inbox: Arc<Inbox>,
}

impl Link {
    pub fn new(side: Side, mut output: impl Write + Send + 'static) -> Self {
        let (outbox, frames) = mpsc::channel::<Vec<u8>>();
        let backlog = Arc::new(AtomicUsize::new(0));
        let unwritten = backlog.clone();
        thread::spawn(move || {
            frames.iter().try_for_each(|frame| {
                unwritten.fetch_sub(1, Ordering::Relaxed);
                output.write_all(&frame)
            })
        });
        Self(Arc::new(Shared {
            outbox: Mutex::new(Some(outbox)),
            backlog,
            inboxes: Mutex::new(Some(HashMap::new())),
            next_id: AtomicU32::new(side as u32),
        }))
    }

    /// Reads frames until the peer hangs up or breaks the protocol, and then closes the link.
    /// `accept` gets each stream that the peer opens, with its opening. It must not block.
    pub fn serve(&self, input: impl Read, mut accept: impl FnMut(Stream, Vec<u8>)) {
        let mut input = BufReader::new(input);
        while self.read_frame(&mut input, &mut accept).is_some() {}
        self.close();
    }

    pub fn open(&self, opening: &[u8]) -> io::Result<Stream> {
        if opening.len() > MAX_OPENING {
            return Err(io::ErrorKind::ArgumentListTooLong.into());
        }
        let stream = self.register(self.0.next_id.fetch_add(2, Ordering::Relaxed))?;
        self.write(OPEN, stream.id, opening);
        Ok(stream)
    }

    pub fn close(&self) {
        lock(&self.0.outbox).take();
        let inboxes = lock(&self.0.inboxes).take();
        inboxes.iter().flatten().for_each(|(_, inbox)| inbox.update(|state| state.closed = true));
    }

    #[allow(dead_code, reason = "the host uses it")]
    pub fn is_open(&self) -> bool {
        lock(&self.0.inboxes).is_some()
    }

    fn register(&self, id: u32) -> io::Result<Stream> {
        let mut inboxes = lock(&self.0.inboxes);
        let inboxes = inboxes.as_mut().ok_or(io::ErrorKind::BrokenPipe)?;
        // The guest's connections may fill only half, so that the host can always give orders.
        let room = if id % 2 == Side::Host as u32 { MAX_STREAMS } else { MAX_STREAMS / 2 };
        if inboxes.len() >= room || inboxes.contains_key(&id) {
            return Err(io::Error::other(format!("more than {room} connections and commands")));
        }
        Ok(Stream { id, link: self.clone(), inbox: inboxes.entry(id).or_default().clone() })
    }

    fn write(&self, kind: u8, id: u32, payload: &[u8]) {
        if self.0.backlog.fetch_add(1, Ordering::Relaxed) > MAX_BACKLOG {
            return self.close();
        }
        let length = payload.len() as u32;
        let frame = [&[kind][..], &id.to_le_bytes(), &length.to_le_bytes(), payload].concat();
        if let Some(outbox) = &*lock(&self.0.outbox) {
            // If the peer is gone, the reading side finds out.
            let _ = outbox.send(frame);
        }
    }

    fn read_frame(
        &self,
        input: &mut impl Read,
        accept: &mut impl FnMut(Stream, Vec<u8>),
    ) -> Option<()> {
        let mut head = [0; 9];
        input.read_exact(&mut head).ok()?;
        let [kind, a, b, c, d, length @ ..] = head;
        let (id, length) = (u32::from_le_bytes([a, b, c, d]), u32::from_le_bytes(length) as usize);
        let longest = if kind == OPEN { MAX_OPENING } else { CHUNK + 1 };
        let mut payload = vec![0; (length <= longest).then_some(length)?];
        input.read_exact(&mut payload).ok()?;
        let inbox = lock(&self.0.inboxes).as_ref()?.get(&id).cloned();
        match (kind, inbox) {
            (OPEN, _) if id % 2 == self.0.next_id.load(Ordering::Relaxed) % 2 => return None,
            (OPEN, _) => match self.register(id) {
                Ok(stream) => accept(stream, payload),
                Err(_) => self.write(CLOSE, id, &[]),
            },
            (DATA, Some(inbox)) => {
                let waiting = inbox.update(|state| {
                    state.received.push_back(payload);
                    state.received.len()
                });
                return (waiting <= WINDOW).then_some(());
            }
            (TAKEN, Some(inbox)) => {
                inbox.update(|state| state.in_flight = state.in_flight.saturating_sub(1));
            }
            (CLOSE, Some(inbox)) => inbox.update(|state| state.closed = true),
            (DATA | TAKEN | CLOSE, None) => {}
            _ => return None,
        }
        Some(())
    }
}

impl Inbox {
    fn update<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let value = change(&mut lock(&self.state));
        self.changed.notify_all();
        value
    }

    fn wait(&self, patience: Duration, until: impl Fn(&State) -> bool) -> MutexGuard<'_, State> {
        let waiting = |state: &mut State| !state.closed && !until(state);
        let woken = self.changed.wait_timeout_while(lock(&self.state), patience, waiting);
        woken.unwrap_or_else(PoisonError::into_inner).0
    }
}

impl Stream {
    /// Waits until the reader has room.
    pub fn send(&self, message: &[u8]) -> io::Result<()> {
        let mut state = self.inbox.wait(Duration::MAX, |state| state.in_flight < WINDOW);
        if state.closed {
            return Err(io::ErrorKind::BrokenPipe.into());
        }
        state.in_flight += 1;
        drop(state);
        self.link.write(DATA, self.id, message);
        Ok(())
    }

    /// The next message, or `None` once the stream is closed and all were taken.
    pub fn receive(&self) -> Option<Vec<u8>> {
        self.receive_within(Duration::MAX).ok()
    }

    pub fn receive_within(&self, patience: Duration) -> Result<Vec<u8>, mpsc::RecvTimeoutError> {
        let mut state = self.inbox.wait(patience, |state| !state.received.is_empty());
        let message = state.received.pop_front().ok_or(match state.closed {
            true => mpsc::RecvTimeoutError::Disconnected,
            false => mpsc::RecvTimeoutError::Timeout,
        })?;
        drop(state);
        self.link.write(TAKEN, self.id, &[]);
        Ok(message)
    }

    pub fn close(&self) {
        if !self.inbox.update(|state| std::mem::replace(&mut state.closed, true)) {
            self.link.write(CLOSE, self.id, &[]);
        }
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        self.close();
        if let Some(inboxes) = &mut *lock(&self.link.0.inboxes) {
            inboxes.remove(&self.id);
        }
    }
}

/// No code here leaves a value half changed, so a panic elsewhere poisons nothing.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests;
