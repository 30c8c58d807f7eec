//! The Build session: from a request to a verified branch. The host fixes the order of its phases.

mod branch;
mod concerns;
mod description;
mod implement;
mod message;
mod monitor;
mod plan;
mod prepare;
mod purpose;
mod review;
mod session;
mod state;
mod verify;

use std::cell::OnceCell;

use anyhow::Result;
use reflex_agent::{Model, Settings, Work};
use reflex_schema::{Ending, Message, Phase, PlanApproval, SessionKind};
use serde_json::Value;

pub(crate) use self::purpose::Purpose;
use self::session::Session;
use self::state::{Stage, State};
use crate::bench::reporter::Keeper;
use crate::bench::{Bench, required_model};
use crate::preview::Understudy;
use crate::timeline::Timeline;
use crate::{Host, Target};

pub struct Request<'a> {
    pub session_id: &'a str,
    pub message: &'a Message,
    pub approve_plan: PlanApproval,
    pub targets: &'a [Target],
    pub models: &'a Settings,
}

/// Takes a turn at the session: from the start, or from its last checkpoint.
pub fn run(host: &dyn Host, request: &Request, checkpoint: Option<Value>) -> Result<Ending> {
    run_for(Purpose::ANY_CHANGE, host, request, checkpoint)
}

pub(crate) fn run_for(
    purpose: Purpose,
    host: &dyn Host,
    request: &Request,
    checkpoint: Option<Value>,
) -> Result<Ending> {
    let timeline = Timeline { host, kind: purpose.kind };
    let (mut state, mut work) = State::restore(checkpoint)?;
    let implementer = required_model(request.models, SessionKind::Build, Phase::Implement)?;

    let context =
        crate::context::Context::open(host, purpose.kind, std::mem::take(&mut state.context))?;
    let found = OnceCell::new();
    let (lines, bench) = timeline.run(Phase::Branch, || {
        let (finding, lines) = branch::run(request, &mut state, &mut work)?;
        let lines = found.get_or_init(|| lines);
        let starts: Vec<_> = lines.iter().map(branch::Line::start).collect();
        let mut bench = Bench::open(&starts, implementer.harness(), host, Phase::Branch)?;
        // Only Builds are measured, so no other kind goes without a skill.
        if purpose.kind == SessionKind::Build && !state.is_handed_over {
            crate::skills::hold_out::draw(host, request.session_id, &mut bench)?;
        }
        Ok((finding, (lines, bench)))
    })?;
    let session = Session::new(&timeline, purpose, request, lines, &bench, &context, state)?;

    let starts: Vec<_> = lines.iter().map(branch::Line::start).collect();
    Understudy::beside(host, &starts, |understudy| {
        let session = session.followed_by(understudy);
        session.take_up(&mut work);
        let ending = work_through(&session, &implementer, &mut work);
        // Whatever stopped it, a follow-up can carry on from here.
        let saved = session.save(&work);
        ending.and_then(|ending| saved.map(|()| ending))
    })
}

fn work_through(session: &Session, implementer: &Model, work: &mut Work) -> Result<Ending> {
    let timeline = session.timeline;
    if session.state().stage == Stage::Planning {
        if let Some(ending) = plan::run(session, work)? {
            return Ok(ending);
        }
        session.save(work)?;
    }
    loop {
        let attempt =
            timeline.run(Phase::Implement, || implement::run(session, implementer, work))?;
        if session.changed().is_empty() {
            timeline.skip_after(Phase::Implement, "Nothing was changed");
            return Ok(Ending::Completed {
                summary: "Nothing was changed".into(),
                published: None,
            });
        }
        session.save(work)?;
        if let Some(markers) = monitor::to_resolve(session)? {
            work.conversation.say(markers);
            continue;
        }

        let verdicts = timeline.run(Phase::Verify, || verify::run(session, &attempt, work))?;
        if attempt.stopped.is_none()
            && let Some(failures) = verify::to_repair(session, &verdicts, work)
        {
            work.conversation.say(failures);
            continue;
        }

        let review =
            timeline.run(Phase::Review, || review::run(session, &attempt, &verdicts, work))?;
        if let Some(objections) = review::to_revise(session, &review) {
            work.conversation.say(objections);
            continue;
        }

        let follow_ups = if attempt.stopped.is_none() { session.follow_ups() } else { Vec::new() };
        if !follow_ups.is_empty() {
            follow_ups.into_iter().for_each(|message| work.conversation.say(message));
            continue;
        }

        let found = prepare::Found { attempt: &attempt, verdicts: &verdicts, review: &review };
        let summary = timeline.run(Phase::Prepare, || prepare::run(session, &found, work))?;
        if let Some(proposed) = session.state().skill.take().filter(|_| found.is_ready()) {
            timeline.host.emit(proposed.into());
        }
        monitor::hand_over(session);
        return Ok(Ending::Completed { summary, published: None });
    }
}

impl Request<'_> {
    fn model(&self, phase: Phase) -> Result<Option<Model>> {
        Ok(self.models.model(SessionKind::Build, phase)?)
    }
}
