//! Spin's SQLite and key-value stores.

use anyhow::Result;
use async_trait::async_trait;
use reflex_app::ports::{Blobs, Param, Row, Sql, Statement};
use spin_sdk::key_value::Store;
use spin_sdk::sqlite::{Connection, Value};

pub struct Sqlite;

#[async_trait]
impl Sql for Sqlite {
    /// An instance serves requests side by side, so each batch has a connection of its own.
    async fn batch(&self, statements: Vec<Statement>) -> Result<Vec<Vec<Row>>> {
        let connection = Connection::open_default().await?;
        run(&connection, "BEGIN IMMEDIATE", Vec::new()).await?;
        let mut results = Vec::new();
        for Statement { sql, params } in statements {
            match run(&connection, &sql, params).await {
                Ok(rows) => results.push(rows),
                Err(error) => {
                    // Some errors roll back by themselves. Either way, the first is the one to tell.
                    drop(run(&connection, "ROLLBACK", Vec::new()).await);
                    return Err(error);
                }
            }
        }
        run(&connection, "COMMIT", Vec::new()).await?;
        Ok(results)
    }
}

async fn run(connection: &Connection, sql: &str, params: Vec<Param>) -> Result<Vec<Row>> {
    let params: Vec<Value> = params.into_iter().map(bind).collect();
    let result = connection.execute(sql, params).await?;
    let columns = result.columns().to_vec();
    let rows = result.collect().await?.into_iter();
    Ok(rows.map(|row| columns.iter().zip(row.values.into_iter().map(cell)).collect()).collect())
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

pub struct KeyValue;

#[async_trait]
impl Blobs for KeyValue {
    async fn put(&self, key: &str, value: Vec<u8>) -> Result<()> {
        Ok(Store::open_default().await?.set(key, value).await?)
    }

    async fn get(&self, key: &str) -> Result<Option<Vec<u8>>> {
        Ok(Store::open_default().await?.get(key).await?)
    }

    async fn delete(&self, key: &str) -> Result<()> {
        Ok(Store::open_default().await?.delete(key).await?)
    }
}
