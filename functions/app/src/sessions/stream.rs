//! A session's log as server-sent events. The log is the truth: the signal only says when to read.

use std::convert::Infallible;
use std::time::Duration;

use axum::body::Body;
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use http::{HeaderMap, StatusCode, header};
use reflex_schema::{EventQuery, SessionStatus, Timestamp};
use serde::Deserialize;

use super::log;
use crate::access::{Action, Caller};
use crate::db::{decode, sql};
use crate::payload::Payload;
use crate::ports::Mark;
use crate::web::{Path, Query};
use crate::{App, Error, Result};

const PAGE_EVENTS: usize = 200;
const CHUNK_BYTES: usize = 1 << 20;
const KEEP_ALIVE: Duration = Duration::from_secs(15);
/// The reader then reconnects, which checks its credential again and renews a Worker's allowance
/// of queries.
const LIFETIME_MS: i64 = 120_000;

pub async fn stream(
    app: App,
    caller: Caller,
    Path(session): Path,
    Query(query): Query<EventQuery>,
    headers: HeaderMap,
) -> Result<Response> {
    let workspace = caller.may(Action::Read)?.workspace;
    let after = match headers.get("last-event-id").filter(|id| !id.is_empty()) {
        Some(id) => id.to_str().ok().and_then(|id| id.parse().ok()).ok_or_else(|| {
            Error::Invalid("`Last-Event-ID` must be the number of an event.".into())
        })?,
        None => query.after.unwrap_or(0),
    };
    let ends_at = app.now() + LIFETIME_MS;
    let mut reader = Reader { app, workspace, session, after, ends_at, mark: None, ended: false };
    let backlog = reader.read().await?;
    if backlog.is_empty() && reader.ended {
        // This is the one answer that stops an EventSource from reconnecting.
        return Ok(StatusCode::NO_CONTENT.into_response());
    }

    let rest = stream::unfold(reader, async |mut reader| {
        // The status line has gone. Closing the stream makes the reader resume.
        let chunk =
            reader.next().await.inspect_err(|error| tracing::error!("{error:#}")).ok()??;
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
    workspace: String,
    session: String,
    /// The last event that was sent.
    after: u32,
    ends_at: Timestamp,
    /// Absent while there may be more to read without waiting.
    mark: Option<Mark>,
    /// The session is over, and all of its log was sent.
    ended: bool,
}

#[derive(Deserialize)]
struct Head {
    status: SessionStatus,
    last_seq: u32,
}

#[derive(Deserialize)]
struct StoredEvent {
    seq: u32,
    at: Timestamp,
    body: Payload,
}

impl Reader {
    async fn next(&mut self) -> Result<Option<Vec<u8>>> {
        let quiet_since = self.app.now();
        while !self.ended && self.app.now() < self.ends_at {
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

    /// The next events, framed.
    async fn read(&mut self) -> Result<Vec<u8>> {
        let queries = [
            sql!(
                "SELECT status, (SELECT max(seq) FROM events WHERE session_id = ?2) AS last_seq
                 FROM sessions WHERE workspace_id = ?1 AND id = ?2",
                self.workspace,
                self.session,
            ),
            sql!(
                "SELECT seq, at, body FROM events
                 WHERE workspace_id = ?1 AND session_id = ?2 AND seq > ?3 ORDER BY seq LIMIT ?4",
                self.workspace,
                self.session,
                self.after,
                PAGE_EVENTS,
            ),
        ];
        let [head, events] = self.app.each(queries).await?;
        let head: Head = decode(head)?.pop().ok_or(Error::NotFound("session"))?;

        let mut chunk = Vec::new();
        for StoredEvent { seq, at, body } in decode(events)? {
            // The stored body is JSON on one line, so it is sent without being parsed.
            chunk.extend(format!("id: {seq}\ndata: {{\"seq\":{seq},\"at\":{at},\"body\":").bytes());
            chunk.extend(self.app.load_json(&body).await?);
            chunk.extend(b"}\n\n");
            self.after = seq;
            if chunk.len() >= CHUNK_BYTES {
                break;
            }
        }
        if self.after < head.last_seq {
            self.mark = None;
        } else {
            self.ended = head.status.is_final();
        }
        Ok(chunk)
    }
}
