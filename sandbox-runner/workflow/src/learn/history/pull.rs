//! Finding what was changed of an agent's work within one pull request, before a squash hides it.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use rayon::prelude::*;
use reflex_git::{Oid, Repo, TreeChange};
use reflex_schema::Amendment;

use super::log::{self, Commit, FollowedFile, MAX_FILES, MAX_WRITINGS};
use super::overlap;
use crate::learn::{Pair, Side};
use crate::turns::wiring::can_teach;

/// Of one look. The newest are kept, a person's before an agent's.
const MAX_AMENDMENTS: usize = 10;
const MAX_EXAMINED: usize = 50;
/// Agents that commit in their user's name still name the branch.
const AGENT_BRANCHES: [&str; 7] =
    ["claude/", "codex/", "copilot/", "cursor/", "devin/", "jules/", "openhands/"];

pub(crate) struct Pull<'a> {
    pub repo: &'a Repo,
    /// The base branch, without this pull request.
    pub trunk: &'a Oid,
    pub branch: &'a str,
    pub text: &'a str,
}

impl Pull<'_> {
    /// What happened from each head to the next. Nothing is known before `examined`.
    pub fn amendments(&self, mut examined: Option<Oid>, heads: &[Oid]) -> Result<Vec<Amendment>> {
        let mut found = Vec::new();
        for head in heads {
            match examined.replace(head.clone()) {
                Some(old) if old == *head => {}
                Some(old) if !self.repo.is_ancestor(&old, head)? => {
                    found.extend(self.rewritten(&old, head)?);
                }
                old => found.extend(self.added(old.as_ref(), head)?),
            }
        }
        found.sort_by_key(|it| !it.by_agent);
        Ok(found.split_off(found.len().saturating_sub(MAX_AMENDMENTS)))
    }

    fn commits(&self, head: &Oid) -> Result<Vec<Commit>> {
        let is_agents = AGENT_BRANCHES.iter().any(|prefix| self.branch.starts_with(prefix))
            || log::credits_agent(self.text);
        commits(self.repo, self.trunk, head, is_agents)
    }

    /// A person's commits in a row count as one, so that no half-done state teaches anything.
    fn added(&self, old: Option<&Oid>, head: &Oid) -> Result<Vec<Amendment>> {
        let commits = self.commits(head)?;
        let known = old.map(|old| self.commits(old)).transpose()?.unwrap_or_default();
        let known: HashSet<_> = known.iter().map(|commit| &commit.id).collect();
        let is_new_by_person = |it: &Commit| !it.by_agent && !known.contains(&it.id);
        let runs = commits.chunk_by(|one, next| {
            is_new_by_person(one) && is_new_by_person(next) && next.parent.as_ref() == Some(&one.id)
        });
        // Most commits touch no file of the agent's, which is seen without asking git.
        let (mut due, mut done, mut written) = (Vec::new(), 0, HashSet::new());
        for run in runs {
            let (first, last) = (&run[0], &run[run.len() - 1]);
            let paths = || run.iter().flat_map(|it| &it.changes).map(TreeChange::path);
            if !known.contains(&first.id) && paths().any(|path| written.contains(path)) {
                due.extend(first.parent.as_ref().map(|parent| (done, parent, last)));
            }
            written.extend(paths().filter(|_| last.by_agent));
            done += run.len();
        }
        let amendment = |&(done, parent, last): &(usize, &Oid, &Commit)| {
            self.amendment(&commits[..done], (parent, &last.id), last.by_agent).transpose()
        };
        due[due.len().saturating_sub(MAX_EXAMINED)..].par_iter().filter_map(amendment).collect()
    }

    /// An amended commit keeps its author and its credits, so the committer tells who pushed.
    fn rewritten(&self, old: &Oid, head: &Oid) -> Result<Option<Amendment>> {
        let committer = describe(self.repo, head, "Author: %cn <%ce>")?;
        self.amendment(&self.commits(old)?, (old, head), log::credits_agent(&committer))
    }

    fn amendment(
        &self,
        earlier: &[Commit],
        (before, after): (&Oid, &Oid),
        by_agent: bool,
    ) -> Result<Option<Amendment>> {
        let mut written = HashMap::<&str, Vec<&TreeChange>>::new();
        for change in earlier.iter().filter(|it| it.by_agent).flat_map(|it| &it.changes) {
            written.entry(change.path()).or_default().push(change);
        }
        let repo = self.repo;
        if written.is_empty() {
            return Ok(None);
        }
        let Some(base) = repo.merge_base(self.trunk, after)? else { return Ok(None) };
        let changes = repo.changes(&on_base(repo, &base, before, after)?, after)?;
        if changes.len() > MAX_FILES {
            return Ok(None);
        }
        let (mut files, mut paths) = (Vec::new(), HashSet::new());
        for change in changes.iter().filter(|change| can_teach(change.path())) {
            let Some(old) = &change.before else { continue };
            let Some(writings) = written.get(&*old.path) else { continue };
            paths.extend((old.path != change.path()).then_some(change.path()));
            let written_in = writings.iter().rev().take(MAX_WRITINGS).copied().collect();
            files.push(FollowedFile { change, written_in });
        }
        paths.extend(overlap::paths(repo, &files)?);
        if paths.is_empty() {
            return Ok(None);
        }
        let mut paths: Vec<_> = paths.into_iter().map(str::to_owned).collect();
        paths.sort();
        let time = |commit| anyhow::Ok(describe(repo, commit, "%ct")?.parse::<u32>().unwrap_or(0));
        Ok(Some(Amendment {
            base: base.to_string(),
            before: before.to_string(),
            after: after.to_string(),
            before_at: i64::from(time(before)?) * 1000,
            after_at: i64::from(time(after)?) * 1000,
            paths,
            by_agent,
        }))
    }
}

