//! What the application needs from its host.

use std::net::IpAddr;
use std::time::Duration;

use anyhow::Result;
use async_trait::async_trait;
use axum::body::{Body, Bytes};
use futures_util::future::BoxFuture;
use http::{Request, Response};
use reflex_schema::Timestamp;

pub struct Ports {
    pub sql: Box<dyn Sql>,
    pub blobs: Box<dyn Blobs>,
    pub signal: Box<dyn Signal>,
    pub assets: Box<dyn Assets>,
    pub http: Box<dyn Http>,
    pub system: Box<dyn System>,
}

/// SQLite, within D1's limits.
#[async_trait]
pub trait Sql: Send + Sync {
    /// Runs all of the statements or none, and gives the rows of each. An error carries SQLite's
    /// own message.
    async fn batch(&self, statements: Vec<Statement>) -> Result<Vec<Vec<Row>>>;

    /// As [`Self::batch`], for queries that change nothing and that many may ask at once. A host may
    /// answer them all with one run, if it starts after each of them has asked.
    async fn read(&self, queries: Vec<Statement>) -> Result<Vec<Vec<Row>>> {
        self.batch(queries).await
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Statement {
    pub sql: String,
    pub params: Vec<Param>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Param {
    Null,
    Integer(i64),
    Text(String),
}

/// A JSON object of column names and values.
pub type Row = serde_json::Value;

/// Values too large for a row. A key is ASCII letters, digits, `_` and `/`, and is written once.
#[async_trait]
pub trait Blobs: Send + Sync {
    async fn put(&self, key: &str, value: Vec<u8>) -> Result<()>;
    async fn get(&self, key: &str) -> Result<Option<Vec<u8>>>;
    /// It is no error if there is none.
    async fn delete(&self, key: &str) -> Result<()>;
}

/// Wakes readers when there is something new in the database. It carries no data, so a spurious
/// wake-up costs one query and a lost one costs only time.
#[async_trait]
pub trait Signal: Send + Sync {
    async fn notify(&self, topic: &str);

    /// Waits until the topic has moved past `seen`, or for `timeout`, and returns the mark to pass
    /// next. With no mark it returns at once, so that a reader can look again before it sleeps.
    async fn wait(&self, topic: &str, seen: Option<Mark>, timeout: Duration) -> Mark;
}

pub type Mark = u64;

/// The built web workspace.
#[async_trait]
pub trait Assets: Send + Sync {
    /// `path` starts with `/`.
    async fn get(&self, path: &str) -> Result<Option<Bytes>>;
}

/// Requests to other services.
#[async_trait]
pub trait Http: Send + Sync {
    /// Follows no redirect. The application limits time and size, by dropping the future or the
    /// body. An error never quotes the URL, which may be a credential.
    async fn send(&self, request: Request<Bytes>) -> Result<Response<Body>>;
}

/// Work that has no result.
pub type Chore = BoxFuture<'static, ()>;

pub trait System: Send + Sync {
    fn now(&self) -> Timestamp;
    /// Bytes fit for secrets.
    fn random(&self) -> [u8; 32];
    fn sleep(&self, duration: Duration) -> Chore;
    /// Runs `chore` without holding up the answer. The host may cut it off at any point.
    fn spawn(&self, chore: Chore);
}

/// Where a request came from. A host adds it to the request's extensions.
#[derive(Clone, Copy)]
pub struct Peer(pub IpAddr);
