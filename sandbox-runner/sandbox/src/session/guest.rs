//! The process that launched a sandbox, and the link to the guest inside.

use std::io::{self, Read};
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use super::ports::{self, Listeners};
use crate::backend::{Backend, Blueprint, Launcher};
use crate::link::message::Request;
use crate::link::{Link, Side, Stream, lock};
use crate::{Error, Result};

const START_PATIENCE: Duration = Duration::from_secs(120);
const STOP_PATIENCE: Duration = Duration::from_secs(10);
const MAX_COMPLAINT_BYTES: u64 = 4 << 10;

pub struct Guest {
    pub link: Link,
    /// The image's PATH. With no image it is empty.
    pub system_path: Vec<u8>,
    pub has_host_streams: bool,
    state: Mutex<State>,
}

enum State {
    /// The receiver gets the launcher's standard error, once every process has let go of it.
    Running {
        child: Child,
        complaint: mpsc::Receiver<String>,
        force_stop: Option<Box<Command>>,
    },
    Stopped {
        complaint: String,
    },
}

impl Guest {
    pub fn start(backend: &Backend, blueprint: &Blueprint, listeners: Listeners) -> Result<Self> {
        let Launcher { start, force_stop } = backend.launcher(blueprint)?;
        let (mut child, complaint) =
            spawn(start).map_err(|error| backend.diagnose(&error.to_string()))?;
        let (stdin, stdout) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
        let link = Link::new(Side::Host, stdin);
        let served = link.clone();
        thread::spawn(move || {
            served.serve(stdout, |stream, port| ports::accept(&listeners, stream, &port))
        });
        let state = State::Running { child, complaint, force_stop: force_stop.map(Box::new) };
        let has_host_streams = blueprint.host_streams;
        let mut guest =
            Self { link, system_path: Vec::new(), has_host_streams, state: Mutex::new(state) };
        let hello = guest.link.open(&Request::Hello.encode());
        match hello.ok().and_then(|stream| stream.receive_within(START_PATIENCE).ok()) {
            Some(path) => guest.system_path = path,
            None => return Err(backend.diagnose(&guest.stop())),
        }
        Ok(guest)
    }

    pub fn ask(&self, request: Request) -> Result<Stream> {
        self.link.open(&request.encode()).map_err(|error| match error.kind() {
            io::ErrorKind::BrokenPipe => self.ended(),
            _ => Error::NotStarted(error.to_string()),
        })
    }

    pub fn ended(&self) -> Error {
        Error::Ended(self.stop())
    }

    /// Returns when no process of the sandbox is left, with what its launcher had to say.
    pub fn stop(&self) -> String {
        self.link.close();
        let mut state = lock(&self.state);
        let complaint = match &mut *state {
            State::Stopped { complaint } => return complaint.clone(),
            State::Running { child, complaint, force_stop } => {
                let said = complaint.recv_timeout(STOP_PATIENCE);
                if said == Err(RecvTimeoutError::Timeout) {
                    let _ = force_stop.as_mut().map(|command| command.output());
                    let _ = child.kill();
                }
                match (said.unwrap_or_default(), child.wait()) {
                    (said, Ok(status)) if said.is_empty() && !status.success() => {
                        format!("It ended with {status}")
                    }
                    (said, _) => said,
                }
            }
        };
        *state = State::Stopped { complaint: complaint.clone() };
        complaint
    }
}

impl Drop for Guest {
    fn drop(&mut self) {
        self.stop();
    }
}

/// Spawns from a thread that lasts as long as the child, because bubblewrap dies with the
/// thread that started it.
fn spawn(mut command: Command) -> io::Result<(Child, mpsc::Receiver<String>)> {
    // Whatever started Reflex may have left files or sockets open, and they would be passed on.
    close_fds::set_fds_cloexec_threadsafe(3, &[]);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let ((spawned, child), (said, complaint)) = (mpsc::channel(), mpsc::channel());
    thread::spawn(move || {
        let mut result = command.spawn();
        drop(command);
        let stderr = result.as_mut().ok().and_then(|child| child.stderr.take());
        let _ = spawned.send(result);
        let Some(mut stderr) = stderr else { return };
        let mut text = Vec::new();
        let _ = (&mut stderr).take(MAX_COMPLAINT_BYTES).read_to_end(&mut text);
        let _ = io::copy(&mut stderr, &mut io::sink());
        let _ = said.send(String::from_utf8_lossy(&text).trim().to_owned());
    });
    Ok((child.recv().map_err(io::Error::other)??, complaint))
}
