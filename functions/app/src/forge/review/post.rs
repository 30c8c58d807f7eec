//! Bringing a pull request up to date with its rounds. Each step looks at the forge before it
//! writes, so an attempt that is cut off repeats nothing.

use std::collections::HashMap;

use reflex_schema::{FindingState, SessionStatus};
use serde::Deserialize;

use super::calls::Inline;
use super::wording;
use crate::access::hash;
use crate::db::{decode, list, sql};
use crate::forge::Remote;
use crate::forge::payload::Comment;
use crate::outbox::{Again, Attempt};
use crate::reviews::findings::Tracked;
use crate::reviews::rounds::Summary;
use crate::{App, Result, sessions};

/// More would bury the author, and meet GitHub's limit on new content.
const MAX_INLINE: usize = 25;
const EDITS_AT_ONCE: usize = 10;

#[derive(Deserialize)]
struct Round {
    session_id: String,
    commit_id: String,
    status: SessionStatus,
    summary: Option<Summary>,
    results: u32,
    posted: u32,
    told: Option<String>,
}

pub async fn tend(app: &App, attempt: &Attempt, repository: &str, pull: i64) -> Result<Again> {
    let subject = format!("#{pull}");
    let rounds = sql!(
        r#"SELECT session_id, commit_id, status, round.summary AS "summary:json", results, posted, told
           FROM review_rounds AS round JOIN sessions ON sessions.id = session_id
           WHERE round.repository_id = ?1 AND subject = ?2 ORDER BY round.number DESC LIMIT 50"#,
        repository,
        subject,
    );
    let stale = "repository_id = ?1 AND subject = ?2 AND comment_id IS NOT NULL AND shown != state LIMIT ?3";
    let stale = sql!(Tracked::select(stale), repository, subject, EDITS_AT_ONCE);
    let [rounds, stale] = app.each([rounds, stale]).await?;
    let (rounds, stale): (Vec<Round>, Vec<Tracked>) = (decode(rounds)?, decode(stale)?);
    for overtaken in rounds.iter().skip(1).filter(|it| !it.status.is_final() && it.results == 0) {
        match sessions::stop(app, &app.itself(&attempt.workspace), &overtaken.session_id, &[]).await
        {
            Err(ended) if ended.is_refusal() => {}
            stopped => drop(stopped?),
        }
    }

    let has_failed = |it: &&Round| it.status == SessionStatus::Failed && it.results == 0;
    let failed = rounds.first().filter(has_failed).filter(|it| it.told.is_none());
    let due = rounds.iter().rfind(|it| it.posted < it.results).or(failed);
    if due.is_none() && stale.is_empty() {
        return Ok(None);
    }
    let repository = app.repository(&attempt.workspace, repository).await?;
    let Some(link) = app.link(&attempt.workspace, &repository).await? else { return Ok(None) };
    let remote = link.open(app).await?;
    update(&remote, attempt, pull, &stale).await?;
    if let Some(round) = due {
        let told = rounds.iter().find_map(|it| it.told.as_deref());
        post(&remote, attempt, pull, round, told).await?;
    }
    // Until nothing is left.
    Ok(Some(app.now()))
}

/// Has the comments of findings say what has become of them.
async fn update(
    remote: &Remote<'_>,
    attempt: &Attempt,
    pull: i64,
    stale: &[Tracked],
) -> Result<()> {
    let (mut threads, mut statements) = (Vec::new(), vec![attempt.is_held()]);
    for (tracked, id) in stale.iter().filter_map(|it| Some((it, it.comment_id?))) {
        remote.edit_inline(id, &wording::comment(tracked, &remote.client.forge.handle)).await?;
        threads.push((id, tracked.state != FindingState::Open));
        statements.push(sql!(
            "UPDATE findings SET shown = ?2 WHERE number = ?1",
            tracked.number,
            tracked.state
        ));
    }
    remote.resolve(pull, &threads).await?;
    remote.client.app.batch(statements).await.map(drop)
}

