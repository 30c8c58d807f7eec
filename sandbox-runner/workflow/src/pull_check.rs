//! The Check session: a pull request is held to its base's rules, and searched for corrections.

use anyhow::{Context, Result};
use reflex_git::Oid;
use reflex_rules::{Message, Scan};
use reflex_schema::{
    Ending, Evidence, MessageKind, Outcome, Phase, PullCheck, PullHead, SessionKind,
};

use crate::learn::history::pull::Pull;
use crate::timeline::{Finding, Timeline, count};
use crate::{Host, Workspace, ruling};

pub(crate) struct Checking<'a> {
    pub name: &'a str,
    /// Its authority is `base`.
    pub workspace: &'a Workspace,
    /// The tip of the branch that the pull request is meant for.
    pub base: &'a Oid,
    pub pull: &'a PullHead,
    pub check: &'a PullCheck,
    /// Gives a commit that no branch may lead to any more, if the forge still has it.
    pub fetch: &'a dyn Fn(&str) -> Option<Oid>,
}

impl Checking<'_> {
    pub fn run(&self, host: &dyn Host) -> Result<Ending> {
        let timeline = Timeline { host, kind: SessionKind::Check };
        let (summary, head, start) = timeline.run(Phase::Rules, || {
            let head = self.workspace.repo.commit(&self.pull.commit)?;
            let start = self.start(&head)?;
            let finding = self.judge(host, &start, &head)?;
            let summary = finding.summary.clone();
            Ok((finding, (summary, head, start)))
        })?;
        if self.check.may_run {
            timeline.run(Phase::FindCorrections, || Ok((self.search(&start, head)?, ())))?;
        } else {
            timeline.skip(Phase::FindCorrections, "No maintainer has asked for this commit");
        }
        Ok(Ending::Completed { summary, published: None })
    }

    /// Where the pull request left its base, which may have taken it in since.
    fn start(&self, head: &Oid) -> Result<Oid> {
        let repo = &self.workspace.repo;
        let shared = repo.merge_base(self.base, head)?;
        let shared =
            shared.with_context(|| format!("it shares no commit with {}", self.pull.base))?;
        Ok(match (shared == *head).then(|| (self.fetch)(&self.check.base_was)).flatten() {
            Some(base_was) => repo.merge_base(&base_was, head)?.unwrap_or(shared),
            None => shared,
        })
    }

    /// The rules are those of the base's tip, so that an old branch is held to a new rule.
    fn judge(&self, host: &dyn Host, start: &Oid, head: &Oid) -> Result<Finding> {
        let (workspace, repo) = (self.workspace, &self.workspace.repo);
        let mut scan = Scan::of_commits(repo, start, head)?;
        scan.messages.push(Message {
            kind: MessageKind::PullRequest,
            label: "pull request".to_owned(),
            text: self.check.text.clone(),
        });
        let in_force = Scan::between(repo, self.base, head).base_rules()?;
        let must_stop = || host.is_cancelled();
        let ruling = ruling::judge(workspace, &scan, in_force, self.check.may_run, &must_stop)?;
        let Some(mut check) = ruling.check else {
            return Ok(Finding::passed(format!("{} has no rules yet", self.pull.base), Vec::new()));
        };
        if check.outcome == Outcome::Passed && !ruling.suppressed.is_empty() {
            check.summary += &format!(", {}", count(ruling.suppressed.len(), "new suppression"));
        }
        let (outcome, summary) = (check.outcome, check.summary.clone());
        let (repository, breaches) = (self.name.to_owned(), ruling.breaches);
        let mut evidence = vec![Evidence::Checks { repository, checks: vec![check], breaches }];
        // A stranger could otherwise run up the count.
        let sightings = Evidence::Sightings { open: ruling.sightings, clean: ruling.clean };
        evidence.extend(self.check.may_run.then_some(sightings));
        Ok(Finding { outcome, summary, evidence })
    }

    fn search(&self, start: &Oid, head: Oid) -> Result<Finding> {
        let PullCheck { text, examined, passed_over, .. } = self.check;
        let heads: Vec<_> =
            passed_over.iter().filter_map(|id| (self.fetch)(id)).chain([head]).collect();
        let pull =
            Pull { repo: &self.workspace.repo, trunk: start, branch: &self.pull.branch, text };
        let amendments = pull.amendments(examined.as_deref().and_then(self.fetch), &heads)?;
        Ok(match amendments.len() {
            0 => Finding::passed("Nothing new changes what an agent wrote", Vec::new()),
            found => Finding::passed(
                format!("{} to what an agent wrote", count(found, "change")),
                vec![Evidence::Amendments { amendments }],
            ),
        })
    }
}
