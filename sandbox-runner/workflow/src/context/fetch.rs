//! One fetch: on a thread of its own, on the timeline, and into the ledger.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::{Result, anyhow};
use reflex_agent::{ToolOutput, one_line};
use reflex_sandbox::Secrets;
use reflex_schema::FetchedItem;
use serde_json::Value;

use super::Context;
use super::api::BadRequest;
use super::settings::Configured;
use super::source::{Page, text};
use crate::bench::reporter::{OpenCall, Reporter};
use crate::count;

const POLL: Duration = Duration::from_millis(50);
const USED_UP: &str = "The token budget for sources was used up, so not all was read";

pub(super) struct Fetch {
    source: Arc<Configured>,
    call: OpenCall,
    /// Absent if there was no budget left to ask with.
    answer: Option<Receiver<Result<Page>>>,
}

pub(super) fn tool_name(source: &str, operation: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '-';
    format!("{source}_{operation}").replace(|c| !is_plain(c), "_").chars().take(64).collect()
}

impl Context {
    pub(super) fn start(
        &self,
        reporter: &Reporter,
        source: &Arc<Configured>,
        operation: &str,
        input: Value,
    ) -> Fetch {
        let given = input.as_object().into_iter().flatten();
        let given = given.filter(|(name, value)| *name != "cursor" && !value.is_null());
        let subject = given.map(|(_, value)| text(value)).collect::<Vec<_>>().join(" · ");
        let tool = tool_name(&source.name, operation);
        let call = reporter.start_call(&tool, &self.secrets().redact(&subject));
        let answer = self.ledger.lock().room(self.budget()).map(|_| {
            let (sender, answer) = mpsc::channel();
            let (source, operation) = (source.clone(), operation.to_owned());
            let is_allowed = Some(source.readers) <= reporter.role();
            // Not scoped: a cancel does not wait for a slow service.
            thread::spawn(move || {
                _ = sender.send(match is_allowed {
                    true => source.source().and_then(|it| it.fetch(&operation, input)),
                    false => Err(anyhow!("someone who may not read it has written to the session")),
                });
            });
            answer
        });
        Fetch { source: source.clone(), call, answer }
    }

    /// Waits for the answer, and gives at most `share` bytes of it.
    pub(super) fn finish(
        &self,
        reporter: &Reporter,
        Fetch { source, call, answer }: Fetch,
        share: usize,
        may_go_on: &dyn Fn() -> reflex_agent::Result<()>,
    ) -> Result<ToolOutput> {
        let page = match answer.map(|answer| wait(&answer, may_go_on)).transpose() {
            Ok(page) => page,
            Err(stop) => {
                reporter.finish_call(call, true, "Interrupted");
                return Err(stop.into());
            }
        };
        let (mut ledger, secrets) = (self.ledger.lock(), self.secrets());
        // The items are there whenever the source has said anything, even "none".
        let (output, items): (_, Option<Vec<FetchedItem>>) =
            match page.zip(ledger.room(self.budget())) {
                Some((Ok(page), room)) => {
                    let (shown, items) = ledger.admit(&source.name, page, room.min(share), secrets);
                    (ToolOutput::success(shown), Some(items))
                }
                Some((Err(error), _)) if error.is::<BadRequest>() => {
                    let said = one_line(&secrets.redact(&error.to_string()), 1000);
                    ledger.charge(said.len());
                    (ToolOutput::failure(said), Some(Vec::new()))
                }
                Some((Err(error), _)) => {
                    let (name, subject) = (&source.name, one_line(&call.subject, 80));
                    let gap = secrets
                        .redact(&format!("{name} could not be read for `{subject}`: {error:#}"));
                    ledger.gaps.insert(one_line(&gap, 400));
                    (ToolOutput::failure(one_line(&gap, 400)), None)
                }
                None => (used_up(&mut ledger), None),
            };
        let summary = match items.as_deref() {
            _ if output.failed => output.content.text.clone(),
            Some([only]) => only.title.clone(),
            items => count(items.unwrap_or_default().len(), "result"),
        };
        if let Some(items) = items {
            ledger.readers = ledger.readers.max(source.readers);
            reporter.fetched(&call, &source.name, source.readers, items);
        }
        drop(ledger);
        reporter.finish_call(call, output.failed, &summary);
        Ok(output)
    }

    pub(super) fn secrets(&self) -> &Secrets {
        &self.sources.as_ref().expect("a source comes from the settings").secrets
    }
}

pub(super) fn used_up(ledger: &mut super::Ledger) -> ToolOutput {
    ledger.gaps.insert(format!("{USED_UP}. Raise `tokens` in sources.toml"));
    ToolOutput::failure(format!("{USED_UP}. Go on with what you have."))
}

fn wait(
    answer: &Receiver<Result<Page>>,
    may_go_on: &dyn Fn() -> reflex_agent::Result<()>,
) -> reflex_agent::Result<Result<Page>> {
    loop {
        match answer.recv_timeout(POLL) {
            Ok(page) => return Ok(page),
            Err(RecvTimeoutError::Timeout) => may_go_on()?,
            Err(RecvTimeoutError::Disconnected) => return Ok(Err(anyhow!("Reflex hit a bug"))),
        }
    }
}
