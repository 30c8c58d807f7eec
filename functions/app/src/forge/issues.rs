//! A forge's issues: those that are open, and filing a bug among them exactly once.

use http::{Method, StatusCode};
use reflex_schema::{BugFate, ForgeKind, IssueLink, NewIssue, OpenIssue};
use serde::Deserialize;
use serde_json::json;

use super::Remote;
use super::markup::{OWN, Visible, defuse, defuse_title};
use super::payload::Account;
use crate::db::{list, sql};
use crate::outbox::Attempt;
use crate::{App, Error, Result, text};

const MAX_PAGES: usize = 20;
/// An issue that an attempt opened just before it was cut off is among the newest.
const NEWEST_PAGES: usize = 3;
const EXCERPT_CHARS: usize = 600;

#[derive(Deserialize)]
struct Issue {
    number: i64,
    html_url: String,
    title: String,
    body: Option<String>,
    user: Option<Account>,
    state: String,
    /// GitHub's alone.
    state_reason: Option<String>,
    pull_request: Option<serde::de::IgnoredAny>,
}

impl Issue {
    fn link(&self) -> IssueLink {
        IssueLink { key: format!("#{}", self.number), url: self.html_url.clone() }
    }

    /// Anyone can write the marker, so it counts only in an issue of Reflex's.
    fn fingerprint(&self, login: &str) -> Option<&str> {
        self.user.as_ref().filter(|user| user.login.eq_ignore_ascii_case(login))?;
        let marked = self.body.as_deref()?.split_once(OWN)?.1.strip_prefix("bug ")?;
        Some(marked.split_once(" -->")?.0)
    }

    /// Nothing if it was closed as fixed, so that the bug has come back.
    fn fate(&self) -> Option<BugFate> {
        match (&*self.state, self.state_reason.as_deref()) {
            ("open", _) => Some(BugFate::Known { issue: self.link() }),
            (_, Some("not_planned" | "duplicate")) => {
                Some(BugFate::Declined { issue: self.link() })
            }
            _ => None,
        }
    }
}

impl Remote<'_> {
    /// Newest first.
    pub async fn open_issues(&self) -> Result<Vec<OpenIssue>> {
        let shown = |issue: &Issue| {
            let body = Visible::of(issue.body.as_deref().unwrap_or_default());
            OpenIssue {
                link: issue.link(),
                title: issue.title.clone(),
                text: text::shorten(body.text.trim(), EXCERPT_CHARS),
                fingerprint: issue.fingerprint(&self.client.forge.login).map(str::to_owned),
            }
        };
        Ok(self.issues(MAX_PAGES).await?.iter().map(shown).collect())
    }

    async fn issues(&self, most_pages: usize) -> Result<Vec<Issue>> {
        let path = self.at(match self.kind() {
            ForgeKind::Github => "issues?state=open&per_page=100",
            ForgeKind::Gitea => "issues?state=open&type=issues&limit=50",
        });
        let pages: Vec<Vec<Issue>> = self.client.pages(&path, most_pages).await?;
        Ok(pages.into_iter().flatten().filter(|issue| issue.pull_request.is_none()).collect())
    }

    /// Nothing if it has been deleted or moved to another repository.
    async fn filed_issue(&self, number: i64) -> Result<Option<Issue>> {
        let path = self.at(&format!("issues/{number}"));
        let response = self.client.send(Method::GET, &path, None).await?;
        match response.status() {
            StatusCode::NOT_FOUND | StatusCode::GONE | StatusCode::MOVED_PERMANENTLY => Ok(None),
            _ => self.client.read(&path, &response).map(Some),
        }
    }

    /// The issue that has `new`, which is opened unless there is one.
    async fn find_or_file(&self, new: &NewIssue, session: &str) -> Result<Issue> {
        let login = &self.client.forge.login;
        let mut newest = self.issues(NEWEST_PAGES).await?.into_iter();
        if let Some(found) = newest.find(|it| it.fingerprint(login) == Some(&*new.fingerprint)) {
            return Ok(found);
        }
        let link = self.client.app.session_link(session);
        let link = link.map(|link| format!("\n\n[The session, with screenshots]({link})"));
        let body = defuse(&(new.body.clone() + &link.unwrap_or_default()));
        let body = format!("{OWN}bug {} -->\n{OWN}{session} -->\n{body}", new.fingerprint);
        let wish = json!({ "title": defuse_title(&new.title), "body": body });
        self.client.call(Method::POST, &self.at("issues"), Some(&wish)).await
    }
}

/// Effects for one bug share a lane, so that each sees what the one before it did.
pub async fn file_issue(
    app: &App,
    attempt: &Attempt,
    (session, repository): (&str, &str),
    new: &NewIssue,
) -> Result<()> {
    #[derive(Deserialize)]
    struct Earlier {
        issue: i64,
    }

    let repository = app.repository(&attempt.workspace, repository).await?;
    let link = app.link(&attempt.workspace, &repository).await?;
    let link = link.ok_or(Error::NotConfigured("The forge has been disconnected."))?;
    let remote = link.open(app).await?;
    let latest = sql!(
        "SELECT issue FROM filings WHERE repository_id = ?1 AND fingerprint = ?2
         ORDER BY number DESC LIMIT 1",
        repository.id,
        new.fingerprint,
    );
    let earlier = match app.first(latest).await? {
        Some(Earlier { issue }) => remote.filed_issue(issue).await?,
        None => None,
    };
    let (number, fate) = match earlier.and_then(|issue| Some((issue.number, issue.fate()?))) {
        Some(settled) => settled,
        None => {
            let found = remote.find_or_file(new, session).await?;
            let is_ours = found.body.as_ref().is_some_and(|body| body.contains(session));
            let issue = found.link();
            (
                found.number,
                if is_ours { BugFate::Filed { issue } } else { BugFate::Known { issue } },
            )
        }
    };
    let record = sql!(
        "INSERT INTO filings (workspace_id, session_id, repository_id, fingerprint, issue, fate)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO NOTHING",
        attempt.workspace,
        session,
        repository.id,
        new.fingerprint,
        number,
        list(&fate),
    );
    app.batch([attempt.settle(app.now()), vec![record]].concat()).await.map(drop)
}
