//! Hosts the edge application on Spin. `spin.toml` grants it what it uses.

mod storage;

use std::collections::HashMap;
use std::net::SocketAddr;
use std::time::Duration;

use async_trait::async_trait;
use axum::body::{Body, Bytes};
use axum::http;
use reflex_app::ports::{Chore, Http, Mark, Peer, Ports, Signal, System};
use reflex_app::{App, Config, EmbeddedAssets};
use reflex_schema::Timestamp;
use spin_sdk::http::{FullBody, IntoResponse, Request};
use spin_sdk::wasip3::clocks::system_clock;
use spin_sdk::wasip3::random::random::get_random_u64;
use spin_sdk::{http_service, variables};

#[http_service]
async fn handle(mut request: Request) -> anyhow::Result<impl IntoResponse> {
    let mut settings = HashMap::new();
    for name in Config::VARIABLES {
        settings.insert(name, variables::get(name.to_lowercase()).await?);
    }
    let config = Config::read(|name| settings.get(name).cloned())?;
    let ports = Ports {
        sql: Box::new(storage::Sqlite),
        blobs: Box::new(storage::KeyValue),
        signal: Box::new(Polling),
        assets: Box::new(EmbeddedAssets),
        http: Box::new(Wasi),
        system: Box::new(Wasi),
    };
    let peer = request.headers().get("spin-client-addr");
    if let Some(peer) = peer.and_then(|value| value.to_str().ok()?.parse::<SocketAddr>().ok()) {
        request.extensions_mut().insert(Peer(peer.ip()));
    }
    Ok(App::new(ports, config).handle(request.map(Body::new)).await)
}

/// Spin's instances cannot wake one another, so readers look again at short intervals.
struct Polling;

#[async_trait]
impl Signal for Polling {
    async fn notify(&self, _: &str) {}

    async fn wait(&self, _: &str, seen: Option<Mark>, timeout: Duration) -> Mark {
        if seen.is_some() {
            spin_sdk::time::sleep(timeout.min(Duration::from_millis(250))).await;
        }
        0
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
        Box::pin(spin_sdk::time::sleep(duration))
    }

    fn spawn(&self, chore: Chore) {
        spin_sdk::wasip3::spawn(chore);
    }
}

#[async_trait]
impl Http for Wasi {
    async fn send(&self, request: http::Request<Bytes>) -> anyhow::Result<http::Response<Body>> {
        Ok(spin_sdk::http::send(request.map(FullBody::new)).await?.map(Body::new))
    }
}
