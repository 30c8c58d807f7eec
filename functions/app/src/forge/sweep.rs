//! Finding what webhooks have missed, by asking each repository what has changed lately.

use reflex_schema::{ForgeKind, Timestamp};
use serde::{Deserialize, Serialize};

use super::delivery::{Hint, look_at_pulls};
use super::heads::look_at_head;
use super::payload::{Comment, Issue};
use super::said::Said;
use super::{Connection, Conversation, checking, lessons, time};
use crate::db::{list, sql};
use crate::outbox::{self, Again, Attempt, Effect};
use crate::ports::Statement;
use crate::{App, DAY_MS, Error, Result};

const EVERY_MS: i64 = 5 * 60 * 1000;
/// Covers the difference of two clocks.
const OVERLAP_MS: i64 = 60 * 1000;
/// Well within the week for which the outbox knows a mention again.
const MAX_AGE_MS: i64 = 3 * DAY_MS;
const MAX_PAGES: usize = 4;

/// It calls no forge, so it is never given up, and starts again what an outage has ended.
pub async fn sweep_all(app: &App, workspace: &str) -> Result<Again> {
    let forges: Vec<Connection> = app.all(Connection::all(workspace)).await?;
    let mut linked = app.repositories(workspace).await?;
    linked.retain(|it| forges.iter().any(|forge| forge.path_of(it).is_some()));
    let mut statements = vec![outbox::coalesced(sql!(
        "SELECT ?1, 'sweep/' || value, json_object('kind', 'sweep', 'repository', value), ?3
         FROM json_each(?2) WHERE true",
        workspace,
        list(&linked.iter().map(|it| &it.id).collect::<Vec<_>>()),
        app.now(),
    ))];
    if forges.iter().any(|forge| forge.app_id.is_some()) {
        statements.push(Effect::Redeliver.latest(workspace, "redeliver/github", app.now()));
    }
    app.batch(statements).await?;
    Ok((!forges.is_empty()).then(|| app.now() + EVERY_MS))
}

/// It costs one call while nothing happens in the repository.
pub async fn sweep(app: &App, workspace: &str, repository: &str) -> Result<()> {
    #[derive(Deserialize)]
    struct Swept {
        at: Timestamp,
    }

    let (repository, now) = (app.repository(workspace, repository).await?, app.now());
    let query = "SELECT coalesce(swept_at, created_at) AS at FROM repositories WHERE id = ?1";
    let swept: Option<Swept> = app.first(sql!(query, repository.id)).await?;
    let Some((link, swept)) = app.link(workspace, &repository).await?.zip(swept) else {
        return Ok(());
    };
    let remote = match link.open(app).await {
        // The App is not installed there.
        Err(Error::Conflict(_)) => return Ok(()),
        remote => remote?,
    };
    let (forge, since) = (remote.kind(), swept.at.max(now - MAX_AGE_MS) / 1000 * 1000);
    let from = jiff::Timestamp::from_millisecond(since).map_err(anyhow::Error::from)?;
    let order = match forge {
        ForgeKind::Github => "sort=updated&per_page=50",
        ForgeKind::Gitea => "limit=50",
    };
    let path = remote.at(&format!("issues?state=all&since={from}&{order}"));
    let pages: Vec<Vec<Issue>> = remote.client.pages(&path, MAX_PAGES).await?;

    let advance = "UPDATE repositories SET swept_at = ?2 WHERE id = ?1";
    for page in pages {
        let mut statements = Vec::new();
        for subject in page {
            let at = Conversation {
                forge,
                path: link.path.clone(),
                number: subject.number,
                review_thread: None,
            };
            let is_pull = subject.pull_request.is_some();
            if is_pull {
                statements.push(look_at_pulls(forge, &at.path, Hint::Pull(at.number), now));
                statements.push(look_at_head(workspace, at.clone(), now));
            }
            // An App has its mentions sent again.
            if link.forge.app_id.is_none() {
                statements.push(Unheard { at, subject, is_pull, since }.ask(workspace, now));
            }
        }
        if !statements.is_empty() {
            app.batch(statements).await?;
        }
    }
    let last = vec![
        sql!(advance, repository.id, since.max(now - OVERLAP_MS)),
        look_at_pulls(forge, &link.path, Hint::Unopened(now - MAX_AGE_MS), now),
        lessons::look_if_unopened(&repository.id, now),
    ];
    app.batch([last, checking::forget_old(&repository.id, now)].concat()).await.map(drop)
}

/// An issue or a pull request in which Reflex may have been mentioned without a webhook to say so.
#[derive(Serialize, Deserialize)]
pub struct Unheard {
    pub at: Conversation,
    pub subject: Issue,
    pub is_pull: bool,
    pub since: Timestamp,
}

impl Unheard {
    pub fn ask(self, workspace: &str, now: Timestamp) -> Statement {
        let key = format!("unheard/{}/{now}", self.at.subject());
        Effect::Unheard(Box::new(self)).once(workspace, &key, None, now)
    }

    /// Each mention gets the key that its webhook would have had. Edited text is passed over.
    pub async fn listen(&self, app: &App, attempt: &Attempt) -> Result<()> {
        let Self { at, subject, is_pull, since } = self;
        let found = app.repository_at(&attempt.workspace, at.forge, &at.path).await?;
        let Some((_, link)) = found else { return Ok(()) };
        let remote = link.open(app).await?;
        let mut comments = remote.comments(at).await?;
        if *is_pull {
            comments.extend(remote.line_comments(at.number).await?);
        }
        comments.retain(|it| it.is_unchanged_since(it.at() + 1000));
        comments.sort_by_key(Comment::at);

        let [opened, updated] =
            [&subject.created_at, &subject.updated_at].map(|it| time(it.as_ref()?));
        let is_as_opened =
            opened.zip(updated).is_some_and(|(opened, updated)| updated <= opened + 1000);
        let opening = subject
            .user
            .as_ref()
            .filter(|_| is_as_opened)
            .and_then(|by| Said::opening(subject, by));
        let said = opening
            .into_iter()
            .chain(comments.iter().filter_map(|it| Said::comment(it, it.user.as_ref()?)));
        let mentions: Vec<_> = said
            .filter(|said| said.at >= *since)
            .filter_map(|said| said.mention((at.forge, &at.path), subject, *is_pull, app.now()))
            .collect();
        if !mentions.is_empty() {
            app.batch(mentions).await?;
        }
        Ok(())
    }
}
