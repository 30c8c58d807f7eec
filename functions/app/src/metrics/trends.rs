//! Catches, deliveries and cost over a range of days. Each query reads only that range, and
//! where it can, sums that are kept by day.

use axum::Json;
use reflex_schema::{
    CostTrend, DayCount, DayDeliveries, DayUsage, DeliveryTrend, NamedCount, PreventedTrend, Role,
    RuleCount, Timestamp, TrendQuery, Trends, Usage,
};
use serde::Deserialize;

use super::day_of;
use super::spending::{TOKENS, USAGE};
use crate::access::{Action, Caller};
use crate::db::{decode, list, only, sql};
use crate::web::Query;
use crate::{App, DAY_MS, Error, Result};

const DEFAULT_DAYS: i64 = 30;
const MAX_DAYS: i64 = 366;

const IN_RANGE: &str = "workspace_id = ?1 AND day BETWEEN ?2 AND ?3
    AND (?4 IS NULL OR repository_id IN (SELECT value FROM json_each(?4)))";

#[derive(Deserialize)]
struct Delivered {
    day: Timestamp,
    drafts: u32,
    /// A JSON list. Parsing it straight into numbers takes a fraction of the time.
    durations: String,
}

#[derive(Deserialize)]
struct MostCaught {
    by_rule: Vec<RuleCount>,
    by_repository: Vec<NamedCount>,
}

pub async fn get(
    app: App,
    caller: Caller,
    Query(query): Query<TrendQuery>,
) -> Result<Json<Trends>> {
    let reader = caller.may(Action::Read)?;
    let to = day_of(query.to.unwrap_or_else(|| app.now()));
    let from = day_of(query.from.unwrap_or(to - (DEFAULT_DAYS - 1) * DAY_MS));
    if !(0..MAX_DAYS * DAY_MS).contains(&(to - from)) {
        return Err(Error::Invalid(format!(
            "From `from` to `to` must be 1 to {MAX_DAYS} days, in milliseconds since 1970."
        )));
    }
    let repositories = match app.repository_filter(&reader, query.repository).await? {
        Some(repository) => Some(list(&[repository])),
        None => reader.repositories_as(Role::Viewer),
    };
    let queries = [
        format!("SELECT day, sum(count) AS count FROM daily_catches WHERE {IN_RANGE} GROUP BY day"),
        most_caught(),
        format!(
            r#"SELECT day, sum(draft) AS drafts, json_group_array(duration_ms) AS durations
               FROM branches INDEXED BY delivery_times
               WHERE {IN_RANGE} AND duration_ms IS NOT NULL GROUP BY day"#
        ),
        format!(
            r#"SELECT day, {USAGE} AS "usage:json" FROM spending_sums WHERE {IN_RANGE} GROUP BY day"#
        ),
        most_spent("person_id", "(SELECT name FROM principals WHERE id = person_id)"),
        most_spent("repository_id", "(SELECT name FROM repositories WHERE id = repository_id)"),
        most_spent("model", "model"),
    ];
    let queries = queries.map(|query| sql!(query, reader.workspace, from, to, repositories));
    let [caught, most_caught, delivered, spent, by_person, spent_in, by_model] =
        app.each(queries).await?;

    let caught: Vec<DayCount> = decode(caught)?;
    let MostCaught { by_rule, by_repository } = only(most_caught)?;
    let spent: Vec<DayUsage> = decode(spent)?;
    let mut spent_in_all = Usage::default();
    spent.iter().for_each(|day| spent_in_all += day.usage);
    Ok(Json(Trends {
        from,
        to,
        prevented: PreventedTrend {
            total: caught.iter().map(|day| day.count).sum(),
            by_day: caught,
            by_rule,
            by_repository,
        },
        deliveries: deliveries(decode(delivered)?)?,
        cost: CostTrend {
            total: spent_in_all,
            by_day: spent,
            by_person: decode(by_person)?,
            by_repository: decode(spent_in)?,
            by_model: decode(by_model)?,
        },
    }))
}

/// Selects a [`MostCaught`]. Grouping the range's rows is most of the work, so it is done once.
fn most_caught() -> String {
    format!(
        r#"WITH caught AS MATERIALIZED (
               SELECT repository_id, rule, sum(count) AS count FROM daily_catches WHERE {IN_RANGE}
               GROUP BY rule, repository_id)
           SELECT (
               SELECT json_group_array(json_object(
                   'rule', rule, 'count', count, 'repository_id', repository_id,
                   'repository_name', (SELECT name FROM repositories WHERE id = top.repository_id),
                   'statement', (SELECT statement FROM rules
                                 WHERE repository_id = top.repository_id AND id = top.rule)))
               FROM (SELECT * FROM caught ORDER BY count DESC, rule LIMIT 100) AS top
           ) AS "by_rule:json", (
               SELECT json_group_array(json_object('id', id, 'name', name, 'count', count))
               FROM (SELECT id, name, count FROM (
                         SELECT repository_id, sum(count) AS count FROM caught GROUP BY 1)
                     JOIN repositories ON id = repository_id ORDER BY count DESC, name LIMIT 100)
           ) AS "by_repository:json""#
    )
}

fn most_spent(column: &str, name: &str) -> String {
    format!(
        r#"SELECT {column} AS id, {name} AS name, {USAGE} AS "usage:json" FROM spending_sums
           WHERE {IN_RANGE} AND {column} != '' GROUP BY {column}
           ORDER BY sum(nano_usd) DESC, sum({TOKENS}) DESC LIMIT 100"#
    )
}

fn deliveries(days: Vec<Delivered>) -> Result<DeliveryTrend> {
    let (mut all, mut by_day) = (Vec::new(), Vec::new());
    for Delivered { day, durations, .. } in &days {
        let mut durations: Vec<u64> = serde_json::from_str(durations)?;
        let (day, count) = (*day, durations.len() as u32);
        let median_ms = percentile(&mut durations, 50);
        by_day.extend(median_ms.map(|median_ms| DayDeliveries { day, count, median_ms }));
        all.append(&mut durations);
    }
    Ok(DeliveryTrend {
        by_day,
        total: all.len() as u32,
        drafts: days.iter().map(|day| day.drafts).sum(),
        median_ms: percentile(&mut all, 50),
        p90_ms: percentile(&mut all, 90),
    })
}

/// By nearest rank, so that it is a time that some delivery really took.
fn percentile(times: &mut [u64], percent: usize) -> Option<u64> {
    let place = (times.len() * percent).div_ceil(100).checked_sub(1)?;
    Some(*times.select_nth_unstable(place).1)
}
