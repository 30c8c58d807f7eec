//! The tasks that end in a change to the repository's memory, as the API describes them.

use anyhow::{Result, bail};
use reflex_agent::Model;
use reflex_git::{Oid, Repo};
use reflex_rules::memory::rule_path;
use reflex_schema::{Ending, FalseAlarm, FileChange, Task, Versions};
use serde_json::Value;

use crate::host::read_checkpoint;
use crate::learn::{self, Pair, Request, Subject};
use crate::{Authority, Host, Workspace, revise};

pub(crate) struct Teaching<'a> {
    pub task: &'a Task,
    pub checkpoint: Option<&'a Value>,
    pub model: Option<Model>,
    /// Why none of the repository's code may run, if that is so.
    pub never_run: Option<&'static str>,
}

/// The revisions that the repository must have.
pub(crate) fn revisions(task: &Task) -> Vec<&str> {
    match task {
        Task::Learn { correction } => correction.versions.revisions(),
        Task::FalseAlarm { memory, alarm, .. } => {
            memory.iter().chain(&alarm.revision).map(String::as_str).collect()
        }
        Task::Revise { memory, .. } => memory.as_deref().into_iter().collect(),
        _ => Vec::new(),
    }
}

/// The commit whose memory is changed: `head`, unless the rule waits on a branch of its own.
pub(crate) fn base(repo: &Repo, head: &Oid, task: &Task) -> Result<Oid> {
    let (Task::FalseAlarm { rule, memory: Some(memory), .. }
    | Task::Revise { rule, memory: Some(memory), .. }) = task
    else {
        return Ok(head.clone());
    };
    let file = |commit: &Oid| repo.read_file(&repo.tree(commit.as_str())?, &rule_path(rule));
    // The branch may have been merged, and even deleted, since the server last heard of it.
    match repo.find(memory, "commit")? {
        Some(branch) if file(&branch)? != file(head)? && !repo.is_ancestor(&branch, head)? => {
            Ok(branch)
        }
        _ => Ok(head.clone()),
    }
}

impl Teaching<'_> {
    /// The workspace's authority is the task's [`base`].
    pub fn run(self, host: &dyn Host, workspace: &Workspace) -> Result<Ending> {
        let repo = &workspace.repo;
        if let Task::Revise { rule, change, .. } = self.task {
            return revise::run(host, workspace, (rule, change), self.checkpoint);
        }
        if let Some(proven) = read_checkpoint(self.checkpoint)? {
            return Ok(learn::resume(host, workspace, proven)?.into());
        }
        let request = match self.task {
            Task::Learn { correction } => Request {
                words: correction.words.clone(),
                model: self.model,
                ..Request::new(Pair::of_versions(repo, &correction.versions)?)
            },
            Task::FalseAlarm { rule, alarm, .. } => {
                workspace.memory()?.rule(rule)?;
                false_alarm(workspace, alarm)?
            }
            _ => bail!("this task teaches nothing"),
        };
        let request = match self.never_run {
            Some(skip_reason) => Request { skip_baseline: true, skip_reason, ..request },
            None => request,
        };
        Ok(learn::run(host, workspace, &request)?.into())
    }
}

/// Both sides of the pair are the code that is right.
fn false_alarm(workspace: &Workspace, alarm: &FalseAlarm) -> Result<Request> {
    let FalseAlarm { path, line, revision, code, words } = alarm.clone();
    let base = revision.or_else(|| match &workspace.authority {
        Authority::Tree(tree) => Some(tree.to_string()),
        Authority::WorkingTree => None,
    });
    let file = code.map(|code| FileChange {
        path: path.clone(),
        before: Some(code.clone()),
        after: Some(code),
    });
    let versions = Versions::Files { base, files: file.into_iter().collect() };
    let pair = Pair::of_versions(&workspace.repo, &versions)?;
    Ok(Request { words, subject: Subject::FalseAlarm { path, line }, ..Request::new(pair) })
}
