//! The fresh-session proof: does a new agent, with nothing but the repository's memory, avoid the
//! mistakes that an agent without it makes?

mod attempt;
mod compare;
mod control;
mod errand;
mod scripted;
mod task;

use anyhow::{Result, bail, ensure};
use reflex_agent::{Model, Settings};
use reflex_git::Oid;
use reflex_rules::memory::Memory;
use reflex_sandbox::Secrets;
use reflex_schema::{EventBody, Evidence, Phase, Rule, SessionKind};

use self::attempt::Trial;
pub use self::compare::Conclusion;
pub(crate) use self::errand::Errand;
use crate::timeline::{Finding, Timeline};
use crate::{Host, Workspace};

pub struct Request<'a> {
    /// The repository's name.
    pub name: &'a str,
    /// The files, with the memory that is on trial.
    pub tree: Oid,
    /// What both agents are asked to do. If absent, a model chooses.
    pub task: Option<&'a str>,
    pub models: &'a Settings,
}

pub fn run(host: &dyn Host, workspace: &Workspace, request: &Request) -> Result<Conclusion> {
    let timeline = Timeline { host, kind: SessionKind::Fresh };
    let (repo, tree) = (&workspace.repo, &request.tree);
    let (task, model) = timeline.run(Phase::ChooseTask, || {
        let memory = Memory::in_tree(repo, tree)?;
        let is_checked = |rule: &&Rule| rule.retired.is_none() && !rule.checks.is_empty();
        let rules: Vec<_> = memory.rules().iter().filter(is_checked).collect();
        ensure!(
            !rules.is_empty(),
            "the repository has no rule with a check, so there is nothing to compare. Teach it one \
             with `reflex learn`"
        );
        let model = agents_model(request.models)?;
        let (task, origin) = find_task(host, workspace, request, model.as_ref(), &rules)?;
        Ok((Finding::passed(origin, vec![Evidence::Plan { plan: task.clone() }]), (task, model)))
    })?;

    let trial = Trial { host, workspace, request, task: &task, model: model.as_ref() };
    let control = timeline.run(Phase::Control, || {
        trial.attempt(Phase::Control, &control::without_memory(repo, tree)?)
    })?;
    let informed = timeline.run(Phase::WithMemory, || trial.attempt(Phase::WithMemory, tree))?;
    timeline.run(Phase::Compare, || {
        let (conclusion, breaches) = compare::attempts(&control, &informed);
        if !breaches.is_empty() {
            host.emit(EventBody::Prevented {
                repository: request.name.to_owned(),
                breaches,
                scripted: model.is_none(),
            });
        }
        let finding = if conclusion.held { Finding::passed } else { Finding::failed };
        Ok((finding(conclusion.summary.clone(), Vec::new()), conclusion))
    })
}

/// The task, and where it comes from.
fn find_task(
    host: &dyn Host,
    workspace: &Workspace,
    request: &Request,
    model: Option<&Model>,
    rules: &[&Rule],
) -> Result<(String, String)> {
    Ok(match (model, request.task.map(str::trim)) {
        (_, Some("")) => bail!("the task is empty. Say what to do, or leave it out"),
        (Some(_), Some(task)) => {
            (Secrets::from_environment().redact(task), "As you gave it".to_owned())
        }
        (Some(model), None) => {
            let own = request.models.model(SessionKind::Fresh, Phase::ChooseTask)?;
            let chooser = own.as_ref().unwrap_or(model);
            let task = task::choose(host, chooser, workspace, &request.tree, rules)?;
            (task, format!("Chosen by {}", chooser.name()))
        }
        (None, None) if scripted::knows(&workspace.repo, &request.tree)? => {
            (scripted::TASK.trim().to_owned(), "The scripted agent's one task".to_owned())
        }
        (None, _) => bail!(
            "a fresh session needs a model, since the scripted agent knows only its one task in \
             the demo repository. Set REFLEX_MODEL, or `fresh` under [use] in the model settings"
        ),
    })
}

/// One model plays both agents, or the comparison would be of models.
fn agents_model(models: &Settings) -> Result<Option<Model>> {
    let [control, informed] =
        [Phase::Control, Phase::WithMemory].map(|phase| models.model(SessionKind::Fresh, phase));
    let (control, informed) = (control?, informed?);
    ensure!(
        control.as_ref().map(Model::name) == informed.as_ref().map(Model::name),
        "the two agents of a fresh session must have the same model. Choose it with `default` under \
         [use.fresh], not by phase"
    );
    Ok(informed)
}
