//! The audit log. An entry is written in the batch of what it records, and is never changed.

use axum::Json;
use reflex_schema::{AuditPage, AuditQuery};

use super::{Action, Caller, Principal};
use crate::db::{self, sql};
use crate::page::Page;
use crate::ports::Statement;
use crate::web::Query;
use crate::{App, Result, text};

const MAX_SUBJECT: usize = 200;
const MAX_DETAIL: usize = 10_000;

const SELECT: &str = "
    SELECT item.number, at, actor_id, name AS actor_name, via, action, subject, detail
    FROM audit AS item CROSS JOIN principals ON principals.id = actor_id";

pub async fn list(
    app: App,
    caller: Caller,
    Query(query): Query<AuditQuery>,
) -> Result<Json<AuditPage>> {
    let admin = caller.may(Action::Administer)?;
    let words = query.text.map(|words| text::shorten(words.trim(), MAX_SUBJECT));
    let (entries, next) = Page::of(SELECT, &admin.workspace)
        .filter("actor_id = ?", query.actor)
        .filter("instr(action || '.', ? || '.') = 1", query.action)
        .filter("instr(lower(action || ' ' || subject || ' ' || detail), lower(?))", words)
        .filter("at >= ?", query.from.map(db::time))
        .filter("at < ?", query.to.map(db::time))
        .read(&app, query.cursor, query.limit)
        .await?;
    Ok(Json(AuditPage { entries, next }))
}

impl App {
    /// `action` is like `member.removed`, and `subject` is a name or a session's id. Neither it nor
    /// `detail` may hold a secret.
    pub(crate) fn audit(
        &self,
        by: &Principal,
        action: &'static str,
        subject: &str,
        detail: &str,
    ) -> Statement {
        self.audit_as(&by.id, by.via.as_deref(), action, subject, detail)
    }

    /// For a member whom the same batch adds.
    pub(super) fn audit_as(
        &self,
        member: &str,
        via: Option<&str>,
        action: &'static str,
        subject: &str,
        detail: &str,
    ) -> Statement {
        sql!(
            "INSERT INTO audit (workspace_id, at, actor_id, via, action, subject, detail)
             SELECT workspace_id, ?2, id, ?3, ?4, ?5, ?6 FROM principals WHERE id = ?1",
            member,
            self.now(),
            via,
            action,
            text::shorten(subject, MAX_SUBJECT),
            text::shorten(detail, MAX_DETAIL),
        )
    }
}
