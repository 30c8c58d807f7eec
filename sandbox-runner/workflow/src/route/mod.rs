//! The Route session: a cheap model picks the kind and the repositories, or asks.

use anyhow::{Result, bail};
use reflex_agent::{Agent, Settings, Work, one_line};
use reflex_sandbox::Secrets;
use reflex_schema::{
    Correction, Ending, MAX_SESSION_REPOSITORIES, Message, Phase, PlanApproval, Proposal,
    Repository, SessionKind, Task, Versions,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Host;
use crate::bench::reporter::Reporter;
use crate::bench::required_model;
use crate::host::read_checkpoint;
use crate::timeline::{Finding, Timeline};

const ROLE: &str = include_str!("prompt.md");
const TRIES: usize = 3;
const TITLE_CHARS: usize = 100;

pub struct Request<'a> {
    pub message: &'a Message,
    pub approve_plan: PlanApproval,
    /// The person's own choice.
    pub into: Option<SessionKind>,
    pub candidates: &'a [Repository],
    pub models: &'a Settings,
}

/// The checkpoint.
#[derive(Serialize, Deserialize)]
struct Exchange {
    /// The request, with the questions and answers so far.
    request: Message,
    question: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Answer {
    #[schemars(length(max = 2000))]
    question: Option<String>,
    kind: Kind,
    repositories: Vec<String>,
    title: String,
    before: Option<String>,
    after: Option<String>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Build,
    Triage,
    Insights,
    Review,
    Qa,
    Coverage,
    Learn,
}

impl Kind {
    fn session(self) -> SessionKind {
        match self {
            Self::Build => SessionKind::Build,
            Self::Triage => SessionKind::Triage,
            Self::Insights => SessionKind::Insights,
            Self::Review => SessionKind::Review,
            Self::Qa => SessionKind::Qa,
            Self::Coverage => SessionKind::Coverage,
            Self::Learn => SessionKind::Learn,
        }
    }
}

impl Request<'_> {
    /// For a kind that needs nothing but the person's words.
    fn task(&self, kind: SessionKind, message: &Message) -> Option<Task> {
        match Task::asked(Some(kind), message.clone()) {
            Task::Route { .. } => None,
            Task::Build { request, .. } => {
                Some(Task::Build { request, approve_plan: self.approve_plan })
            }
            Task::Coverage { request, .. } => {
                Some(Task::Coverage { request, approve_plan: self.approve_plan })
            }
            task => Some(task),
        }
    }
}

pub fn run(host: &dyn Host, request: &Request, checkpoint: Option<Value>) -> Result<Ending> {
    let first = || Exchange { request: request.message.clone(), question: None };
    let mut exchange = read_checkpoint(checkpoint.as_ref())?.unwrap_or_else(first);
    for Message { text, images } in host.messages() {
        let asked = exchange.question.take().map(|question| format!("Asked: {question}\nAnswer: "));
        exchange.request.text += &format!("\n\n{}{text}", asked.unwrap_or_default());
        exchange.request.images.extend(images);
    }
    let ending = Timeline { host, kind: SessionKind::Route }.run(Phase::Route, || {
        let ending = decide(host, request, &exchange.request)?;
        let finding = match &ending {
            Ending::Routed { task, .. } => {
                Finding::passed(format!("{:?}", task.kind()), Vec::new())
            }
            _ => Finding::not_run("A question needs an answer first"),
        };
        Ok((finding, ending))
    })?;
    if let Ending::Waiting { proposal: Proposal::Question { question } } = &ending {
        exchange.question = Some(question.clone());
        host.checkpoint(serde_json::to_value(exchange)?)?;
    }
    Ok(ending)
}

fn decide(host: &dyn Host, request: &Request, message: &Message) -> Result<Ending> {
    match (request.candidates, request.into) {
        ([], _) => bail!("no repository is registered. An admin can add one in the settings"),
        ([only], Some(kind)) if let Some(task) = request.task(kind, message) => {
            let title = one_line(message.text.lines().next().unwrap_or_default(), TITLE_CHARS);
            return Ok(Ending::Routed { task, repositories: vec![only.id.clone()], title });
        }
        _ => {}
    }
    let model = required_model(request.models, SessionKind::Route, Phase::Route)?;
    let text = Secrets::from_environment().redact(&message.text);
    let mut work = Work::on(Message { text, images: message.images.clone() });
    let reporter = Reporter::new(host, Phase::Route, model.name(), &work, &());
    let instructions = instructions(request);
    let agent = Agent { supervisor: &reporter, ..Agent::new(&model, &instructions) };
    let mut tries = 1;
    loop {
        match judge(agent.ask(&mut work)?, request, message) {
            Ok(ending) => return Ok(ending),
            Err(fault) if tries == TRIES => {
                bail!(
                    "{model} could not sort the request ({fault}). Choose its kind and repository"
                )
            }
            Err(fault) => work.conversation.say(format!("That will not do: {fault}.")),
        }
        tries += 1;
    }
}

fn instructions(request: &Request) -> String {
    let listed = request.candidates.iter().map(|Repository { name, description, .. }| {
        format!("- {name}: {}\n", one_line(description.as_deref().unwrap_or_default(), 300))
    });
    let chosen = request.into.map(|kind| format!("\nThe person has chosen the kind: {kind:?}.\n"));
    format!("{ROLE}{}\nRepositories:\n{}", chosen.unwrap_or_default(), listed.collect::<String>())
}

/// Only a registered repository can be chosen, and the person's choice of kind stands.
fn judge(answer: Answer, request: &Request, message: &Message) -> Result<Ending, String> {
    if let Some(question) = answer.question.filter(|question| !question.trim().is_empty()) {
        return Ok(Ending::Waiting { proposal: Proposal::Question { question } });
    }
    let mut repositories = Vec::new();
    for name in &answer.repositories {
        let found = request.candidates.iter().find(|it| it.name.eq_ignore_ascii_case(name.trim()));
        let found = found.ok_or_else(|| format!("{:?} is not listed", one_line(name, 100)))?;
        if !repositories.contains(&found.id) {
            repositories.push(found.id.clone());
        }
    }
    if !(1..=MAX_SESSION_REPOSITORIES).contains(&repositories.len()) {
        return Err(format!("name 1 to {MAX_SESSION_REPOSITORIES} repositories"));
    }
    let task = match request.into.unwrap_or(answer.kind.session()) {
        SessionKind::Learn => {
            let (Some(before), Some(after), [_]) = (answer.before, answer.after, &repositories[..])
            else {
                return Err("`learn` needs `before`, `after` and one repository".to_owned());
            };
            let versions = Versions::Revisions { base: None, before, after };
            Task::Learn { correction: Correction { versions, words: Some(message.text.clone()) } }
        }
        SessionKind::Review => {
            let (Some(revision), [_]) = (answer.after, &repositories[..]) else {
                return Err("`review` needs `after` and one repository".to_owned());
            };
            Task::Review { request: message.clone(), revision: Some(revision), base: None }
        }
        SessionKind::Qa | SessionKind::Coverage if repositories.len() > 1 => {
            return Err("`qa` and `coverage` take one repository".to_owned());
        }
        kind => request.task(kind, message).unwrap_or_else(|| Task::Build {
            request: message.clone(),
            approve_plan: request.approve_plan,
        }),
    };
    let title = Some(one_line(&answer.title, TITLE_CHARS)).filter(|title| !title.is_empty());
    let title = title.unwrap_or_else(|| one_line(&message.text, TITLE_CHARS));
    Ok(Ending::Routed { task, repositories, title })
}
