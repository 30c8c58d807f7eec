//! Which workflow does a job.

use anyhow::{Context, Result, bail};
use reflex_git::Oid;
use reflex_schema::{Ending, LESSONS_PREFIX, PullHead, Task};

use super::host::ServerHost;
use super::mirror::Mirror;
use super::{RunnerOptions, demo, lessons};
use crate::Target;
use crate::context::Sources;
use crate::pull_check::Checking;
use crate::teach::{self, Teaching};
use crate::{
    build, fresh, insights, investigate, learn, qa, read, review, rollout, route, skills, studio,
    triage,
};

pub(super) fn run(host: &ServerHost, options: &RunnerOptions) -> Result<Ending> {
    let (job, models) = (host.job, &options.models);
    match &job.task {
        Task::Learn { .. }
        | Task::FalseAlarm { .. }
        | Task::Revise { .. }
        | Task::TendLessons { .. } => teach(host, options),
        Task::Check { check } => {
            let mirror = &host.mirrors[0];
            let pull = job.pull.as_ref().context("the job names no pull request")?;
            let base = &mirror.base_of(pull)?;
            let workspace = &mirror.workspace(base, options.serves_team)?;
            let fetch = &|id: &str| mirror.fetch_commit(id);
            Checking { name: &mirror.name, workspace, base, pull, check, fetch }.run(host)
        }
        Task::Build { request, approve_plan } | Task::Coverage { request, approve_plan } => {
            let request = build::Request {
                session_id: &job.session_id,
                message: request,
                approve_plan: *approve_plan,
                targets: &targets(host, options)?,
                models,
            };
            let run =
                if let Task::Coverage { .. } = job.task { qa::coverage::run } else { build::run };
            run(host, &request, job.checkpoint.clone())
        }
        Task::Studio { request } | Task::Prototype { request } => {
            let berth = options.studios.take(|| host.lease.is_over());
            let berth = &berth.ok_or(reflex_agent::Error::Cancelled)?;
            host.lease.slot.release();
            let request = studio::Request {
                session_id: &job.session_id,
                kind: job.task.kind(),
                message: request,
                target: &targets(host, options)?[0],
                models,
                berth,
            };
            studio::run(host, &request, job.checkpoint.clone())
        }
        Task::Qa { request } => {
            let request = qa::Request {
                session_id: &job.session_id,
                message: request,
                target: &targets(host, options)?[0],
                file_nothing: job.pull.as_ref().map(|_| "It was found in a pull request"),
                models,
            };
            qa::run(host, &request, job.checkpoint.clone())
        }
        Task::Triage { request } => {
            let request = investigate::Request {
                message: request,
                targets: &targets(host, options)?,
                models,
            };
            let least = Sources::load()?.triage_builds_for;
            let ids = || job.repositories.iter().map(|it| it.id.clone()).collect();
            let is_foreign = job.pull.as_ref().is_some_and(|pull| pull.is_foreign);
            let then_build =
                least.is_some_and(|least| host.lease.role() >= least && !is_foreign).then(ids);
            triage::run(host, &request, job.checkpoint.clone(), then_build)
        }
        Task::Insights { request } => {
            let request = investigate::Request {
                message: request,
                targets: &targets(host, options)?,
                models,
            };
            insights::run(host, &request, job.checkpoint.clone())
        }
        Task::Review { request, revision, base } => {
            let mirror = &host.mirrors[0];
            let find = |revision: &str| {
                mirror.own_commit(revision)?.with_context(|| {
                    format!(
                        "{} has no `{revision}`. Start the request with a pull request, such as \
                         #12, or with a branch or a commit that has been pushed",
                        mirror.name
                    )
                })
            };
            let (commit, trunk) = match &job.pull {
                Some(pull) => (Oid::parse(&pull.commit)?, mirror.base_of(pull)?),
                None => (
                    find(revision.as_deref().unwrap_or_default())?,
                    base.as_deref().map_or_else(|| Ok(mirror.head.clone()), find)?,
                ),
            };
            let request = review::Request {
                name: &mirror.name,
                workspace: &mirror.workspace(&trunk, options.serves_team)?,
                trunk: &trunk,
                commit: &commit,
                uncommitted: None,
                words: &request.text,
                earlier: &job.findings,
                models,
            };
            Ok(review::run(host, &request)?.1)
        }
        Task::Route { request, approve_plan, into } => {
            let request = route::Request {
                message: request,
                approve_plan: *approve_plan,
                into: *into,
                candidates: &job.repositories,
                models,
            };
            route::run(host, &request, job.checkpoint.clone())
        }
        Task::Fresh { memory, request } => {
            let mirror = &host.mirrors[0];
            let revision = memory.as_deref().unwrap_or(mirror.head.as_str());
            mirror.fetch_revision(revision)?;
            if options.demo {
                demo::check_fresh(&mirror.repo, revision)?;
            }
            let tree = mirror.repo.tree(revision)?;
            mirror.own_commit(revision)?.with_context(|| {
                format!("no branch or tag leads to `{revision}`, so it is not run. Push it to one")
            })?;
            let request =
                fresh::Request { name: &mirror.name, tree, task: request.as_deref(), models };
            let workspace = mirror.workspace(&mirror.head, options.serves_team)?;
            Ok(fresh::run(host, &workspace, &request)?.into())
        }
        Task::PublishSkill { change } => {
            skills::publish::run(host, &targets(host, options)?[0], &job.session_id, change)
        }
        Task::ReplaySkill { replay } => {
            host.mirrors[0].fetch_revision(&replay.base)?;
            skills::replay::run(host, &targets(host, options)?[0], &job.session_id, replay, models)
        }
        Task::ReadRule { rule } => rollout::read(host, &targets(host, options)?[0], rule),
        Task::RollOut {} => {
            let order = job.rollout.as_ref().context("the job names no rollout")?;
            rollout::run(host, &targets(host, options)?[0], &job.session_id, order)
        }
        Task::Survey {} => skills::survey::run(host, &targets(host, options)?[0], models),
        Task::Read { revision, base } => {
            let mirror = &host.mirrors[0];
            base.iter().chain([revision]).try_for_each(|it| mirror.fetch_revision(it))?;
            read::run(host, &mirror.repo, revision, base.as_deref())
        }
    }
}

