//! A forge's webhooks. One either is a mention, or hints that a pull request has changed.

use axum::extract::Request;
use http::StatusCode;
use reflex_schema::{ForgeKind, Timestamp};
use serde::Deserialize;

use super::connection::webhook_secret_of;
use super::delivery::{Hint, look_at_pulls};
use super::markup::OWN;
use super::mention::{Code, Mention};
use super::payload::{Account, Comment, Issue, Repo};
use super::{Conversation, time};
use crate::access::{DEFAULT_WORKSPACE, hash};
use crate::outbox::{Effect, inbox};
use crate::ports::Statement;
use crate::web::read_body;
use crate::{App, DAY_MS, Error, Result, text};

const MAX_BODY_BYTES: usize = 5 << 20;
/// GitHub can send a webhook again for three days.
const MAX_AGE_MS: i64 = 4 * DAY_MS;
/// What GitHub allows a comment.
const MAX_TEXT_CHARS: usize = 65_536;
const MAX_HUNK_CHARS: usize = 8000;

/// The events that are read. Gitea has its own names for the three kinds of review.
pub const MENTIONS: [&str; 8] = [
    "issues",
    "issue_comment",
    "pull_request",
    "pull_request_review",
    "pull_request_review_comment",
    "pull_request_approved",
    "pull_request_comment",
    "pull_request_rejected",
];
const HINTS: [&str; 3] = ["check_run", "push", "status"];

#[derive(Deserialize)]
struct Event {
    action: Option<String>,
    repository: Option<Repo>,
    sender: Option<Account>,
    issue: Option<Issue>,
    pull_request: Option<Issue>,
    comment: Option<Comment>,
    review: Option<Review>,
    check_run: Option<Run>,
    /// These two are a status's.
    sha: Option<String>,
    state: Option<String>,
    #[serde(rename = "ref")]
    pushed: Option<String>,
}

#[derive(Deserialize)]
struct Review {
    #[serde(alias = "content")]
    body: Option<String>,
    /// Gitea gives neither.
    id: Option<i64>,
    submitted_at: Option<String>,
}

#[derive(Deserialize)]
struct Run {
    head_sha: String,
}

pub async fn github(app: App, request: Request) -> Result<StatusCode> {
    receive(&app, ForgeKind::Github, request).await
}

pub async fn gitea(app: App, request: Request) -> Result<StatusCode> {
    receive(&app, ForgeKind::Gitea, request).await
}

/// Gitea sends GitHub's headers beside its own.
async fn receive(app: &App, forge: ForgeKind, request: Request) -> Result<StatusCode> {
    let (head, body) = request.into_parts();
    let header = |name| head.headers.get(name).and_then(|value| value.to_str().ok());
    let signature = header("x-hub-signature-256")
        .and_then(|value| hex::decode(value.strip_prefix("sha256=")?).ok())
        .ok_or(Error::Unauthenticated("This webhook is not signed. Give it a secret."))?;
    let secret = secret(app, forge).await?;
    let body = read_body(body, MAX_BODY_BYTES).await?;
    inbox::verify(secret.as_bytes(), &[&body], &signature)?;

    let name = header("x-github-event").unwrap_or_default();
    if !MENTIONS.contains(&name) && !HINTS.contains(&name) {
        return Ok(StatusCode::NO_CONTENT);
    }
    let event: Event = serde_json::from_slice(&body).map_err(|why| {
        Error::Invalid(format!("Set the webhook's content type to application/json: {why}."))
    })?;
    match event.effects(app, forge, name)? {
        Some(effects) => app.accept(effects).await,
        None => Ok(StatusCode::NO_CONTENT),
    }
}

async fn secret(app: &App, forge: ForgeKind) -> Result<String> {
    let secret = match &app.config.github_webhook_secret {
        _ if app.config.is_demo() => None,
        Some(secret) if forge == ForgeKind::Github => Some(secret.clone()),
        _ => app.secret(DEFAULT_WORKSPACE, &webhook_secret_of(forge)).await?,
    };
    secret.ok_or(Error::NotFound("forge here. An admin can connect it"))
}

