//! Tells the commits that an agent made in a turn from those that it only brought in.

use std::collections::HashSet;

use anyhow::{Context, Result};
use reflex_git::{Git, Oid, Repo};
use reflex_rules::{Message, is_merging};
use reflex_schema::MessageKind;

use super::journal::State;

pub(super) struct Commits {
    /// Of the agent's commits, merges aside.
    pub messages: Vec<Message>,
    /// The other commits that the agent's work lies directly on.
    pub built_on: Vec<Oid>,
}

impl Commits {
    pub fn since(repo: &Repo, origin: Option<&State>, head: Option<Oid>) -> Result<Self> {
        let mut commits = Self { messages: Vec::new(), built_on: head.iter().cloned().collect() };
        if is_merging(repo) {
            commits.built_on.extend(repo.find("MERGE_HEAD", "commit")?);
        }
        if let Some((origin, tip)) = origin.filter(|origin| origin.head != head).zip(head) {
            commits.add_made(repo, origin, &tip)?;
        }
        Ok(commits)
    }

    fn add_made(&mut self, repo: &Repo, origin: &State, tip: &Oid) -> Result<()> {
        let during_turn = |git: Git| {
            git.args([format!("--max-age={}", origin.at), tip.to_string()])
                .args(origin.head.iter().map(|first| format!("^{first}")))
        };
        let log = during_turn(repo.git("log"))
            .args(["-z", "--no-show-signature", "--no-notes", "--format=%H %P%n<%ce>%n%B", "--"])
            .fields()?;
        let unpushed =
            during_turn(repo.git("rev-list")).args(["--not", "--remotes", "--"]).text()?;
        let unpushed: HashSet<_> = unpushed.lines().collect();
        let identity = repo.git("var").arg("GIT_COMMITTER_IDENT").text().unwrap_or_default();

        let mut made = HashSet::new();
        for entry in &log {
            let mut parts = entry.splitn(3, '\n');
            let [ids, committer, text] = [(); 3].map(|()| parts.next().unwrap_or_default());
            let ids = ids.split_whitespace().map(Oid::parse).collect::<Result<Vec<_>, _>>()?;
            let (commit, parents) = ids.split_first().context("git log named no commit")?;
            // A teammate can commit and push while the agent works.
            if !unpushed.contains(commit.as_str()) && !identity.contains(committer) {
                continue;
            }
            if parents.len() < 2 {
                let (label, text) = (format!("commit {}", commit.short()), text.to_owned());
                self.messages.push(Message { kind: MessageKind::Commit, label, text });
            }
            made.insert(commit.clone());
            self.built_on.extend_from_slice(parents);
        }
        self.built_on.retain(|commit| !made.contains(commit));
        Ok(())
    }
}
