//! One command in a session, from its start to its outcome.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::sync::Arc;
use std::sync::mpsc::RecvTimeoutError;
use std::thread;
use std::time::{Duration, Instant};

use super::{Session, setting};
use crate::link::message::{Launch, Reply, Request, Streams};
use crate::link::{Connection, Link, Stream, lock};
use crate::{Error, Exit, KEPT_OUTPUT_BYTES, Limit, Outcome, Result, Task};

/// How long the guest has to report a job that it was told to kill.
const KILL_PATIENCE: Duration = Duration::from_secs(10);

/// The end of a command's output.
#[derive(Default)]
pub struct Tail(VecDeque<u8>);

impl Tail {
    pub fn push(&mut self, bytes: &[u8]) {
        self.0.extend(bytes);
        self.0.drain(..self.0.len().saturating_sub(KEPT_OUTPUT_BYTES));
    }

    pub fn text(&mut self) -> String {
        String::from_utf8_lossy(self.0.make_contiguous()).into_owned()
    }
}

pub struct Job {
    link: Link,
    pub(super) stream: Arc<Stream>,
}

pub struct Ending {
    pub code: u8,
    pub limit: Option<Limit>,
    pub output_bytes: u64,
}

impl Session {
    /// Runs `task` to its end or to a limit. Its process group ends with it.
    pub fn run(&self, task: &Task) -> Result<Outcome> {
        self.run_streaming(task, &mut |_| {})
    }

    /// As [`Self::run`], and hands the redacted output to `listen` as it comes.
    pub fn run_streaming(&self, task: &Task, listen: &mut dyn FnMut(&[u8])) -> Result<Outcome> {
        let (mut redactor, mut tail) = (self.secrets.redactor(), Tail::default());
        let mut keep = |clean: Vec<u8>| {
            listen(&clean);
            tail.push(&clean);
        };
        let streams = match (task.attached, self.guest.has_host_streams) {
            (true, true) => Streams::Inherited,
            (true, false) => Streams::Apart,
            (false, _) => Streams::Merged,
        };
        let started = Instant::now();
        let ending = self.follow(task, streams, &mut |reply| match reply {
            Reply::Stdout(bytes) if task.attached => pass_on(io::stdout(), bytes),
            Reply::Stderr(bytes) if task.attached => pass_on(io::stderr(), bytes),
            Reply::Stdout(bytes) | Reply::Stderr(bytes) => {
                keep(redactor.push(bytes));
                Ok(())
            }
            _ => Ok(()),
        });
        let Ending { code, limit, output_bytes } = ending?;
        keep(redactor.finish());
        let ending = match limit {
            Some(limit) => {
                format!("was stopped at {}", self.limits.describe(limit, self.time_limit(task)))
            }
            None => format!("exited with {code}"),
        };
        if limit.is_some_and(|limit| limit != Limit::Time) {
            keep(format!("\nThe command {ending}.\n").into());
        }
        // A command may have ended well by itself just as it passed a limit.
        let exit = match limit {
            Some(Limit::Time) => Exit::TimedOut,
            Some(_) if code == 0 => Exit::Code(137),
            _ => Exit::Code(code),
        };
        Ok(Outcome {
            exit,
            limit,
            output: tail.text(),
            output_bytes,
            duration: started.elapsed(),
            ending,
        })
    }

    /// Runs `task` under the session's limits, and hands its raw output to `sink`.
    pub(super) fn follow(
        &self,
        task: &Task,
        streams: Streams,
        sink: &mut dyn FnMut(Reply) -> io::Result<()>,
    ) -> Result<Ending> {
        let max_output = if task.attached { u64::MAX } else { self.limits.output.0 };
        let ending = self.spawn(task, streams)?.wait(self.time_limit(task), max_output, sink)?;
        ending.ok_or_else(|| self.guest.ended())
    }

    /// Starts `task`, and leaves its input open.
    pub(super) fn launch_job(&self, task: &Task, streams: Streams) -> Result<Job> {
        let (dir, own) = self.workspace.locate(&task.dir, &self.guest.system_path);
        let mut env: Vec<_> = own.into_iter().map(|(name, value)| setting(name, value)).collect();
        env.extend(
            lock(&self.env).iter().chain(&task.env).map(|(name, value)| setting(name, value)),
        );
        let dir = dir.into_os_string();
        if task.argv.iter().chain(&env).chain([&dir]).any(|text| text.as_bytes().contains(&0)) {
            return Err(Error::NotStarted(
                "an argument, variable or path holds a NUL character".into(),
            ));
        }
        let launch = Launch { dir, argv: task.argv.clone(), env, streams };
        let stream = Arc::new(self.guest.ask(Request::Run(launch))?);
        Ok(Job { link: self.guest.link.clone(), stream })
    }

    pub(super) fn spawn(&self, task: &Task, streams: Streams) -> Result<Job> {
        let job = self.launch_job(task, streams)?;
        let (mut stdin, feeder) = (Connection::new(job.stream.clone()), job.stream.clone());
        let input = task.input.clone();
        match (task.attached, streams) {
            (true, Streams::Apart) => {
                thread::spawn(move || io::copy(&mut io::stdin(), &mut stdin).and(feeder.send(&[])));
            }
            _ if input.is_empty() => drop(feeder.send(&[])),
            _ => drop(thread::spawn(move || stdin.write_all(&input).and(feeder.send(&[])))),
        }
        Ok(job)
    }

    fn time_limit(&self, task: &Task) -> Duration {
        task.time_limit.min(Duration::from_secs(self.limits.seconds))
    }
}

impl Job {
    pub fn kill(&self, limit: Option<Limit>) {
        // If this does not get through, `wait` runs out of patience and the session is ended.
        let _ = self.link.open(&Request::Kill { job: Some(self.stream.id), limit }.encode());
    }

    /// `None` if the guest is gone or no longer answers. A failing `sink` kills the job.
    pub fn wait(
        &self,
        time_limit: Duration,
        max_output: u64,
        sink: &mut dyn FnMut(Reply) -> io::Result<()>,
    ) -> Result<Option<Ending>> {
        let (mut since, mut patience) = (Instant::now(), time_limit);
        let (mut output_bytes, mut killed_for) = (0, None);
        loop {
            let left = patience.checked_sub(since.elapsed()).ok_or(RecvTimeoutError::Timeout);
            let reason = match left.and_then(|left| self.stream.receive_within(left)) {
                Err(RecvTimeoutError::Timeout) if killed_for.is_none() => Some(Limit::Time),
                Err(_) => return Ok(None),
                Ok(message) => match Reply::decode(&message) {
                    None => return Ok(None),
                    Some(Reply::NotStarted(why)) => {
                        return Err(Error::NotStarted(String::from_utf8_lossy(why).into()));
                    }
                    Some(Reply::Exited { code, limit }) => {
                        return Ok(Some(Ending {
                            code,
                            limit: killed_for.flatten().or(limit),
                            output_bytes,
                        }));
                    }
                    Some(reply @ (Reply::Stdout(bytes) | Reply::Stderr(bytes))) => {
                        output_bytes += bytes.len() as u64;
                        match sink(reply) {
                            Err(_) => None,
                            Ok(()) if output_bytes > max_output => Some(Limit::Output),
                            Ok(()) => continue,
                        }
                    }
                },
            };
            if killed_for.is_none() {
                self.kill(reason);
                (killed_for, since, patience) = (Some(reason), Instant::now(), KILL_PATIENCE);
            }
        }
    }
}

fn pass_on(mut stream: impl Write, bytes: &[u8]) -> io::Result<()> {
    stream.write_all(bytes).and_then(|()| stream.flush())
}
