//! MCP with a program that the runner starts. It is the operator's, so it runs outside the sandbox.

use std::collections::HashMap;
use std::env;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, OnceLock};
use std::thread;

use anyhow::{Context, Result, anyhow, bail};
use parking_lot::Mutex;
use serde_json::Value;

use super::Transport;
use crate::context::api::{MAX_ANSWER_BYTES, TIMEOUT, too_large};

/// What a program needs in order to start. It gets none of the runner's other variables.
const PASSED: [&str; 5] = ["PATH", "HOME", "LANG", "TMPDIR", "USER"];

pub(super) struct Program {
    command: Vec<String>,
    variables: Vec<(String, String)>,
    running: OnceLock<Result<Running, String>>,
}

struct Running {
    child: Child,
    /// A thread writes them, so that a program that stops reading holds nobody up.
    lines: Sender<String>,
    waiting: Waiting,
}

/// By id, who waits for a response. It is `None` once the program has ended.
type Waiting = Arc<Mutex<Option<HashMap<u64, Sender<Result<Value>>>>>>;

impl Program {
    pub fn new(command: Vec<String>, variables: Vec<(String, String)>) -> Self {
        Self { command, variables, running: OnceLock::new() }
    }

    fn start(&self) -> Result<Running> {
        let (program, arguments) = self.command.split_first().context("its `command` is empty")?;
        let passed = PASSED.into_iter().filter_map(|name| Some((name, env::var_os(name)?)));
        let mut child = Command::new(program)
            .args(arguments)
            // In a repository, `npx` and its like would run what that repository holds.
            .current_dir("/")
            .env_clear()
            .envs(passed)
            .envs(self.variables.iter().cloned())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .with_context(|| format!("`{program}` cannot be started"))?;
        let (mut input, output) =
            child.stdin.take().zip(child.stdout.take()).expect("both are piped");
        let (lines, queued) = mpsc::channel::<String>();
        thread::spawn(move || queued.iter().try_for_each(|line| input.write_all(line.as_bytes())));
        let waiting = Arc::new(Mutex::new(Some(HashMap::new())));
        thread::spawn({
            let waiting = waiting.clone();
            move || listen(output, &waiting)
        });
        Ok(Running { child, lines, waiting })
    }
}

fn listen(output: ChildStdout, waiting: &Waiting) {
    let (mut output, mut line) = (BufReader::new(output), Vec::new());
    let lock = || waiting.lock();
    let limit = MAX_ANSWER_BYTES as u64 + 1;
    while output.by_ref().take(limit).read_until(b'\n', &mut line).is_ok_and(|size| size > 0) {
        if line.len() > MAX_ANSWER_BYTES {
            // Its id may be at its end, so whose it is cannot be told.
            let all = lock().as_mut().map(std::mem::take).unwrap_or_default();
            all.into_values().for_each(|waiter| drop(waiter.send(too_large())));
            if !line.ends_with(b"\n") {
                _ = output.skip_until(b'\n');
            }
        } else if let Ok(message) = serde_json::from_slice::<Value>(&line)
            && message["method"].is_null()
            && let Some(waiter) = message["id"].as_u64().and_then(|id| lock().as_mut()?.remove(&id))
        {
            _ = waiter.send(Ok(message));
        }
        line.clear();
    }
    *lock() = None;
}

impl Transport for Program {
    fn exchange(&self, message: &Value, _: Option<&str>, _: &Value) -> Result<Value> {
        let running = self.running.get_or_init(|| self.start().map_err(|it| format!("{it:#}")));
        let Running { lines, waiting, .. } =
            running.as_ref().map_err(|fault| anyhow!("{fault}"))?;
        let (waiter, response) = mpsc::channel();
        match (message["id"].as_u64(), &mut *waiting.lock()) {
            (Some(id), Some(waiting)) => drop(waiting.insert(id, waiter)),
            (None, _) => drop(waiter.send(Ok(Value::Null))),
            (Some(_), None) => drop(waiter),
        }
        _ = lines.send(format!("{message}\n"));
        match response.recv_timeout(TIMEOUT) {
            Ok(response) => response,
            Err(RecvTimeoutError::Timeout) => {
                bail!("it did not answer within {} s", TIMEOUT.as_secs())
            }
            Err(RecvTimeoutError::Disconnected) => {
                bail!("its program has ended. Try `command` by hand")
            }
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
