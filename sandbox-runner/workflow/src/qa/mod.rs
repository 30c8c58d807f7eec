//! QA. This is its exploring lane: a model looks for bugs in a browser, and the host reproduces
//! them, compares them with open issues and files the rest. [`coverage`] is the other lane.

mod compare;
pub mod coverage;
mod explore;
mod filing;
mod issue;
mod jira;
mod report;
mod reproduce;
mod site;
mod suspect;
mod tracker;

use std::collections::BTreeMap;

use anyhow::Result;
use reflex_agent::{Settings, Work};
use reflex_schema::{Bug, Ending, Evidence, Image, Message, Phase, SessionKind};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::site::Site;
use self::suspect::Account;
use crate::bench::required_model;
use crate::browser::Trail;
use crate::context::{Context, Ledger};
use crate::host::read_checkpoint;
use crate::timeline::{Finding, Timeline};
use crate::{Host, Target};

const SHORT_COMMIT: usize = 10;

pub struct Request<'a> {
    pub session_id: &'a str,
    pub message: &'a Message,
    pub target: &'a Target,
    /// Why nothing is to be filed, if that is so.
    pub file_nothing: Option<&'a str>,
    pub models: &'a Settings,
}

/// The checkpoint.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct State {
    commit: Option<String>,
    agent: Work,
    ledger: Ledger,
    trail: Trail,
    /// These two are present once their phase has ended.
    account: Option<Account>,
    bugs: Option<Vec<Bug>>,
    /// Those of the reproductions, by id.
    screenshots: BTreeMap<String, Image>,
    gaps: Vec<String>,
}

impl State {
    fn save(&self, host: &dyn Host) -> Result<()> {
        host.checkpoint(serde_json::to_value(self)?)
    }
}

/// Takes a turn at the session: from the start, or from its last checkpoint.
pub fn run(host: &dyn Host, request: &Request, checkpoint: Option<Value>) -> Result<Ending> {
    let timeline = Timeline { host, kind: SessionKind::Qa };
    let mut state: State = read_checkpoint(checkpoint.as_ref())?.unwrap_or_default();
    let model = required_model(request.models, SessionKind::Qa, Phase::Explore)?;
    // A fault in its settings must show now, and not once there are bugs to lose.
    let judge = request.models.model(SessionKind::Qa, Phase::Deduplicate)?;
    let wanted = request.target.commit().as_str();
    let commit = state.commit.get_or_insert_with(|| wanted.to_owned()).clone();
    let version = format!("{} at {commit:.SHORT_COMMIT$}", request.target.name);
    let site = Site::new(&timeline, request.target, &commit)?;
    let context = Context::open(host, SessionKind::Qa, state.ledger.clone())?;

    let account = match state.account.clone() {
        Some(account) => account,
        None => explore::run(&site, &context, &model, request, &mut state)?,
    };
    if state.bugs.is_none() {
        let reproduce =
            || reproduce::run(&site, &account.bugs, &state.trail, &mut state.screenshots);
        state.bugs = Some(timeline.run(Phase::Reproduce, reproduce)?);
        state.save(host)?;
    }
    let found = format!("{version}, in session {}", request.session_id);
    filing::Filing { timeline: &timeline, request, context: &context, found }
        .run(judge.as_ref().unwrap_or(&model), &mut state)?;

    timeline.run(Phase::Report, || {
        let (bugs, gaps) = (state.bugs.unwrap_or_default(), [context.gaps(), state.gaps].concat());
        let report = report::of(&version, &account, &state.trail, &bugs, gaps);
        let summary = report.headline.clone();
        let evidence = vec![Evidence::Bugs { bugs }, Evidence::Report(report)];
        Ok((Finding::passed(&summary, evidence), Ending::Completed { summary, published: None }))
    })
}
