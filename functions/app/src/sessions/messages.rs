//! Follow-ups and answers: what people say to a session after it has started.

use axum::Json;
use http::HeaderMap;
use reflex_schema::{EventBody, FollowUp, Message, Session, SessionStatus, StudioOrder};
use serde::Deserialize;

use super::receipt::Receipt;
use super::{MAX_BODY_BYTES, log, search, task};
use crate::access::reach::Audience;
use crate::access::{Action, Caller, Principal};
use crate::db::{decode, sql};
use crate::payload::Payload;
use crate::ports::{Row, Statement};
use crate::web::{Input, Path};
use crate::{App, Error, Result};

/// A job carries every message that no checkpoint has taken in, so these bound its size.
const MAX_UNHEARD: u32 = 100;
const MAX_UNHEARD_BYTES: usize = MAX_BODY_BYTES;

/// SQL for the `seq` of a job's session's last message, or 0.
pub const LAST: &str =
    "coalesce((SELECT max(seq) FROM messages WHERE messages.session_id = jobs.session_id), 0)";

pub async fn send_message(
    app: App,
    caller: Caller,
    Path(id): Path,
    headers: HeaderMap,
    Input(message): Input<Message, MAX_BODY_BYTES>,
) -> Result<Json<Session>> {
    let member = caller.may(Action::Steer)?;
    let receipt = Receipt::of(&headers, &member, &(&id, &message))?;
    let said = say(&app, &member, &id, message, &receipt.record(&id, app.now())).await;
    receipt.or_earlier(&app, said).await.map(Json)
}

/// The statements of `also` join the batch.
pub async fn say(
    app: &App,
    member: &Principal,
    id: &str,
    mut message: Message,
    also: &[Statement],
) -> Result<Session> {
    let found @ (session, _) = &app.session_and_audience(member, Action::Steer, id).await?;
    check_kind(session)?;
    task::tidy_message(&mut message)?;
    app.admit_more(member, session).await?;
    let (bytes, also) = (size(&message), [&[search::add_text(id, &message.text)], also].concat());
    let said = EventBody::PersonSaid { message, by: member.name.clone() };
    pass_on(app, member, found, (&said, bytes), &also).await
}

pub fn size(message: &Message) -> usize {
    message.text.len() + message.images.iter().map(|it| it.base64.len()).sum::<usize>()
}

/// Logs what `member` said, for the session's runner, and queues a turn if it has none.
pub async fn pass_on(
    app: &App,
    member: &Principal,
    (found, audience): &(Session, Audience),
    (said, bytes): (&EventBody, usize),
    also: &[Statement],
) -> Result<Session> {
    let (id, mut session) = (&found.id, found.clone());
    let order = if let EventBody::StudioOrdered { order, .. } = said { Some(order) } else { None };
    // It is what clears a backlog.
    let is_stop = matches!(order, Some(StudioOrder::Stop { .. }));
    check_backlog(app, id, bytes, if is_stop { 2 * MAX_UNHEARD } else { MAX_UNHEARD }).await?;
    let reaches_model = matches!(order, None | Some(StudioOrder::Say { .. }));
    let said = app.store(&member.workspace, said).await?;
    loop {
        let mut statements = vec![
            log::append(id, &said, app.now()),
            sql!(
                "INSERT INTO messages SELECT ?1, max(seq), ?2, ?3, ?4 FROM events WHERE session_id = ?1",
                id,
                member.workspace,
                member.id,
                bytes,
            ),
            sql!("UPDATE sessions SET updated_at = ?2 WHERE id = ?1", id, app.now()),
        ];
        statements.extend(reaches_model.then(|| member.direct(id, audience)));
        if !matches!(session.status, SessionStatus::Queued | SessionStatus::Running) {
            statements.extend(app.enqueue(id, &member.id, None, None)?);
        }
        if app.batch_if(log::is_unchanged(&session), [statements, also.to_vec()].concat()).await? {
            return app.announce(&member.workspace, id).await;
        }
        session = app.session_for(member, Action::Steer, id).await?;
        check_kind(&session)?;
    }
}

fn check_kind(session: &Session) -> Result<()> {
    let advice = "This kind of session takes no messages. Start a new session.";
    session.kind.takes_messages().then_some(()).ok_or_else(|| Error::Conflict(advice.into()))
}

async fn check_backlog(app: &App, session: &str, bytes: usize, limit: u32) -> Result<()> {
    let full = sql!(
        "SELECT 1 FROM (SELECT count(*) AS count, total(bytes) AS bytes FROM messages
                        WHERE session_id = ?1 AND seq > (SELECT heard FROM sessions WHERE id = ?1))
         WHERE count >= ?2 OR bytes + ?3 > ?4",
        session,
        limit,
        bytes,
        MAX_UNHEARD_BYTES,
    );
    if app.any(full).await? {
        let advice = "This session has yet to read what was sent before. Wait, or start a new one.";
        return Err(Error::Conflict(advice.into()));
    }
    Ok(())
}

/// Selects the messages after `seq` that no checkpoint has taken in, for [`load`].
pub fn after(session: &str, seq: u32) -> Statement {
    sql!(
        "SELECT seq, body FROM messages JOIN events USING (session_id, seq)
         WHERE session_id = ?1 AND seq > max(?2, (SELECT heard FROM sessions WHERE id = ?1))
         ORDER BY seq",
        session,
        seq,
    )
}

pub async fn load(app: &App, rows: Vec<Row>) -> Result<Vec<FollowUp>> {
    #[derive(Deserialize)]
    struct Stored {
        seq: u32,
        body: Payload,
    }
    #[derive(Deserialize)]
    struct Said {
        #[serde(default)]
        message: Message,
        order: Option<StudioOrder>,
    }

    let mut messages = Vec::new();
    for Stored { seq, body } in decode(rows)? {
        let Said { message, order } = app.load(&body).await?;
        messages.push(FollowUp { seq, message, order });
    }
    Ok(messages)
}
