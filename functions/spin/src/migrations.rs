//! Brings the database up to date. Any number of instances may try at once.

use std::time::Duration;

use anyhow::{Context, Result};
use spin_sdk::time::sleep;

use crate::signal;
use crate::sqlite::{Connection, DURABLE};

/// `PRAGMA user_version` counts how many of these a database has had, as on the native host.
const MIGRATIONS: &[&[&str]] = include!(concat!(env!("OUT_DIR"), "/migrations.rs"));
const JOURNAL_ATTEMPTS: u32 = 100;

pub async fn apply() -> Result<()> {
    let connection = DURABLE.take().await?;
    let is_current = pending(&connection).await?.is_empty();
    use_write_ahead_log(&connection).await?;
    if !is_current {
        connection.execute("BEGIN IMMEDIATE").await?;
        for statement in pending(&connection).await?.iter().copied().flatten() {
            connection.execute(statement).await?;
        }
        connection.execute(&format!("PRAGMA user_version = {}", MIGRATIONS.len())).await?;
        connection.execute("COMMIT").await?;
    }
    connection.execute(signal::CREATE_TABLE).await?;
    DURABLE.give_back(connection);
    Ok(())
}

async fn pending(connection: &Connection) -> Result<&'static [&'static [&'static str]]> {
    let rows = connection.execute("PRAGMA user_version").await?;
    let applied = rows.first().and_then(|row| row["user_version"].as_u64());
    let pending = MIGRATIONS.get(applied.context("it has no version")? as usize..);
    pending.context("a later release of Reflex wrote it; upgrade this one")
}

/// Readers then wait for no writer. Of two connections that switch at once, one fails without waiting.
async fn use_write_ahead_log(connection: &Connection) -> Result<()> {
    let switch = || connection.execute("PRAGMA journal_mode = WAL");
    for _ in 1..JOURNAL_ATTEMPTS {
        if switch().await.is_ok() {
            return Ok(());
        }
        sleep(Duration::from_millis(20)).await;
    }
    switch().await.map(drop)
}
