//! How many sessions, rules and runners a workspace has now.

use axum::Json;
use reflex_schema::{Metrics, Role};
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
    let reader = caller.may(Action::Read)?;
    let (workspace, granted) = (&reader.workspace, reader.repositories_as(Role::Viewer));
    let sessions = match granted {
        None => sql!("SELECT * FROM session_counts WHERE workspace_id = ?1", workspace),
        Some(_) => sql!(
            "SELECT status, sum(count) AS count FROM repository_counts WHERE workspace_id = ?1
             AND repository_id IN (SELECT value FROM json_each(?2)) GROUP BY status",
            workspace,
            granted,
        ),
    };
    let seen = |column: &str| {
        format!(
            "workspace_id = ?1 AND (?2 IS NULL OR {column} IN (SELECT value FROM json_each(?2)))"
        )
    };
    let (repositories, rules) = (seen("id"), seen("repository_id"));
    let totals = format!(
        "SELECT (SELECT count(*) FROM repositories WHERE {repositories}) AS repositories,
                coalesce(sum(eval_cases), 0) AS eval_cases
         FROM rules WHERE {rules} AND status NOT IN ('removed', 'proposed', 'rejected')"
    );
    let rules =
        format!("SELECT status, count(*) AS count FROM rules WHERE {rules} GROUP BY status");
    let [rules, totals] = [rules, totals].map(|query| sql!(query, workspace, granted));
    let [sessions, rules, totals] = app.each([sessions, rules, totals]).await?;
    let totals: Totals = decode(totals)?.pop().unwrap_or_default();
    let runners = app.runners(workspace).await?;
    Ok(Json(Metrics {
        sessions: by_status(sessions)?,
        rules: by_status(rules)?,
        eval_cases: totals.eval_cases,
        repositories: totals.repositories,
        runners_online: runners.iter().map(|runner| runner.instances).sum(),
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
