//! Testing the context sources. Their credentials are on the runners, so each runner is asked.

use axum::Json;
use http::StatusCode;
use reflex_schema::{RunnerSources, SourceTest};

use crate::access::runners::ONLINE_MS;
use crate::access::{Action, Caller};
use crate::db::{list as json, sql};
use crate::ports::Statement;
use crate::web::Input;
use crate::{App, Result};

const MAX_TEST_BYTES: usize = 128 << 10;
const RUNNERS: &str = "workspace_id = ?1 AND role = 'runner' AND removed_at IS NULL";

pub async fn list(app: App, caller: Caller) -> Result<Json<Vec<RunnerSources>>> {
    let admin = caller.may(Action::Administer)?;
    let query = format!(
        r#"SELECT id AS runner_id, name AS runner_name, last_seen_at > ?2 AS "online:bool",
                  sources_test IS NOT NULL AS "testing:bool", sources_tested_at AS tested_at,
                  sources AS "result:json"
           FROM principals WHERE {RUNNERS} ORDER BY name"#
    );
    app.all(sql!(query, admin.workspace, app.now() - ONLINE_MS)).await.map(Json)
}

pub async fn test(app: App, caller: Caller) -> Result<StatusCode> {
    let admin = caller.may(Action::Administer)?;
    let ask = format!("UPDATE principals SET sources_test = 'asked' WHERE {RUNNERS}");
    app.batch(vec![sql!(ask, admin.workspace)]).await?;
    app.wake_runners(&admin.workspace).await;
    Ok(StatusCode::NO_CONTENT)
}

pub async fn report(
    app: App,
    caller: Caller,
    Input(result): Input<SourceTest, MAX_TEST_BYTES>,
) -> Result<StatusCode> {
    let runner = caller.may(Action::RunJobs)?;
    let keep = "UPDATE principals SET sources = ?2, sources_tested_at = ?3,
                    sources_test = nullif(sources_test, 'running') WHERE id = ?1";
    app.batch(vec![sql!(keep, runner.id, json(&result), app.now())]).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Gives a row if the runner is to start a test, and does so only once.
pub fn take_request(runner: &str) -> Statement {
    let take = "UPDATE principals SET sources_test = 'running'
                WHERE id = ?1 AND sources_test = 'asked' RETURNING id";
    sql!(take, runner)
}

pub fn is_requested(runner: &str) -> Statement {
    sql!("SELECT 1 FROM principals WHERE id = ?1 AND sources_test = 'asked'", runner)
}
