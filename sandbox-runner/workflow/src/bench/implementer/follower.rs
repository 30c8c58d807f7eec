//! Turns what a program reports into the timeline's events and the conversation's turns.

use std::time::{Duration, Instant};

use anyhow::Result;
use reflex_agent::{Activity, Relay, Supervisor, ToolOutput, Work};
use serde_json::Value;

use crate::bench::Bench;
use crate::bench::reporter::{OpenCall, Reporter};
use crate::bench::tools::prefix;
use crate::bench::watch::Console;

const MAX_LINE_BYTES: usize = 16 << 20;
const MAX_OPEN_CALLS: usize = 256;
/// More than the turns of any budget could lead to. Anything in the sandbox can forge a line.
const MAX_STEPS: usize = 20_000;

pub enum Step {
    Said(String),
    /// `tool` is the name of Reflex's own tool for the job, where there is one.
    Started {
        id: String,
        tool: String,
        subject: String,
    },
    Finished {
        id: String,
        failed: bool,
        output: String,
    },
    /// With its answer, unless that is what it said last.
    Done(Option<String>),
    Failed(String),
}

/// If there is no answer, what the program had to say about that.
pub type Ending = Result<(), Option<String>>;

pub struct Follower<'a> {
    read: fn(&Value) -> Vec<Step>,
    bench: &'a Bench<'a>,
    reporter: &'a Reporter<'a>,
    relay: &'a Relay,
    work: &'a mut Work,
    line: Vec<u8>,
    /// What it said last, which is its answer unless more follows.
    words: String,
    calls: Vec<(String, OpenCall)>,
    steps: usize,
    is_done: bool,
    complaint: Option<String>,
    started: Instant,
    time_before: Duration,
}

impl<'a> Follower<'a> {
    pub fn new(
        read: fn(&Value) -> Vec<Step>,
        bench: &'a Bench<'a>,
        reporter: &'a Reporter<'a>,
        relay: &'a Relay,
        work: &'a mut Work,
    ) -> Self {
        Self {
            read,
            bench,
            reporter,
            relay,
            time_before: work.spent.time,
            work,
            line: Vec::new(),
            words: String::new(),
            calls: Vec::new(),
            steps: 0,
            is_done: false,
            complaint: None,
            started: Instant::now(),
        }
    }

    /// Takes the next of the program's output. An error ends the work.
    pub fn hear(&mut self, bytes: &[u8]) -> Result<()> {
        let recorded = self.work.conversation.entries().len();
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            if self.line.len() < MAX_LINE_BYTES {
                self.line.extend_from_slice(piece);
            }
            if piece.ends_with(b"\n") {
                let event = serde_json::from_slice(&std::mem::take(&mut self.line));
                (self.read)(&event.unwrap_or_default())
                    .into_iter()
                    .for_each(|step| self.take(step));
            }
        }
        anyhow::ensure!(self.steps <= MAX_STEPS, "the implementer took over {MAX_STEPS} steps");
        Ok(self.catch_up(self.work.conversation.entries().len() > recorded)?)
    }

    pub fn finish(mut self) -> reflex_agent::Result<Ending> {
        for (_, call) in self.calls.drain(..) {
            self.reporter.finish_call(call, true, "Interrupted");
        }
        let has_answer = self.is_done && !self.words.trim().is_empty();
        if has_answer {
            self.work.conversation.record_words(&self.words);
        }
        self.catch_up(true)?;
        Ok(if has_answer { Ok(()) } else { Err(self.complaint) })
    }

    /// Hears from the relay, and gives the session its chance of a checkpoint.
    fn catch_up(&mut self, has_moved: bool) -> reflex_agent::Result<()> {
        let news = self.relay.news();
        for (reason, wait) in &news.retries {
            self.reporter.hear(Activity::Retrying { reason, wait: *wait });
        }
        if has_moved || news.spent.turns > 0 {
            self.work.spent += news.spent;
            self.work.spent.time = self.time_before + self.started.elapsed();
            self.reporter.after_turn(self.work)?;
        }
        news.stop.map_or(Ok(()), Err)
    }

    fn take(&mut self, step: Step) {
        self.steps += 1;
        match step {
            Step::Said(words) => self.reporter.say(&std::mem::replace(&mut self.words, words)),
            Step::Started { id, tool, subject } => {
                let is_new = self.calls.iter().all(|(open, _)| *open != id);
                if is_new && self.calls.len() < MAX_OPEN_CALLS {
                    self.reporter.say(&std::mem::take(&mut self.words));
                    let tool = reflex_agent::one_line(&tool, 64);
                    self.calls
                        .push((id, self.reporter.start_call(&tool, &self.shortened(&subject))));
                }
            }
            Step::Finished { id, failed, output } => {
                if let Some(position) = self.calls.iter().position(|(open, _)| *open == id) {
                    let call = self.calls.remove(position).1;
                    self.finish_call(call, failed, &output);
                }
            }
            Step::Done(answer) => {
                self.words = answer.unwrap_or(std::mem::take(&mut self.words));
                self.is_done = true;
            }
            Step::Failed(complaint) => self.complaint = Some(complaint),
        }
    }

    fn finish_call(&mut self, call: OpenCall, failed: bool, output: &str) {
        if call.tool == "shell" {
            let show = |text: &str| self.reporter.console(&call, text);
            let mut console = Console::new(&show);
            console.push(output.as_bytes());
            console.finish();
        }
        for refusal in self.bench.session.refusals() {
            self.reporter.progress(&refusal.to_string());
        }
        let summary = if failed { "It failed" } else { "Done" };
        let outcome = ToolOutput { content: summary.into(), failed };
        self.work.conversation.record_call(&call.tool, &call.subject, outcome);
        self.reporter.finish_call(call, failed, summary);
    }

    /// A path in the sandbox, as Reflex's own tools would name it.
    fn shortened(&self, subject: &str) -> String {
        let within = self.bench.places().iter().find_map(|place| {
            let rest = subject.strip_prefix(place.root.to_str()?)?.strip_prefix('/')?;
            Some(format!("{}{rest}", prefix(self.bench, place)))
        });
        within.unwrap_or_else(|| subject.to_owned())
    }
}

pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}
