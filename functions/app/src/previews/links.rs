//! Share links: a preview for people who have no account.

use axum::Json;
use http::StatusCode;
use reflex_schema::{NewShareLink, Pass, PassHolder, ShareLink, Timestamp};
use serde::Deserialize;

use crate::access::reach::Audience;
use crate::access::{Action, Caller, Principal};
use crate::db::sql;
use crate::ports::Statement;
use crate::web::{Input, Path, Site};
use crate::{App, Error, Result};

const DEFAULT_MINUTES: u32 = 7 * 24 * 60;
const MAX_MINUTES: u32 = 30 * 24 * 60;
const MAX_LINKS: u32 = 50;

/// A link shows anyone what the session made of the sources that it has read.
pub(super) fn may_share(member: &Principal, audience: &Audience) -> Result<()> {
    let action = if audience.is_restricted() { Action::ShareRestricted } else { Action::Steer };
    member.may_in_session(action, audience)
}

pub async fn list(
    app: App,
    site: Site,
    caller: Caller,
    Path(session): Path,
) -> Result<Json<Vec<ShareLink>>> {
    #[derive(Deserialize)]
    struct Stored {
        id: String,
        maker: String,
        name: String,
        created_at: Timestamp,
        expires_at: Timestamp,
    }

    let member = caller.may(Action::Steer)?;
    app.session_for(&member, Action::Steer, &session).await?;
    let query = sql!(
        "SELECT link.id, link.created_by AS maker, name, link.created_at, link.expires_at
         FROM share_links AS link JOIN principals ON principals.id = link.created_by
         WHERE session_id = ?1 AND link.expires_at > ?2 ORDER BY link.rowid DESC",
        session,
        app.now(),
    );
    let stored = app.all(query).await?;
    let place = app.preview_place(&site).ok();
    let link = |Stored { id, maker, name, created_at, expires_at }| {
        // With another's link, someone would keep a way in after losing their own access.
        let place = place.as_ref().filter(|_| maker == member.id);
        let url = place.map(|place| place.entrance(&pass(&session, &id, expires_at)));
        ShareLink { id, url, created_by: name, created_at, expires_at }
    };
    Ok(Json(stored.into_iter().map(link).collect()))
}

pub async fn create(
    app: App,
    site: Site,
    caller: Caller,
    Path(session): Path,
    Input(new): Input<NewShareLink>,
) -> Result<(StatusCode, Json<ShareLink>)> {
    let member = caller.may(Action::Steer)?;
    let (_, audience) = app.session_and_audience(&member, Action::Steer, &session).await?;
    may_share(&member, &audience)?;
    let minutes = new.minutes.unwrap_or(DEFAULT_MINUTES);
    if !(1..=MAX_MINUTES).contains(&minutes) {
        return Err(Error::Invalid(format!("`minutes` must be from 1 to {MAX_MINUTES}.")));
    }
    let (id, now) = (app.new_id("share"), app.now());
    let expires_at = now + i64::from(minutes) * 60_000;
    let url = Some(app.preview_place(&site)?.entrance(&pass(&session, &id, expires_at)));
    let has_room = sql!(
        "(SELECT count(*) FROM share_links WHERE session_id = ?1 AND expires_at > ?2) < ?3",
        session,
        now,
        MAX_LINKS,
    );
    let statements = vec![
        sql!("DELETE FROM share_links WHERE session_id = ?1 AND expires_at <= ?2", session, now),
        sql!(
            "INSERT INTO share_links VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
            id,
            member.workspace,
            session,
            member.id,
            now,
            expires_at,
        ),
        app.audit(&member, "share_link.made", &session, &format!("{id}, for {minutes} min")),
    ];
    if !app.batch_if(has_room, statements).await? {
        let full = format!("The session has {MAX_LINKS} share links. Revoke one first.");
        return Err(Error::Conflict(full));
    }
    let link = ShareLink { id, url, created_by: member.name, created_at: now, expires_at };
    Ok((StatusCode::CREATED, Json(link)))
}

pub async fn revoke(
    app: App,
    caller: Caller,
    Path((session, id)): Path<(String, String)>,
) -> Result<StatusCode> {
    let member = caller.may(Action::Steer)?;
    app.session_for(&member, Action::Steer, &session).await?;
    let exists =
        sql!("EXISTS (SELECT 1 FROM share_links WHERE id = ?1 AND session_id = ?2)", id, session);
    let statements = vec![
        sql!("DELETE FROM share_links WHERE id = ?1", id),
        app.audit(&member, "share_link.revoked", &session, &id),
    ];
    let revoked = app.batch_if(exists, statements).await?;
    revoked.then_some(StatusCode::NO_CONTENT).ok_or(Error::NotFound("share link"))
}

/// Ends every link that a member has made.
pub fn revoke_from(member: &str) -> Statement {
    sql!("DELETE FROM share_links WHERE created_by = ?1", member)
}

fn pass(session: &str, link: &str, expires_at: Timestamp) -> Pass {
    Pass { session: session.to_owned(), holder: PassHolder::Link(link.to_owned()), expires_at }
}
