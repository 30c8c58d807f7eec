//! The terminal as a session's host. Its branches stay in this clone.

use std::fs;

use anyhow::{Context, Result, bail};
use base64::prelude::{BASE64_STANDARD, Engine};
use parking_lot::{Mutex, MutexGuard};
use reflex_rules::memory::Plan;
use reflex_schema::{
    Bug, Decision, Delivery, EventBody, Evidence, Message, Proposal, Report, Role, SessionKind,
};
use reflex_workflow::{Host, Push, Target, Written};
use serde_json::Value;

use super::interrupt;
use super::store::{Record, Store};
use crate::progress::Progress;

pub(super) struct Terminal<'a> {
    store: &'a Store,
    targets: &'a [Target],
    inner: Mutex<Inner>,
}

pub(super) struct Inner {
    pub record: Record,
    /// How many of the record's messages the workflow has taken.
    taken: usize,
    pub decided: Option<(Proposal, Decision)>,
    pub deliveries: Vec<Delivery>,
    pub report: Option<Report>,
    pub bugs: Vec<Bug>,
    /// How many have been saved beside the session.
    pub screenshots: usize,
    /// Absent while standard output is for the result alone.
    pub progress: Option<Progress>,
}

impl<'a> Terminal<'a> {
    pub fn new(kind: SessionKind, store: &'a Store, record: Record, targets: &'a [Target]) -> Self {
        let progress = Some(Progress::new(kind));
        let inner = Inner {
            record,
            taken: 0,
            decided: None,
            deliveries: Vec::new(),
            report: None,
            bugs: Vec::new(),
            screenshots: 0,
            progress,
        };
        Self { store, targets, inner: Mutex::new(inner) }
    }

    /// Keeps a follow-up, so that it outlives a cancel.
    pub fn hear(&self, message: Message) -> Result<()> {
        let record = &mut self.inner().record;
        record.messages.push(message);
        self.store.write(record)
    }

    pub fn inner(&self) -> MutexGuard<'_, Inner> {
        self.inner.lock()
    }
}

impl Host for Terminal<'_> {
    fn emit(&self, event: EventBody) {
        let mut inner = self.inner();
        if let EventBody::PhaseFinished(report) = &event {
            for evidence in &report.evidence {
                match evidence {
                    Evidence::Delivery(delivery) => inner.deliveries.push(delivery.clone()),
                    Evidence::Report(report) => inner.report = Some(report.clone()),
                    Evidence::Bugs { bugs } => inner.bugs.clone_from(bugs),
                    _ => {}
                }
            }
        }
        if let EventBody::Screenshot(screenshot) = &event {
            let path = self.store.path(&format!("{}.jpg", screenshot.id));
            let bytes = BASE64_STANDARD.decode(&screenshot.image.base64).unwrap_or_default();
            match fs::write(&path, bytes) {
                Ok(()) => inner.screenshots += 1,
                Err(error) => eprintln!("Cannot save {}: {error}", path.display()),
            }
        }
        if let Some(progress) = &mut inner.progress {
            progress.show(event);
        }
    }

    fn checkpoint(&self, state: Value) -> Result<()> {
        let Inner { record, taken, .. } = &mut *self.inner();
        record.messages.drain(..std::mem::take(taken));
        record.checkpoint = Some(state);
        self.store.write(record)
    }

    fn ask(&self, proposal: &Proposal) -> Result<Option<Decision>> {
        let decided = self.inner().decided.take();
        Ok(decided.filter(|(answered, _)| answered == proposal).map(|(_, decision)| decision))
    }

    fn write(&self, _: &Plan, _: &str) -> Result<Written> {
        bail!("a Build writes no memory")
    }

    fn is_cancelled(&self) -> bool {
        interrupt::is_cancelled()
    }

    fn messages(&self) -> Vec<Message> {
        let Inner { record, taken, .. } = &mut *self.inner();
        record.messages[std::mem::replace(taken, record.messages.len())..].to_vec()
    }

    /// The sources are the person's own.
    fn role(&self) -> Option<Role> {
        Some(Role::Admin)
    }

    fn publish(&self, push: &Push) -> Result<()> {
        let target = self.targets.iter().find(|target| target.name == push.repository);
        let repo = &target.context("it is not this session's repository")?.workspace.repo;
        let (reference, commit) = (push.reference()?, push.commit.as_str());
        let git = match push.expected {
            None => repo.git("update-ref").args([&reference, commit, ""]),
            Some(_) if repo.branch()?.as_ref() == Some(&reference) => {
                repo.git("merge").args(["--quiet", "--ff-only", commit])
            }
            // Unlike `update-ref`, it refuses a branch that another worktree has checked out.
            Some(_) => repo.git("fetch").args([
                "--quiet",
                "--no-tags",
                ".",
                &format!("{commit}:{reference}"),
            ]),
        };
        git.bytes().with_context(|| format!("cannot move {}", push.branch))?;
        Ok(())
    }
}
