//! Branch: where the work starts in each repository, and whose rules it is held to.

use anyhow::{Context, Result};
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use reflex_agent::Work;
use reflex_git::{Oid, Repo};
use reflex_sandbox::Secrets;
use reflex_schema::SavedWork;

use super::Request;
use super::monitor::Merge;
use super::state::State;
use crate::bench::Start;
use crate::timeline::Finding;
use crate::{Authority, Target, Workspace, branches};

const SLUG_WORDS: usize = 5;
const SLUG_WORD_CHARS: usize = 16;
const MOVED: &str = include_str!("prompts/moved.md");
const RESTARTED: &str = include_str!("prompts/restarted.md");

/// The session's branch in one repository.
pub(super) struct Line {
    pub repository: String,
    pub branch: String,
    /// Its authority is `base_tree`.
    pub workspace: Workspace,
    /// The last commit that the branch shares with the trunk.
    pub base: Oid,
    pub base_tree: Oid,
    /// Where the branch is, if it exists.
    pub tip: Option<Oid>,
    /// What the next commit goes on top of.
    pub parent: Oid,
    pub parent_tree: Oid,
    /// The files with which this turn starts.
    pub tree: Oid,
    /// If so, `base` is the next commit's second parent.
    pub merge: Option<Merge>,
}

pub(super) fn run(
    request: &Request,
    state: &mut State,
    work: &mut Work,
) -> Result<(Finding, Vec<Line>)> {
    if state.is_handed_over {
        adopt(request, &mut state.work)?;
    }
    let branch = state.work.first().map_or_else(|| name(request), |saved| saved.branch.clone());
    let mut lines = Vec::new();
    for target in request.targets {
        let saved = state.work.iter().find(|saved| saved.repository == target.name);
        let mut line = Line::find(target, &branch, saved)?;
        if saved.is_some_and(|saved| saved.commit != line.parent.as_str()) {
            let is_restarted = line.parent == line.base;
            work.conversation.say(if is_restarted { RESTARTED } else { MOVED });
            if is_restarted {
                state.accounts.clear();
            }
        }
        let begun = state.merges.remove(&target.name);
        if let Some(saved) = saved.filter(|_| target.is_linked && line.is_behind(&target.trunk))
            && let Some((merge, files)) =
                Merge::find(&line.workspace.repo, (&line.parent, &target.trunk), saved, begun)?
        {
            if let Some(files) = files {
                line.tree = files;
                work.conversation.say(merge.instructions(&target.name));
            }
            state.merges.insert(target.name.clone(), merge.clone());
            line.take_on(merge)?;
        }
        lines.push(line);
    }
    let bases: Vec<_> =
        lines.iter().map(|line| format!("{} at {}", line.repository, line.base.short())).collect();
    Ok((Finding::passed(format!("{branch}, from {}", bases.join(" and ")), Vec::new()), lines))
}

/// Gives a Studio's work this session's branch, and puts it on today's trunk if it fits there, so
/// that today's rules and checks judge it.
fn adopt(request: &Request, work: &mut [SavedWork]) -> Result<()> {
    for (saved, Target { name: repository, workspace, trunk, .. }) in
        work.iter_mut().zip(request.targets)
    {
        let (repo, trunk_tree) = (&workspace.repo, workspace.repo.tree(trunk.as_str())?);
        (saved.repository, saved.branch) = (repository.clone(), name(request));
        if let Ok(tree) = carry_over(repo, saved, trunk, &trunk_tree) {
            let patch = repo.patch(&trunk_tree, &tree, u64::MAX)?.unwrap_or_default();
            (saved.commit, saved.patch) = (trunk.to_string(), BASE64.encode(patch));
        }
    }
    Ok(())
}

