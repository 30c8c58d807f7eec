//! Typed queries over the SQL port.

use reflex_schema::ListQuery;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::ports::{Param, Row, Statement};
use crate::{App, Error, Result};

/// A statement and the values of its `?1`, `?2`, … A value is anything that serializes to a
/// string, an integer or null.
macro_rules! sql {
    ($sql:expr $(, $value:expr)* $(,)?) => {
        $crate::ports::Statement {
            sql: $sql.into(),
            params: vec![$($crate::db::param(&$value)),*],
        }
    };
}
pub(crate) use sql;

pub fn param(value: &impl Serialize) -> Param {
    match serde_json::to_value(value) {
        Ok(Value::Null) => Param::Null,
        Ok(Value::String(text)) => Param::Text(text),
        Ok(Value::Number(number)) if let Some(integer) = number.as_i64() => Param::Integer(integer),
        other => unreachable!("not a SQL value: {other:?}"),
    }
}

pub fn decode<T: DeserializeOwned>(rows: Vec<Row>) -> Result<Vec<T>> {
    rows.into_iter().map(|row| Ok(serde_json::from_value(row)?)).collect()
}

impl App {
    /// Runs the statements atomically, and returns the rows of the last.
    pub(crate) async fn batch(&self, statements: Vec<Statement>) -> Result<Vec<Row>> {
        Ok(self.ports.sql.batch(statements).await?.pop().unwrap_or_default())
    }

    /// Runs the statements atomically if the expression `condition` is true, and says whether it was.
    pub(crate) async fn batch_if(
        &self,
        mut condition: Statement,
        mut statements: Vec<Statement>,
    ) -> Result<bool> {
        condition.sql =
            format!("INSERT INTO preconditions SELECT 0 WHERE ({}) IS NOT TRUE", condition.sql);
        statements.insert(0, condition);
        match self.ports.sql.batch(statements).await {
            Ok(_) => Ok(true),
            Err(error) if format!("{error:#}").contains("precondition_unmet") => Ok(false),
            Err(error) => Err(error.into()),
        }
    }

    /// Runs the queries on one state of the database, and returns the rows of each.
    pub(crate) async fn each<const N: usize>(
        &self,
        queries: [Statement; N],
    ) -> Result<[Vec<Row>; N]> {
        let mut results = self.ports.sql.batch(queries.into()).await?.into_iter();
        Ok(std::array::from_fn(|_| results.next().unwrap_or_default()))
    }

    pub(crate) async fn all<T: DeserializeOwned>(&self, query: Statement) -> Result<Vec<T>> {
        decode(self.batch(vec![query]).await?)
    }

    pub(crate) async fn first<T: DeserializeOwned>(&self, query: Statement) -> Result<Option<T>> {
        Ok(self.all(query).await?.into_iter().next())
    }

    /// Runs the statement, and says whether it gave a row.
    pub(crate) async fn any(&self, query: Statement) -> Result<bool> {
        Ok(!self.batch(vec![query]).await?.is_empty())
    }

    /// One page of `select`, newest first, and the next page's cursor. `select` calls its table
    /// `item` and includes `item.number`.
    pub(crate) async fn page<T: DeserializeOwned>(
        &self,
        select: &str,
        workspace: &str,
        query: ListQuery<impl Serialize>,
    ) -> Result<(Vec<T>, Option<u32>)> {
        #[derive(Deserialize)]
        struct Numbered<T> {
            number: u32,
            #[serde(flatten)]
            item: T,
        }

        let limit = query.limit.unwrap_or(50) as usize;
        if !(1..=200).contains(&limit) {
            return Err(Error::Invalid("`limit` must be from 1 to 200.".into()));
        }
        let repository = match &query.repository {
            Some(name) => Some(self.repository(workspace, name).await?.id),
            None => None,
        };
        let mut statement = sql!(format!("{select} WHERE item.workspace_id = ?"), workspace);
        // Only the filters in use are written, so that SQLite can pick the index for them.
        for (test, value) in [
            ("repository_id =", param(&repository)),
            ("status =", param(&query.status)),
            ("number <", param(&query.cursor)),
        ] {
            if !matches!(value, Param::Null) {
                statement.sql += &format!(" AND item.{test} ?");
                statement.params.push(value);
            }
        }
        statement.sql += &format!(" ORDER BY item.number DESC LIMIT {}", limit + 1);

        let rows: Vec<Numbered<T>> = self.all(statement).await?;
        let next = (rows.len() > limit).then(|| rows[limit - 1].number);
        Ok((rows.into_iter().take(limit).map(|row| row.item).collect(), next))
    }
}
