//! Programs that keep running between a session's commands.

use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::Session;
use super::job::{Job, Tail};
use crate::link::lock;
use crate::link::message::{Reply, Streams};
use crate::{Error, Result, Task};

#[derive(Clone, Debug)]
pub struct Service {
    pub name: String,
    /// Stays in the foreground. Its time limit is how long it may take to become ready.
    pub task: Task,
    /// It is ready when this port is open,
    pub port: Option<u16>,
    /// and this shell command succeeds.
    pub ready: Option<String>,
}

/// A service runs until it is stopped or its session ends, whether or not this is kept.
pub struct RunningService {
    pub name: String,
    pub port: Option<u16>,
    job: Arc<Job>,
    log: Arc<Mutex<Tail>>,
    follower: JoinHandle<()>,
}

impl Session {
    /// Starts `service`, and returns once it is ready.
    pub fn start_service(&self, service: &Service) -> Result<RunningService> {
        let Service { name, task, port, ready } = service;
        let failed = |fault, log| Error::Service { name: name.clone(), fault, log };
        if let Some(port) = port.filter(|&port| self.connect(port).is_ok()) {
            return Err(failed(format!("needs port {port}, which is taken"), String::new()));
        }
        let running = self.launch_service(service)?;
        let (started, mut last_check) = (Instant::now(), String::new());
        while let (true, Some(left)) =
            (running.is_running(), task.time_limit.checked_sub(started.elapsed()))
        {
            if port.is_none_or(|port| self.connect(port).is_ok()) {
                let Some(script) = ready else { return Ok(running) };
                let check = Task {
                    dir: task.dir.clone(),
                    env: task.env.clone(),
                    time_limit: left,
                    ..Task::shell(script)
                };
                match self.run(&check)? {
                    outcome if outcome.succeeded() => return Ok(running),
                    outcome => last_check = outcome.output,
                }
            }
            thread::sleep(
                (started.elapsed() / 10)
                    .clamp(Duration::from_millis(5), Duration::from_millis(250)),
            );
        }
        let fault = match running.is_running() {
            true => format!("was not ready after {} s", task.time_limit.as_secs()),
            false => "ended before it was ready".to_owned(),
        };
        let log = running.log() + &last_check;
        running.job.kill(None);
        Err(failed(fault, log.trim_end().to_owned()))
    }

    fn launch_service(&self, service: &Service) -> Result<RunningService> {
        let job = Arc::new(self.spawn(&service.task, Streams::Merged)?);
        let log = Arc::new(Mutex::new(Tail::default()));
        let (followed, kept) = (job.clone(), log.clone());
        let (mut redactor, limits) = (self.secrets.redactor(), self.limits.clone());
        let follower = thread::spawn(move || {
            let ending = followed.wait(Duration::MAX, u64::MAX, &mut |reply| {
                if let Reply::Stdout(bytes) | Reply::Stderr(bytes) = reply {
                    lock(&kept).push(&redactor.push(bytes));
                }
                Ok(())
            });
            let last_line = match ending {
                Ok(None) => "The sandbox ended".to_owned(),
                Ok(Some(ending)) => match ending.limit {
                    Some(limit) => {
                        format!("It was stopped at {}", limits.describe(limit, Duration::ZERO))
                    }
                    None => format!("It exited with {}", ending.code),
                },
                Err(error) => error.to_string(),
            };
            lock(&kept).push(&[&redactor.finish()[..], last_line.as_bytes(), b".\n"].concat());
        });
        Ok(RunningService { name: service.name.clone(), port: service.port, job, log, follower })
    }
}

impl RunningService {
    /// The last 64 KiB that it printed, redacted. Once it has ended, the last line says how.
    pub fn log(&self) -> String {
        lock(&self.log).text()
    }

    pub fn is_running(&self) -> bool {
        !self.follower.is_finished()
    }

    /// Kills it, and returns its log.
    pub fn stop(self) -> String {
        self.job.kill(None);
        let _ = self.follower.join();
        lock(&self.log).text()
    }
}
