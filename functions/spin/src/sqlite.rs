//! Spin's SQLite. A transaction belongs to a connection, so each batch has one to itself.

use std::sync::{Mutex, MutexGuard};

use anyhow::{Result, anyhow};
use async_trait::async_trait;
use reflex_app::ports::{Param, Row, Sql, Statement};
use spin_sdk::sqlite::{self, Value};

/// A new connection must parse the whole schema and every statement again, so some are kept.
const MAX_IDLE: usize = 8;

pub static DURABLE: Pool = Pool::new("PRAGMA synchronous = FULL");

pub struct Sqlite;

#[async_trait]
impl Sql for Sqlite {
    async fn batch(&self, statements: Vec<Statement>) -> Result<Vec<Vec<Row>>> {
        let connection = DURABLE.take().await?;
        if statements.len() == 1 {
            let results = connection.query_each(statements).await;
            DURABLE.give_back(connection);
            return results;
        }
        // A transaction that reads first and writes later fails at once if another has written.
        let reads_only = statements.iter().all(|statement| is_query(&statement.sql));
        connection.execute(if reads_only { "BEGIN" } else { "BEGIN IMMEDIATE" }).await?;
        let results = connection.query_each(statements).await;
        let ending = connection.execute(if results.is_ok() { "COMMIT" } else { "ROLLBACK" }).await;
        if ending.is_ok() {
            DURABLE.give_back(connection);
        }
        // Some errors roll back by themselves. Either way, the first is the one to tell.
        let results = results?;
        ending.map(|_| results)
    }
}

/// It may take a query for a change, which only costs a lock.
fn is_query(sql: &str) -> bool {
    let changes = ["INSERT", "UPDATE", "DELETE", "REPLACE"];
    let mut words = sql.split(|it: char| !it.is_ascii_alphabetic());
    !words.any(|word| changes.iter().any(|change| word.eq_ignore_ascii_case(change)))
}

pub struct Pool {
    idle: Mutex<Vec<Connection>>,
    durability: &'static str,
}

impl Pool {
    pub const fn new(durability: &'static str) -> Self {
        Self { idle: Mutex::new(Vec::new()), durability }
    }

    pub async fn take(&self) -> Result<Connection> {
        if let Some(connection) = self.idle().pop() {
            return Ok(connection);
        }
        let connection = Connection(sqlite::Connection::open_default().await?);
        // Writers wait for one another inside SQLite, by default for only five seconds.
        for setting in ["PRAGMA busy_timeout = 30000", "PRAGMA foreign_keys = ON", self.durability]
        {
            connection.execute(setting).await?;
        }
        Ok(connection)
    }

    /// The connection must be in no transaction.
    pub fn give_back(&self, connection: Connection) {
        let mut idle = self.idle();
        if idle.len() < MAX_IDLE {
            idle.push(connection);
        }
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Connection>> {
        self.idle.lock().expect("a panic ends the instance")
    }
}

/// Dropping it closes it and rolls back, so work that is cut off leaves nothing behind.
pub struct Connection(sqlite::Connection);

impl Connection {
    pub async fn execute(&self, sql: &str) -> Result<Vec<Row>> {
        self.query(sql, Vec::new()).await
    }

    pub async fn query(&self, sql: &str, params: Vec<Param>) -> Result<Vec<Row>> {
        let params: Vec<Value> = params.into_iter().map(bind).collect();
        let result = self.0.execute(sql, params).await.map_err(message)?;
        let columns = result.columns().to_vec();
        let rows = result.collect().await.map_err(message)?.into_iter();
        Ok(rows.map(|row| columns.iter().zip(row.values.into_iter().map(cell)).collect()).collect())
    }

    async fn query_each(&self, statements: Vec<Statement>) -> Result<Vec<Vec<Row>>> {
        let mut results = Vec::new();
        for Statement { sql, params } in statements {
            results.push(self.query(&sql, params).await?);
        }
        Ok(results)
    }
}

fn message(error: sqlite::Error) -> anyhow::Error {
    match error {
        sqlite::Error::Io(message) => anyhow!(message),
        error => error.into(),
    }
}

fn bind(param: Param) -> Value {
    match param {
        Param::Null => Value::Null,
        Param::Integer(integer) => Value::Integer(integer),
        Param::Text(text) => Value::Text(text),
    }
}

fn cell(value: Value) -> serde_json::Value {
    match value {
        Value::Null => serde_json::Value::Null,
        Value::Integer(integer) => integer.into(),
        Value::Real(real) => real.into(),
        Value::Text(text) => text.into(),
        Value::Blob(bytes) => bytes.into(),
    }
}
