//! The edge application: the API and the web workspace, the same on every host.
//!
//! A host implements the [`ports`], builds an [`App`] and passes it each request. This crate knows
//! no host, no async runtime and no git, and never runs a repository's code.

mod access;
mod config;
mod curation;
mod db;
mod demo;
mod error;
mod forge;
#[cfg(test)]
mod fuzz;
mod hooks;
mod installation;
mod jobs;
mod metrics;
mod operation;
mod outbound;
mod outbox;
mod page;
mod payload;
pub mod ports;
mod previews;
mod repositories;
mod reviews;
mod rollouts;
mod routes;
mod rules;
mod schedules;
mod secrets;
mod sessions;
mod skills;
mod slack;
mod sources;
mod studio;
mod text;
mod threads;
mod tick;
mod web;

use std::sync::Arc;

use reflex_schema::Timestamp;

pub use config::Config;
pub use error::Error;
pub use operation::logging;
use operation::meter::Meter;
use ports::Ports;
pub use web::EmbeddedAssets;

const DAY_MS: i64 = 24 * 60 * 60 * 1000;

type Result<T> = std::result::Result<T, Error>;

/// It keeps no state of its own, so a host may build one for every request.
#[derive(Clone)]
pub struct App {
    ports: Arc<Ports>,
    config: Arc<Config>,
    meter: Arc<Meter>,
}

impl App {
    pub fn new(ports: Ports, config: Config) -> Self {
        let meter = Meter::new(tracing::Span::none());
        Self { ports: Arc::new(ports), config: Arc::new(config), meter }
    }

    fn now(&self) -> Timestamp {
        self.ports.system.now()
    }

    fn new_id(&self, prefix: &str) -> String {
        format!("{prefix}_{}", hex::encode(&self.ports.system.random()[..10]))
    }
}
