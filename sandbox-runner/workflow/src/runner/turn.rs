//! One turn at a session, with the server as its host.

use std::panic::{self, AssertUnwindSafe};

use anyhow::{Context, Result, anyhow};
use reflex_rules::memory::Plan;
use reflex_rules::rule_yaml;
use reflex_schema::{Decision, Ending, EventBody, Finish, Job, Proposal, RuleVersions, Task};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::RunnerOptions;
use super::client::{CallError, Client};
use super::lease::Lease;
use super::mirror::Mirror;
use super::source::Source;
use crate::learn::{self, Pair, Request};
use crate::{Host, Workspace, Written};

pub(super) fn take(client: &Client, job: &Job, options: &RunnerOptions) -> Result<(), CallError> {
    tracing::info!(session = job.session_id, "took a job");
    let mut merged_rules = None;
    let outcome = Lease::hold(client, job, |lease| {
        // One session's fault must not take the runner down with it.
        panic::catch_unwind(AssertUnwindSafe(|| work(lease, job, options, &mut merged_rules)))
            .unwrap_or_else(|_| Err(anyhow!("Reflex hit a bug. The runner's log has the details")))
    });
    let ending = match outcome {
        Ok(Ok(ending)) => ending,
        Ok(Err(error)) => match error.downcast_ref() {
            // The lease will run out, and the job be tried again.
            Some(lost @ (CallError::LeaseLost | CallError::Unreachable(_))) => {
                return Err(lost.clone());
            }
            _ => failed(&error),
        },
        Err(refused @ CallError::Refused(_)) => failed(&refused.into()),
        Err(error) => return Err(error),
    };
    let finish = |ending| {
        let merged_rules = merged_rules.clone();
        client.post(
            &job.id,
            "finish",
            &Finish { lease: job.lease.clone(), ending, heard: 0, merged_rules },
        )
    };
    match finish(ending) {
        Err(refused @ CallError::Refused(_)) => finish(failed(&refused.into())),
        finished => finished,
    }
}

fn failed(error: &anyhow::Error) -> Ending {
    Ending::Failed { summary: format!("{error:#}").chars().take(2_000).collect() }
}

fn work(
    lease: &Lease,
    job: &Job,
    options: &RunnerOptions,
    merged_rules: &mut Option<RuleVersions>,
) -> Result<Ending> {
    let source = Source::new(&job.repositories[0].source, &options.roots)?;
    let mirror = Mirror::sync(&job.repositories[0], source, &options.data)?;
    let workspace = mirror.workspace(options.serves_team)?;
    *merged_rules = Some(rules_in_force(&workspace)?);
    let host = ServerHost { lease, job, mirror: &mirror };
    let Task::Learn { correction } = &job.task else {
        anyhow::bail!("this runner takes only Learn sessions")
    };
    let conclusion = match &job.checkpoint {
        Some(state) => {
            let proven = serde_json::from_value(state.clone());
            learn::resume(
                &host,
                &workspace,
                proven.context("cannot read the session's checkpoint")?,
            )?
        }
        None => {
            for revision in correction.versions.revisions() {
                mirror.fetch_revision(revision)?;
            }
            let pair = Pair::of_versions(&mirror.repo, &correction.versions)?;
            let model = learn::model::chosen(&options.models)?;
            let request = Request { words: correction.words.clone(), model, ..Request::new(pair) };
            learn::run(&host, &workspace, &request)?
        }
    };
    Ok(conclusion.into())
}

fn rules_in_force(workspace: &Workspace) -> Result<RuleVersions> {
    let memory = workspace.memory()?;
    let in_force = memory.rules().iter().filter(|rule| rule.retired.is_none());
    Ok(in_force
        .map(|rule| (rule.id.clone(), hex::encode(Sha256::digest(rule_yaml(rule)))))
        .collect())
}

struct ServerHost<'a> {
    lease: &'a Lease<'a>,
    job: &'a Job,
    mirror: &'a Mirror,
}

impl Host for ServerHost<'_> {
    fn emit(&self, event: EventBody) {
        self.lease.emit(event);
    }

    fn checkpoint(&self, state: Value) -> Result<()> {
        Ok(self.lease.checkpoint(state)?)
    }

    fn ask(&self, _: &Proposal) -> Result<Option<Decision>> {
        Ok(self.job.decision.clone())
    }

    fn write(&self, plan: &Plan, message: &str) -> Result<Written> {
        let Mirror { repo, head, .. } = self.mirror;
        let tree = repo.edit_tree(&repo.tree(head.as_str())?, plan.edits())?;
        self.lease.confirm()?;
        let name = format!("learn-{}", self.job.session_id);
        Ok(Written::Branch(self.mirror.publish(&name, &tree, message)?))
    }
}
