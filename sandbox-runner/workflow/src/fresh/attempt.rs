//! One new agent's first attempt at the task. It gets no checks and no second try.

use anyhow::{Result, bail};
use reflex_agent::{Model, Work};
use reflex_git::Oid;
use reflex_schema::{Attempt, Evidence, Outcome, Phase};

use super::{Errand, Request, control};
use crate::timeline::Finding;
use crate::{Host, Workspace, changes, count, ruling};

/// What the two attempts have in common.
pub(super) struct Trial<'a> {
    pub host: &'a dyn Host,
    pub workspace: &'a Workspace,
    pub request: &'a Request<'a>,
    pub task: &'a str,
    /// With none, the script plays.
    pub model: Option<&'a Model>,
}

impl Trial<'_> {
    pub fn attempt(&self, phase: Phase, start: &Oid) -> Result<(Finding, Attempt)> {
        let (repo, memory) = (&self.workspace.repo, &self.request.tree);
        let Self { host, workspace, model, .. } = *self;
        let errand = Errand { host, workspace, name: self.request.name, model };
        let end = errand.run(phase, start, &mut Work::on(self.task))?;
        // Both are judged in the tree that has the rules, and whatever their commands need.
        let judged = match start == memory {
            true => end.clone(),
            false => control::carried_over(repo, start, &end, memory)?,
        };
        let ruling::Ruling { check, mut breaches, suppressed, .. } =
            ruling::check(self.workspace, (memory, &judged), None, &|| self.host.is_cancelled())?;
        if let Some(check) = check.filter(|check| check.outcome == Outcome::NotRun) {
            bail!("the attempt could not be checked against every rule: {}", check.summary);
        }
        // Silencing a rule is not keeping it.
        breaches.extend(suppressed);
        let attempt = Attempt {
            with_memory: phase == Phase::WithMemory,
            agent: errand.agent().to_owned(),
            scripted: self.model.is_none(),
            files: changes::diffs(repo, start, &end)?.shown,
            breaches,
        };
        let summary = format!(
            "{} changed {}, with {}",
            attempt.agent,
            count(attempt.files.len(), "file"),
            count(attempt.breaches.len(), "violation")
        );
        Ok((Finding::passed(summary, vec![Evidence::Attempt(attempt.clone())]), attempt))
    }
}
