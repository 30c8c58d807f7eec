//! How many sessions, rules and runners a workspace has now.

use axum::Json;
use reflex_schema::Metrics;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::access::{Action, Caller};
use crate::db::{decode, sql};
use crate::ports::Row;
use crate::{App, Result};

#[derive(Default, Deserialize)]
struct Totals {
    eval_cases: u32,
    repositories: u32,
}

pub async fn get(app: App, caller: Caller) -> Result<Json<Metrics>> {
    let workspace = caller.may(Action::Read)?.workspace;
    let sessions = sql!("SELECT * FROM session_counts WHERE workspace_id = ?1", workspace);
    let rules = sql!(
        "SELECT status, count(*) AS count FROM rules WHERE workspace_id = ?1 GROUP BY status",
        workspace,
    );
    let totals = sql!(
        "SELECT (SELECT count(*) FROM repositories WHERE workspace_id = ?1) AS repositories,
                coalesce(sum(eval_cases), 0) AS eval_cases
         FROM rules WHERE workspace_id = ?1 AND status != 'removed'",
        workspace,
    );
    let [sessions, rules, totals] = app.each([sessions, rules, totals]).await?;
    let totals: Totals = decode(totals)?.pop().unwrap_or_default();
    let runners = app.runners(&workspace).await?;
    Ok(Json(Metrics {
        sessions: by_status(sessions)?,
        rules: by_status(rules)?,
        eval_cases: totals.eval_cases,
        repositories: totals.repositories,
        runners_online: runners.iter().filter(|runner| runner.online).count() as u32,
    }))
}

/// Fills a struct that has a field for each status.
fn by_status<Counts: Default + serde::Serialize + DeserializeOwned>(
    rows: Vec<Row>,
) -> Result<Counts> {
    #[derive(Deserialize)]
    struct Count {
        status: String,
        count: u32,
    }

    let mut counts = serde_json::to_value(Counts::default())?;
    for Count { status, count } in decode(rows)? {
        counts[status] = Value::from(count);
    }
    Ok(serde_json::from_value(counts)?)
}
