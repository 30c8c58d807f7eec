//! What a mention on a pull request asks of Review: a round, or something done with a finding.

use reflex_schema::{NewSession, Repository, SessionKind, Task};

use super::{fixes, wording};
use crate::access::{Action, Caller, Principal};
use crate::db::sql;
use crate::forge::heads::Head;
use crate::forge::{Mention, Remote};
use crate::outbox::{Attempt, Effect};
use crate::reviews::findings::Tracked;
use crate::threads::Place;
use crate::{Error, Result, sessions, text};

const ID_CHARS: usize = 12;

/// Says whether `words` were meant for Review. Their author may write to the repository.
pub async fn answer(
    mention: &Mention,
    remote: &Remote<'_>,
    attempt: &Attempt,
    (caller, repository): (&Caller, &Repository),
    words: &str,
) -> Result<bool> {
    let (app, number) = (remote.client.app, mention.conversation.number);
    let (place, subject) = (Place::Forge(mention.conversation.clone()), format!("#{number}"));
    let also = |id: &str| [attempt.settle(app.now()), place.join(id, app.now())].concat();
    let own = text::unquoted(words);
    let (verb, rest) = first_word(&own);

    if SessionKind::from_word(&verb) == Some(SessionKind::Review) {
        app.admit_thread(&attempt.workspace, &place).await?;
        let member = caller.clone().may(Action::StartSession)?;
        if mention.is_pull {
            vouch(&Head::read(remote, repository, number).await?, &member, rest).await?;
        }
        // In an issue, the words say what to review.
        let revision = mention.is_pull.then_some(subject);
        let task = Task::Review { request: rest.into(), revision, base: None };
        sessions::start(app, &member, NewSession::on(&repository.id, task), also).await?;
        return Ok(true);
    } else if !mention.is_pull {
        return Ok(false);
    }

    let is_verb = matches!(&*verb, "fix" | "dismiss" | "reopen");
    let (named, after_id) = first_word(rest);
    let is_named =
        is_verb && named.len() == ID_CHARS && named.bytes().all(|it| it.is_ascii_hexdigit());
    let id = match mention.conversation.review_thread {
        _ if is_named => Some(named),
        Some(root) => finding_of_thread(remote, number, root).await?,
        None => None,
    };
    let Some(id) = id else { return Ok(false) };
    let query = Tracked::select("repository_id = ?1 AND subject = ?2 AND id = ?3");
    let tracked: Tracked = match app.first(sql!(query, repository.id, subject, id)).await? {
        Some(tracked) => tracked,
        // "fix 3f2a9c1d7b44" may be about a commit.
        None if verb == "fix" || !is_named => return Ok(false),
        None => return Err(Error::NotFound("finding with that id on this pull request")),
    };
    let note = if is_named {
        after_id
    } else if is_verb {
        rest
    } else {
        own.trim()
    };
    let member = caller.clone().may(Action::Steer)?;
    match &*verb {
        "dismiss" | "reopen" => {
            let (by, mut also) =
                ((verb == "dismiss").then_some((&member, note)), attempt.settle(app.now()));
            // It has no comment that could show this.
            if tracked.comment_id.is_none() {
                let text = format!("Finding `{id}` is {}.", by.map_or("open", |_| "dismissed"));
                let (reply, key) = (
                    Effect::Reply { place: place.clone(), text },
                    format!("{}/reply", attempt.key),
                );
                also.push(reply.once(&attempt.workspace, &key, None, app.now()));
            }
            tracked.dismiss(app, by, also).await?;
        }
        // The thread's session takes it, as an answer or a follow-up.
        _ if !is_named && app.session_at(&attempt.workspace, &place).await?.is_some() => {
            return Ok(false);
        }
        _ => {
            app.admit_thread(&attempt.workspace, &place).await?;
            vouch(&Head::read(remote, repository, number).await?, &member, note).await?;
            fixes::fix(app, &member, &tracked, note, also).await?;
        }
    }
    Ok(true)
}

/// Whoever may write to the repository is its maintainer, whatever their role in the workspace.
async fn vouch(head: &Head<'_>, by: &Principal, words: &str) -> Result<()> {
    let leave = head.vouch(by, words)?;
    if !leave.is_empty() {
        head.remote.client.app.batch(leave).await?;
    }
    Ok(())
}

async fn finding_of_thread(remote: &Remote<'_>, pull: i64, root: i64) -> Result<Option<String>> {
    let comments = remote.line_comments(pull).await?;
    let first = comments.iter().find(|it| it.id == root && remote.has_written(it.user.as_ref()));
    Ok(first.and_then(|it| wording::finding_in(it.text())).map(str::to_owned))
}

/// In lower case and without punctuation, and the rest.
fn first_word(text: &str) -> (String, &str) {
    let text = text.trim();
    let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    (word.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase(), rest.trim_start())
}
