//! The commands that are running. Each is a process group, which ends when its leader does.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::io::{self, PipeReader, PipeWriter, Read};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::{Arc, Condvar, Mutex, mpsc};
use std::time::{Duration, Instant};
use std::{process, thread};

use crate::link::message::{Launch, Limit, Reply, Streams};
use crate::link::{CHUNK, Connection, Stream, lock};
use crate::sys;
use crate::usage::{self, Allowance};

const SAMPLE_INTERVAL: Duration = Duration::from_millis(100);
/// A killed process stays listed for good if its parent has left the group and never reaps it.
const MAX_DYING: Duration = Duration::from_secs(2);
/// The most that a pipe can hold.
const MAX_PIPE_BYTES: usize = 1 << 20;

pub struct Jobs {
    /// By process id. It is held while spawning, so that no child is reaped before it is listed.
    running: Mutex<HashMap<u32, Job>>,
    spawned: Condvar,
    allowance: Allowance,
    host_streams: Option<[OwnedFd; 3]>,
}

struct Job {
    stream: u32,
    limit: Option<Limit>,
    ended: mpsc::Sender<(ExitStatus, Option<Limit>)>,
    /// Closes when the job has ended, which tells its readers to finish.
    _alive: PipeWriter,
}

type Output = (PipeReader, fn(&[u8]) -> Reply);

