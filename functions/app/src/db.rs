//! Typed queries over the SQL port.

use anyhow::Context;
use reflex_schema::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::ports::{Param, Row, Statement};
use crate::{App, Error, Result};

/// A statement and the values of its `?1`, `?2`, … A value is anything that serializes to a
/// string, an integer, a boolean or null.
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
        Ok(Value::Bool(yes)) => Param::Integer(yes.into()),
        Ok(Value::String(text)) => Param::Text(text),
        Ok(Value::Number(number)) if let Some(integer) = number.as_i64() => Param::Integer(integer),
        other => unreachable!("not a SQL value: {other:?}"),
    }
}

/// A list as one parameter, for `json_each`.
pub fn list(items: &impl Serialize) -> String {
    serde_json::to_string(items).expect("a list of plain data is JSON")
}

/// A time from a request. One that no calendar has is brought within what SQL can hold.
pub fn time(time: Timestamp) -> Timestamp {
    time.clamp(0, 1 << 52)
}

/// Gives a row if the expression `condition` is true.
pub fn row_if(condition: Statement) -> Statement {
    Statement { sql: format!("SELECT 1 WHERE {}", condition.sql), ..condition }
}

/// Fails the batch of [`App::batch_if`] with a conflict, unless the expression `condition` is true.
/// That is not taken for the batch's own condition, on which its caller may try again.
pub fn require(condition: Statement) -> Statement {
    unless(condition, "NULL")
}

/// Only an error rolls a batch back, so this inserts a value that the table refuses.
fn unless(condition: Statement, refused: &str) -> Statement {
    let Statement { sql, params } = condition;
    let sql = format!("INSERT INTO preconditions SELECT {refused} WHERE ({sql}) IS NOT TRUE");
    Statement { sql, params }
}

/// SQLite has neither booleans nor nested values, so a query names such a column `field:bool` or
/// `field:json`.
pub fn decode<T: DeserializeOwned>(rows: Vec<Row>) -> Result<Vec<T>> {
    let field = |(column, value): (String, Value)| match (column.split_once(':'), value) {
        (Some((name, "bool")), value) => Ok((name.into(), Value::Bool(value == 1))),
        (Some((name, _)), Value::String(json)) => Ok((name.into(), serde_json::from_str(&json)?)),
        (Some((name, _)), value) => Ok((name.into(), value)),
        (None, value) => Ok((column, value)),
    };
    let object = |row| {
        let Value::Object(cells) = row else { unreachable!("a row is an object") };
        let fields = cells.into_iter().map(field).collect::<Result<_>>()?;
        Ok(serde_json::from_value(Value::Object(fields))?)
    };
    rows.into_iter().map(object).collect()
}

/// The row of a query that always gives one.
pub fn only<T: DeserializeOwned>(rows: Vec<Row>) -> Result<T> {
    Ok(decode(rows)?.pop().context("the query gave no row")?)
}

impl App {
    /// Runs the statements atomically, and returns the rows of the last.
    pub(crate) async fn batch(&self, statements: Vec<Statement>) -> Result<Vec<Row>> {
        Ok(self.ports.sql.batch(statements).await?.pop().unwrap_or_default())
    }

    /// Runs the statements atomically if the expression `condition` is true, and says whether it was.
    pub(crate) async fn batch_if(
        &self,
        condition: Statement,
        mut statements: Vec<Statement>,
    ) -> Result<bool> {
        statements.insert(0, unless(condition, "0"));
        match self.ports.sql.batch(statements).await {
            Ok(_) => Ok(true),
            Err(error) if format!("{error:#}").contains("precondition_unmet") => Ok(false),
            Err(error) if format!("{error:#}").contains("preconditions.held") => {
                Err(Error::Conflict("Another request got there first. Look again.".into()))
            }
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
}
