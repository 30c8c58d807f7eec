//! The runner's private clone of a repository. No sandbox can write to it.

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result, bail};
use reflex_git::{Error, Oid, Repo};
use reflex_schema::{Published, PullHead, Repository};
use sha2::{Digest, Sha256};

use super::debris;
use super::source::Source;
use crate::{Authority, Push, Workspace, branches};

/// Where the clone keeps the tip of the source's default branch.
const DEFAULT_BRANCH: &str = "refs/source/default";

pub(super) struct Mirror {
    pub id: String,
    pub name: String,
    source: Source,
    pub repo: Repo,
    /// The tip of the default branch.
    pub head: Oid,
    _in_use: File,
}

impl Mirror {
    /// Clones `repository` under `data`, or brings the clone up to date.
    pub fn sync(repository: &Repository, source: Source, data: &Path) -> Result<Self> {
        let name = hex::encode(Sha256::digest(format!("{}\0{}", repository.id, repository.source)));
        let dir = data.join("repositories").join(&name[..32]);
        let _lock = lock(&dir).with_context(|| {
            format!("cannot write to {}. Choose another `--data`", data.display())
        })?;
        let _in_use = debris::clear_and_enter(&dir)?;
        let (id, name, repo) = (repository.id.clone(), repository.name.clone(), Repo::bare(&dir)?);
        let options = ["--quiet", "--prune", "--update-head-ok", "--update-shallow"];
        let fetched = source.persist(|| {
            (source.git(&repo, "fetch", &options))
                .args(["+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"])
                .arg(format!("+HEAD:{DEFAULT_BRANCH}"))
        });
        if let Err(error) = fetched {
            // No later job would clear it away if it has filled the disk.
            drop(_in_use);
            debris::clear_and_enter(&dir)?;
            let advice = "It needs a commit, and the runner needs access";
            return Err(error).context(format!("cannot fetch {name}. {advice}"));
        }
        let head = repo.commit(DEFAULT_BRANCH)?;
        // So that `HEAD~1` means here what it means at the source.
        repo.git("update-ref").args(["--no-deref", "HEAD", head.as_str()]).bytes()?;
        Ok(Self { id, name, source, repo, head, _in_use })
    }

    /// Fetches a revision that no branch or tag leads to, such as `refs/pull/7/head~1`.
    pub fn fetch_revision(&self, revision: &str) -> Result<()> {
        let name = revision.split(['~', '^']).next().unwrap_or_default();
        let plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c));
        let refspec = if plain && name.starts_with("refs/") && !name.starts_with("refs/source/") {
            format!("+{name}:{name}")
        } else if Oid::parse(name).is_ok() && self.repo.find(name, "tree")?.is_none() {
            name.to_owned()
        } else {
            return Ok(());
        };
        let _lock = lock(self.repo.root())?;
        let fetch =
            || self.source.git(&self.repo, "fetch", &["--quiet", "--no-tags"]).arg(&refspec);
        let fetched = self.source.persist(fetch);
        fetched.map(drop).with_context(|| format!("cannot fetch `{revision}`. Push it first"))
    }

    /// A commit that no branch may lead to, if the source still has it.
    pub fn fetch_commit(&self, id: &str) -> Option<Oid> {
        let id = Oid::parse(id).ok()?;
        self.fetch_revision(id.as_str()).ok().map(|()| id)
    }

    /// The commit that `revision` names, if a branch or a tag leads to it. The clone also holds
    /// forks' commits, which nobody who may write has vouched for.
    pub fn own_commit(&self, revision: &str) -> Result<Option<Oid>> {
        let Some(commit) = self.repo.find(revision, "commit")? else { return Ok(None) };
        let beyond = self.repo.git("rev-list").args(["--max-count=1", commit.as_str()]);
        Ok(beyond
            .args(["--not", "--branches", "--tags", DEFAULT_BRANCH, "--"])
            .text()?
            .is_empty()
            .then_some(commit))
    }

    /// The tip of the branch that `pull` is meant for, or else of the default branch.
    pub fn base_of(&self, pull: &PullHead) -> Result<Oid> {
        Ok(self.repo.tip(&pull.base)?.unwrap_or_else(|| self.head.clone()))
    }

    /// `authority` is the commit whose rules and configuration count.
    pub fn workspace(&self, authority: &Oid, serves_team: bool) -> Result<Workspace> {
        Ok(Workspace {
            repo: self.repo.clone(),
            checkout: self.source.checkout(),
            serves_team,
            for_commands: Default::default(),
            authority: Authority::Tree(self.repo.tree(authority.as_str())?),
        })
    }

    /// Pushes `tree` to a new branch. If an earlier turn got that far, its branch is the answer.
    pub fn publish(
        &self,
        branch: String,
        parent: &Oid,
        tree: &Oid,
        message: &str,
        token: Option<String>,
    ) -> Result<Published> {
        if let Some(commit) = self.repo.tip(&branch)? {
            return Ok(Published { branch, commit: commit.to_string() });
        }
        let commit = &self.repo.commit_tree(tree, Some(parent), message)?;
        self.push(
            &Push { repository: &self.name, branch: &branch, commit, expected: None },
            token,
        )?;
        Ok(Published { branch, commit: commit.to_string() })
    }

    /// Whether the branch has a commit of `session` that `push` did not expect. A runner that has
    /// lost its lease can still have a push on the way.
    pub fn was_moved_by(&self, session: &str, push: &Push) -> Result<bool> {
        self.fetch_revision(&push.reference()?)?;
        match self.repo.tip(push.branch)?.filter(|tip| Some(tip) != push.expected) {
            Some(tip) => Ok(self.repo.message(&tip)?.contains(&branches::trailer(session))),
            None => Ok(false),
        }
    }

    /// The only push that Reflex makes.
    pub fn push(&self, push: &Push, token: Option<String>) -> Result<()> {
        let (Push { branch, commit, expected, .. }, target) = (push, push.reference()?);
        // An empty expected value lets the push create the branch, and never move one.
        let only_if = format!("--force-with-lease={target}:{}", expected.map_or("", Oid::as_str));
        let source = self.source.with_token(token);
        let git = || source.git(&self.repo, "push", &["--quiet", "--no-follow-tags", &only_if]);
        // When a connection breaks, curl may send the push again by itself, and that copy is refused.
        let has_arrived = || {
            let listed = source.persist(|| source.git(&self.repo, "ls-remote", &[]).arg(&target));
            listed.is_ok_and(|refs| refs.lines().any(|it| it == format!("{commit}\t{target}")))
        };
        match source.persist(|| git().arg(format!("{commit}:{target}")).as_reflex()) {
            Err(Error::Failed { stderr, .. }) if stderr.contains("rejected]") && has_arrived() => {
                Ok(())
            }
            Err(Error::Failed { stderr, .. }) if stderr.contains("stale info") => bail!(
                "{branch} has been changed by someone else meanwhile. Try again, and the work goes \
                 on top of theirs"
            ),
            pushed => pushed
                .map(drop)
                .with_context(|| format!("cannot push {branch}. The runner needs write access")),
        }
    }
}

/// Jobs that share a clone take turns at moving its refs.
fn lock(dir: &Path) -> std::io::Result<File> {
    std::fs::create_dir_all(dir)?;
    let file = File::create(dir.join(debris::TURN))?;
    file.lock()?;
    Ok(file)
}
