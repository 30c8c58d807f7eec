//! The server as a workflow's host.

use anyhow::{Context, Result};
use reflex_rules::memory::Plan;
use reflex_schema::{Decision, EventBody, Job, Message, Proposal};
use serde_json::Value;

use super::lease::Lease;
use super::mirror::Mirror;
use crate::{Host, Push, Written};

pub(super) struct ServerHost<'a> {
    pub lease: &'a Lease<'a>,
    pub job: &'a Job,
    /// In the order of the job's repositories.
    pub mirrors: &'a [Mirror],
}

impl Host for ServerHost<'_> {
    fn emit(&self, event: EventBody) {
        self.lease.emit(event);
    }

    fn checkpoint(&self, state: Value) -> Result<()> {
        Ok(self.lease.checkpoint(state)?)
    }

    /// The approval of one plan is never that of another.
    fn ask(&self, proposal: &Proposal) -> Result<Option<Decision>> {
        let is_answered = matches!(proposal, Proposal::Lessons { .. })
            || self.job.proposal.as_ref() == Some(proposal);
        Ok(self.job.decision.clone().filter(|_| is_answered))
    }

    fn write(&self, plan: &Plan, message: &str) -> Result<Written> {
        let mirror @ Mirror { repo, head, .. } = &self.mirrors[0];
        let tree = repo.edit_tree(&repo.tree(head.as_str())?, plan.edits())?;
        self.lease.confirm()?;
        let branch = format!("reflex/learn-{}", self.job.session_id);
        Ok(Written::Branch(mirror.publish(branch, head, &tree, message)?))
    }

    fn is_cancelled(&self) -> bool {
        self.lease.is_over()
    }

    fn messages(&self) -> Vec<Message> {
        self.lease.take_messages()
    }

    fn publish(&self, push: &Push) -> Result<()> {
        let mirror = self.mirrors.iter().find(|mirror| mirror.name == push.repository);
        self.lease.confirm()?;
        mirror.context("it is not this session's repository")?.push(push)
    }
}
