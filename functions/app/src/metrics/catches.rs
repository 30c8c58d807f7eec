//! Mistakes prevented: in sessions, and on laptops and in CI that report them.

use axum::Json;
use http::StatusCode;
use reflex_schema::{Breach, CatchPage, CatchQuery, CatchReport, CatchSource, Sighting, Timestamp};
use serde_json::json;

use super::{Account, day_of, repository_called};
use crate::access::{Action, Caller, Principal, hash};
use crate::db::{self, sql};
use crate::ports::Statement;
use crate::web::{Input, Query};
use crate::{App, DAY_MS, Error, Result, text};

const MAX_REPORTED: usize = 1000;
/// Keeps a statement's parameter under D1's 2 MB.
const ROWS_PER_STATEMENT: usize = 200;
/// How long a change may go without a run of CI, and its repair still count.
const SIGHTING_MS: i64 = 30 * DAY_MS;

const SELECT: &str = "
    SELECT item.number, at, item.rule, item.repository_id, repositories.name AS repository_name,
           item.source, principals.name AS \"by\", session_id, title AS session_title, path, line
    FROM {table}
    CROSS JOIN repositories ON repositories.id = item.repository_id
    CROSS JOIN principals ON principals.id = person_id
    LEFT JOIN sessions ON sessions.id = session_id";

const INSERT: &str = "INSERT OR IGNORE INTO catches
    (workspace_id, day, at, person_id, repository_id, rule, fingerprint, source, session_id, path, line)";

pub async fn list(
    app: App,
    caller: Caller,
    Query(query): Query<CatchQuery>,
) -> Result<Json<CatchPage>> {
    let reader = caller.may(Action::Read)?;
    let repository = app.repository_filter(&reader, query.repository).await?;
    let select = match query.rule {
        Some(_) => SELECT.replace("{table}", "catches AS item INDEXED BY catches_by_rule"),
        None => SELECT.to_owned(),
    };
    let (catches, next) = app
        .list_by_day(&reader, ("catches", &select), (query.from, query.to), repository.as_deref())
        .await?
        .in_repositories(&reader, "item.repository_id")
        .filter("item.rule = ?", query.rule)
        .read(&app, query.cursor, query.limit)
        .await?;
    Ok(Json(CatchPage { catches, next }))
}

/// Counts the breaches of `prevented` events, each with its repository's name.
pub fn record(account: &Account, prevented: &[(&str, &Breach, CatchSource)]) -> Vec<Statement> {
    let insert = format!(
        "{INSERT} SELECT workspace_id, ?2, ?3, ?4, {}, value ->> 1, value ->> 2, value ->> 5, ?1,
                         value ->> 3, value ->> 4
                  FROM sessions, json_each(?5) WHERE sessions.id = ?1",
        repository_called("value ->> 0"),
    );
    let row = |(repository, breach, source): &(&str, &Breach, CatchSource)| {
        json!([
            text::shorten(repository, 100),
            text::shorten(&breach.rule, 100),
            // The same line in two files is two mistakes.
            hash(&format!("{}\0{}", breach.path, breach.fingerprint)),
            text::shorten(&breach.path, 1000),
            breach.line,
            source,
        ])
    };
    let statement = |chunk: &[(&str, &Breach, CatchSource)]| {
        let rows = db::list(&chunk.iter().map(row).collect::<Vec<_>>());
        sql!(&insert, account.session, day_of(account.at), account.at, account.person, rows)
    };
    prevented.chunks(ROWS_PER_STATEMENT).map(statement).collect()
}

pub async fn report(
    app: App,
    caller: Caller,
    Input(report): Input<CatchReport>,
) -> Result<StatusCode> {
    let member = caller.may(Action::ReportCatches)?;
    let (CatchReport::Laptop { repository, fixed: sightings }
    | CatchReport::Ci { repository, open: sightings, .. }) = &report;
    check(sightings)?;
    let repository = app.repository_for(&member, Action::ReportCatches, repository).await?.id;
    let reporter = Reporter { by: &member, repository: &repository, now: app.now() };
    let statements = match &report {
        CatchReport::Laptop { fixed, .. } => {
            let rows = "(SELECT value ->> 'rule' AS rule, value ->> 'fingerprint' AS fingerprint
                         FROM json_each(?6))";
            vec![reporter.count("laptop", rows, &[&db::list(fixed)])]
        }
        CatchReport::Ci { change, open, clean, .. } => {
            reporter.on_change(text::line("change", change, 255)?, open, clean)
        }
    };
    app.batch(statements).await?;
    Ok(StatusCode::NO_CONTENT)
}

pub struct Reporter<'a> {
    pub by: &'a Principal,
    pub repository: &'a str,
    pub now: Timestamp,
}

impl Reporter<'_> {
    /// Counts what was last seen open on `change` of the rules that are now `clean`.
    pub fn on_change(&self, change: &str, open: &[Sighting], clean: &[String]) -> Vec<Statement> {
        let repaired = "sightings WHERE repository_id = ?5 AND change = ?6
                        AND rule IN (SELECT value FROM json_each(?7))";
        let forget = "DELETE FROM sightings WHERE repository_id = ?1 AND change = ?2";
        vec![
            self.count("ci", repaired, &[change, &db::list(&clean)]),
            sql!(forget, self.repository, change),
            sql!(
                "INSERT OR IGNORE INTO sightings
                 SELECT ?1, ?2, value ->> 'rule', value ->> 'fingerprint', ?4, ?5
                 FROM json_each(?3)",
                self.repository,
                change,
                db::list(&open),
                self.by.workspace,
                self.now + SIGHTING_MS,
            ),
        ]
    }

    fn count(&self, source: &str, rows: &str, further: &[&str]) -> Statement {
        let Self { by, repository, now } = self;
        let insert = format!(
            "{INSERT} SELECT ?1, ?2, ?3, ?4, ?5, rule, fingerprint, '{source}', NULL, NULL, NULL
                      FROM {rows}"
        );
        let mut statement = sql!(insert, by.workspace, day_of(*now), now, by.id, repository);
        statement.params.extend(further.iter().map(db::param));
        statement
    }
}

fn check(sightings: &[Sighting]) -> Result<()> {
    if sightings.len() > MAX_REPORTED {
        return Err(Error::Invalid(format!("Report at most {MAX_REPORTED} violations at a time.")));
    }
    sightings.iter().try_for_each(|Sighting { rule, fingerprint }| {
        text::line("rule", rule, 100).and(text::line("fingerprint", fingerprint, 64)).map(drop)
    })
}