/// Work on a pull request is meant for its branch. A fork's is out of reach, so that work goes on
/// from its commit, and is meant for its base.
fn starting_point(mirror: &Mirror, pull: Option<&PullHead>) -> Result<(Oid, Option<Oid>)> {
    Ok(match pull {
        None => (mirror.head.clone(), None),
        Some(pull) if pull.is_foreign => (mirror.base_of(pull)?, Some(Oid::parse(&pull.commit)?)),
        Some(pull) => {
            (mirror.repo.tip(&pull.branch)?.map_or_else(|| mirror.base_of(pull), Ok)?, None)
        }
    })
}

fn targets(host: &ServerHost, options: &RunnerOptions) -> Result<Vec<Target>> {
    let target = |mirror: &Mirror| {
        let (trunk, start) = starting_point(mirror, host.job.pull.as_ref())?;
        Ok(Target {
            name: mirror.name.clone(),
            workspace: mirror.workspace(&trunk, options.serves_team)?,
            trunk,
            start,
            is_linked: host.job.linked.contains(&mirror.id),
        })
    };
    host.mirrors.iter().map(target).collect()
}

fn teach(host: &ServerHost, options: &RunnerOptions) -> Result<Ending> {
    let (mirror, task, checkpoint) =
        (&host.mirrors[0], &host.job.task, host.job.checkpoint.as_ref());
    if checkpoint.is_none() {
        teach::revisions(task).into_iter().try_for_each(|it| mirror.fetch_revision(it))?;
    }
    let is_elsewhere = |memory: &str| !memory.starts_with(LESSONS_PREFIX);
    match (task, &host.job.lessons) {
        (Task::FalseAlarm { memory: Some(it), .. } | Task::Revise { memory: Some(it), .. }, _)
            if is_elsewhere(it) => {}
        (_, Some(branch)) => return lessons::run(host, branch, options),
        (Task::TendLessons { .. }, None) => bail!("the repository is no longer on a forge"),
        _ => {}
    }
    let base = teach::base(&mirror.repo, &mirror.head, task)?;
    if options.demo && demo::reads_pasted_code(&mirror.repo, task, &base)? {
        return demo::teach(host, &base, options.serves_team);
    }
    teaching(host, options)?.run(host, &mirror.workspace(&base, options.serves_team)?)
}

/// Whoever may start a session can name a fork's commit, and that is only parsed.
pub(super) fn teaching<'a>(host: &'a ServerHost, options: &RunnerOptions) -> Result<Teaching<'a>> {
    let (task, checkpoint) = (&host.job.task, host.job.checkpoint.as_ref());
    for revision in teach::revisions(task) {
        if host.mirrors[0].own_commit(revision)?.is_none() {
            let never_run = Some("No branch or tag leads to this code, so it may be a fork's");
            return Ok(Teaching { task, checkpoint, model: None, never_run });
        }
    }
    Ok(Teaching {
        task,
        checkpoint,
        model: learn::model::chosen(&options.models)?,
        never_run: None,
    })
}
