//! The one branch on which a repository's lessons gather while it is on a forge. It only ever
//! gains commits, so what people push to it stays.

use anyhow::{Context, Result, bail};
use reflex_git::Oid;
use reflex_rules::memory::{Memory, Plan, eval_path, rule_path};
use reflex_schema::{
    Correction, Decision, Ending, EventBody, LessonBranch, Phase, Proposal, Published, SessionKind,
    Task, Versions, keep_issues_open, one_line,
};
use serde_json::Value;

use super::host::ServerHost;
use super::mirror::Mirror;
use super::{RunnerOptions, dispatch};
use crate::branches::{self, catch_up, synced};
use crate::learn::{self, Request};
use crate::timeline::{Finding, Timeline};
use crate::{Host, Push, Workspace, Written};

/// Sessions that write at the same moment take turns by trying again.
const MAX_TRIES: usize = 8;

struct Gathering<'a> {
    host: &'a ServerHost<'a>,
    mirror: &'a Mirror,
    branch: &'a LessonBranch,
    tip: Option<Oid>,
    /// What the next commit goes on top of.
    parent: Oid,
    /// This session's commit, if an earlier turn was cut off after its push.
    pushed: Option<Oid>,
}

pub(super) fn run(
    host: &ServerHost,
    branch: &LessonBranch,
    options: &RunnerOptions,
) -> Result<Ending> {
    let (mirror, reference) = (&host.mirrors[0], format!("refs/heads/{}", branch.name));
    let find_tip = || mirror.repo.tip(&branch.name);
    let mut tries = 0;
    loop {
        let tip = find_tip()?;
        let ending = Gathering::on(host, branch, tip.clone())?.work(options);
        tries += 1;
        let may_have_lost_race = ending.is_err() && tries < MAX_TRIES && !host.is_cancelled();
        if !may_have_lost_race || mirror.fetch_revision(&reference).is_err() || find_tip()? == tip {
            return ending;
        }
    }
}

impl<'a> Gathering<'a> {
    fn on(host: &'a ServerHost<'a>, branch: &'a LessonBranch, tip: Option<Oid>) -> Result<Self> {
        let mirror @ Mirror { repo, head, .. } = &host.mirrors[0];
        let mut it = Self { host, mirror, branch, tip, parent: head.clone(), pushed: None };
        if let Some(tip) = &it.tip {
            let own = repo.git("rev-list").args(["-1", "-F", &format!("--grep={}", it.trailer())]);
            it.pushed = Oid::parse(&own.args([&format!("{head}..{tip}"), "--"]).text()?).ok();
            it.parent = match &it.pushed {
                Some(pushed) => repo.commit(&format!("{pushed}^"))?,
                None => catch_up(repo, tip, head)?,
            };
        }
        Ok(it)
    }

    fn work(&self, options: &RunnerOptions) -> Result<Ending> {
        let job = self.host.job;
        if let Task::TendLessons { without } = &job.task {
            return self.tend(without);
        }
        let (task, checkpoint) = (&job.task, job.checkpoint.as_ref());
        let workspace = self.mirror.workspace(&self.parent, options.serves_team)?;
        let ending = match (task, &job.pull, checkpoint) {
            (Task::Learn { correction }, Some(pull), None) => {
                let request = Request {
                    model: learn::model::chosen(&options.models)?,
                    // A maintainer vouches for one commit, and the tests would run two.
                    skip_baseline: pull.is_foreign,
                    skip_reason: "The tests of a fork are not run",
                    ..self.request(&workspace, correction)?
                };
                learn::run(self, &workspace, &request)?.into()
            }
            _ => dispatch::teaching(self.host, options)?.run(self, &workspace)?,
        };
        self.without_false_claim(ending)
    }

    fn request(&self, Workspace { repo, .. }: &Workspace, of: &Correction) -> Result<Request> {
        let Versions::Revisions { base, before, after } = &of.versions else {
            bail!("a pull request's correction is two commits");
        };
        let (before, after) = (repo.commit(before)?, repo.commit(after)?);
        let base = match base {
            Some(base) => repo.commit(base)?,
            None => repo.merge_base(&self.mirror.head, &after)?.context("it has no base")?,
        };
        Request::of_pull(repo, [&base, &before, &after], of.words.as_deref(), &self.branch.settled)
    }

