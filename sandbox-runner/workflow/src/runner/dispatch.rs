//! Which workflow does a job.

use anyhow::{Context, Result, bail};
use reflex_schema::{Correction, Ending, Task};

use super::RunnerOptions;
use super::host::ServerHost;
use super::mirror::Mirror;
use crate::learn::{self, Pair};
use crate::{build, fresh, route};

pub(super) fn run(host: &ServerHost, options: &RunnerOptions) -> Result<Ending> {
    let (job, models) = (host.job, &options.models);
    match &job.task {
        Task::Learn { correction } => learn(host, options, correction),
        Task::Build { request, approve_plan } => {
            let target = |mirror: &Mirror| {
                let workspace = mirror.workspace(&mirror.head, options.serves_team)?;
                Ok(build::Target {
                    name: mirror.name.clone(),
                    workspace,
                    trunk: mirror.head.clone(),
                })
            };
            let request = build::Request {
                session_id: &job.session_id,
                message: request,
                approve_plan: *approve_plan,
                targets: &host.mirrors.iter().map(target).collect::<Result<Vec<_>>>()?,
                models,
            };
            build::run(host, &request, job.checkpoint.clone())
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
            let tree = mirror.repo.tree(revision)?;
            let request =
                fresh::Request { name: &mirror.name, tree, task: request.as_deref(), models };
            let workspace = mirror.workspace(&mirror.head, options.serves_team)?;
            Ok(fresh::run(host, &workspace, &request)?.into())
        }
        _ => bail!("this runner cannot do such a session. Upgrade it"),
    }
}

fn learn(host: &ServerHost, options: &RunnerOptions, correction: &Correction) -> Result<Ending> {
    let mirror = &host.mirrors[0];
    let workspace = mirror.workspace(&mirror.head, options.serves_team)?;
    if let Some(state) = &host.job.checkpoint {
        let proven = serde_json::from_value(state.clone());
        let proven = proven.context("cannot read the session's checkpoint")?;
        return Ok(learn::resume(host, &workspace, proven)?.into());
    }
    for revision in correction.versions.revisions() {
        mirror.fetch_revision(revision)?;
    }
    let request = learn::Request {
        words: correction.words.clone(),
        model: learn::model::chosen(&options.models)?,
        ..learn::Request::new(Pair::of_versions(&mirror.repo, &correction.versions)?)
    };
    Ok(learn::run(host, &workspace, &request)?.into())
}
