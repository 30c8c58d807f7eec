//! An agent's turn, in a sandbox that no other turn and no preview can reach.

use std::collections::BTreeMap;

use anyhow::Result;
use reflex_agent::{Agent, Message, Work};
use reflex_git::Oid;
use reflex_schema::{Phase, PickedElement, SessionKind, is_invisible};

use super::Site;
use super::thread::Thread;
use crate::Host;
use crate::bench::reporter::Reporter;
use crate::bench::tools::{self, Rights};
use crate::bench::{Bench, guidance, implementer, required_model};
use crate::browser::{self, Visit};
use crate::context::Context;

const COMMON: &str = include_str!("prompts/common.md");
const STUDIO: &str = include_str!("prompts/studio.md");
const PROTOTYPE: &str = include_str!("prompts/prototype.md");
const PROMOTED: &str = include_str!("prompts/promoted.md");
const ELEMENT: &str = include_str!("prompts/element.md");
const DOWN: &str = include_str!("prompts/down.md");
const REFERENCE_FOLDER: &str = "/tmp/prototype";
const SHOWN_LEFT_OUT: usize = 20;
const ANSWER_BYTES: usize = 16 << 10;

pub(super) struct Turn {
    pub thread: Thread,
    pub work: Work,
    /// What the person asks, unless the agent has heard it in an earlier try.
    pub request: Option<(Message, Option<Box<PickedElement>>)>,
    /// The files that it gets, and afterwards those that it leaves.
    pub tree: Oid,
    pub reference: BTreeMap<String, Option<String>>,
    pub answer: String,
}

impl Turn {
    pub fn take(mut self, site: &Site, host: &dyn Host) -> Result<Self> {
        let (kind, phase) = (site.request.kind, Phase::Implement);
        let model = required_model(site.request.models, kind, phase)?;
        let context = Context::open(host, kind, std::mem::take(&mut self.thread.context))?;
        let start = self.tree.clone();
        let bench = Bench::open(&[site.start(&start)], model.harness(), host, phase)?;
        for (path, text) in &self.reference {
            if let Some(text) = text {
                bench.session.write(&format!("{REFERENCE_FOLDER}/{path}"), text.as_bytes())?;
            }
        }
        if let Some((mut message, element)) = self.request.take() {
            context.renew();
            message.text = bench.secrets().redact(&message.text);
            let fault = site.fault.lock().clone().map(|fault| quoted(DOWN, &fault));
            let element = element.map(|element| quoted(ELEMENT, &element));
            let notes = fault.into_iter().chain(element);
            let notes = notes.map(|note| Message::from(bench.secrets().redact(&note)));
            for said in notes.chain(context.briefed(host, phase, vec![message])) {
                self.work.conversation.say(said);
            }
        }

        let reporter = Reporter::new(host, phase, model.name(), &self.work, &());
        // Screenshots are dear, and a prototype is meant to be cheap.
        let visit = if kind == SessionKind::Studio { Visit::on(&bench)?.ok() } else { None };
        let session = &bench.session;
        let reach = visit.as_ref().map(|visit| (visit, move || Ok((visit, session))));
        let mut tools = tools::of(&bench, &reporter, Rights::Write);
        if let Some((visit, reach)) = &reach {
            tools.extend(browser::tools(&visit.application, reach, &reporter));
        }
        tools.extend(context.tools(&reporter));
        let tools: Vec<_> = tools.iter().map(AsRef::as_ref).collect();
        let role = if kind == SessionKind::Studio { STUDIO } else { PROTOTYPE };
        let promoted = if self.reference.is_empty() { "" } else { PROMOTED };
        let instructions = format!(
            "{role}{promoted}\n{COMMON}\n{}{}",
            guidance::of(&bench)?,
            context.instructions()
        );
        let agent =
            Agent { tools: &tools, supervisor: &reporter, ..Agent::new(&model, &instructions) };
        let answer = implementer::run(&agent, &bench, &reporter, &mut self.work)?;

        let patch = bench.patches()?.remove(0);
        for (path, why) in patch.left_out.iter().take(SHOWN_LEFT_OUT) {
            reporter.progress(&format!("Left out {}: {why}", path.display()));
        }
        self.answer = bench.secrets().redact(answer.trim());
        self.answer.truncate(self.answer.floor_char_boundary(ANSWER_BYTES));
        (self.tree, self.thread.context) = (patch.tree, context.ledger());
        Ok(self)
    }
}

/// Untrusted `data` as one line of JSON, which nothing in it can end and which opens no tag.
fn quoted(introduction: &str, data: &impl serde::Serialize) -> String {
    let json = serde_json::to_string(data).expect("plain data is JSON");
    format!("{introduction}\n{}", json.replace(is_invisible, "").replace('<', "\\u003c"))
}
