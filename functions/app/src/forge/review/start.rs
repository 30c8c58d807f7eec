//! Starting a round on a pull request.

use http::Method;
use reflex_schema::{NewSession, PullHead, Task};
use serde::Deserialize;

use crate::access::{Action, Principal};
use crate::db::{only, sql};
use crate::forge::heads::Head;
use crate::forge::markup::{Visible, is_invisible};
use crate::forge::payload::Issue;
use crate::forge::{Remote, time};
use crate::outbox::{Attempt, Effect};
use crate::ports::Statement;
use crate::reviews::setting;
use crate::threads::Place;
use crate::{App, Error, Result, sessions, text};

/// Past this many rounds on one pull request, each must be asked for.
const MAX_UNASKED_ROUNDS: u32 = 20;
const MAX_ISSUES: usize = 3;
const MAX_WORDS_CHARS: usize = 10_000;
const MAX_DESCRIPTION_CHARS: usize = 15_000;
const MAX_ISSUE_CHARS: usize = 7000;

/// A request for the review of a pull request.
pub struct Asked<'a> {
    pub member: &'a Principal,
    /// What they called it.
    pub name: &'a str,
    pub number: i64,
    pub words: &'a str,
}

pub struct Read {
    pub pull: PullHead,
    /// Its first line names the session.
    pub intent: String,
    /// What records a maintainer's leave to run its code.
    pub leave: Vec<Statement>,
}

impl Asked<'_> {
    pub async fn read(&self, app: &App, repository: &str) -> Result<Read> {
        let Self { member, name, number, words } = *self;
        let repository = app.repository(&member.workspace, repository).await?;
        let link = app.link(&member.workspace, &repository).await?.ok_or_else(|| {
            let name = &repository.name;
            Error::Invalid(format!("{name} is on no connected forge. Name a branch or a commit."))
        })?;
        let (name, path) = (format!("/{}", name.to_lowercase()), link.path.to_lowercase());
        let is_here =
            name.contains(&format!("/{path}/pull")) || name.starts_with(&format!("/{path}#"));
        if name[1..].contains('/') && !is_here {
            return Err(Error::Invalid(format!("That is no pull request of {}.", link.path)));
        }
        let remote = link.open(app).await?;
        if remote.issue(number).await?.is_none_or(|issue| issue.pull_request.is_none()) {
            return Err(Error::Invalid(format!("{} has no pull request #{number}.", link.path)));
        }
        let head = Head::read(&remote, &repository, number).await?;
        if !head.pull.is_open() {
            return Err(Error::Conflict(format!(
                "#{number} is closed. Name an open pull request."
            )));
        }
        let leave = leave(&head, member, words)?;
        Ok(Read { intent: intent(&head, words).await?, pull: head.pinned(), leave })
    }
}

/// Only a maintainer has an outsider's code run.
pub(super) fn leave(head: &Head, member: &Principal, words: &str) -> Result<Vec<Statement>> {
    if !head.may_run() {
        member.may_in(Action::Vouch, &head.repository.id)?;
    }
    head.vouch(member, words)
}

async fn intent(head: &Head<'_>, words: &str) -> Result<String> {
    let visible = |text: Option<&str>, limit| {
        text::shorten(Visible::of(text.unwrap_or_default()).text.trim(), limit)
    };
    let title = |text: &str| text::shorten(&text.replace(is_invisible, ""), 300);
    let description = visible(head.pull.body.as_deref(), MAX_DESCRIPTION_CHARS);
    let mut intent = format!("Review #{}: {}", head.pull.number, title(&head.pull.title));
    let mut add = |heading: &str, text: &str| {
        if !text.is_empty() {
            intent += &format!("\n\n## {heading}\n\n{text}");
        }
    };
    add("From whoever asked for this review", &text::shorten(words, MAX_WORDS_CHARS));
    add("Its description", &description);
    for number in closed_issues(&description) {
        if let Some(issue) = head.remote.issue(number).await? {
            let heading = format!("Issue #{number}: {}", title(&issue.title.unwrap_or_default()));
            add(&heading, &visible(issue.body.as_deref(), MAX_ISSUE_CHARS));
        }
    }
    Ok(intent)
}

