//! A change to an agent's work becomes a correction, together with what maintainers said about it.

use std::collections::hash_map::{Entry, HashMap};

use reflex_schema::{Amendment, Correction, NewSession, PullHead, Task, Timestamp, Versions};
use serde::{Deserialize, Serialize};

use super::markup::{OWN, Visible};
use super::payload::Comment;
use super::{Conversation, Remote, heads};
use crate::outbox::Attempt;
use crate::ports::Statement;
use crate::{App, Error, Result, sessions, text};

const MAX_REMARKS: usize = 10;
const MAX_WORDS_CHARS: usize = 2000;
/// A commit's time is from its author's clock.
const CLOCK_SLACK_MS: i64 = 3000;

#[derive(Serialize, Deserialize)]
pub struct Amended {
    pub at: Conversation,
    pub pull: PullHead,
    pub amendment: Amendment,
    /// The Check session.
    pub found_by: String,
}

impl Amended {
    pub async fn learn(self, app: &App, attempt: &Attempt) -> Result<()> {
        let found = app.repository_at(&attempt.workspace, self.at.forge, &self.at.path).await?;
        let Some((repository, link)) = found else { return Ok(()) };
        let remarks = self.remarks(&link.open(app).await?).await?;
        let Amendment { base, before, after, by_agent, .. } = self.amendment;
        if by_agent && remarks.is_empty() {
            return Ok(());
        }
        let words = text::shorten(&remarks.join("\n\n"), MAX_WORDS_CHARS);
        let versions = Versions::Revisions { base: Some(base), before, after };
        let task = Task::Learn { correction: Correction { versions, words: Some(words) } };
        let new =
            NewSession { parent: Some(self.found_by), ..NewSession::on(&repository.id, task) };
        match teach(app, &attempt.workspace, new, &self.pull, |_| attempt.settle(app.now())).await {
            Err(spent @ (Error::OverBudget(_) | Error::QueueFull(_))) => {
                Err(Error::RateLimited { message: spent.to_string(), retry_seconds: 3600 })
            }
            started => started,
        }
    }

    /// What those who may write said of these files, or to the agent, since the files last changed.
    async fn remarks(&self, remote: &Remote<'_>) -> Result<Vec<String>> {
        let Amendment { before_at, after_at, paths, by_agent, .. } = &self.amendment;
        // A person may explain a commit after making it. An agent answers what came before.
        let until = if *by_agent { after_at + CLOCK_SLACK_MS } else { Timestamp::MAX };
        let mut comments = remote.line_comments(self.at.number).await?;
        comments.retain(|it| it.path.as_ref().is_some_and(|path| paths.contains(path)));
        comments.extend(remote.review_summaries(self.at.number).await?);
        let is_addressed = |it: &Comment| it.text().trim_start().starts_with(['@', '/']);
        comments.extend(remote.comments(&self.at).await?.into_iter().filter(is_addressed));
        comments
            .retain(|it| (*before_at..=until).contains(&it.at()) && !it.text().starts_with(OWN));
        comments.sort_by_key(Comment::at);

        let (mut remarks, mut may_write) = (Vec::new(), HashMap::new());
        for comment in comments.iter().rev().take(5 * MAX_REMARKS) {
            let Some(user) = comment.user.as_ref().filter(|user| !user.is_bot()) else { continue };
            if let Entry::Vacant(unknown) = may_write.entry(user.id) {
                unknown.insert(remote.may_write(&user.login).await?);
            }
            if may_write[&user.id] && remarks.len() < MAX_REMARKS {
                remarks.insert(0, own_words(comment.text()));
            }
        }
        Ok(remarks)
    }
}

/// Starts a Learn session whose lessons join the rolling pull request. It is listed once it has one.
pub async fn teach(
    app: &App,
    workspace: &str,
    new: NewSession,
    pull: &PullHead,
    also: impl FnOnce(&str) -> Vec<Statement>,
) -> Result<()> {
    let title = format!("Correction in #{}: {}", pull.number, pull.title);
    let also =
        |id: &str| [also(id), vec![heads::attach(id, pull), sessions::unlist(id, &title)]].concat();
    sessions::start(app, &app.itself(workspace), new, also).await.map(drop)
}

/// Without quotes, suggested code and the name that it starts with.
fn own_words(comment: &str) -> String {
    let prose = comment.split("```suggestion").next().unwrap_or_default();
    let text = text::unquoted(&Visible::of(prose).text);
    let text = text.trim();
    let rest =
        text.strip_prefix(['@', '/']).map(|it| it.trim_start_matches(|c: char| !c.is_whitespace()));
    rest.unwrap_or(text).trim().to_owned()
}

#[cfg(test)]
mod tests {
    use super::own_words;

    #[test]
    fn a_remark_is_its_authors_prose() {
        for (comment, words) in [
            ("@claude, we use the logger<!-- hidden -->", "we use the logger"),
            ("> print\r\n\r\nNever print.\r\n```suggestion\r\nlog.info(a)\r\n```", "Never print."),
            ("```suggestion\nlog.info(a)\n```", ""),
        ] {
            assert_eq!(own_words(comment), words);
        }
    }
}
