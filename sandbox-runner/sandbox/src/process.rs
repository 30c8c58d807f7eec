//! A child process under a time limit, with bounded output.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use rustix::io::retry_on_intr;
use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};

use crate::{Exit, Outcome};

const KEPT_OUTPUT_BYTES: usize = 64 << 10;

pub fn run(mut command: Command, time_limit: Duration, attached: bool) -> io::Result<Outcome> {
    // Whatever started Reflex may have left files or sockets open, and bwrap would pass them on.
    close_fds::set_fds_cloexec_threadsafe(3, &[]);
    let (reader, writer) = io::pipe()?;
    if !attached {
        command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer.try_clone()?);
    }
    let started = Instant::now();
    let mut child = command.spawn()?;
    // The reader sees the end only once every copy of the writer is closed.
    drop((command, writer));
    thread::scope(|scope| {
        let output = scope.spawn(|| tail(reader));
        let exit = wait(&mut child, time_limit)?;
        let output = output.join().expect("reading output does not panic")?;
        Ok(Outcome { exit, output, duration: started.elapsed() })
    })
}

fn wait(child: &mut Child, time_limit: Duration) -> io::Result<Exit> {
    let pid = Pid::from_child(child);
    let (ended, has_ended) = mpsc::channel();
    let timed_out = thread::scope(|scope| {
        scope.spawn(move || {
            // NOWAIT keeps the process id taken, so the kill below cannot hit another process.
            let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
            ended.send(retry_on_intr(|| waitid(WaitId::Pid(pid), options)).is_ok())
        });
        match has_ended.recv_timeout(time_limit) {
            Ok(_) => Ok(false),
            Err(_) => child.kill().map(|()| true),
        }
    })?;
    let status = child.wait()?;
    let code = status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or_default());
    Ok(if timed_out { Exit::TimedOut } else { Exit::Code(code as u8) })
}

fn tail(mut stream: impl Read) -> io::Result<String> {
    let mut kept = VecDeque::new();
    let mut chunk = vec![0; KEPT_OUTPUT_BYTES];
    loop {
        match stream.read(&mut chunk) {
            Ok(0) => return Ok(String::from_utf8_lossy(kept.make_contiguous()).into_owned()),
            Ok(length) => kept.extend(&chunk[..length]),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
        kept.drain(..kept.len().saturating_sub(KEPT_OUTPUT_BYTES));
    }
}
