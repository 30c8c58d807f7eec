//! SQLite, held to D1's limits so that SQL which works here works there.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::Path;
use std::sync::{Arc, MutexGuard, PoisonError};

use anyhow::{Context, Result, anyhow, ensure};
use async_trait::async_trait;
use reflex_app::ports::{Param, Row, Sql, Statement};
use rusqlite::limits::Limit;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, params_from_iter};
use serde_json::{Map, Value};
use tokio::sync::{Mutex, oneshot};
use tokio::task::spawn_blocking;

/// `PRAGMA user_version` counts how many of these a database has had.
const MIGRATIONS: &[&str] = &[
    include_str!("../../../migrations/0001_sessions.sql"),
    include_str!("../../../migrations/0002_build.sql"),
    include_str!("../../../migrations/0003_outbox.sql"),
    include_str!("../../../migrations/0004_access.sql"),
    include_str!("../../../migrations/0005_slack.sql"),
    include_str!("../../../migrations/0006_lessons.sql"),
    include_str!("../../../migrations/0007_context.sql"),
    include_str!("../../../migrations/0008_qa.sql"),
    include_str!("../../../migrations/0009_review.sql"),
    include_str!("../../../migrations/0010_schedules.sql"),
    include_str!("../../../migrations/0011_skills.sql"),
    include_str!("../../../migrations/0012_repository_counts.sql"),
    include_str!("../../../migrations/0013_rollouts.sql"),
    include_str!("../../../migrations/0014_previews.sql"),
    include_str!("../../../migrations/0016_operation.sql"),
    include_str!("../../../migrations/0017_repeats.sql"),
    include_str!("../../../migrations/0018_search.sql"),
];

const D1_LIMITS: [(Limit, i32); 7] = [
    (Limit::SQLITE_LIMIT_VARIABLE_NUMBER, 100),
    (Limit::SQLITE_LIMIT_COLUMN, 100),
    (Limit::SQLITE_LIMIT_LENGTH, 2_000_000),
    (Limit::SQLITE_LIMIT_SQL_LENGTH, 100_000),
    (Limit::SQLITE_LIMIT_LIKE_PATTERN_LENGTH, 50),
    (Limit::SQLITE_LIMIT_COMPOUND_SELECT, 5),
    (Limit::SQLITE_LIMIT_EXPR_DEPTH, 100),
];

/// D1 passes integers as JavaScript numbers.
const MAX_EXACT_INTEGER: u64 = (1 << 53) - 1;

type Results = Vec<Vec<Row>>;
/// By their queries, those who wait for a read that has not started.
type Readers = std::sync::Mutex<HashMap<Vec<Statement>, Vec<oneshot::Sender<Result<Results>>>>>;

pub struct Sqlite {
    connection: Arc<Mutex<Connection>>,
    readers: Arc<Readers>,
}

impl Sqlite {
    pub fn open(path: &Path) -> Result<Self> {
        let mut connection = Connection::open(path)?;
        connection.execute_batch(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON",
        )?;
        for (limit, value) in D1_LIMITS {
            connection.set_limit(limit, value)?;
        }
        connection.set_prepared_statement_cache_capacity(256);
        migrate(&mut connection)?;
        Ok(Self { connection: Arc::new(Mutex::new(connection)), readers: Arc::default() })
    }
}

#[async_trait]
impl Sql for Sqlite {
    async fn batch(&self, statements: Vec<Statement>) -> Result<Results> {
        // Requests queue here, so that they do not each hold a thread.
        let mut connection = self.connection.clone().lock_owned().await;
        spawn_blocking(move || run_all(&mut connection, &statements)).await?
    }

    async fn read(&self, queries: Vec<Statement>) -> Result<Results> {
        let (sender, answer) = oneshot::channel();
        match lock(&self.readers).entry(queries) {
            Entry::Occupied(readers) => readers.into_mut().push(sender),
            Entry::Vacant(place) => {
                // A task of its own, since the first to ask may go away.
                let (connection, readers) = (self.connection.clone(), self.readers.clone());
                tokio::spawn(answer_all(connection, readers, place.key().clone()));
                place.insert(vec![sender]);
            }
        }
        answer.await?
    }
}

async fn answer_all(
    connection: Arc<Mutex<Connection>>,
    readers: Arc<Readers>,
    queries: Vec<Statement>,
) {
    let mut connection = connection.lock_owned().await;
    spawn_blocking(move || {
        // Whoever asks from here on waits for another run, and so sees every write before it.
        let mut waiting = lock(&readers).remove(&queries).unwrap_or_default();
        let results = run_all(&mut connection, &queries);
        drop(connection);
        let last = waiting.pop();
        for reader in waiting {
            drop(reader.send(results.as_ref().cloned().map_err(|error| anyhow!("{error:#}"))));
        }
        drop(last.map(|reader| reader.send(results)));
    });
}

