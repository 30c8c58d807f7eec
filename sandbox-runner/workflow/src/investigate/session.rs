//! A session that gathers, investigates and reports, and takes follow-ups.

use std::cell::{Cell, OnceCell, RefCell};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use reflex_agent::{Message, Model, Settings, Work, one_line};
use reflex_sandbox::Secrets;
use reflex_schema::{Ending, Evidence, Phase, Report, ReportFact, SessionKind};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Checker, Investigator};
use crate::bench::reporter::{Keeper, Reporter};
use crate::bench::{Bench, Start, required_model};
use crate::browser::{self, Visit};
use crate::context::{Context, Ledger};
use crate::host::read_checkpoint;
use crate::timeline::{Finding, Timeline, count};
use crate::{Host, Target};

const CITING: &str = include_str!("citing.md");
const NOT_FOUND: &str = include_str!("not-found.md");
/// How often citations that do not hold go back to the model.
const CORRECTIONS: usize = 2;
const HEADLINE_CHARS: usize = 300;
const SAVE_EVERY: Duration = Duration::from_secs(3);

pub struct Request<'a> {
    pub message: &'a Message,
    pub targets: &'a [Target],
    pub models: &'a Settings,
}

/// A kind of investigation, as the answer that its model gives.
pub(crate) trait Inquiry: JsonSchema + DeserializeOwned {
    const KIND: SessionKind;
    const ROLE: &str;
    /// Whether it may run the application, and use it in a browser.
    const BROWSES: bool = false;

    /// Leaves out whatever `checker` does not pass. Its citations are added afterwards.
    fn conclude(&self, checker: &mut Checker) -> Conclusion;
}

pub(crate) struct Conclusion {
    pub report: Report,
    /// Whether a Build could start from it.
    pub is_actionable: bool,
}

/// The checkpoint. A Build that carries on from it reads all but `inquiry`.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct State {
    inquiry: Work,
    context: Ledger,
    /// The request and its follow-ups.
    asked: Vec<String>,
    assessment: Option<String>,
}

struct Session<'a> {
    host: &'a dyn Host,
    context: Context,
    secrets: Secrets,
    saved_at: Cell<Instant>,
    asked: RefCell<Vec<String>>,
    assessment: RefCell<Option<String>>,
}

/// Takes a turn at the session. Also says whether a Build could start from its checkpoint.
pub(crate) fn run<I: Inquiry>(
    host: &dyn Host,
    request: &Request,
    checkpoint: Option<Value>,
) -> Result<(Ending, bool)> {
    let timeline = Timeline { host, kind: I::KIND };
    let State { inquiry: mut work, context, asked, .. } =
        read_checkpoint(checkpoint.as_ref())?.unwrap_or_default();
    let model = required_model(request.models, I::KIND, Phase::Investigate)?;
    let session = Session {
        host,
        context: Context::open(host, I::KIND, context)?,
        secrets: Secrets::from_environment(),
        saved_at: Cell::new(Instant::now()),
        asked: RefCell::new(asked),
        assessment: RefCell::default(),
    };

    let targets = request.targets;
    let mut versions = Vec::new();
    for it in targets {
        let repo = &it.workspace.repo;
        let (base, tree) = (repo.tree(it.trunk.as_str())?, repo.tree(it.commit().as_str())?);
        versions.push((&it.name, it.workspace.as_of(&base), base, tree));
    }
    let starts =
        versions.iter().map(|(name, workspace, base, tree)| Start { name, workspace, base, tree });
    let starts: Vec<_> = starts.collect();
    let commits = targets.iter().map(|it| format!("{} at {}", it.name, it.commit().short()));
    let commits = commits.collect::<Vec<_>>().join(", ");

    let bench = timeline.run(Phase::Gather, || {
        // The server gives a follow-up only once, so it is kept even if the code cannot be opened.
        let bench = session.gather(request.message, &starts, &mut work);
        let bench = bench.inspect_err(|_| drop(session.save(&work)))?;
        let read = [&*commits].into_iter().chain(session.context.names()).collect::<Vec<_>>();
        Ok((Finding::passed(format!("Reading {}", read.join(", ")), Vec::new()), bench))
    })?;
    let concluded = timeline.run(Phase::Investigate, || {
        let concluded = session.investigate::<I>((&bench, &starts), &model, &mut work)?;
        Ok((Finding::passed(work.spent.to_string(), Vec::new()), concluded))
    });
    // Whatever stopped it, a follow-up can carry on from here.
    let saved = session.save(&work);
    let (Conclusion { mut report, is_actionable }, rejected) = concluded?;
    saved?;

    report.facts.push(ReportFact::new("Code", commits));
    let summary = report.headline.clone();
    timeline.run(Phase::Report, || {
        let mut checked = format!("{} checked", count(report.citations.len(), "citation"));
        if rejected > 0 {
            checked += &format!(", {} rejected", count(rejected, "statement"));
        }
        Ok((Finding::passed(checked, vec![Evidence::Report(report)]), ()))
    })?;
    Ok((Ending::Completed { summary, published: None }, is_actionable))
}

