//! A program that the host talks to over its standard streams. Nothing else in the sandbox needs
//! a port to it.

use std::io::Write;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use super::Session;
use super::job::{Job, Tail};
use crate::link::Connection;
use crate::link::message::{Reply, Streams};
use crate::{Error, Result, Secrets, Task};

/// Dropping it kills the program.
pub struct Piped {
    name: String,
    job: Job,
    input: mpsc::Sender<Vec<u8>>,
    complaints: Tail,
    secrets: Secrets,
}

impl Session {
    /// Starts `task`, which has no time limit.
    pub fn start_piped(&self, name: &str, task: &Task) -> Result<Piped> {
        let job = self.launch_job(task, Streams::Apart)?;
        let (input, queued) = mpsc::channel::<Vec<u8>>();
        let mut stdin = Connection::new(job.stream.clone());
        // A program that stops reading must not hold up the host.
        thread::spawn(move || queued.iter().try_for_each(|bytes| stdin.write_all(&bytes)));
        let (name, secrets) = (name.to_owned(), self.secrets.clone());
        Ok(Piped { name, job, input, complaints: Tail::default(), secrets })
    }
}

impl Piped {
    pub fn send(&self, bytes: Vec<u8>) {
        // If the program has ended, `receive` says so.
        let _ = self.input.send(bytes);
    }

    /// Its next output, not redacted, or nothing if none comes in time. An error says how it ended.
    pub fn receive(&mut self, patience: Duration) -> Result<Vec<u8>> {
        let message = match self.job.stream.receive_within(patience) {
            Err(RecvTimeoutError::Timeout) => return Ok(Vec::new()),
            received => received.ok(),
        };
        let fault = match message.as_deref().and_then(Reply::decode) {
            Some(Reply::Stdout(bytes)) => return Ok(bytes.to_vec()),
            Some(Reply::Stderr(bytes)) => {
                self.complaints.push(bytes);
                return Ok(Vec::new());
            }
            Some(Reply::Exited { limit: Some(_), .. }) => "was stopped at a limit".to_owned(),
            Some(Reply::Exited { code, .. }) => format!("exited with {code}"),
            Some(Reply::NotStarted(_)) | None => "is not running".to_owned(),
        };
        let log = self.secrets.redact(self.complaints.text().trim_end());
        Err(Error::Service { name: self.name.clone(), fault, log })
    }
}

impl Drop for Piped {
    fn drop(&mut self) {
        self.job.kill(None);
        self.job.stream.close();
    }
}
