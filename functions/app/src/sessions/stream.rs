//! A session's log as server-sent events. The log is the truth: the signal only says when to read.

use std::convert::Infallible;
use std::time::Duration;

use anyhow::Context;
use axum::body::Body;
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use http::{HeaderMap, StatusCode, header};
use reflex_schema::{EventQuery, SessionStatus, Timestamp};
use serde::Deserialize;

use super::log;
use crate::access::reach::Audience;
use crate::access::{Action, Caller, Principal};
use crate::db::{decode, only, sql};
use crate::payload::Payload;
use crate::ports::{Mark, Row};
use crate::web::{Path, Query};
use crate::{App, Error, Result};

const PAGE_EVENTS: usize = 5000;
const CHUNK_BYTES: usize = 1 << 20;
const KEEP_ALIVE: Duration = Duration::from_secs(15);
/// The reader then reconnects, as it does when a Worker's allowance runs low.
const LIFETIME_MS: i64 = 120_000;

/// The events after `?2`, as one text of lines `SEQ AT BODY`: a row costs a Wasm host far more than
/// a line does. The walk stops at `?3` bytes, where a blob counts as the least that it can hold.
const PAGE: &str = "
    WITH RECURSIVE page (seq, line, bytes) AS (
        SELECT CAST(?2 AS INTEGER), NULL, 0
        UNION ALL
        SELECT events.seq, events.seq || ' ' || at || ' ' || body,
               bytes + iif(body GLOB 'blob:*', 32768, length(CAST(body AS BLOB)))
        FROM page JOIN events ON session_id = ?1 AND events.seq = page.seq + 1
        WHERE bytes < ?3 LIMIT ?4)
    SELECT group_concat(line, char(10)) AS lines FROM page";

pub async fn stream(
    app: App,
    caller: Caller,
    Path(session): Path,
    Query(query): Query<EventQuery>,
    headers: HeaderMap,
) -> Result<Response> {
    let member = caller.may(Action::Read)?;
    let after = match headers.get("last-event-id").filter(|id| !id.is_empty()) {
        Some(id) => id.to_str().ok().and_then(|id| id.parse().ok()).ok_or_else(|| {
            Error::Invalid("`Last-Event-ID` must be the number of an event.".into())
        })?,
        None => query.after.unwrap_or(0),
    };
    let ends_at = app.now() + LIFETIME_MS;
    let follow = query.follow.unwrap_or(false);
    let mut reader = Reader {
        app,
        member,
        session,
        after,
        follow,
        ends_at,
        checked: None,
        mark: None,
        ended: false,
    };
    let backlog = reader.read().await?;
    if backlog.is_empty() && reader.ended {
        // This is the one answer that stops an EventSource from reconnecting.
        return Ok(StatusCode::NO_CONTENT.into_response());
    }

    let rest = stream::unfold(reader, async |mut reader| {
        // The status line has gone. Closing the stream makes the reader resume.
        let chunk = match reader.next().await {
            // Access can be withdrawn, and a visitor's sessions can be deleted.
            Err(Error::NotFound(_) | Error::Expired) => None,
            Err(error) => {
                tracing::error!(parent: reader.app.meter.span(), "{error:#}");
                None
            }
            Ok(next) => next,
        }?;
        Some((chunk, reader))
    });
    let chunks = stream::iter([b"retry: 500\n\n".to_vec(), backlog])
        .chain(rest)
        .filter(|chunk| std::future::ready(!chunk.is_empty()));
    let headers = [
        (header::CONTENT_TYPE.as_str(), "text/event-stream"),
        // These keep proxies from holding events back to compress or buffer them.
        (header::CACHE_CONTROL.as_str(), "no-store, no-transform"),
        ("x-accel-buffering", "no"),
    ];
    Ok((headers, Body::from_stream(chunks.map(Ok::<_, Infallible>))).into_response())
}