/// Those that a description says it closes, as in "Fixes #7".
fn closed_issues(description: &str) -> Vec<i64> {
    let words: Vec<_> = description.split_whitespace().map(str::to_lowercase).collect();
    let mut numbers = Vec::new();
    for (before, word) in words.iter().zip(words.iter().skip(1)) {
        let verb = before.trim_matches(|c: char| !c.is_alphabetic());
        let closes = ["clos", "fix", "resolv"].iter().any(|stem| verb.starts_with(stem));
        let digits =
            word.strip_prefix('#').map(|it| it.trim_end_matches(|c: char| !c.is_numeric()));
        let number = digits.and_then(|it| it.parse::<u32>().ok()).map(i64::from);
        numbers.extend(number.filter(|it| closes && !numbers.contains(it)));
        if numbers.len() == MAX_ISSUES {
            break;
        }
    }
    numbers
}

impl Remote<'_> {
    async fn issue(&self, number: i64) -> Result<Option<Issue>> {
        self.client.find(Method::GET, &self.at(&format!("issues/{number}")), None).await
    }
}

/// Starts a round if the repository wants one for each commit, and this one has had none.
pub(super) async fn unasked(head: &Head<'_>, attempt: &Attempt) -> Result<()> {
    #[derive(Deserialize)]
    struct SoFar {
        rounds: u32,
        last: Option<String>,
    }

    let (app, pull, repository) = (head.remote.client.app, &head.pull, &head.repository.id);
    // Build has reviewed what is on Reflex's own branches.
    if !pull.is_open() || pull.draft || !head.may_run() || pull.head.branch.starts_with("reflex/") {
        return Ok(());
    }
    let Some(since) = setting::since(app, repository).await? else { return Ok(()) };
    // Turning it on must not review every pull request that lies idle. A forge rounds to a second.
    if pull.updated_at.as_deref().and_then(time).is_some_and(|at| at + 1000 < since) {
        return Ok(());
    }
    let subject = format!("#{}", pull.number);
    let query = sql!(
        "SELECT count(*) AS rounds, max(number), commit_id AS last FROM review_rounds
         WHERE repository_id = ?1 AND subject = ?2",
        repository,
        subject,
    );
    let SoFar { rounds, last } = only(app.batch(vec![query]).await?)?;
    if last.as_ref() == Some(&pull.head.sha) {
        return Ok(());
    }
    let started = if rounds < MAX_UNASKED_ROUNDS {
        let task = Task::Review { request: "".into(), revision: Some(subject), base: None };
        let (new, also) = (NewSession::on(repository, task), |_: &str| vec![attempt.is_held()]);
        sessions::start(app, &app.itself(&attempt.workspace), new, also).await.map(drop)
    } else {
        Err(Error::Conflict(format!("This pull request has had {MAX_UNASKED_ROUNDS} rounds.")))
    };
    match started {
        // Silence would pass for a clean review.
        Err(why) if why.is_refusal() => {
            let handle = &head.remote.client.forge.handle;
            let text =
                format!("New commits are not being reviewed. {why} Ask with `@{handle} review`.");
            let key = format!("unreviewed/{}", head.conversation().subject());
            let reply = Effect::Reply { place: Place::Forge(head.conversation()), text };
            app.batch(vec![reply.once(&attempt.workspace, &key, None, app.now())]).await.map(drop)
        }
        started => started,
    }
}

#[cfg(test)]
mod tests {
    use super::closed_issues;

    #[test]
    fn only_what_it_closes_is_its_ticket() {
        assert_eq!(closed_issues("See #1. (Fixes #7), CLOSES:\r\n#8, fixed #7"), [7, 8]);
    }
}