impl Event {
    fn effects(&self, app: &App, forge: ForgeKind, name: &str) -> Result<Option<Statement>> {
        let Some(repo) = &self.repository else { return Ok(None) };
        if let Some((id, mention)) = self.mention(forge, repo, name, app.now()) {
            app.check_fresh(mention.at, MAX_AGE_MS)?;
            // The headers are not signed, so a repeat is known by what was said, not by its id.
            let lane = mention.conversation.subject();
            let key = format!("{lane}/{id}");
            let effect = Effect::Mention(Box::new(mention));
            return Ok(Some(effect.once(DEFAULT_WORKSPACE, &key, Some(&lane), app.now())));
        }
        let hint = self.hint(repo, name);
        Ok(hint.map(|hint| look_at_pulls(forge, &repo.full_name, hint, app.now())))
    }

    /// Only new text counts. An edit could put other words into an old, authorized request.
    fn mention(
        &self,
        forge: ForgeKind,
        repo: &Repo,
        name: &str,
        now: Timestamp,
    ) -> Option<(String, Mention)> {
        let sender = self.sender.as_ref().filter(|sender| !sender.is_bot())?;
        let subject = self.issue.as_ref().or(self.pull_request.as_ref())?;
        let action = self.action.as_deref()?;
        let (id, said, at) = match (action, &self.comment, &self.review) {
            ("created", Some(comment), _) => {
                (format!("comment/{}", comment.id), &comment.body, Some(&comment.created_at))
            }
            ("submitted" | "reviewed", _, Some(review)) => {
                let at = review.submitted_at.as_ref().or(subject.updated_at.as_ref());
                let id = hash(&format!("{:?}/{at:?}/{}/{:?}", review.id, sender.id, review.body));
                (format!("review/{}", &id[..20]), &review.body, review.submitted_at.as_ref())
            }
            ("opened", ..) => ("opened".to_owned(), &subject.body, subject.created_at.as_ref()),
            _ => return None,
        };
        let said = said.as_deref().filter(|said| !said.starts_with(OWN))?;
        if !said.contains('@') && !said.contains("/reflex") {
            return None;
        }
        let in_review = self.comment.as_ref().filter(|_| name == "pull_request_review_comment");
        let field = |text: Option<&str>, limit| text::shorten(text.unwrap_or_default(), limit);
        let mention = Mention {
            conversation: Conversation {
                forge,
                path: repo.full_name.clone(),
                number: subject.number,
                review_thread: in_review.map(Comment::root),
            },
            is_pull: self.pull_request.is_some() || subject.pull_request.is_some(),
            author_id: sender.id,
            author: sender.login.clone(),
            text: field(Some(said), MAX_TEXT_CHARS),
            at: at.map_or(Some(now), |at| time(at))?,
            comment: self.comment.as_ref().map(|comment| comment.id),
            title: field(subject.title.as_deref(), 300),
            opening: field(subject.body.as_deref().filter(|_| action != "opened"), MAX_TEXT_CHARS),
            code: in_review.map(|comment| Code {
                path: field(comment.path.as_deref(), 1000),
                hunk: field(comment.diff_hunk.as_deref(), MAX_HUNK_CHARS),
            }),
        };
        Some((id, mention))
    }

    fn hint(&self, repo: &Repo, name: &str) -> Option<Hint<'_>> {
        match (name, self.action.as_deref()) {
            ("pull_request", _) => Some(Hint::Pull(self.pull_request.as_ref()?.number)),
            ("check_run", Some("completed")) => {
                Some(Hint::Commit(&self.check_run.as_ref()?.head_sha))
            }
            ("status", _) if self.state.as_deref() != Some("pending") => {
                self.sha.as_deref().map(Hint::Commit)
            }
            ("push", _) => {
                let branch = self.pushed.as_ref()?.strip_prefix("refs/heads/")?;
                (repo.default_branch.as_deref() == Some(branch)).then_some(Hint::Base)
            }
            _ => None,
        }
    }
}
