//! What the learned rules say of a commit: a check run for an App, and otherwise a status.

use std::fmt::Write;

use http::Method;
use reflex_schema::{
    Breach, Evidence, Level, Outcome, PhaseReport, PullHead, Session, Timestamp, one_line,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::heads::Head;
use super::markup::{defuse, place};
use super::payload::Id;
use super::{Conversation, Remote};
use crate::outbox::Effect;
use crate::ports::Statement;
use crate::{App, Error, Result, text};

const NAME: &str = "Reflex rules";
const NOT_RUN: &str = "Not run: ";
/// What GitHub takes in one call.
const MAX_ANNOTATIONS: usize = 50;
const MAX_SUMMARY_CHARS: usize = 30_000;
const MAX_DESCRIPTION_CHARS: usize = 140;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum State {
    Pending,
    Passed,
    Failed,
    NotRun,
    NeedsMaintainer,
}

#[derive(Serialize, Deserialize)]
pub struct Verdict {
    at: Conversation,
    commit: String,
    name: String,
    session: String,
    state: State,
    /// One line of plain text.
    title: String,
    /// Markdown.
    summary: String,
    breaches: Vec<Breach>,
}

impl Verdict {
    pub fn pending(head: &Head, session: &str) -> Self {
        Self::pending_at(head, &head.pinned(), session)
    }

    /// A verdict belongs to a commit. The base is in its name, so that a second pull request of
    /// the same commit, into a branch without the rules, cannot pass the first.
    fn pending_at(head: &Head, pull: &PullHead, session: &str) -> Self {
        let is_usual = head.pull.default_branch() == Some(&*pull.base);
        Self {
            at: head.conversation(),
            commit: pull.commit.clone(),
            name: if is_usual { NAME.to_owned() } else { format!("{NAME} ({})", pull.base) },
            session: session.to_owned(),
            state: State::Pending,
            title: "Waiting for a runner".to_owned(),
            summary: String::new(),
            breaches: Vec::new(),
        }
    }

    pub fn of(
        head: &Head,
        pull: &PullHead,
        session: &Session,
        report: Option<&PhaseReport>,
        may_run: bool,
    ) -> Self {
        let mut it = Self::pending_at(head, pull, &session.id);
        let command = format!("@{} check", head.remote.client.forge.handle);
        let evidence = report.into_iter().flat_map(|report| &report.evidence);
        for evidence in evidence {
            if let Evidence::Checks { breaches, .. } = evidence {
                it.breaches.clone_from(breaches);
            }
        }
        it.breaches.sort_by_key(|breach| breach.level == Level::Warn);
        // A phase that an error stopped has no evidence.
        let judged = report.filter(|it| it.outcome == Outcome::Passed || !it.evidence.is_empty());
        let why = judged.map(|it| &it.summary).or(session.summary.as_ref());
        let why = one_line(why.map_or("", String::as_str));
        (it.state, it.title) = match judged.map(|report| report.outcome) {
            Some(Outcome::Passed) => (State::Passed, why),
            Some(Outcome::Failed) => (State::Failed, why),
            Some(Outcome::NotRun) if !may_run => {
                it.summary = format!(
                    "{why}. To run this code, a maintainer can comment `{command} {}`.\n",
                    pull.commit
                );
                (State::NeedsMaintainer, format!("Needs a maintainer: {command} {}", pull.commit))
            }
            _ => {
                it.summary = format!("{why}\n\nTo try again, comment `{command}`.\n");
                (State::NotRun, format!("{NOT_RUN}{why}"))
            }
        };
        for Breach { rule, statement, path, line, .. } in &it.breaches {
            _ = write!(it.summary, "\n- {} {} (`{rule}`)", place(path, *line), one_line(statement));
        }
        it.title = text::shorten(&it.title, 250);
        it.summary = text::shorten(&it.summary, MAX_SUMMARY_CHARS);
        it.breaches.truncate(MAX_ANNOTATIONS);
        it
    }

    /// It takes the place of any that has yet to be sent for the same commit.
    pub fn post(self, workspace: &str, at: Timestamp) -> Statement {
        let key = format!("verdict/{}/{}/{}", self.at.subject(), self.commit, self.name);
        Effect::Verdict(Box::new(self)).latest(workspace, &key, at)
    }

    pub async fn send(&self, app: &App, workspace: &str) -> Result<()> {
        let found = app.repository_at(workspace, self.at.forge, &self.at.path).await?;
        let Some((_, link)) = found else { return Ok(()) };
        let remote = link.open(app).await?;
        match link.forge.app_id {
            Some(_) => self.as_check_run(&remote).await,
            None => self.as_status(&remote).await,
        }
    }

    async fn as_status(&self, remote: &Remote<'_>) -> Result<()> {
        let state = match self.state {
            State::Pending | State::NeedsMaintainer => "pending",
            State::Passed => "success",
            State::Failed => "failure",
            State::NotRun => "error",
        };
        let first = self.breaches.first().filter(|_| self.state == State::Failed);
        let at = first.map(|it| format!(", at {}:{}", one_line(&it.path), it.line));
        // GitHub refuses a character of four bytes here.
        let description = (self.title.clone() + &at.unwrap_or_default())
            .replace(|c: char| c.len_utf8() == 4, "?");
        let description = text::shorten(&description, MAX_DESCRIPTION_CHARS);
        let mut status =
            json!({ "state": state, "context": self.name, "description": description });
        if let Some(link) = remote.client.app.session_link(&self.session) {
            status["target_url"] = link.into();
        }
        let path = remote.at(&format!("statuses/{}", self.commit));
        remote.client.call::<Id>(Method::POST, &path, Some(&status)).await.map(drop)
    }

    async fn as_check_run(&self, remote: &Remote<'_>) -> Result<()> {
        let summary = if self.summary.is_empty() { &self.title } else { &self.summary };
        let annotations: Vec<_> = self.breaches.iter().filter_map(annotation).collect();
        let mut run = json!({
            "name": self.name,
            "external_id": self.session,
            "status": "in_progress",
            "output": { "title": self.title, "summary": defuse(summary), "annotations": annotations },
        });
        // A required check that is `neutral` or `skipped` lets a merge through.
        let conclusion = match self.state {
            State::Pending => None,
            State::Passed => Some("success"),
            State::Failed | State::NotRun => Some("failure"),
            State::NeedsMaintainer => Some("action_required"),
        };
        if let Some(conclusion) = conclusion {
            (run["status"], run["conclusion"]) = ("completed".into(), conclusion.into());
        }
        if let Some(link) = remote.client.app.session_link(&self.session) {
            run["details_url"] = link.into();
        }
        let (method, path) = match remote.own_run(&self.commit, &self.name).await? {
            Some(last) if last.conclusion.is_none() => {
                (Method::PATCH, format!("check-runs/{}", last.id))
            }
            // Annotations add up, so a verdict that has arrived is not sent again.
            Some(last) if last.external_id.as_ref() == Some(&self.session) => return Ok(()),
            _ => {
                run["head_sha"] = self.commit.clone().into();
                (Method::POST, "check-runs".to_owned())
            }
        };
        match remote.client.call::<Id>(method, &remote.at(&path), Some(&run)).await {
            Err(Error::Upstream(why)) if why.contains("answered 403") => {
                Err(Error::Upstream(format!("{why}. Let the App write checks.")))
            }
            sent => sent.map(drop),
        }
    }
}

/// Whether a commit's check is Reflex's own, and has found nothing to repair. It then says nothing
/// about CI.
pub fn is_beside_the_point(name: &str, has_failed: bool, summary: &str) -> bool {
    name.starts_with(NAME) && (!has_failed || summary.starts_with(NOT_RUN))
}

/// Nothing for a breach in a commit's or the pull request's text.
fn annotation(Breach { rule, statement, level, path, line, .. }: &Breach) -> Option<Value> {
    (path != "pull request" && !path.starts_with("commit ")).then(|| {
        json!({
            "path": path,
            "start_line": line.max(&1),
            "end_line": line.max(&1),
            "annotation_level": if *level == Level::Block { "failure" } else { "warning" },
            "title": rule,
            "message": statement,
        })
    })
}
