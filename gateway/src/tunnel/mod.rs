//! The tunnel between a runner and the gateway.
//!
//! The runner makes an HTTP request and upgrades it. From there on the roles are reversed: the
//! gateway is an HTTP/2 client, and each connection to the application is one of its streams.

pub(crate) mod gateway_end;
mod pipe;
mod runner_end;

use std::time::Duration;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use tokio::time::{sleep, timeout};

pub use self::runner_end::{Connect, Dial, Tunnel};

pub(crate) const PATH: &str = "/.reflex/tunnel";
pub(crate) const PROTOCOL: &str = "reflex-tunnel";

/// Answered once the state is newer than the version in the request's [`VERSION`].
const STATE: &str = "/state";
const VERSION: &str = "version";
/// Somebody is looking.
const WATCHED: &str = "/watched";
/// The bodies are a connection to the application.
const CONNECT: &str = "/connect";

/// A sandbox carries 256 streams, and its commands need some.
const MAX_CONNECTIONS: u32 = 96;
/// The connections, and the tunnel's own requests.
const MAX_STREAMS: u32 = MAX_CONNECTIONS + 8;
const STREAM_WINDOW: u32 = 256 << 10;
/// As large as all streams' together, so that a reader that stalls holds up no other.
const TUNNEL_WINDOW: u32 = MAX_STREAMS * STREAM_WINDOW;
const MAX_STATE_BYTES: u64 = 1 << 20;
const PATIENCE: Duration = Duration::from_secs(15);

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum State {
    #[default]
    Starting,
    Failed {
        /// What went wrong, what to change, and the end of the log.
        report: String,
    },
    Ready {
        /// The one on which the application believes that it is reached.
        port: u16,
        /// Runs in each page that the workspace frames.
        script: Option<String>,
    },
}

/// Keeps proxies from closing a quiet tunnel, and returns when the other end is gone.
async fn keep_alive(pings: Option<h2::PingPong>) -> Result<()> {
    let mut pings = pings.context("the pings are taken")?;
    loop {
        sleep(PATIENCE).await;
        timeout(PATIENCE, pings.ping(h2::Ping::opaque())).await.context("it fell silent")??;
    }
}
