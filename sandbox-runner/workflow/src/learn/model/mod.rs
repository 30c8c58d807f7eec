//! The model in the learning loop. It proposes, and what it proposes faces every stage.

mod assertions;
mod briefing;
mod draft;
mod lessons;
mod vacuity;

use std::cell::Cell;

use anyhow::Result;
use reflex_agent::{Activity, Agent, Model, Settings, Spent, Supervisor, Work};
use reflex_schema::{Phase, SessionKind};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

pub use draft::{Draft, draft};
pub(super) use lessons::consult;

/// How many answers the model may give.
const TRIES: usize = 3;
const CHECKS: &str = include_str!("prompts/checks.md");
const OBJECTIONS: &str = include_str!("prompts/objections.md");

/// The model that the user or operator has chosen for learning, if any.
pub fn chosen(settings: &Settings) -> Result<Option<Model>> {
    Ok(settings.model(SessionKind::Learn, Phase::Generalize)?)
}

/// Asks until `judge` has no objection or the tries run out. Returns what it made of the last answer.
fn negotiate<Answer: JsonSchema + DeserializeOwned, Judged>(
    model: &Model,
    role: &str,
    briefing: String,
    progress: &dyn Fn(&str),
    judge: impl Fn(Answer) -> Result<(Judged, Vec<String>)>,
) -> Result<(Judged, Spent)> {
    let instructions = format!("{role}\n{CHECKS}");
    let reporter = Reporter { model, progress, writing: Cell::new(false) };
    let agent = Agent { supervisor: &reporter, ..Agent::new(model, &instructions) };
    let mut work = Work::on(briefing);
    let mut tries = 1;
    progress(&format!("Asking {}", model.name()));
    loop {
        let (judged, objections) = judge(agent.ask(&mut work)?)?;
        if objections.is_empty() || tries == TRIES {
            return Ok((judged, work.spent));
        }
        tries += 1;
        progress(&format!("Giving {} the objections: try {tries} of {TRIES}", model.name()));
        work.conversation.say(format!("{OBJECTIONS}\n{}", objections.join("\n\n")));
    }
}

struct Reporter<'a> {
    model: &'a Model,
    progress: &'a dyn Fn(&str),
    writing: Cell<bool>,
}

impl Supervisor for Reporter<'_> {
    fn hear(&self, activity: Activity) {
        let name = self.model.name();
        match activity {
            Activity::Retrying { reason, wait } => {
                self.writing.set(false);
                (self.progress)(&format!("Asking {name} again in {wait:.0?}, after {reason}"));
            }
            Activity::Text(_) if !self.writing.replace(true) => {
                (self.progress)(&format!("{name} is answering"));
            }
            _ => {}
        }
    }
}
