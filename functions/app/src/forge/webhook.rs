//! A forge's webhooks. One may be a mention, and may hint that a pull request has changed.

use axum::extract::Request;
use http::StatusCode;
use reflex_schema::{ForgeKind, Timestamp};
use serde::Deserialize;

use super::connection::webhook_secret_of;
use super::delivery::{Hint, look_at_pulls};
use super::heads::look_at_head;
use super::payload::{Account, Comment, Issue, Repo};
use super::said::Said;
use super::sweep::Unheard;
use super::{Conversation, lessons, time};
use crate::access::{DEFAULT_WORKSPACE, hash};
use crate::outbox::inbox;
use crate::ports::Statement;
use crate::web::read_body;
use crate::{App, DAY_MS, Error, Result};

const MAX_BODY_BYTES: usize = 5 << 20;
/// GitHub can send a webhook again for three days.
const MAX_AGE_MS: i64 = 4 * DAY_MS;
/// How long before its webhook a review's comments may be dated.
const REVIEW_MS: i64 = 10 * 60 * 1000;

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
/// What may change a pull request's check. Gitea has its own word for a push.
const MOVES: [&str; 7] =
    ["opened", "reopened", "synchronize", "synchronized", "edited", "ready_for_review", "closed"];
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
    let effects = event.effects(app, forge, name)?;
    if effects.is_empty() {
        return Ok(StatusCode::NO_CONTENT);
    }
    app.accept(effects).await?;
    Ok(StatusCode::ACCEPTED)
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
    fn effects(&self, app: &App, forge: ForgeKind, name: &str) -> Result<Vec<Statement>> {
        let Some(repo) = &self.repository else { return Ok(Vec::new()) };
        let (path, now, mut effects) = (&repo.full_name, app.now(), Vec::new());
        if let Some(subject) = self.issue.as_ref().or(self.pull_request.as_ref()) {
            let is_pull = self.pull_request.is_some() || subject.pull_request.is_some();
            if let Some(said) = self.said(subject, now)
                && let Some(mention) = said.mention((forge, path), subject, is_pull, now)
            {
                app.check_fresh(said.at, MAX_AGE_MS)?;
                effects.push(mention);
            }
            let number = subject.number;
            let at = || Conversation { forge, path: path.clone(), number, review_thread: None };
            match self.action.as_deref() {
                Some(action) if name == "pull_request" && MOVES.contains(&action) => {
                    effects.push(look_at_head(DEFAULT_WORKSPACE, at(), now));
                }
                // Gitea sends a review without its line comments.
                Some("reviewed") => {
                    let (subject, since) = (subject.clone(), now - REVIEW_MS);
                    let unheard = Unheard { at: at(), subject, is_pull, since };
                    effects.push(unheard.ask(DEFAULT_WORKSPACE, now));
                }
                _ => {}
            }
        }
        if let Some(hint) = self.hint(repo, name) {
            if let Hint::Base = hint {
                effects.push(lessons::look_after_push(forge, path, now));
            }
            effects.push(look_at_pulls(forge, path, hint, now));
        }
        Ok(effects)
    }

    /// Only new text counts. An edit could put other words into an old, authorized request.
    fn said<'a>(&'a self, subject: &'a Issue, now: Timestamp) -> Option<Said<'a>> {
        let by = self.sender.as_ref()?;
        match (self.action.as_deref()?, &self.comment, &self.review) {
            ("created", Some(comment), _) => Said::comment(comment, by),
            ("submitted" | "reviewed", _, Some(review)) => {
                let at = review.submitted_at.as_ref().or(subject.updated_at.as_ref());
                let id = hash(&format!("{:?}/{at:?}/{}/{:?}", review.id, by.id, review.body));
                let at = review.submitted_at.as_deref().map_or(Some(now), time)?;
                let (id, text) = (format!("review/{}", &id[..20]), review.body.as_deref()?);
                Some(Said { id, by, text, at, comment: None })
            }
            ("opened", ..) => Said::opening(subject, by),
            _ => None,
        }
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
