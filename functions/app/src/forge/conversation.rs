//! An issue, a pull request or a review thread, and what Reflex says in it.

use std::fmt::{self, Write};

use reflex_schema::{ForgeKind, Proposal, SessionStatus};
use serde::{Deserialize, Serialize};

use super::markup::{OWN, defuse, quoted};
use super::payload::Comment;
use super::{PullStatus, Remote};
use crate::access::hash;
use crate::outbox::Attempt;
use crate::threads::Status;
use crate::{App, Result, text};

/// GitHub takes 65,536, and escaping can double a text.
const MAX_QUOTED_CHARS: usize = 20_000;

#[derive(Clone, Serialize, Deserialize)]
pub struct Conversation {
    pub forge: ForgeKind,
    /// `owner/name`.
    pub path: String,
    pub number: i64,
    /// The id of a review thread's first comment.
    pub review_thread: Option<i64>,
}

impl Conversation {
    /// That of the issue or the pull request as a whole.
    pub fn subject(&self) -> String {
        format!("{}/{}#{}", self.forge.id(), self.path.to_lowercase(), self.number)
    }

    pub fn address(&self) -> String {
        let thread = self.review_thread.map(|root| format!("/{root}"));
        self.subject() + &thread.unwrap_or_default()
    }

    /// Gives the comment's id, unless the repository is no longer linked.
    pub async fn show(
        &self,
        app: &App,
        workspace: &str,
        status: &Status,
        comment: Option<&str>,
    ) -> Result<Option<String>> {
        let Some((_, link)) = app.repository_at(workspace, self.forge, &self.path).await? else {
            return Ok(None);
        };
        let mut body = String::new();
        _ = render(&mut body, status, &link.forge.handle);
        let known = comment.and_then(|id| id.parse().ok());
        let id = self.keep(&link.open(app).await?, &status.session_id, &body, known).await?;
        Ok(Some(id.to_string()))
    }

    pub async fn reply(&self, app: &App, attempt: &Attempt, text: &str) -> Result<()> {
        if let Some((_, link)) =
            app.repository_at(&attempt.workspace, self.forge, &self.path).await?
        {
            self.keep(&link.open(app).await?, &hash(&attempt.key)[..20], text, None).await?;
        }
        Ok(())
    }

    /// Leaves exactly one comment with this `name`, even if an earlier attempt was cut off.
    async fn keep(
        &self,
        remote: &Remote<'_>,
        name: &str,
        text: &str,
        id: Option<i64>,
    ) -> Result<i64> {
        let marker = format!("{OWN}{name} -->");
        let body = defuse(text);
        let body = format!("{marker}\n{body}");
        let is_it = |comment: &Comment| {
            let is_own =
                comment.user.as_ref().is_some_and(|it| it.login == remote.client.forge.login);
            is_own && comment.text().starts_with(&marker)
        };
        let id = match id {
            Some(id) => Some(id),
            None => remote.comments(self).await?.into_iter().find(is_it).map(|found| found.id),
        };
        match id {
            Some(id) if remote.edit_comment(self, id, &body).await? => Ok(id),
            _ => remote.comment(self, &body).await,
        }
    }
}

fn render(out: &mut String, status: &Status, handle: &str) -> fmt::Result {
    write!(out, "**Reflex {}**", status.headline())?;
    match &status.link {
        Some(link) => writeln!(out, " · [Session]({link})")?,
        None => writeln!(out, " · `{}`", status.session_id)?,
    }
    for PullStatus { url, note, .. } in &status.pulls {
        write!(out, "\n- {url}")?;
        match note.as_ref().filter(|_| status.state.is_final()) {
            Some(note) => writeln!(out, " · {note}")?,
            None => writeln!(out)?,
        }
    }
    if status.withheld {
        return write!(out, "\nIt has read sources that are not for everyone. Open the session.");
    }
    let report = status.report.as_ref().map(ToString::to_string);
    let said = match &status.proposal {
        Some(Proposal::Plan { plan: text } | Proposal::Question { question: text }) => Some(text),
        _ => report.as_ref().or(status.summary.as_ref()),
    };
    let said = said.map(|it| quoted(it));
    if let Some(said) = &said {
        write!(out, "\n{}", text::shorten(said, MAX_QUOTED_CHARS))?;
    }
    let is_shown_whole = said.is_some_and(|it| it.chars().count() <= MAX_QUOTED_CHARS);
    match (status.state, &status.proposal) {
        (_, Some(Proposal::Question { .. })) => {
            write!(out, "\n\nReply `@{handle}` and your answer.")
        }
        (_, Some(Proposal::Plan { .. })) if is_shown_whole => write!(
            out,
            "\n\nReply `@{handle} approve`, `@{handle} reject`, or `@{handle}` and what to change."
        ),
        (_, Some(_)) => write!(out, "\n\nOpen the session to read all of it, and decide there."),
        (SessionStatus::Failed, _) => {
            write!(out, "\n\nReply `@{handle} retry` to go on from there.")
        }
        _ => Ok(()),
    }
}
