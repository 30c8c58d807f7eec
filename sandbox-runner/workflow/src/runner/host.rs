//! The server as a workflow's host.

use anyhow::{Context, Result};
use reflex_git::TreeEdit;
use reflex_rules::memory::Plan;
use reflex_schema::{
    BugFate, Decision, EventBody, Filing, FollowUp, IssueQuery, IssueRequest, Job, Message,
    NewIssue, OpenIssue, Proposal, Published, Role, Task,
};
use serde_json::Value;

use super::client::CallError;
use super::lease::Lease;
use super::mirror::Mirror;
use crate::preview::Preview;
use crate::{Host, Push, Written, teach};

pub(super) struct ServerHost<'a> {
    pub lease: &'a Lease<'a>,
    pub job: &'a Job,
    /// In the order of the job's repositories.
    pub mirrors: &'a [Mirror],
}

impl ServerHost<'_> {
    /// Pushes a change of the memory to a branch that is named after the session.
    pub fn write_branch(
        &self,
        prefix: &str,
        edits: &[TreeEdit],
        message: &str,
    ) -> Result<Published> {
        let mirror @ Mirror { repo, head, .. } = &self.mirrors[0];
        let base = teach::base(repo, head, &self.job.task)?;
        let tree = repo.edit_tree(&repo.tree(base.as_str())?, edits)?;
        self.lease.confirm()?;
        let token = self.lease.git_token(&mirror.id, true)?;
        mirror.publish(format!("{prefix}{}", self.job.session_id), &base, &tree, message, token)
    }
}

impl Host for ServerHost<'_> {
    fn emit(&self, event: EventBody) {
        self.lease.emit(event);
    }

    fn checkpoint(&self, state: Value) -> Result<()> {
        self.checkpoint_before(state, None)
    }

    fn checkpoint_before(&self, state: Value, first_open: Option<u32>) -> Result<()> {
        Ok(self.lease.checkpoint(state, first_open)?)
    }

    /// The approval of one plan is never that of another.
    fn ask(&self, proposal: &Proposal) -> Result<Option<Decision>> {
        let is_answered = matches!(proposal, Proposal::Lessons { .. })
            || self.job.proposal.as_ref() == Some(proposal);
        Ok(self.job.decision.clone().filter(|_| is_answered))
    }

    fn write(&self, plan: &Plan, message: &str) -> Result<Written> {
        let is_edit = matches!(self.job.task, Task::Revise { .. });
        let prefix = if is_edit { "reflex/revise-" } else { "reflex/learn-" };
        self.write_branch(prefix, plan.edits(), message).map(Written::Branch)
    }

    fn is_cancelled(&self) -> bool {
        self.lease.is_over()
    }

    fn messages(&self) -> Vec<Message> {
        self.follow_ups().into_iter().map(|follow_up| follow_up.message).collect()
    }

    fn follow_ups(&self) -> Vec<FollowUp> {
        self.lease.take_messages()
    }

    fn is_cancelled_by_a_person(&self) -> bool {
        self.lease.is_cancelled()
    }

    fn role(&self) -> Option<Role> {
        // A stranger's code could tell the model to write what it reads onto the branch.
        let is_foreign = self.job.pull.as_ref().is_some_and(|pull| pull.is_foreign);
        match (self.lease.role(), &self.job.task) {
            (Role::Visitor, _) => None,
            (_, Task::Build { .. } | Task::Coverage { .. }) if is_foreign => Some(Role::ANYONE),
            (role, _) => Some(role),
        }
    }

    fn is_shared(&self) -> bool {
        true
    }

    /// Work on a pull request starts from text and skills that no maintainer has accepted.
    fn keeps_skills(&self) -> bool {
        self.job.pull.is_none()
    }

    fn holds_out_skills(&self, repository: &str) -> bool {
        self.mirrors.iter().any(|it| it.name == repository && self.job.hold_out.contains(&it.id))
    }

    fn open_issues(&self) -> Result<Vec<OpenIssue>> {
        Ok(self.lease.ask("issues", &IssueQuery { lease: self.job.lease.clone() })?)
    }

    fn file_issue(&self, issue: &NewIssue) -> Result<Option<BugFate>> {
        let request = IssueRequest { lease: self.job.lease.clone(), issue: issue.clone() };
        Ok(self.lease.ask::<Filing>("file-issue", &request)?.fate)
    }

    fn preview(&self) -> Option<Preview> {
        Some(super::tunnel::open(self.lease.client().clone(), self.job))
    }

    fn publish(&self, push: &Push) -> Result<()> {
        let mirror = self.mirrors.iter().find(|mirror| mirror.name == push.repository);
        self.lease.confirm()?;
        let mirror = mirror.context("it is not this session's repository")?;
        let pushed = mirror.push(push, self.lease.git_token(&mirror.id, true)?);
        if pushed.is_err() && mirror.was_moved_by(&self.job.session_id, push).unwrap_or(false) {
            return Err(CallError::Overtaken.into());
        }
        pushed
    }
}
