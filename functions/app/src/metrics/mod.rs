//! Numbers about a workspace. Each is summed from rows that are written with the events behind
//! them, and that can be listed.

pub mod branches;
pub mod budgets;
pub mod catches;
pub mod counts;
pub mod spending;
pub mod trends;

use reflex_schema::{Role, Timestamp};

use crate::access::Principal;
use crate::db::{self, sql};
use crate::page::Page;
use crate::{App, DAY_MS, Result};

/// The session, person and time that a runner's events are counted for.
pub struct Account<'a> {
    pub workspace: &'a str,
    pub session: &'a str,
    pub person: &'a str,
    pub at: Timestamp,
}

/// The start of the day, in UTC.
fn day_of(time: Timestamp) -> Timestamp {
    db::time(time) / DAY_MS * DAY_MS
}

/// SQL for the id of the session's repository that is called `name`. If it has been renamed since
/// the job was leased, the session's first.
pub fn repository_called(name: &str) -> String {
    format!(
        "coalesce((SELECT id FROM session_repositories JOIN repositories ON id = repository_id
                   WHERE session_number = sessions.number AND name = {name}),
                  sessions.repository_id)"
    )
}

/// A guest's rows are looked up while they are fewer than this, and sorted.
const FEW_ROWS: u32 = 500;

impl App {
    /// The start of a list of `table`'s rows between two days, in `repository` or in all that the
    /// reader sees. `select` calls the table `item`, and has `{table}` in place of its name.
    async fn list_by_day(
        &self,
        reader: &Principal,
        (table, select): (&str, &str),
        (from, to): (Option<Timestamp>, Option<Timestamp>),
        repository: Option<&str>,
    ) -> Result<Page> {
        // What routing spends is in no repository.
        let granted = format!(
            "SELECT number FROM {table} WHERE repository_id IN (SELECT value FROM json_each(?))
             UNION ALL SELECT number FROM {table} WHERE repository_id IS NULL"
        );
        // Filling a page of few rows by a walk would read everyone else's.
        let mut few = reader.repositories_as(Role::Viewer).filter(|_| repository.is_none());
        if few.is_some()
            && self.any(sql!(format!("{granted} LIMIT 1 OFFSET {FEW_ROWS}"), few)).await?
        {
            few = None;
        }
        let index = match (repository, &few) {
            (Some(_), _) => format!("INDEXED BY {table}_by_repository"),
            (None, Some(_)) => "NOT INDEXED".to_owned(),
            (None, None) => format!("INDEXED BY {table}_by_day"),
        };
        let select = select.replace("{table}", &format!("{table} AS item {index}"));
        Ok(Page::of(&select, &reader.workspace)
            .ordered_by_day(table)
            .filter(&format!("item.number IN ({granted})"), few)
            .filter("item.repository_id = ?", repository)
            .filter("item.day >= ?", from.map(day_of))
            .filter("item.day <= ?", to.map(day_of))
            .in_sessions(reader, "sessions"))
    }
}
