//! Counts what one request or tick uses, with all that it goes on to do after its answer.
//!
//! A Worker is cut off past these limits. Every host counts, so that loops stop in time everywhere,
//! and so that a test on any host shows work that would not fit.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::Result;
use async_trait::async_trait;
use axum::body::{Body, Bytes};
use http::{Request, Response};
use reflex_schema::Timestamp;
use tracing::{Instrument, Span};

use crate::App;
use crate::ports::{Assets, Blobs, Chore, Http, Mark, Ports, Row, Signal, Sql, Statement, System};

/// Those of the paid plan. A batch is one query, and every query is also a subrequest.
const MAX_QUERIES: u32 = 1000;
const MAX_SUBREQUESTS: u32 = 10_000;

pub struct Meter {
    span: Span,
    queries: AtomicU32,
    subrequests: AtomicU32,
    /// The status, and the milliseconds until it was sent.
    answer: OnceLock<(u16, i64)>,
}

impl Meter {
    pub fn new(span: Span) -> Arc<Self> {
        Arc::new(Self { span, queries: 0.into(), subrequests: 0.into(), answer: OnceLock::new() })
    }

    pub fn answered(&self, status: u16, duration_ms: i64) {
        self.answer.get_or_init(|| (status, duration_ms));
    }

    /// Whether a loop may start another step. Half is kept back for the steps that are under way.
    pub fn has_room(&self) -> bool {
        self.queries.load(Relaxed) < MAX_QUERIES / 2
            && self.subrequests.load(Relaxed) < MAX_SUBREQUESTS / 2
    }

    pub fn span(&self) -> &Span {
        &self.span
    }

    fn query(&self) {
        self.count(&self.queries, MAX_QUERIES, "queries");
        self.subrequest();
    }

    fn subrequest(&self) {
        self.count(&self.subrequests, MAX_SUBREQUESTS, "subrequests");
    }

    fn count(&self, counter: &AtomicU32, limit: u32, what: &str) {
        if counter.fetch_add(1, Relaxed) == limit {
            tracing::error!(parent: &self.span, "past a Worker's limit of {limit} {what}");
        }
    }
}

/// The last holder is the answer's body, or work in the background, so the counts are whole.
impl Drop for Meter {
    fn drop(&mut self) {
        let (queries, subrequests) = (*self.queries.get_mut(), *self.subrequests.get_mut());
        let (status, duration_ms) = self.answer.get().copied().unzip();
        if !self.span.is_none() {
            tracing::debug!(parent: &self.span, status, duration_ms, queries, subrequests, "done");
        }
    }
}

impl App {
    /// The application for one request or tick, which logs in `span`.
    pub(crate) fn metered(&self, span: Span) -> Self {
        let meter = Meter::new(span);
        let port = || Box::new(Metered { host: self.ports.clone(), meter: meter.clone() });
        let ports = Ports {
            sql: port(),
            blobs: port(),
            signal: port(),
            assets: port(),
            http: port(),
            system: port(),
        };
        Self { ports: Arc::new(ports), config: self.config.clone(), meter }
    }
}

struct Metered {
    host: Arc<Ports>,
    meter: Arc<Meter>,
}

impl Metered {
    fn subrequest(&self) -> &Ports {
        self.meter.subrequest();
        &self.host
    }
}

#[async_trait]
impl Sql for Metered {
    async fn batch(&self, statements: Vec<Statement>) -> Result<Vec<Vec<Row>>> {
        self.meter.query();
        self.host.sql.batch(statements).await
    }

    async fn read(&self, queries: Vec<Statement>) -> Result<Vec<Vec<Row>>> {
        self.meter.query();
        self.host.sql.read(queries).await
    }
}

#[async_trait]
impl Blobs for Metered {
    async fn put(&self, key: &str, value: Vec<u8>) -> Result<()> {
        self.subrequest().blobs.put(key, value).await
    }

    async fn get(&self, key: &str) -> Result<Option<Vec<u8>>> {
        self.subrequest().blobs.get(key).await
    }

    async fn delete(&self, key: &str) -> Result<()> {
        self.subrequest().blobs.delete(key).await
    }
}

#[async_trait]
impl Signal for Metered {
    async fn notify(&self, topic: &str) {
        self.subrequest().signal.notify(topic).await
    }

    async fn wait(&self, topic: &str, seen: Option<Mark>, timeout: Duration) -> Mark {
        self.subrequest().signal.wait(topic, seen, timeout).await
    }
}

#[async_trait]
impl Assets for Metered {
    async fn get(&self, path: &str) -> Result<Option<Bytes>> {
        self.subrequest().assets.get(path).await
    }
}

#[async_trait]
impl Http for Metered {
    async fn send(&self, request: Request<Bytes>) -> Result<Response<Body>> {
        self.subrequest().http.send(request).await
    }
}

impl System for Metered {
    fn now(&self) -> Timestamp {
        self.host.system.now()
    }

    fn random(&self) -> [u8; 32] {
        self.host.system.random()
    }

    fn sleep(&self, duration: Duration) -> Chore {
        self.host.system.sleep(duration)
    }

    fn spawn(&self, chore: Chore) {
        self.host.system.spawn(Box::pin(chore.instrument(self.meter.span.clone())));
    }
}
