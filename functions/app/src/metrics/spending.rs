//! What models have used, summed by day, session, phase, model and person.

use axum::Json;
use reflex_schema::{Phase, SpendingPage, SpendingQuery, Usage};
use serde_json::json;

use super::{Account, day_of};
use crate::access::{Action, Caller};
use crate::db::{self, sql};
use crate::ports::Statement;
use crate::web::Query;
use crate::{App, Result, text};

/// Far above what a model reports, and low enough that sums stay exact in SQL.
const MAX_AMOUNT: u64 = 1 << 40;
const MAX_TURNS: u32 = 1 << 16;

/// An aggregate over rows of `spending` or `spending_sums`, which gives a [`Usage`] as JSON.
pub const USAGE: &str = "json_object(
    'turns', coalesce(sum(turns), 0), 'input_tokens', coalesce(sum(input_tokens), 0),
    'cache_read_tokens', coalesce(sum(cache_read_tokens), 0),
    'cache_write_tokens', coalesce(sum(cache_write_tokens), 0),
    'output_tokens', coalesce(sum(output_tokens), 0),
    'estimated', json(iif(max(estimated), 'true', 'false')),
    'duration_ms', coalesce(sum(duration_ms), 0), 'usd', total(nano_usd) / 1e9,
    'unpriced_turns', coalesce(sum(unpriced_turns), 0))";

/// The `day` under which `spending_sums` holds each model's total.
pub const ALL_TIME: i64 = -1;

pub const TOKENS: &str = "input_tokens + cache_read_tokens + cache_write_tokens + output_tokens";

pub async fn list(
    app: App,
    caller: Caller,
    Query(query): Query<SpendingQuery>,
) -> Result<Json<SpendingPage>> {
    let reader = caller.may(Action::Read)?;
    let repository = app.repository_filter(&reader, query.repository).await?;
    let select = format!(
        r#"SELECT item.number, day, session_id, title AS session_title, phase, model, person_id,
                  principals.name AS person_name, item.repository_id,
                  repositories.name AS repository_name,
                  (SELECT {USAGE} FROM spending WHERE number = item.number) AS "usage:json"
           FROM {{table}}
           CROSS JOIN sessions ON sessions.id = session_id
           CROSS JOIN principals ON principals.id = person_id
           LEFT JOIN repositories ON repositories.id = item.repository_id"#
    );
    let (spending, next) = app
        .list_by_day(&reader, ("spending", &select), (query.from, query.to), repository.as_deref())
        .await?
        .filter("person_id = ?", query.person)
        .filter("model = ?", query.model)
        .read(&app, query.cursor, query.limit)
        .await?;
    Ok(Json(SpendingPage { spending, next }))
}

/// Adds the `spent` events of one batch.
pub fn record(account: &Account, spent: &[(Phase, &str, Usage)]) -> [Statement; 2] {
    let rows = spent.iter().map(|(phase, model, usage)| {
        let amount = |amount: u64| amount.min(MAX_AMOUNT);
        json!([
            phase,
            text::shorten(model, 200),
            usage.turns.min(MAX_TURNS),
            amount(usage.input_tokens),
            amount(usage.cache_read_tokens),
            amount(usage.cache_write_tokens),
            amount(usage.output_tokens),
            usage.estimated,
            amount(usage.duration_ms),
            amount((usage.usd * 1e9).round() as u64),
            usage.unpriced_turns.min(MAX_TURNS),
        ])
    });
    const AMOUNTS: &str = "value ->> 2, value ->> 3, value ->> 4, value ->> 5, value ->> 6,
                           value ->> 7, value ->> 8, value ->> 9, value ->> 10";
    const ADD: &str = "ON CONFLICT DO UPDATE SET turns = turns + excluded.turns,
        input_tokens = input_tokens + excluded.input_tokens,
        cache_read_tokens = cache_read_tokens + excluded.cache_read_tokens,
        cache_write_tokens = cache_write_tokens + excluded.cache_write_tokens,
        output_tokens = output_tokens + excluded.output_tokens,
        estimated = estimated OR excluded.estimated,
        duration_ms = duration_ms + excluded.duration_ms,
        nano_usd = nano_usd + excluded.nano_usd,
        unpriced_turns = unpriced_turns + excluded.unpriced_turns";
    let each = format!(
        "INSERT INTO spending (workspace_id, day, session_id, person_id, repository_id, phase, model,
             turns, input_tokens, cache_read_tokens, cache_write_tokens, output_tokens, estimated,
             duration_ms, nano_usd, unpriced_turns)
         SELECT ?1, ?2, ?3, ?4, (SELECT repository_id FROM sessions WHERE id = ?3),
                value ->> 0, value ->> 1, {AMOUNTS}
         FROM json_each(?5) WHERE true {ADD}"
    );
    // A row keeps the repository that it began with, so the sums take it from there.
    let sums = format!(
        "INSERT INTO spending_sums
         SELECT ?1, iif(daily, ?2, {ALL_TIME}), iif(daily, coalesce((
                    SELECT repository_id FROM spending WHERE session_id = ?3 AND day = ?2
                    AND phase = value ->> 0 AND model = value ->> 1 AND person_id = ?4), ''), ''),
                iif(daily, ?4, ''), value ->> 1, {AMOUNTS}
         FROM json_each(?5), (SELECT 1 AS daily UNION ALL SELECT 0) WHERE true {ADD}"
    );
    let (day, rows) = (day_of(account.at), db::list(&rows.collect::<Vec<_>>()));
    [each, sums].map(|it| sql!(it, account.workspace, day, account.session, account.person, rows))
}