    /// The proof takes this branch's rules for the ones in force.
    fn without_false_claim(&self, mut ending: Ending) -> Result<Ending> {
        let Mirror { repo, head, .. } = self.mirror;
        if let Ending::Completed { summary, published: None } = &mut ending
            && let Some(ids) = summary.strip_prefix(learn::ALREADY_IN_FORCE)
        {
            let in_force = Memory::in_tree(repo, &repo.tree(head.as_str())?)?;
            if ids.split(", ").any(|id| in_force.rule(id).is_err()) {
                *summary = format!("Already waiting on {}: {ids}", self.branch.name);
            }
        }
        Ok(ending)
    }

    /// Brings the branch up to the default branch, and puts the rules `without` back as that has them.
    fn tend(&self, without: &[String]) -> Result<Ending> {
        let Mirror { repo, head, .. } = self.mirror;
        let timeline = Timeline { host: self, kind: SessionKind::Revise };
        let name = &self.branch.name;
        let commit = timeline.run(Phase::Revise, || {
            if without.is_empty() || self.tip.is_none() {
                return Ok((Finding::not_run("No rule is changed"), self.parent.clone()));
            }
            let paths: Vec<_> =
                without.iter().flat_map(|id| [rule_path(id), eval_path(id)]).collect();
            let tree = repo.take_from(&repo.tree(self.parent.as_str())?, head, &paths)?;
            let subject = format!("Drop {}", without.join(", "));
            let commit = self.commit(&synced(repo, &tree)?, &subject)?;
            Ok((Finding::passed(subject, Vec::new()), commit))
        })?;
        let summary = timeline.run(Phase::Remember, || {
            // A forge calls a pull request unmergeable while it is still looking.
            let is_needed = match self.tip.as_ref().filter(|tip| **tip != commit) {
                Some(tip) => !without.is_empty() || repo.conflicts(tip, head)?.is_some(),
                None => false,
            };
            let finding = if !is_needed {
                Finding::not_run("There is nothing to push")
            } else {
                self.push(&commit)?;
                Finding::passed(format!("{name} is up to date"), Vec::new())
            };
            let summary = finding.summary.clone();
            Ok((finding, summary))
        })?;
        Ok(Ending::Completed { summary, published: None })
    }

    fn trailer(&self) -> String {
        branches::trailer(&self.host.job.session_id)
    }

    fn commit(&self, tree: &Oid, message: &str) -> Result<Oid> {
        if let Some(pushed) = &self.pushed {
            return Ok(pushed.clone());
        }
        let message = keep_issues_open(message.trim_end());
        let source =
            self.host.job.pull.iter().map(|it| format!("Learned-from: {}\n", one_line(&it.url)));
        let message = format!("{message}\n\n{}{}\n", source.collect::<String>(), self.trailer());
        Ok(self.mirror.repo.commit_tree(tree, [&self.parent], &message)?)
    }

    fn push(&self, commit: &Oid) -> Result<()> {
        if self.pushed.is_some() {
            return Ok(());
        }
        let (repository, branch) = (&self.mirror.name, &self.branch.name);
        self.host.publish(&Push { repository, branch, commit, expected: self.tip.as_ref() })
    }
}

impl Host for Gathering<'_> {
    fn emit(&self, event: EventBody) {
        self.host.emit(event);
    }

    fn checkpoint(&self, state: Value) -> Result<()> {
        self.host.checkpoint(state)
    }

    fn ask(&self, proposal: &Proposal) -> Result<Option<Decision>> {
        self.host.ask(proposal)
    }

    fn write(&self, plan: &Plan, message: &str) -> Result<Written> {
        let repo = &self.mirror.repo;
        let tree = repo.edit_tree(&repo.tree(self.parent.as_str())?, plan.edits())?;
        let commit = self.commit(&tree, message)?;
        self.push(&commit)?;
        let (branch, commit) = (self.branch.name.clone(), commit.to_string());
        Ok(Written::Branch(Published { branch, commit }))
    }

    fn is_cancelled(&self) -> bool {
        self.host.is_cancelled()
    }
}
