//! The branches that sessions have pushed. Build's are deliveries, and have a duration.

use axum::Json;
use reflex_schema::{Delivery, DeliveryPage, DeliveryQuery, Published};
use serde_json::{Value, json};

use super::{Account, day_of, repository_called};
use crate::access::{Action, Caller};
use crate::db::{self, sql};
use crate::ports::Statement;
use crate::web::Query;
use crate::{App, Result, text};

const SELECT: &str = r#"
    SELECT item.number, at, duration_ms, session_id, title AS session_title, item.repository_id,
           name AS repository_name, branch, commit_id AS "commit", draft AS "draft:bool"
    FROM {table}
    CROSS JOIN sessions ON sessions.id = session_id
    CROSS JOIN repositories ON repositories.id = item.repository_id"#;

pub async fn list(
    app: App,
    caller: Caller,
    Query(query): Query<DeliveryQuery>,
) -> Result<Json<DeliveryPage>> {
    let reader = caller.may(Action::Read)?;
    let repository = app.repository_filter(&reader, query.repository).await?;
    let (deliveries, next) = app
        .list_by_day(&reader, ("branches", SELECT), (query.from, query.to), repository.as_deref())
        .await?
        .require("duration_ms IS NOT NULL")
        .read(&app, query.cursor, query.limit)
        .await?;
    Ok(Json(DeliveryPage { deliveries, next }))
}

pub fn record_deliveries(account: &Account, deliveries: &[&Delivery]) -> Statement {
    let rows = deliveries.iter().map(|delivery| {
        let draft = !delivery.draft_reasons.is_empty();
        row(&delivery.repository, &delivery.branch, &delivery.commit, draft)
    });
    record(account, rows.collect())
}

/// A branch of repository memory.
pub fn record_published(account: &Account, published: &Published) -> Statement {
    record(account, vec![row("", &published.branch, &published.commit, false)])
}

fn row(repository: &str, branch: &str, commit: &str, draft: bool) -> Value {
    let [repository, branch, commit] =
        [repository, branch, commit].map(|it| text::shorten(it, 255));
    json!([repository, branch, commit, draft])
}

/// A later push moves the branch, and leaves its time as it was.
fn record(account: &Account, rows: Vec<Value>) -> Statement {
    let insert = format!(
        "INSERT INTO branches (workspace_id, day, at, duration_ms, session_id, repository_id, branch,
                               commit_id, draft)
         SELECT workspace_id, ?2, ?3, iif(kind = 'build', max(?3 - created_at, 0), NULL), ?1, {},
                value ->> 1, value ->> 2, value ->> 3
         FROM sessions, json_each(?4) WHERE sessions.id = ?1 AND repository_id IS NOT NULL
         ON CONFLICT DO UPDATE
         SET branch = excluded.branch, commit_id = excluded.commit_id, draft = excluded.draft",
        repository_called("value ->> 0"),
    );
    sql!(insert, account.session, day_of(account.at), account.at, db::list(&rows))
}