impl Jobs {
    pub fn start(allowance: Allowance) -> &'static Self {
        let host_streams = allowance.has_host_streams.then(sys::take_host_streams);
        let jobs: &Self = Box::leak(Box::new(Self {
            running: Mutex::default(),
            spawned: Condvar::new(),
            allowance,
            host_streams: host_streams.and_then(Result::ok),
        }));
        thread::spawn(|| jobs.reap());
        thread::spawn(|| jobs.watch());
        jobs
    }

    pub fn run(&'static self, launch: Launch, stream: Stream) {
        let stream = Arc::new(stream);
        let dir = Path::new(&launch.dir);
        if !dir.is_dir() {
            let reason = format!("there is no folder {}", dir.display());
            let _ = stream
                .send(&Reply::NotStarted(&reason.as_bytes()[..reason.len().min(CHUNK)]).encode());
        } else if let Err(error) = self.spawn(&launch, &stream) {
            let name = launch.argv.first().map(|name| name.to_string_lossy()).unwrap_or_default();
            let (code, complaint) = match error.kind() {
                io::ErrorKind::NotFound => (127, format!("{name:.200}: not found\n")),
                _ => (126, format!("{name:.200}: {error}\n")),
            };
            let _ = stream.send(&Reply::Stderr(complaint.as_bytes()).encode());
            let _ = stream.send(&Reply::Exited { code, limit: None }.encode());
        }
    }

    /// Kills the job of `stream`, or else every process, and blames `limit`.
    pub fn kill(&self, stream: Option<u32>, limit: Option<Limit>) {
        let mut running = lock(&self.running);
        for (&pid, job) in running.iter_mut() {
            if stream.is_none_or(|stream| stream == job.stream) {
                job.limit = job.limit.or(limit);
                sys::kill_group(pid);
            }
        }
        if stream.is_none() {
            sys::kill_all();
        }
    }

    fn spawn(&'static self, launch: &Launch, stream: &Arc<Stream>) -> io::Result<()> {
        let (mut command, outputs) = self.command(launch)?;
        let ((alive, _alive), (ended, has_ended)) = (io::pipe()?, mpsc::channel());
        let earlier_kills = usage::memory_kills();
        let mut running = lock(&self.running);
        let mut child = command.spawn()?;
        let leader = child.id();
        running.insert(leader, Job { stream: stream.id, limit: None, ended, _alive });
        self.spawned.notify_one();
        drop((running, command));

        if let Some(mut stdin) = child.stdin.take() {
            let mut input = Connection::new(stream.clone());
            thread::spawn(move || io::copy(&mut input, &mut stdin));
        }
        let stream = stream.clone();
        thread::spawn(move || {
            thread::scope(|scope| {
                for output in outputs {
                    scope.spawn(|| relay(output, &alive, &stream));
                }
            });
            let Ok((status, limit)) = has_ended.recv() else { return };
            outlast_group(leader);
            let code = status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1);
            let limit = limit.or(match code - 128 {
                sys::SIGXFSZ => Some(Limit::Disk),
                _ if code != 0 && usage::memory_kills() > earlier_kills => Some(Limit::Memory),
                _ => None,
            });
            let _ = stream.send(&Reply::Exited { code: code as u8, limit }.encode());
            stream.close();
        });
        Ok(())
    }

    fn command(&self, launch: &Launch) -> io::Result<(Command, Vec<Output>)> {
        let (program, args) = launch.argv.split_first().ok_or(io::ErrorKind::NotFound)?;
        let mut command = Command::new(program);
        command.args(args).current_dir(&launch.dir).env("PWD", &launch.dir).process_group(0);
        for setting in &launch.env {
            let mut halves = setting.as_bytes().splitn(2, |&byte| byte == b'=');
            let mut half = || OsStr::from_bytes(halves.next().unwrap_or_default());
            command.env(half(), half());
        }
        sys::limit(&mut command, self.allowance.resource_limits());
        if let (Streams::Inherited, Some([a, b, c])) = (launch.streams, &self.host_streams) {
            command.stdin(a.try_clone()?).stdout(b.try_clone()?).stderr(c.try_clone()?);
            return Ok((command, Vec::new()));
        }
        let (stdout, writer) = io::pipe()?;
        command.stdin(Stdio::piped()).stderr(writer.try_clone()?).stdout(writer);
        let mut outputs: Vec<Output> = vec![(stdout, |bytes| Reply::Stdout(bytes))];
        if launch.streams != Streams::Merged {
            let (stderr, writer) = io::pipe()?;
            command.stderr(writer);
            outputs.push((stderr, |bytes| Reply::Stderr(bytes)));
        }
        Ok((command, outputs))
    }

    /// Reaps every child, orphans included.
    fn reap(&self) {
        loop {
            let mut has_children = sys::wait_for_child().is_ok();
            let mut running = lock(&self.running);
            while let Some((pid, status)) = sys::reap() {
                // It may have started since the wait, and have left orphans.
                has_children = true;
                let Some(job) = running.remove(&pid) else { continue };
                // A command that the kernel refused a process fails before the next sample.
                let unseen = || (!status.success()).then(|| self.allowance.exceeded()).flatten();
                let _ = job.ended.send((status, job.limit.or_else(unseen)));
                sys::kill_group(pid);
            }
            if !has_children && running.is_empty() && self.spawned.wait(running).is_err() {
                process::exit(1);
            }
        }
    }

    fn watch(&self) {
        let mut cost = Duration::ZERO;
        loop {
            thread::sleep(SAMPLE_INTERVAL.max(10 * cost).min(10 * SAMPLE_INTERVAL));
            let started = Instant::now();
            if let Some(limit) = self.allowance.exceeded() {
                self.kill(None, Some(limit));
            }
            cost = started.elapsed();
        }
    }
}

/// Killed processes hold their ports and locks for a moment, and the next command may want them.
fn outlast_group(leader: u32) {
    let started = Instant::now();
    while sys::group_exists(leader) && started.elapsed() < MAX_DYING {
        thread::sleep(Duration::from_millis(1));
    }
}

/// Sends what a job writes. A daemon may keep the pipe open, so once the job has ended only what
/// is already there is sent.
fn relay((mut pipe, reply): Output, alive: &PipeReader, stream: &Stream) -> io::Result<()> {
    let mut chunk = vec![0; CHUNK];
    let mut since_the_end = 0;
    while since_the_end < MAX_PIPE_BYTES {
        let [has_output, has_ended] = sys::wait_readable([pipe.as_fd(), alive.as_fd()])?;
        let length = if has_output { pipe.read(&mut chunk)? } else { 0 };
        if length == 0 {
            break;
        }
        since_the_end += if has_ended { length } else { 0 };
        stream.send(&reply(&chunk[..length]).encode())?;
    }
    Ok(())
}