/// The request's first words, and the end of the session's id.
fn name(request: &Request) -> String {
    let text = Secrets::from_environment().redact(&request.message.text).to_lowercase();
    let is_plain = |word: &&str| word.is_ascii() && (1..=SLUG_WORD_CHARS).contains(&word.len());
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(is_plain).take(SLUG_WORDS);
    let id = branches::suffix(request.session_id);
    format!("reflex/{}", words.chain([id]).collect::<Vec<_>>().join("-"))
}

impl Line {
    fn find(target: &Target, branch: &str, saved: Option<&SavedWork>) -> Result<Self> {
        let Target { name, workspace, trunk, .. } = target;
        let repo = &workspace.repo;
        let (tip, parent, base) = match saved {
            None => match &target.start {
                Some(start) => {
                    let base = repo.merge_base(trunk, start)?;
                    (None, start.clone(), base.context("the pull request has no base")?)
                }
                None => (None, trunk.clone(), trunk.clone()),
            },
            Some(saved) => resume_point(repo, trunk, saved)?,
        };
        let base_tree = repo.tree(base.as_str())?;
        let parent_tree =
            if parent == base { base_tree.clone() } else { repo.tree(parent.as_str())? };
        let tree = match saved.filter(|saved| !saved.patch.is_empty()) {
            None => parent_tree.clone(),
            Some(saved) => carry_over(repo, saved, &parent, &parent_tree)?,
        };
        let workspace = workspace.as_of(&base_tree);
        let (repository, branch) = (name.clone(), branch.to_owned());
        Ok(Self {
            repository,
            branch,
            workspace,
            base,
            base_tree,
            tip,
            parent,
            parent_tree,
            tree,
            merge: None,
        })
    }

    /// Whether it has been pushed, and the trunk has moved on since.
    fn is_behind(&self, trunk: &Oid) -> bool {
        self.tip.as_ref() == Some(&self.parent) && self.base != *trunk
    }

    /// The merged commit becomes the base, so that the diff and the checks leave its changes out.
    fn take_on(&mut self, merge: Merge) -> Result<()> {
        self.base = merge.trunk()?;
        self.base_tree = self.workspace.repo.tree(self.base.as_str())?;
        self.workspace.authority = Authority::Tree(self.base_tree.clone());
        self.merge = Some(merge);
        Ok(())
    }

    pub fn start(&self) -> Start<'_> {
        let Self { repository, workspace, base_tree, tree, .. } = self;
        Start { name: repository, workspace, base: base_tree, tree }
    }
}

/// The branch's tip, the commit to go on from, and the base.
fn resume_point(repo: &Repo, trunk: &Oid, saved: &SavedWork) -> Result<(Option<Oid>, Oid, Oid)> {
    let tip = repo.tip(&saved.branch)?;
    let parent = match &tip {
        Some(tip) => Some(tip.clone()),
        None if saved.pushed => None,
        None => repo.find(&saved.commit, "commit")?,
    };
    let base = parent.as_ref().map(|parent| repo.merge_base(trunk, parent)).transpose()?.flatten();
    Ok(match parent.zip(base) {
        // A branch that the trunk contains has been merged.
        Some((parent, base)) if tip.is_none() || parent != base => (tip, parent, base),
        _ => (tip, trunk.clone(), trunk.clone()),
    })
}

/// The saved work on top of `parent`, which may not be the commit that it was written against.
fn carry_over(repo: &Repo, saved: &SavedWork, parent: &Oid, parent_tree: &Oid) -> Result<Oid> {
    let patch = BASE64.decode(&saved.patch)?;
    if let Some(tree) = repo.find(&saved.commit, "tree")? {
        let tree = repo.apply(&tree, &patch)?;
        // The second holds if a runner pushed this very work and died before it could say so.
        if saved.commit == parent.as_str() || tree == *parent_tree {
            return Ok(tree);
        }
    }
    repo.apply(parent_tree, &patch).with_context(|| {
        format!(
            "the session's unpushed work conflicts with newer commits in {}. `reflex checkout` \
             brings it to your machine; or start a new session",
            saved.repository
        )
    })
}
