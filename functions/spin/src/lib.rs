//! Hosts the edge application on Spin. `spin.toml` grants it what it uses.
//!
//! Spin starts and drops instances as it likes. Each has one thread, and serves several requests
//! side by side. Instances share only the database and the key-value store.

mod blobs;
mod log;
mod migrations;
mod outbound;
mod signal;
mod sqlite;

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::OnceLock;
use std::time::Duration;

use anyhow::{Context, Result};
use axum::body::Body;
use axum::response::{IntoResponse, Response};
use reflex_app::ports::{Chore, Peer, Ports, System};
use reflex_app::{App, Config, EmbeddedAssets, Error};
use reflex_schema::Timestamp;
use spin_sdk::http::{HeaderMap, Request};
use spin_sdk::time::sleep;
use spin_sdk::wasip3::clocks::system_clock;
use spin_sdk::wasip3::random::random::get_random_u64;
use spin_sdk::wasip3::spawn;
use spin_sdk::{http_service, variables};

const TICK_EVERY: Duration = Duration::from_secs(5);

#[http_service]
async fn handle(mut request: Request) -> Response {
    if let Some(peer) = peer(request.headers()) {
        request.extensions_mut().insert(peer);
    }
    match app().await {
        Ok(app) => app.handle(request.map(Body::new)).await,
        Err(error) => Error::from(error).into_response(),
    }
}

/// Spin puts its header after any of the same name that the client sent.
fn peer(headers: &HeaderMap) -> Option<Peer> {
    let address = headers.get_all("spin-client-addr").iter().next_back()?.to_str().ok()?;
    Some(Peer(address.parse::<SocketAddr>().ok()?.ip()))
}

async fn app() -> Result<App> {
    static APP: OnceLock<App> = OnceLock::new();
    if let Some(app) = APP.get() {
        return Ok(app.clone());
    }
    log::to_stderr().await?;
    let config = config().await?;
    migrations::apply().await.context("cannot open the database")?;
    let ports = Ports {
        sql: Box::new(sqlite::Sqlite),
        blobs: Box::new(blobs::KeyValue),
        signal: Box::new(signal::Table),
        assets: Box::new(EmbeddedAssets),
        http: Box::new(outbound::Client),
        system: Box::new(Wasi),
    };
    // Another request may have got here first.
    let app = APP.get_or_init(|| {
        let app = App::new(ports, config);
        spawn(tick_forever(app.clone()));
        app
    });
    Ok(app.clone())
}

async fn config() -> Result<Config> {
    let mut settings = HashMap::new();
    for name in Config::VARIABLES {
        let value = variables::get(name.to_lowercase()).await;
        settings.insert(name, value.with_context(|| format!("cannot read {name} from Spin"))?);
    }
    Config::read(|name| settings.get(name).cloned())
}

/// Spin has no cron, so each instance does the housekeeping for as long as it lives.
async fn tick_forever(app: App) {
    loop {
        if let Err(error) = app.tick().await {
            tracing::error!("housekeeping failed: {error:#}");
        }
        sleep(TICK_EVERY).await;
    }
}

struct Wasi;

impl System for Wasi {
    fn now(&self) -> Timestamp {
        let now = system_clock::now();
        now.seconds * 1000 + Timestamp::from(now.nanoseconds / 1_000_000)
    }

    fn random(&self) -> [u8; 32] {
        let mut bytes = [0; 32];
        bytes.as_chunks_mut().0.fill_with(|| get_random_u64().to_le_bytes());
        bytes
    }

    fn sleep(&self, duration: Duration) -> Chore {
        Box::pin(sleep(duration))
    }

    fn spawn(&self, chore: Chore) {
        spawn(chore);
    }
}
