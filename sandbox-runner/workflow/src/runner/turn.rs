//! One turn at a session, and the report of how it ended.

use std::panic::{self, AssertUnwindSafe};
use std::time::Instant;

use anyhow::{Result, anyhow};
use reflex_rules::rule_yaml;
use reflex_sandbox::Scratch;
use reflex_schema::{Ending, Finish, FoundSkill, HandBack, Job, Repository, RuleVersions, Task};
use sha2::{Digest, Sha256};

use super::client::{CallError, Client};
use super::host::ServerHost;
use super::lease::Lease;
use super::mirror::Mirror;
use super::shift::Slot;
use super::source::Source;
use super::{RunnerOptions, demo, dispatch};
use crate::{Workspace, skills};

pub(super) fn take(
    client: &Client,
    job: &Job,
    options: &RunnerOptions,
    slot: &Slot,
) -> Result<(), CallError> {
    tracing::info!(kind = ?job.task.kind(), "took a job");
    let (started, mut merged, mut is_handed_back) = (Instant::now(), None, false);
    let (outcome, heard) = Lease::hold(client, job, slot, |lease| {
        // One session's fault must not take the runner down with it.
        let ending =
            panic::catch_unwind(AssertUnwindSafe(|| work(lease, job, options, &mut merged)))
                .unwrap_or_else(|_| {
                    Err(anyhow!("Reflex hit a bug. The runner's log has the details"))
                })
                .or_else(|error| if lease.is_over() { Ok(Ending::Cancelled) } else { Err(error) });
        is_handed_back = lease.is_handed_back();
        ending
    });
    if is_handed_back {
        return hand_back(client, job);
    }
    let ending = match outcome {
        Ok(Ok(ending)) => ending,
        Ok(Err(error)) => match error.downcast_ref() {
            // The lease will run out, and the job be tried again.
            Some(
                lost @ (CallError::LeaseLost | CallError::Unreachable(_) | CallError::Overtaken),
            ) => {
                return Err(lost.clone());
            }
            _ => failed(&error),
        },
        Err(refused @ CallError::Refused(_)) => failed(&refused.into()),
        Err(error) => return Err(error),
    };
    let finish = |ending| {
        let (merged_rules, merged_skills) = merged.clone().unzip();
        client
            .post(
                &job.id,
                "finish",
                &Finish { lease: job.lease.clone(), ending, heard, merged_rules, merged_skills },
            )
            .map(drop)
    };
    // Not its summary, which can quote what only some may read.
    let has_failed = matches!(ending, Ending::Failed { .. });
    let duration_ms = started.elapsed().as_millis() as u64;
    tracing::info!(
        duration_ms,
        "{}",
        if has_failed { "the job failed" } else { "finished the job" }
    );
    match finish(ending) {
        Err(refused @ CallError::Refused(_)) => finish(failed(&refused.into())),
        finished => finished,
    }
}

pub(super) fn hand_back(client: &Client, job: &Job) -> Result<(), CallError> {
    client.post(&job.id, "hand-back", &HandBack { lease: job.lease.clone() })?;
    tracing::info!("handed the job back");
    Ok(())
}

fn failed(error: &anyhow::Error) -> Ending {
    let summary = reflex_schema::explain_failure(format!("{error:#}"));
    Ending::Failed { summary: summary.chars().take(2_000).collect() }
}

fn work(
    lease: &Lease,
    job: &Job,
    options: &RunnerOptions,
    merged: &mut Option<(RuleVersions, Vec<FoundSkill>)>,
) -> Result<Ending> {
    let sync = |repository: &Repository| {
        if options.demo {
            return demo::mirror(repository, &options.data);
        }
        let source = Source::new(&repository.source, &options.roots)?;
        let source = source.with_token(lease.git_token(&repository.id, false)?);
        Mirror::sync(repository, source, &options.data)
    };
    // Routing reads no code, and its candidates may be hundreds.
    let needed = if let Task::Route { .. } = job.task { &[][..] } else { &job.repositories };
    let mut mirrors = needed.iter().map(sync).collect::<Result<Vec<_>>>()?;
    // Whatever a fork's code leaves in a cache goes with the job.
    let is_foreign = job.pull.as_ref().is_some_and(|pull| pull.is_foreign) && !mirrors.is_empty();
    let own_caches = is_foreign.then(|| Scratch::within(&options.data.join("forks")));
    let own_caches = own_caches.transpose()?;
    // What a Studio read now would be hours old when it reports.
    if let Some(first) = mirrors.first_mut().filter(|_| !job.task.kind().is_studio()) {
        if let Some(caches) = &own_caches {
            first.repo = first.repo.with_private_dir(caches.path().canonicalize()?);
        }
        if let Some(pull) = &job.pull {
            // A later turn may come after the forge has dropped the commit, and seldom needs it.
            let fetched = first.fetch_revision(&pull.commit);
            fetched.or_else(|error| job.checkpoint.as_ref().map(drop).ok_or(error))?;
        }
        let (repo, head) = (&first.repo, &first.head);
        let workspace = first.workspace(head, options.serves_team)?;
        let (rules, found) =
            rayon::join(|| rules_in_force(&workspace), || skills::found(repo, head));
        *merged = Some((rules?, found?));
    }
    dispatch::run(&ServerHost { lease, job, mirrors: &mirrors }, options)
}

fn rules_in_force(workspace: &Workspace) -> Result<RuleVersions> {
    let memory = workspace.memory()?;
    let in_force = memory.rules().iter().filter(|rule| rule.retired.is_none());
    Ok(in_force
        .map(|rule| (rule.id.clone(), hex::encode(Sha256::digest(rule_yaml(rule)))))
        .collect())
}