fn lock<T>(mutex: &std::sync::Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn run_all(connection: &mut Connection, statements: &[Statement]) -> Result<Results> {
    let transaction = connection.transaction()?;
    let results = statements.iter().map(|statement| run(&transaction, statement));
    let results = results.collect::<Result<_>>()?;
    transaction.commit()?;
    Ok(results)
}

pub fn pending_migrations(connection: &Connection) -> Result<&'static [&'static str]> {
    let applied: u32 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    MIGRATIONS
        .get(applied as usize..)
        .context("a later release of Reflex wrote it; upgrade this one")
}

fn migrate(connection: &mut Connection) -> Result<()> {
    let transaction = connection.transaction()?;
    let pending = pending_migrations(&transaction)?;
    for migration in pending {
        transaction.execute_batch(migration)?;
    }
    transaction.pragma_update(None, "user_version", MIGRATIONS.len() as u32)?;
    Ok(transaction.commit()?)
}

fn run(connection: &Connection, statement: &Statement) -> Result<Vec<Row>> {
    let verb = statement.sql.split_whitespace().next().unwrap_or_default().to_uppercase();
    ensure!(
        matches!(&*verb, "SELECT" | "INSERT" | "UPDATE" | "DELETE" | "WITH"),
        "a batch holds only queries and changes to rows, not {verb}"
    );
    let params = statement.params.iter().map(bind).collect::<Result<Vec<_>>>()?;
    let mut prepared = connection.prepare_cached(&statement.sql)?;
    let columns: Vec<String> = prepared.column_names().map(String::from).collect();
    let rows = prepared.query_and_then(params_from_iter(params), |row| {
        let cells = columns.iter().enumerate();
        let cells = cells.map(|(index, name)| Ok((name.clone(), cell(row.get_ref(index)?)?)));
        cells.collect::<Result<Map<_, _>>>().map(Value::Object)
    })?;
    rows.collect()
}

fn bind(param: &Param) -> Result<ValueRef<'_>> {
    Ok(match param {
        Param::Null => ValueRef::Null,
        Param::Text(text) => text.as_str().into(),
        &Param::Integer(integer) => {
            ensure!(
                integer.unsigned_abs() <= MAX_EXACT_INTEGER,
                "D1 cannot hold {integer} exactly"
            );
            ValueRef::Integer(integer)
        }
    })
}

fn cell(value: ValueRef) -> Result<Value> {
    Ok(match value {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(integer) => integer.into(),
        ValueRef::Real(real) => real.into(),
        ValueRef::Text(_) | ValueRef::Blob(_) => value.as_str()?.into(),
    })
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn statement(sql: &str, params: Vec<Param>) -> Statement {
        Statement { sql: sql.into(), params }
    }

    #[tokio::test]
    async fn what_d1_refuses_is_refused_and_what_is_just_within_its_limits_is_not() {
        let database = Sqlite::open(":memory:".as_ref()).unwrap();
        let parameters = |count: usize| {
            let sql = format!("SELECT 1 IN ({})", vec!["?"; count].join(","));
            statement(&sql, (0..count).map(|_| Param::Null).collect())
        };
        let terms = |count| statement(&vec!["SELECT 1"; count].join(" UNION "), vec![]);
        let text = |sql, size| statement(sql, vec![Param::Text("x".repeat(size))]);
        let integer = |value| statement("SELECT ?", vec![Param::Integer(value)]);
        for (within, beyond) in [
            (parameters(100), parameters(101)),
            (terms(5), terms(6)),
            (text("SELECT 'x' LIKE ?", 50), text("SELECT 'x' LIKE ?", 51)),
            (text("SELECT ?", 1_999_000), text("SELECT ?", 2_000_001)),
            (integer((1 << 53) - 1), integer(1 << 53)),
            (statement("SELECT 1", vec![]), statement("SAVEPOINT inside", vec![])),
        ] {
            let sql = beyond.sql.clone();
            database.batch(vec![within]).await.unwrap();
            assert!(database.batch(vec![beyond]).await.is_err(), "{sql}");
        }
    }

    #[tokio::test]
    async fn a_failed_batch_changes_nothing() {
        let database = Sqlite::open(":memory:".as_ref()).unwrap();
        let add = || statement("INSERT INTO workspaces (id) VALUES ('second')", vec![]);
        assert!(database.batch(vec![add(), add()]).await.is_err());
        database.batch(vec![add()]).await.unwrap();
    }

    #[test]
    fn every_migration_is_embedded_in_order() {
        let folder =
            fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../migrations")).unwrap();
        let mut paths: Vec<_> = folder.map(|entry| entry.unwrap().path()).collect();
        paths.sort();
        let files: Vec<_> = paths.iter().map(|path| fs::read_to_string(path).unwrap()).collect();
        assert_eq!(files, MIGRATIONS);
    }

    #[test]
    fn a_database_from_a_later_release_is_left_alone() {
        let mut connection = Connection::open_in_memory().unwrap();
        connection.pragma_update(None, "user_version", 999).unwrap();
        assert!(migrate(&mut connection).unwrap_err().to_string().contains("upgrade"));
    }
}
