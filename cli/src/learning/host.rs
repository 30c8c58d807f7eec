//! The terminal as a workflow's host.

use anyhow::Result;
use parking_lot::{Mutex, MutexGuard};
use reflex_git::Repo;
use reflex_rules::memory::{Plan, rule_path};
use reflex_schema::{Decision, EventBody, Proposal, SessionKind};
use reflex_workflow::learn::Declined;
use reflex_workflow::{Host, Written};
use serde_json::Value;

use super::approval::Answer;
use super::{approval, commit, lesson};
use crate::progress::Progress;

pub(super) struct Terminal<'a> {
    repo: &'a Repo,
    approve_all: bool,
    commit: bool,
    progress: Mutex<Progress>,
}

impl<'a> Terminal<'a> {
    pub fn new(repo: &'a Repo, approve_all: bool, commit: bool) -> Self {
        Self { repo, approve_all, commit, progress: Mutex::new(Progress::new(SessionKind::Learn)) }
    }

    fn progress(&self) -> MutexGuard<'_, Progress> {
        self.progress.lock()
    }
}

impl Host for Terminal<'_> {
    fn emit(&self, event: EventBody) {
        self.progress().show(event);
    }

    /// A session in a terminal ends with its process.
    fn checkpoint(&self, _: Value) -> Result<()> {
        Ok(())
    }

    fn ask(&self, proposal: &Proposal) -> Result<Option<Decision>> {
        let Proposal::Lessons { lessons, files } = proposal else { return Ok(None) };
        let progress = self.progress();
        let mut approved = Vec::new();
        for proposed in lessons {
            let rule = &proposed.rule;
            let file = files.iter().find(|file| file.path == rule_path(&rule.id));
            let revises = file.is_some_and(|file| !file.patch.starts_with("--- /dev/null"));
            lesson::show(proposed, revises, progress.existing_matches(&rule.id));
            if !self.approve_all {
                match approval::ask(rule)? {
                    Some(Answer::Keep(lesson)) => approved.push(lesson),
                    Some(Answer::Drop) => Declined::add_rule(self.repo, rule)?,
                    None => return Ok(None),
                }
            }
        }
        crate::terminal::say("");
        Ok(Some(Decision::Approve { lessons: (!self.approve_all).then_some(approved), plan: None }))
    }

    fn write(&self, plan: &Plan, message: &str) -> Result<Written> {
        if self.commit {
            return commit::write_and_commit(self.repo, plan, message);
        }
        plan.write(self.repo.root())?;
        Ok(Written::WorkingTree)
    }
}
