//! Puts an agent's work on the timeline, and passes on what the person says meanwhile.

use std::cell::{Cell, RefCell};
use std::time::Instant;

use anyhow::Result;
use reflex_agent::{Activity, Message, Spent, Supervisor, ToolOutput, Work, one_line};
use reflex_sandbox::Secrets;
use reflex_schema::{EventBody, FetchedItem, Image, Phase, Role, Screenshot, Usage};

use crate::Host;

const SUBJECT_CHARS: usize = 500;
const SUMMARY_CHARS: usize = 200;
const SAID_BYTES: usize = 64 << 10;

/// The session around an agent. By default there is none, and its work is neither saved nor steered.
pub(crate) trait Keeper {
    fn follow_ups(&self) -> Vec<Message> {
        Vec::new()
    }

    fn after_call(&self, _tool: &str, _subject: &str, _failed: bool) {}

    fn after_turn(&self, _: &Work) -> Result<()> {
        Ok(())
    }
}

impl Keeper for () {}

pub(crate) struct Reporter<'a> {
    host: &'a dyn Host,
    phase: Phase,
    model: String,
    keeper: &'a dyn Keeper,
    /// What the timeline has been told of the cost so far.
    reported: Cell<Spent>,
    /// The reply that is streaming in.
    words: RefCell<String>,
}

/// A call that is on the timeline, and has not finished.
pub(crate) struct OpenCall {
    id: String,
    pub tool: String,
    pub subject: String,
    started: Instant,
}

impl<'a> Reporter<'a> {
    /// `work` is the work as it stands, whose cost is on the timeline already.
    pub fn new(
        host: &'a dyn Host,
        phase: Phase,
        model: &str,
        work: &Work,
        keeper: &'a dyn Keeper,
    ) -> Self {
        let (model, reported) = (model.to_owned(), Cell::new(work.spent));
        Self { host, phase, model, keeper, reported, words: RefCell::default() }
    }

    pub fn progress(&self, message: &str) {
        self.host.emit(EventBody::PhaseProgress { phase: self.phase, message: message.into() });
    }

    pub fn say(&self, text: &str) {
        say(self.host, self.phase, text);
    }

    pub fn show(&self, caption: &str, image: Image) {
        show(self.host, self.phase, caption, image);
    }

    /// Runs one call of a tool. `run` is given a console, and returns the output with a line about it.
    pub fn report_call(
        &self,
        tool: &str,
        subject: &str,
        run: impl FnOnce(&dyn Fn(&str)) -> Result<(ToolOutput, String)>,
    ) -> Result<ToolOutput> {
        let call = self.start_call(tool, subject);
        let ran = run(&|text| self.console(&call, text));
        match &ran {
            Ok((output, summary)) => self.finish_call(call, output.failed, summary),
            Err(_) => self.finish_call(call, true, "Interrupted"),
        }
        Ok(ran?.0)
    }

    /// It can fall within a turn.
    pub fn role(&self) -> Option<Role> {
        self.host.role()
    }

    pub fn start_call(&self, tool: &str, subject: &str) -> OpenCall {
        let (id, tool) = (format!("{:016x}", fastrand::u64(..)), tool.to_owned());
        let subject = one_line(subject, SUBJECT_CHARS);
        self.host.emit(EventBody::ToolStarted {
            call: id.clone(),
            phase: self.phase,
            tool: tool.clone(),
            subject: subject.clone(),
        });
        OpenCall { id, tool, subject, started: Instant::now() }
    }

    pub fn console(&self, call: &OpenCall, text: &str) {
        self.host.emit(EventBody::Console { call: call.id.clone(), text: text.into() });
    }

    pub fn fetched(&self, call: &OpenCall, source: &str, readers: Role, items: Vec<FetchedItem>) {
        let (call, source) = (call.id.clone(), source.to_owned());
        self.host.emit(EventBody::Fetched { call, source, readers, items });
    }

    pub fn finish_call(&self, call: OpenCall, failed: bool, summary: &str) {
        self.keeper.after_call(&call.tool, &call.subject, failed);
        self.host.emit(EventBody::ToolFinished {
            call: call.id,
            failed,
            summary: one_line(summary, SUMMARY_CHARS),
            duration_ms: crate::timeline::milliseconds(call.started.elapsed()),
        });
    }

    fn report_cost(&self, now: Spent) {
        let new = now.since(&self.reported.replace(now));
        let usage = Usage {
            turns: new.turns,
            input_tokens: new.usage.input,
            cache_read_tokens: new.usage.cache_read,
            cache_write_tokens: new.usage.cache_write,
            output_tokens: new.usage.output,
            estimated: new.estimated,
            duration_ms: new.time.as_millis() as u64,
            usd: new.priced_usd,
            unpriced_turns: new.unpriced_turns,
        };
        self.host.emit(EventBody::Spent { phase: self.phase, model: self.model.clone(), usage });
    }
}

impl Supervisor for Reporter<'_> {
    fn is_cancelled(&self) -> bool {
        self.host.is_cancelled()
    }

    fn follow_ups(&self) -> Vec<Message> {
        self.keeper.follow_ups()
    }

    fn hear(&self, activity: Activity) {
        match activity {
            Activity::Text(text) => self.words.borrow_mut().push_str(text),
            Activity::Calling(_) => self.say(&self.words.take()),
            Activity::Retrying { reason, wait } => {
                self.words.take();
                self.progress(&format!(
                    "Asking {} again in {wait:.0?}, after {reason}",
                    self.model
                ));
            }
            Activity::Shortened => self.progress("The context was full, so older turns made way"),
        }
    }

    /// A reply with no calls is an answer, and whoever asked for it decides how it is shown.
    fn after_turn(&self, work: &Work) -> Result<()> {
        self.words.take();
        self.report_cost(work.spent);
        self.keeper.after_turn(work)
    }
}

pub(crate) fn say(host: &dyn Host, phase: Phase, text: &str) {
    let text = Secrets::from_environment().redact(text.trim());
    if !text.is_empty() {
        let text = text[..text.floor_char_boundary(SAID_BYTES)].to_owned();
        host.emit(EventBody::AgentSaid { phase, text });
    }
}

/// Puts a screenshot on the timeline, and returns its id.
pub(crate) fn show(host: &dyn Host, phase: Phase, caption: &str, image: Image) -> String {
    let (id, caption) = (format!("{:016x}", fastrand::u64(..)), one_line(caption, SUMMARY_CHARS));
    host.emit(EventBody::Screenshot(Screenshot { id: id.clone(), phase, caption, image }));
    id
}
