//! The Learn session: the eight stages that turn a correction into proven rules.

mod baseline;
mod capture;
mod corrected;
mod declined;
pub(crate) mod elsewhere;
mod eval;
mod generalize;
pub mod history;
mod latest;
pub mod model;
mod pair;
pub mod regression;
mod remember;
mod screen;
mod trial;
mod written;

use anyhow::Result;
use reflex_agent::Model;
use reflex_rules::learn::Candidate;
use reflex_schema::{Ending, Lesson, Phase, Proposal, Rule, SessionKind};
use serde::{Deserialize, Serialize};

pub use declined::Declined;
pub use pair::{Pair, Side};
use screen::Screen;
use trial::Trials;

use crate::timeline::{Finding, Timeline, count};
use crate::{Host, Workspace, Written};

pub(crate) const ALREADY_IN_FORCE: &str = "Already in force: ";

pub struct Request {
    pub pair: Pair,
    /// What the human said.
    pub words: Option<String>,
    pub subject: Subject,
    pub skip_baseline: bool,
    /// What stage 7 says if it is skipped.
    pub skip_reason: &'static str,
    /// It proposes lessons beside the learner, if the subject is the correction.
    pub model: Option<Model>,
    /// The lessons that are not offered.
    pub declined: Declined,
    /// What a lesson needs beside its proof, if nobody asked for it.
    pub screen: Option<Screen>,
}

/// What is to be proved.
pub enum Subject {
    /// Whatever the learner finds in the correction.
    Correction,
    /// One lesson that a search of the history found in the correction.
    Found(Box<Candidate>),
    /// A rule that a person or a model wrote.
    Rule(Box<Rule>),
    /// The rules that fire on this line of the accepted version, narrowed so that they do not.
    FalseAlarm { path: String, line: u32 },
}

impl Request {
    pub fn new(pair: Pair) -> Self {
        let (subject, declined) = (Subject::Correction, Declined::default());
        let skip_reason = "Skipped with --skip-baseline";
        Self {
            pair,
            words: None,
            subject,
            skip_baseline: false,
            skip_reason,
            model: None,
            declined,
            screen: None,
        }
    }
}

/// The lessons that passed stages 1 to 7. It is the session's checkpoint.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Proven {
    lessons: Vec<Lesson>,
    /// The rules that some of the lessons revise, as they stood during the proof.
    revised: Vec<Rule>,
    /// The ids of rules in force that the correction teaches again.
    known: Vec<String>,
}

#[derive(Debug)]
pub enum Conclusion {
    Learned {
        rules: Vec<Rule>,
        written: Written,
    },
    /// The proof held, and the rules with these ids are in force already.
    Known(Vec<String>),
    NothingToLearn,
    Refused(String),
    /// A human kept none of the new lessons. `known` rules are in force all the same.
    Rejected {
        known: Vec<String>,
    },
    Waiting(Proposal),
}

/// A stage that tests the lessons, and drops those that it refuses.
type Stage<'a> = &'a dyn Fn(&mut Trials) -> Result<Finding>;

/// Proves the request's lessons, asks for approval and writes the memory.
pub fn run(host: &dyn Host, workspace: &Workspace, request: &Request) -> Result<Conclusion> {
    let timeline = Timeline { host, kind: SessionKind::Learn };
    rayon::spawn(eval::prepare);
    let memory = workspace.memory()?;
    let config = workspace.config()?;

    let captured = timeline.run(Phase::Capture, || capture::run(&workspace.repo, request))?;
    let correction = corrected::Correction { workspace, pair: &request.pair, captured: &captured };
    let progress = |message: &str| timeline.progress(Phase::Generalize, message);
    let mut trials = timeline
        .run(Phase::Generalize, || generalize::run(&correction, request, &memory, &progress))?;
    if trials.is_empty() {
        timeline.skip_after(Phase::Generalize, "Nothing to learn");
        return Ok(Conclusion::NothingToLearn);
    }

    let progress = |message: &str| timeline.progress(Phase::BaselineKept, message);
    let stages: [(Phase, Stage); 5] = [
        (Phase::WriteEval, &eval::run),
        (Phase::FailsBefore, &|trials| correction.fails_before(trials)),
        (Phase::PassesAfter, &|trials| correction.passes_after(trials)),
        (Phase::HoldsElsewhere, &|trials| elsewhere::run(workspace, request, trials)),
        (Phase::BaselineKept, &|trials| {
            baseline::run(workspace, &config, &memory, request, trials, &progress)
        }),
    ];
    for (phase, stage) in stages {
        let summary = timeline.run(phase, || {
            let finding = stage(&mut trials)?;
            let summary = finding.summary.clone();
            Ok((finding, summary))
        })?;
        if trials.is_empty() {
            timeline.skip_after(phase, &format!("Refused at “{}”", phase.title()));
            return Ok(Conclusion::Refused(summary));
        }
    }

    let proven = trials.into_proven(&request.pair);
    host.checkpoint(serde_json::to_value(&proven)?)?;
    remember::run(&timeline, workspace, proven)
}

/// Carries on from the checkpoint that [`run`] saved.
pub fn resume(host: &dyn Host, workspace: &Workspace, proven: Proven) -> Result<Conclusion> {
    remember::run(&Timeline { host, kind: SessionKind::Learn }, workspace, proven)
}

impl From<Conclusion> for Ending {
    fn from(conclusion: Conclusion) -> Self {
        let completed = |summary: String| Self::Completed { summary, published: None };
        match conclusion {
            Conclusion::Learned { rules, written } => Self::Completed {
                summary: format!("Learned {}", count(rules.len(), "rule")),
                published: match written {
                    Written::Branch(published) => Some(published),
                    Written::WorkingTree | Written::Commit(_) => None,
                },
            },
            Conclusion::Known(ids) => completed(format!("{ALREADY_IN_FORCE}{}", ids.join(", "))),
            Conclusion::NothingToLearn => completed("Nothing to learn".to_owned()),
            Conclusion::Rejected { .. } => completed("No lesson was kept".to_owned()),
            Conclusion::Refused(summary) => Self::Refused { summary },
            Conclusion::Waiting(proposal) => Self::Waiting { proposal },
        }
    }
}
