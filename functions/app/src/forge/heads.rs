//! A pull request of any author, as it is now, and how far its code is trusted.

use reflex_schema::{PullHead, Repository, Timestamp};
use serde::Deserialize;

use super::pulls::Pull;
use super::{Conversation, Remote, checking, lessons};
use crate::access::Principal;
use crate::db::{list, sql};
use crate::outbox::{self, Attempt, Effect};
use crate::ports::Statement;
use crate::{App, Error, Result, text};

pub struct Head<'a> {
    pub remote: &'a Remote<'a>,
    pub repository: &'a Repository,
    pub pull: Pull,
    /// Whether it is from a fork, or from an author who may not write.
    pub is_foreign: bool,
    vouched: Option<String>,
}

impl<'a> Head<'a> {
    pub async fn read(
        remote: &'a Remote<'a>,
        repository: &'a Repository,
        number: i64,
    ) -> Result<Self> {
        #[derive(Deserialize)]
        struct Stored {
            vouched: Option<String>,
        }

        let pull = remote.pull(number).await?;
        // A forge lists no rights for an App, whose branch here shows that it may write.
        let is_trusted = match pull.user.as_ref().filter(|_| pull.is_from(remote.path)) {
            Some(author) if author.is_bot() || author.login == remote.client.forge.login => true,
            Some(author) => remote.may_write(&author.login).await?,
            None => false,
        };
        let app = remote.client.app;
        // Reflex's own work on a fork's commit still holds that code. It was vouched for then.
        let builds_on_fork = sql!(
            "SELECT 1 FROM pulls CROSS JOIN sessions ON sessions.id = session_id
             WHERE is_open AND path = ?1 AND wanted ->> 'branch' = ?2 AND pull ->> 'is_foreign'",
            remote.path,
            pull.head.branch,
        );
        if is_trusted && pull.head.branch.starts_with("reflex/") && app.any(builds_on_fork).await? {
            let vouched = Some(pull.head.sha.clone());
            return Ok(Self { remote, repository, pull, is_foreign: true, vouched });
        }
        let query = "SELECT vouched FROM heads WHERE repository_id = ?1 AND number = ?2";
        let stored: Option<Stored> = match is_trusted {
            true => None,
            false => app.first(sql!(query, repository.id, number)).await?,
        };
        let vouched = stored.and_then(|it| it.vouched);
        Ok(Self { remote, repository, pull, is_foreign: !is_trusted, vouched })
    }

    /// If not, its code is only parsed, and no model sees it.
    pub fn may_run(&self) -> bool {
        !self.is_foreign || self.vouched.as_ref() == Some(&self.pull.head.sha)
    }

    /// Takes a maintainer's `words` as leave to run the code, and gives what records that. They
    /// must hold the whole id, since a push can come at any moment and a short id can be forged.
    pub fn vouch(&self, by: &Principal, words: &str) -> Result<Vec<Statement>> {
        let commit = &self.pull.head.sha;
        if self.may_run() {
            return Ok(Vec::new());
        } else if !text::unquoted(words).contains(commit) {
            return Err(Error::Conflict(format!(
                "This pull request is from a fork, or from someone who may not write here. Read \
                 its last commit, then ask again with that commit's whole id: `{commit}`."
            )));
        }
        let vouch = "UPDATE heads SET vouched = ?3 WHERE repository_id = ?1 AND number = ?2";
        let vouch = sql!(vouch, self.repository.id, self.pull.number, commit);
        let entry = self.remote.client.app.audit(by, "commit.vouched", &self.pull.html_url, commit);
        Ok(vec![self.record(), vouch, entry, self.look_again()])
    }

    /// Has its commit checked once more.
    pub fn check_again(&self) -> Vec<Statement> {
        let next = "UPDATE heads SET round = round + 1 WHERE repository_id = ?1 AND number = ?2";
        vec![self.record(), sql!(next, self.repository.id, self.pull.number), self.look_again()]
    }

    /// Makes a new session one that works on this commit.
    pub fn attach(&self, session: &str) -> Statement {
        attach(session, &self.pinned())
    }

    pub fn pinned(&self) -> PullHead {
        let Pull { number, html_url, title, head, base, .. } = &self.pull;
        PullHead {
            number: *number,
            url: html_url.clone(),
            title: text::shorten(title, 300),
            commit: head.sha.clone(),
            branch: head.branch.clone(),
            base: base.branch.clone(),
            is_foreign: self.is_foreign,
        }
    }

    pub fn conversation(&self) -> Conversation {
        let (forge, path) = (self.remote.kind(), self.remote.path.to_owned());
        Conversation { forge, path, number: self.pull.number, review_thread: None }
    }

    fn look_again(&self) -> Statement {
        let forge = self.remote.client.forge;
        look_at_head(&forge.workspace, self.conversation(), self.remote.client.app.now())
    }

    /// Gives it a row, if it has none.
    fn record(&self) -> Statement {
        sql!(
            "INSERT INTO heads (repository_id, number, workspace_id, look_key, look, is_open)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE SET is_open = ?6",
            self.repository.id,
            self.pull.number,
            self.remote.client.forge.workspace,
            key(&self.conversation()),
            list(&Effect::Head(self.conversation())),
            self.pull.is_open(),
        )
    }
}

pub fn attach(session: &str, pull: &PullHead) -> Statement {
    sql!("UPDATE sessions SET pull = ?2 WHERE id = ?1", session, list(pull))
}

fn key(pull: &Conversation) -> String {
    format!("head/{}", pull.subject())
}

pub fn look_at_head(workspace: &str, pull: Conversation, at: Timestamp) -> Statement {
    let key = key(&pull);
    Effect::Head(pull).latest(workspace, &key, at)
}

/// Looks at the pull request that `session` checks, if it does.
pub fn look_at_head_of(session: &str, at: Timestamp) -> Statement {
    let select = "SELECT workspace_id, look_key, look, ?2 FROM heads WHERE checking = ?1";
    outbox::coalesced(sql!(select, session, at))
}

/// Has a repository's open pull requests checked again, since its rules have changed.
pub fn check_all_again(repository: &str, at: Timestamp) -> [Statement; 2] {
    const NEWEST: &str =
        "FROM heads WHERE repository_id = ?1 AND is_open ORDER BY number DESC LIMIT 100";
    [
        sql!(
            format!("UPDATE heads SET round = round + 1 WHERE rowid IN (SELECT rowid {NEWEST})"),
            repository
        ),
        outbox::coalesced(sql!(
            format!("SELECT workspace_id, look_key, look, ?2 {NEWEST}"),
            repository,
            at
        )),
    ]
}

/// It runs whenever the pull request may have changed, and again for no reason.
pub async fn tend_head(app: &App, attempt: &Attempt, at: &Conversation) -> Result<()> {
    let found = app.repository_at(&attempt.workspace, at.forge, &at.path).await?;
    let Some((repository, link)) = found else { return Ok(()) };
    let remote = link.open(app).await?;
    let head = Head::read(&remote, &repository, at.number).await?;
    app.batch(vec![head.record(), lessons::look_if(&repository.id, at.number, app.now())]).await?;
    checking::advance(&head, attempt).await?;
    super::review::look(&head, attempt).await
}
