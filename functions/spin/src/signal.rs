//! Spin's instances cannot wake one another, so they leave marks in a small table. One query
//! reads the new marks for all of an instance's waiting readers.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use anyhow::{Context, Result};
use async_trait::async_trait;
use reflex_app::ports::{Mark, Param, Row, Signal};
use spin_sdk::wasip3::clocks::monotonic_clock;

use crate::sqlite::Pool;

pub const CREATE_TABLE: &str = "CREATE TABLE IF NOT EXISTS spin_signals (
    mark INTEGER PRIMARY KEY AUTOINCREMENT, slot INTEGER NOT NULL UNIQUE) STRICT";

/// Topics share this many rows, so that the table does not grow with the sessions.
const SLOTS: usize = 1024;
const LOOK_EVERY: Duration = Duration::from_millis(50);

/// A mark need not outlast a power cut, so these connections do not wait for the disk.
static POOL: Pool = Pool::new("PRAGMA synchronous = NORMAL");

struct Known {
    marks: [Mark; SLOTS],
    latest: Mark,
    look_again_at: Duration,
}

fn known() -> MutexGuard<'static, Known> {
    static KNOWN: Mutex<Known> =
        Mutex::new(Known { marks: [0; SLOTS], latest: 0, look_again_at: Duration::ZERO });
    KNOWN.lock().expect("a panic ends the instance")
}

pub struct Table;

#[async_trait]
impl Signal for Table {
    async fn notify(&self, topic: &str) {
        let mark = "REPLACE INTO spin_signals (slot) VALUES (?1)";
        if let Err(error) = query(mark, slot(topic) as i64).await {
            tracing::warn!("could not wake readers: {error:#}");
        }
    }

    async fn wait(&self, topic: &str, seen: Option<Mark>, timeout: Duration) -> Mark {
        let (slot, deadline) = (slot(topic), now() + timeout);
        loop {
            // If the database is failing, the reader's own query will say so.
            drop(look().await);
            let (mark, left) = (known().marks[slot], deadline.saturating_sub(now()));
            if seen != Some(mark) || left.is_zero() {
                return mark;
            }
            let pause = known().look_again_at.saturating_sub(now());
            spin_sdk::time::sleep(pause.min(left)).await;
        }
    }
}

async fn query(sql: &str, param: i64) -> Result<Vec<Row>> {
    let connection = POOL.take().await?;
    let rows = connection.query(sql, vec![Param::Integer(param)]).await;
    POOL.give_back(connection);
    rows
}

async fn look() -> Result<()> {
    if now() < known().look_again_at {
        return Ok(());
    }
    known().look_again_at = now() + LOOK_EVERY;
    let latest = known().latest as i64;
    let rows = query("SELECT slot, mark FROM spin_signals WHERE mark > ?1", latest).await?;
    let mut known = known();
    for row in rows {
        let (slot, mark) = row["slot"].as_u64().zip(row["mark"].as_u64()).context("bad mark")?;
        let slot = slot as usize % SLOTS;
        known.marks[slot] = known.marks[slot].max(mark);
        known.latest = known.latest.max(mark);
    }
    Ok(())
}

fn slot(topic: &str) -> usize {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(topic) as usize % SLOTS
}

fn now() -> Duration {
    Duration::from_nanos(monotonic_clock::now())
}