/// The two versions of an [`Amendment`], and the commits that an agent made before it.
pub(crate) fn pair(repo: &Repo, [base, before, after]: [&Oid; 3]) -> Result<(Pair, HashSet<Oid>)> {
    let level = Side::revision(repo, on_base(repo, base, before, after)?.as_str())?;
    let pair = Pair {
        base: repo.tree(base.as_str())?,
        before: Side { label: before.short().to_owned(), ..level },
        after: Side::revision(repo, after.as_str())?,
    };
    let by_agent = commits(repo, base, before, true)?.into_iter().filter(|it| it.by_agent);
    Ok((pair, by_agent.map(|commit| commit.id).collect()))
}

/// Oldest first. In an agent's pull request in which no commit credits it, the first is its own.
fn commits(repo: &Repo, trunk: &Oid, head: &Oid, is_agents: bool) -> Result<Vec<Commit>> {
    let mut commits = log::commits(repo, &[&format!("{trunk}..{head}")], &HashSet::new())?;
    for commit in &mut commits {
        // It credits the reviewer, which may be an agent, and it is a person who accepted it.
        commit.by_agent &= !commit.message.starts_with("Apply suggestion");
    }
    if is_agents && !commits.iter().any(|commit| commit.by_agent) {
        commits.iter_mut().take(1).for_each(|first| first.by_agent = true);
    }
    Ok(commits)
}

/// `before` with all that `base` holds, so that what a rebase brought in is no correction.
fn on_base(repo: &Repo, base: &Oid, before: &Oid, after: &Oid) -> Result<Oid> {
    if repo.is_ancestor(base, before)? {
        return Ok(before.clone());
    }
    let (tree, _) = repo.merge_deciding(before, base, after)?;
    Ok(repo.commit_tree(&tree, [before, base], &repo.message(before)?)?)
}

fn describe(repo: &Repo, commit: &Oid, format: &str) -> Result<String> {
    let log = repo.git("log").args(["-1", "--no-show-signature", &format!("--format={format}")]);
    Ok(log.args([commit.as_str(), "--"]).text()?)
}