impl Session<'_> {
    /// Opens the code while it fetches what the person has named since the last turn.
    fn gather<'b>(
        &self,
        first: &Message,
        starts: &[Start<'b>],
        work: &mut Work,
    ) -> Result<Bench<'b>> {
        let mut news = self.host.messages();
        if work.conversation.entries().is_empty() {
            news.insert(0, first.clone());
        }
        if !news.is_empty() {
            work.spent = Default::default();
            self.context.renew();
        }
        let (host, context, news) = (self.host, &self.context, self.note(news));
        thread::scope(|scope| {
            let heard = scope.spawn(move || context.briefed(host, Phase::Gather, news));
            let bench = Bench::for_reading(starts, host, Phase::Gather);
            reflex_git::joined(heard)
                .into_iter()
                .for_each(|message| work.conversation.say(message));
            bench
        })
    }

    /// Also gives the number of statements that were rejected.
    fn investigate<I: Inquiry>(
        &self,
        (bench, starts): (&Bench, &[Start]),
        model: &Model,
        work: &mut Work,
    ) -> Result<(Conclusion, usize)> {
        let reporter = Reporter::new(self.host, Phase::Investigate, model.name(), work, self);
        let (context, role) = (&self.context, &format!("{}\n{CITING}", I::ROLE));
        // Running the application takes its dependencies, which are installed only if it comes to that.
        let possible = if I::BROWSES { Visit::on(bench)?.ok() } else { None };
        let set_up = OnceCell::new();
        let reach = || {
            if set_up.get().is_none() {
                let _ = set_up.set(Visit::open(starts, self.host, Phase::Investigate)?);
            }
            let (bench, visit): &(Bench, Visit) = set_up.get().expect("it has just been set");
            Ok((visit, &bench.session))
        };
        let tools =
            possible.iter().flat_map(|it| browser::tools(&it.application, &reach, &reporter));
        let tools: Vec<_> = tools.collect();
        let more_tools = &tools.iter().map(AsRef::as_ref).collect::<Vec<_>>();
        let investigator =
            Investigator { bench, context, reporter: &reporter, model, role, more_tools };
        let mut corrections = 0;
        let (mut conclusion, checker) = loop {
            let answer = investigator.ask::<I>(work)?;
            let mut checker = Checker::new(bench, context, self.asked.borrow().clone());
            let conclusion = answer.conclude(&mut checker);
            if checker.faults.is_empty() || corrections == CORRECTIONS {
                break (conclusion, checker);
            }
            let faulty = count(checker.faults.len(), "citation");
            reporter.progress(&format!("{faulty} did not hold, so the model is asked again"));
            work.conversation.say(format!("{NOT_FOUND}\n- {}", checker.faults.join("\n- ")));
            corrections += 1;
        };

        let report = &mut conclusion.report;
        report.headline = one_line(&report.headline, HEADLINE_CHARS);
        report.citations = checker.citations;
        if checker.rejected > 0 {
            let left_out = count(checker.rejected, "statement");
            report.gaps.push(format!("Left out {left_out} whose citations were not found"));
        }
        report.gaps.extend(context.gaps());
        let sections = report.sections.iter_mut().flat_map(|it| [&mut it.title, &mut it.markdown]);
        for text in sections.chain([&mut report.headline]).chain(&mut report.gaps) {
            *text = self.secrets.redact(text);
        }
        self.assessment.replace(conclusion.is_actionable.then(|| conclusion.report.to_string()));
        Ok((conclusion, checker.rejected))
    }

    /// Keeps what the person has said, without secrets, so that it can be cited and passed on.
    fn note(&self, mut news: Vec<Message>) -> Vec<Message> {
        for message in &mut news {
            message.text = self.secrets.redact(&message.text);
            self.asked.borrow_mut().push(message.text.clone());
        }
        news
    }

    fn save(&self, work: &Work) -> Result<()> {
        self.saved_at.set(Instant::now());
        let (context, assessment) = (self.context.ledger(), self.assessment.borrow().clone());
        self.host.checkpoint(serde_json::to_value(State {
            inquiry: work.clone(),
            context,
            asked: self.asked.borrow().clone(),
            assessment,
        })?)
    }
}

impl Keeper for Session<'_> {
    fn follow_ups(&self) -> Vec<Message> {
        self.context.briefed(self.host, Phase::Investigate, self.note(self.host.messages()))
    }

    fn after_turn(&self, work: &Work) -> Result<()> {
        if self.saved_at.get().elapsed() < SAVE_EVERY { Ok(()) } else { self.save(work) }
    }
}
