//! What Prometheus and an autoscaler read. It names no repository, person or session.

use axum::Json;
use axum::response::IntoResponse;
use http::header;
use reflex_schema::{Queue, Usage};
use serde::Deserialize;

use super::prometheus::{self, Exposition};
use super::tallies::{ENDED, INTERRUPTED, INTERRUPTIONS, WAIT_BUCKETS_SECONDS, WAITED};
use crate::access::runners::ONLINE_MS;
use crate::access::{Action, Caller};
use crate::db::{decode, only, sql};
use crate::metrics::spending::{ALL_TIME, USAGE};
use crate::ports::Statement;
use crate::{App, Result};

const ENDINGS: [&str; 5] = ["completed", "refused", "rejected", "failed", "cancelled"];

pub async fn queue(app: App, caller: Caller) -> Result<Json<Queue>> {
    let workspace = caller.may(Action::Monitor)?.workspace;
    only(app.batch(vec![queue_query(&app, &workspace)]).await?).map(Json)
}

fn queue_query(app: &App, workspace: &str) -> Statement {
    sql!(
        "SELECT *, queued + running AS depth FROM
             (SELECT count(*) AS queued FROM jobs WHERE state = 'queued' AND workspace_id = ?1),
             (SELECT count(*) AS running FROM jobs WHERE state = 'leased' AND workspace_id = ?1),
             (SELECT count(*) AS runners, coalesce(sum(slots), 0) AS slots
              FROM runner_instances AS instance JOIN principals ON principals.id = runner_id
              WHERE instance.workspace_id = ?1 AND seen_at > ?2 AND removed_at IS NULL)",
        workspace,
        app.now() - ONLINE_MS,
    )
}

#[derive(Deserialize)]
struct Levels {
    oldest_queued_at: Option<i64>,
    waiting: u64,
    effects_due: u64,
    effects_failing: u64,
    effects_given_up: u64,
    prevented: u64,
}

const LEVELS: &str = "SELECT
    (SELECT min(coalesce(queued_at, created_at)) FROM jobs
     WHERE state = 'queued' AND workspace_id = ?1) AS oldest_queued_at,
    (SELECT coalesce(sum(count), 0) FROM session_counts
     WHERE workspace_id = ?1 AND status = 'waiting') AS waiting,
    (SELECT count(*) FROM outbox WHERE due_at <= ?2 AND workspace_id = ?1) AS effects_due,
    (SELECT count(due_at) FROM outbox WHERE workspace_id = ?1 AND error IS NOT NULL) AS effects_failing,
    (SELECT count(finished_at) FROM outbox
     WHERE workspace_id = ?1 AND error IS NOT NULL) AS effects_given_up,
    (SELECT coalesce(sum(count), 0) FROM rule_catches WHERE workspace_id = ?1) AS prevented";

#[derive(Deserialize)]
struct Tally {
    name: String,
    label: String,
    count: u64,
    sum: u64,
}

#[derive(Deserialize)]
struct Model {
    model: String,
    usage: Usage,
}

pub async fn metrics(app: App, caller: Caller) -> Result<impl IntoResponse> {
    let (workspace, now) = (caller.may(Action::Monitor)?.workspace, app.now());
    let models = format!(
        r#"SELECT model, {USAGE} AS "usage:json" FROM spending_sums
           WHERE workspace_id = ?1 AND day = {ALL_TIME} GROUP BY model"#
    );
    let queries = [
        queue_query(&app, &workspace),
        sql!(LEVELS, workspace, now),
        sql!("SELECT * FROM tallies WHERE workspace_id = ?1", workspace),
        sql!(models, workspace),
    ];
    let [queue, levels, tallies, models] = app.each(queries).await?;

    let mut page = Exposition::default();
    page.family("gauge", "build_info", "The server's release.")
        .sample(&[("version", env!("CARGO_PKG_VERSION"))], 1);
    write_levels(&mut page, &only(queue)?, &only(levels)?, now);
    write_tallies(&mut page, &decode(tallies)?);
    write_models(&mut page, &decode(models)?);
    Ok(([(header::CONTENT_TYPE, prometheus::CONTENT_TYPE)], page.text))
}

fn write_levels(page: &mut Exposition, queue: &Queue, levels: &Levels, now: i64) {
    page.gauge("queue_depth", "Jobs that are queued or running.", queue.depth);
    page.family("gauge", "jobs", "Jobs that have not ended.");
    page.sample(&[("state", "queued")], queue.queued);
    page.sample(&[("state", "running")], queue.running);
    let waited = levels.oldest_queued_at.map_or(0, |since| (now - since).max(0)) as f64 / 1000.0;
    page.gauge("oldest_queued_job_seconds", "How long the oldest queued job has waited.", waited);
    page.gauge("runners", "Runner processes that are online.", queue.runners);
    page.gauge("runner_slots", "Jobs that those runners can work on at once.", queue.slots);
    page.gauge("sessions_waiting", "Sessions that wait for a person.", levels.waiting);
    page.family("gauge", "effects", "Calls to forges and Slack that are behind.");
    page.sample(&[("state", "due")], levels.effects_due);
    page.sample(&[("state", "failing")], levels.effects_failing);
    page.sample(&[("state", "given_up")], levels.effects_given_up);
    page.family("counter", "mistakes_prevented_total", "Violations that were caught and fixed.")
        .sample(&[], levels.prevented);
}

/// Every series starts at 0, so that its first increase counts as one.
fn write_tallies(page: &mut Exposition, tallies: &[Tally]) {
    let count = |name: &str, label: &str| {
        tallies.iter().find(|it| it.name == name && it.label == label).map_or(0, |it| it.count)
    };
    page.family("counter", "sessions_ended_total", "Times that a session has ended.");
    for status in ENDINGS {
        page.sample(&[("status", status)], count(ENDED, status));
    }
    page.family("counter", "jobs_interrupted_total", "Jobs that a runner left unfinished.");
    for cause in INTERRUPTIONS {
        page.sample(&[("cause", cause)], count(INTERRUPTED, cause));
    }

    page.family("histogram", "job_wait_seconds", "How long jobs were queued before a claim.");
    let mut claims = 0;
    for bound in WAIT_BUCKETS_SECONDS.iter().map(u32::to_string).chain(["+Inf".to_owned()]) {
        claims += count(WAITED, &bound);
        page.part("_bucket", &[("le", bound.as_str())], claims);
    }
    let waited_ms: u64 = tallies.iter().filter(|it| it.name == WAITED).map(|it| it.sum).sum();
    page.part("_sum", &[], waited_ms as f64 / 1000.0);
    page.part("_count", &[], claims);
}

fn write_models(page: &mut Exposition, models: &[Model]) {
    page.family("counter", "model_tokens_total", "Tokens that models have read and written.");
    for Model { model, usage } in models {
        for (kind, tokens) in [
            ("input", usage.input_tokens),
            ("cache_read", usage.cache_read_tokens),
            ("cache_write", usage.cache_write_tokens),
            ("output", usage.output_tokens),
        ] {
            page.sample(&[("model", model.as_str()), ("kind", kind)], tokens);
        }
    }
    page.family("counter", "model_cost_usd_total", "What models with a known price have cost.");
    for Model { model, usage } in models {
        page.sample(&[("model", model.as_str())], usage.usd);
    }
}
