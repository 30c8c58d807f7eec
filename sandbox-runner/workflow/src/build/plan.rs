//! Plan: the agent reads, and a larger task waits for a human. No tool here can write.

use anyhow::{Result, ensure};
use reflex_agent::Work;
use reflex_schema::{Decision, Ending, Evidence, Phase, PlanApproval, Proposal};
use schemars::JsonSchema;
use serde::Deserialize;

use super::session::Session;
use super::state::Stage;
use crate::timeline::Finding;

const ROLE: (Phase, &str) = (Phase::Plan, include_str!("prompts/plan.md"));
const GO_AHEAD: &str = include_str!("prompts/go-ahead.md");

#[derive(Deserialize, JsonSchema)]
struct Answer {
    #[schemars(length(max = 4000))]
    question: Option<String>,
    size: Size,
    #[schemars(length(max = 20000))]
    plan: String,
}

#[derive(Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "snake_case")]
enum Size {
    Small,
    Large,
}

/// An ending, if the work may not go ahead yet.
pub(super) fn run(session: &Session, work: &mut Work) -> Result<Option<Ending>> {
    let timeline = session.timeline;
    let (plan, proposal) = timeline.run(Phase::Plan, || propose(session, work))?;
    let plan = match proposal {
        None => plan,
        Some(proposal) => match timeline.host.ask(&proposal)? {
            None => return Ok(Some(Ending::Waiting { proposal })),
            Some(Decision::Reject { .. }) => {
                timeline.skip_after(Phase::Plan, "The plan was rejected");
                let summary = "The plan was rejected".to_owned();
                return Ok(Some(Ending::Completed { summary, published: None }));
            }
            Some(Decision::Approve { plan: edited, .. }) => {
                let summary = if edited.is_some() { "Edited and approved" } else { "Approved" };
                let plan = edited.map_or(plan, |edited| session.bench.secrets().redact(&edited));
                timeline.run(Phase::Plan, || Ok((planned(summary, &plan), ())))?;
                plan
            }
        },
    };
    if !plan.is_empty() {
        work.conversation.say(format!("{GO_AHEAD}\n{plan}"));
    } else if work.conversation.turns().next().is_some() {
        work.conversation.say("Carry out the request.");
    }
    let mut state = session.state();
    (state.stage, state.plan, state.needs_approval) = (Stage::Working, plan, false);
    Ok(None)
}

/// The plan, and what a human must answer first.
fn propose(session: &Session, work: &mut Work) -> Result<(Finding, (String, Option<Proposal>))> {
    let approval = session.request.approve_plan;
    session.state().needs_approval |= approval == PlanApproval::Always;
    let Some(model) = session.request.model(Phase::Plan)? else {
        ensure!(
            !session.state().needs_approval || approval == PlanApproval::Never,
            "a plan was asked for, and `build.plan` under [use] in the model settings is `none`"
        );
        return Ok((Finding::not_run("No model is chosen for planning"), (String::new(), None)));
    };
    let Answer { question, size, plan } =
        session.with_agent(ROLE, &model, work, |agent, _, work| agent.ask(work))?;
    let redact = |text: String| session.bench.secrets().redact(&text);
    let (question, plan) = (question.map(redact), redact(plan));
    if let Some(question) = question.filter(|question| !question.trim().is_empty()) {
        let finding = Finding::not_run("A question needs an answer first");
        return Ok((finding, (plan, Some(Proposal::Question { question }))));
    }
    session.state().needs_approval |= size == Size::Large;
    let waits = session.state().needs_approval && approval != PlanApproval::Never;
    let summary = if size == Size::Large { "A larger task" } else { "A small task" };
    let proposal = waits.then(|| Proposal::Plan { plan: plan.clone() });
    Ok((planned(summary, &plan), (plan, proposal)))
}

fn planned(summary: &str, plan: &str) -> Finding {
    Finding::passed(summary, vec![Evidence::Plan { plan: plan.to_owned() }])
}