struct Reader {
    app: App,
    member: Principal,
    session: String,
    /// The last event that was sent.
    after: u32,
    /// Whether to stay when the session ends.
    follow: bool,
    ends_at: Timestamp,
    /// The workspace's `access_changes` when `member` was last read.
    checked: Option<u64>,
    /// Absent while there may be more to read without waiting.
    mark: Option<Mark>,
    /// The session is over, and all of its log was sent.
    ended: bool,
}

#[derive(Deserialize)]
struct Head {
    status: SessionStatus,
    last_seq: u32,
    access_changes: u64,
    #[serde(flatten)]
    audience: Audience,
}

#[derive(Deserialize)]
struct Page {
    lines: Option<String>,
}

impl Reader {
    async fn next(&mut self) -> Result<Option<Vec<u8>>> {
        let quiet_since = self.app.now();
        while !self.ended && self.app.now() < self.ends_at && self.app.meter.has_room() {
            let topic = log::topic(&self.session);
            self.mark = Some(self.app.ports.signal.wait(&topic, self.mark, KEEP_ALIVE).await);
            let chunk = self.read().await?;
            if !chunk.is_empty() {
                return Ok(Some(chunk));
            }
            if self.app.now() - quiet_since >= KEEP_ALIVE.as_millis() as i64 / 2 {
                return Ok(Some(b":\n\n".to_vec()));
            }
        }
        Ok(None)
    }

    /// The head and the rows of a page. Access is read with them, so no event is sent once it has
    /// ended. While nobody's has changed, all watchers ask the same, and a host can answer them once.
    async fn look(&mut self) -> Result<(Head, Vec<Row>)> {
        let head = format!(
            "SELECT status, access_changes, {},
                    coalesce((SELECT max(seq) FROM events WHERE session_id = ?2), 0) AS last_seq
             FROM sessions AS item JOIN workspaces ON workspaces.id = workspace_id
             WHERE workspace_id = ?1 AND item.id = ?2",
            Audience::columns(),
        );
        loop {
            let mut queries = vec![
                sql!(&head, self.member.workspace, self.session),
                sql!(PAGE, self.session, self.after, CHUNK_BYTES, PAGE_EVENTS),
            ];
            queries.extend(self.checked.is_none().then(|| self.member.query()));
            let mut results = self.app.ports.sql.read(queries).await?.into_iter();
            let head: Option<Head> = decode(results.next().unwrap_or_default())?.pop();
            let (head, page) = head.zip(results.next()).ok_or(Error::NotFound("session"))?;
            if let Some(member) = results.next() {
                self.member = self.member.refreshed(member)?.ok_or(Error::NotFound("session"))?;
                self.checked = Some(head.access_changes);
            }
            if self.checked == Some(head.access_changes) {
                self.member.may_in_session(Action::Read, &head.audience)?;
                return Ok((head, page));
            }
            self.checked = None;
        }
    }

    /// The next events, framed.
    async fn read(&mut self) -> Result<Vec<u8>> {
        let (head, page) = self.look().await?;
        let mut chunk = Vec::new();
        for line in only::<Page>(page)?.lines.unwrap_or_default().lines() {
            let seq = self.after + 1;
            let rest = line.strip_prefix(&format!("{seq} ")).and_then(|rest| rest.split_once(' '));
            let (at, body) = rest.context("the log was read out of order")?;
            // The stored body is JSON on one line, so it is sent without being parsed.
            chunk.extend(format!("id: {seq}\ndata: {{\"seq\":{seq},\"at\":{at},\"body\":").bytes());
            chunk.extend(self.app.load_json(&Payload::from_column(body)).await?);
            chunk.extend(b"}\n\n");
            self.after = seq;
            if chunk.len() >= 2 * CHUNK_BYTES {
                break;
            }
        }
        if self.after < head.last_seq {
            self.mark = None;
        } else {
            self.ended = head.status.is_final() && !self.follow;
        }
        Ok(chunk)
    }
}