/// A round that has no new finding, and comes to what the pull request was last `told`, is silent.
async fn post(
    remote: &Remote<'_>,
    attempt: &Attempt,
    pull: i64,
    round: &Round,
    told: Option<&str>,
) -> Result<()> {
    let (app, session) = (remote.client.app, &round.session_id);
    let failure = Summary {
        headline: "Incomplete: the review failed".into(),
        is_clean: false,
        gaps: vec!["Its session has the cause, and can be tried again".into()],
        criteria: Vec::new(),
    };
    let summary = round.summary.as_ref().unwrap_or(&failure);
    let states: Vec<_> = summary.criteria.iter().map(|it| (&it.text, it.state)).collect();
    let digest = hash(&list(&(summary.is_clean, &summary.gaps, states)));
    let new = "session_id = ?1 AND shown IS NULL AND state = 'open' ORDER BY number";
    let new: Vec<Tracked> = app.all(sql!(Tracked::select(new), session)).await?;

    let marker = wording::review_marker(session, round.results);
    let is_news = !new.is_empty() || told != Some(&digest);
    let is_it = |body: &Option<String>| body.as_ref().is_some_and(|it| it.starts_with(&marker));
    if is_news && !remote.own_reviews(pull).await?.iter().any(|it| is_it(&it.body)) {
        let link = app.session_link(session);
        let body = |unplaced: &[&Tracked]| {
            format!(
                "{marker}\n{}",
                wording::review(summary, &round.commit_id, link.as_deref(), unplaced)
            )
        };
        send(remote, (pull, &round.commit_id), &new, body).await?;
    }

    let comments = if new.is_empty() { HashMap::new() } else { comments(remote, pull).await? };
    let shown = new.iter().map(|tracked| {
        let comment = comments.get(&tracked.finding.id);
        (tracked.number, comment.map(|it| it.id), comment.and_then(|it| it.html_url.as_ref()))
    });
    let note_findings = sql!(
        "UPDATE findings SET shown = 'open', comment_id = value ->> 1, url = value ->> 2
         FROM json_each(?1) WHERE number = value ->> 0",
        list(&shown.collect::<Vec<_>>()),
    );
    let note_round = "UPDATE review_rounds SET posted = ?2, told = ?3 WHERE session_id = ?1";
    let note_round = sql!(note_round, session, round.results, digest);
    app.batch(vec![attempt.is_held(), note_findings, note_round]).await.map(drop)
}

/// One review with all of its comments. If the forge refuses that, it does not say for which, so
/// each is offered alone, and the review lists those that were not taken.
async fn send(
    remote: &Remote<'_>,
    at: (i64, &str),
    new: &[Tracked],
    body: impl Fn(&[&Tracked]) -> String,
) -> Result<()> {
    let (anchored, mut unplaced): (Vec<_>, Vec<_>) =
        new.iter().partition(|it| it.finding.anchor.is_some());
    let (mut anchored, there) = (anchored, comments(remote, at.0).await?);
    anchored.sort_by_key(|it| it.finding.severity);
    unplaced.extend(anchored.split_off(anchored.len().min(MAX_INLINE)));
    anchored.retain(|it| !there.contains_key(&it.finding.id));
    let handle = &remote.client.forge.handle;
    let inline: Vec<_> = (anchored.iter())
        .map(|it| Inline { finding: &it.finding, body: wording::comment(it, handle) })
        .collect();
    if remote.post_review(at, &body(&unplaced), &inline).await? {
        return Ok(());
    }
    for (tracked, comment) in anchored.into_iter().zip(&inline) {
        if !remote.post_inline(at, comment).await? {
            unplaced.push(tracked);
        }
    }
    remote.post_review(at, &body(&unplaced), &[]).await.map(drop)
}

/// Reflex's own, by the id of their finding.
async fn comments(remote: &Remote<'_>, pull: i64) -> Result<HashMap<String, Comment>> {
    let all = remote.line_comments(pull).await?.into_iter();
    let own = all.filter(|it| remote.has_written(it.user.as_ref()));
    Ok(own.filter_map(|it| Some((wording::finding_in(it.text())?.to_owned(), it))).collect())
}
