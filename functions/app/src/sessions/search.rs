//! Listing and searching sessions.

use axum::Json;
use reflex_schema::{Role, SessionKind, SessionPage, SessionQuery, SessionStatus, one_line};

use super::{read, search_index, task};
use crate::access::{Action, Caller, Principal};
use crate::db::{self, sql};
use crate::page::Page;
use crate::ports::Statement;
use crate::web::Query;
use crate::{App, Error, Result, text};

const MAX_WORDS: usize = 10;
/// How much of each message, and of all that was said in a session, a search reads.
const MESSAGE_CHARS: usize = 1000;
const SESSION_CHARS: usize = 4000;

/// A guest's few sessions are looked up. Filling their page by a walk would read everyone else's.
const HAS_FEW: &str = "
    SELECT 1 WHERE (SELECT total(count) FROM repository_counts WHERE workspace_id = ?1
                    AND repository_id IN (SELECT value FROM json_each(?2))) < 2000";
const GRANTED_OR_UNROUTED: &str = "
    SELECT session_number FROM session_repositories
    WHERE repository_id IN (SELECT value FROM json_each(?))
    UNION ALL SELECT number FROM sessions WHERE repository_id IS NULL";

pub async fn list(
    app: App,
    caller: Caller,
    Query(query): Query<SessionQuery>,
) -> Result<Json<SessionPage>> {
    find(&app, &caller.may(Action::Read)?, query).await.map(Json)
}

pub async fn find(app: &App, member: &Principal, query: SessionQuery) -> Result<SessionPage> {
    let repository = app.repository_filter(member, query.repository).await?;
    let text = searchable(query.text.as_deref().unwrap_or_default());
    let words: Vec<_> = text.split_whitespace().collect();
    if words.len() > MAX_WORDS {
        return Err(Error::Invalid(format!("Search for at most {MAX_WORDS} words.")));
    }

    // Each table, and its column that holds the session's number.
    let mut tables = Vec::new();
    if repository.is_some() {
        tables.push(("session_repositories AS place", "place.session_number"));
    }
    if !words.is_empty() {
        tables.push(("session_texts AS texts", "texts.session_number"));
    }
    // The first is walked from its newest row until the page is full. SQLite keeps the order of a
    // CROSS JOIN. Left to choose, it would find every match and then sort.
    let few_sessions = query.status.is_some_and(|status| status != SessionStatus::Completed)
        || query.waits_for_me == Some(true)
        || query.parent.is_some()
        || query.rule.is_some();
    let place = if few_sessions { 0 } else { tables.len() };
    tables.insert(place, ("sessions AS item", "item.number"));
    let (first, order) = tables[0];
    let granted = match member.repositories_as(Role::Viewer) {
        Some(granted) if app.any(sql!(HAS_FEW, member.workspace, granted)).await? => Some(granted),
        _ => None,
    };
    let skips_blocks = !words.is_empty() && !few_sessions && granted.is_none();
    let first = if skips_blocks { search_index::by_blocks(first, order) } else { first.into() };
    let joins =
        tables[1..].iter().map(|(table, key)| format!(" CROSS JOIN {table} ON {key} = {order}"));
    let select = read::select(&format!("{first}{}", joins.collect::<String>()));

    let mut page = Page::of(&select, &member.workspace)
        .ordered_by(order)
        .in_sessions(member, "item")
        .filter(&format!("{order} IN ({GRANTED_OR_UNROUTED})"), granted);
    if skips_blocks {
        page = page.in_blocks_with(&words, order);
    }
    for word in words {
        page = page.filter("instr(said, ?) OR instr(texts.summary, ?)", Some(word));
    }
    if query.kind.is_none() {
        page = page.require("kind != 'read'");
    }
    if query.waits_for_me == Some(true) {
        // Lessons also wait for every maintainer, if their own teacher cannot approve them.
        let condition = "status = 'waiting' AND (item.created_by = ? ->> 0
            OR EXISTS (SELECT 1 FROM messages WHERE session_id = item.id AND said_by = ? ->> 0)
            OR proposal_kind = 'lessons' AND (? ->> 1 IS NULL OR item.repository_id IN
                    (SELECT value FROM json_each(? ->> 1)))
               AND (principals.removed_at IS NOT NULL
                    OR principals.role IN ('guest', 'viewer', 'contributor')
                       AND principals.grants ->> item.repository_id IS NOT 'maintainer'))";
        let me = db::list(&(&member.id, member.repositories_as(Role::Maintainer)));
        page = page.filter(condition, Some(me));
    }
    if query.kind != Some(SessionKind::Check) && query.parent.is_none() {
        page = page.require("listed");
    }
    let (sessions, next) = page
        .filter("place.repository_id = ?", repository)
        .filter("status = ?", query.status)
        .filter("kind = ?", query.kind)
        .filter("parent_id = ?", query.parent)
        .filter("item.created_by = ?", query.created_by)
        .filter("rule = ?", query.rule)
        .filter("item.created_at >= ?", query.from.map(db::time))
        .filter("item.created_at < ?", query.to.map(db::time))
        .filter(
            "EXISTS (SELECT 1 FROM spending WHERE session_id = item.id AND model = ?)",
            query.model,
        )
        .read(app, query.cursor, query.limit)
        .await?;
    Ok(SessionPage { sessions, next })
}

/// Names a session that nobody asked for, and leaves it out of lists and counts.
pub fn unlist(session: &str, title: &str) -> Statement {
    let title = text::shorten(&one_line(title), task::MAX_TITLE);
    sql!("UPDATE sessions SET listed = 0, title = ?2 WHERE id = ?1", session, title)
}

pub fn enlist(session: &str) -> Statement {
    sql!("UPDATE sessions SET listed = 1 WHERE id = ?1", session)
}

/// SQLite's own `lower` knows only ASCII.
fn searchable(text: &str) -> String {
    text::shorten(text, MESSAGE_CHARS).to_lowercase()
}

/// Lets a search find the session by something that was said in it.
pub(crate) fn add_text(session: &str, text: &str) -> Statement {
    sql!(
        "INSERT INTO session_texts (session_number, workspace_id, said)
         SELECT number, workspace_id, ?2 FROM sessions WHERE id = ?1
         ON CONFLICT DO UPDATE SET said = substr(said || char(10) || ?2, 1, ?3)",
        session,
        searchable(text),
        SESSION_CHARS,
    )
}

pub(super) fn set_summary(session: &str, summary: &str) -> Statement {
    sql!(
        "UPDATE session_texts SET summary = ?2
         WHERE session_number = (SELECT number FROM sessions WHERE id = ?1)",
        session,
        searchable(summary),
    )
}
