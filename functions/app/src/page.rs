//! Lists that come in pages, newest first.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::db::{param, sql};
use crate::ports::Statement;
use crate::{App, Error, Result};

/// How many items a page holds.
pub fn limit(asked: Option<u32>) -> Result<usize> {
    match asked.unwrap_or(50) {
        limit @ 1..=200 => Ok(limit as usize),
        _ => Err(Error::Invalid("`limit` must be from 1 to 200.".into())),
    }
}

/// The items, and the next page's cursor. `query` gives each its `number`, and one more than `limit`.
pub async fn read<T: DeserializeOwned>(
    app: &App,
    query: Statement,
    limit: usize,
) -> Result<(Vec<T>, Option<u32>)> {
    #[derive(Deserialize)]
    struct Numbered<T> {
        number: u32,
        #[serde(flatten)]
        item: T,
    }

    let rows: Vec<Numbered<T>> = app.all(query).await?;
    let next = (rows.len() > limit).then(|| rows[limit - 1].number);
    Ok((rows.into_iter().take(limit).map(|row| row.item).collect(), next))
}

pub struct Page {
    query: Statement,
    order: String,
    /// Holds for the items that follow the cursor `?`.
    after_cursor: String,
}

impl Page {
    /// `select` calls its table `item` and includes `item.number`.
    pub fn of(select: &str, workspace: &str) -> Self {
        let query = sql!(format!("{select} WHERE item.workspace_id = ?"), workspace);
        Self { query, order: "item.number DESC".into(), after_cursor: "item.number < ?".into() }
    }

    /// Orders by a joined column that equals `item.number`, so that its index is walked.
    pub fn ordered_by(self, column: &str) -> Self {
        self.ordered_as(format!("{column} DESC"), format!("{column} < ?"))
    }

    pub fn ordered_as(self, order: String, after_cursor: String) -> Self {
        Self { order, after_cursor, ..self }
    }

    /// For a `table` whose index is by day.
    pub fn ordered_by_day(self, table: &str) -> Self {
        let cursor = format!("((SELECT day FROM {table} WHERE number = ?), ?)");
        let after_cursor = format!("(item.day, item.number) < {cursor}");
        self.ordered_as("item.day DESC, item.number DESC".into(), after_cursor)
    }

    pub fn require(mut self, condition: &str) -> Self {
        self.query.sql += &format!(" AND ({condition})");
        self
    }

    /// Each `?` of `condition` is `value`. Only the filters in use are written, so that SQLite can
    /// pick the index for them.
    pub fn filter(mut self, condition: &str, value: Option<impl Serialize>) -> Self {
        let Some(value) = value else { return self };
        self.query.params.extend(condition.matches('?').map(|_| param(&value)));
        self.require(condition)
    }

    /// The items, and the next page's cursor.
    pub async fn read<T: DeserializeOwned>(
        self,
        app: &App,
        cursor: Option<u32>,
        limit: Option<u32>,
    ) -> Result<(Vec<T>, Option<u32>)> {
        let limit = self::limit(limit)?;
        let ending = format!(" ORDER BY {} LIMIT {}", self.order, limit + 1);
        let after_cursor = self.after_cursor.clone();
        let mut query = self.filter(&after_cursor, cursor).query;
        query.sql += &ending;

        read(app, query, limit).await
    }
}
