//! The gateway on a port of its own.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::routing::get;
use axum::serve::Listener;
use http::StatusCode;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;

use super::Gateway;

const MAX_CONNECTIONS: usize = 8192;
const MAX_HEAD_BYTES: usize = 128 << 10;
/// Also how long a connection may be idle, so it is longer than proxies keep theirs.
const WAIT_FOR_A_HEAD: Duration = Duration::from_secs(120);

impl Gateway {
    /// Accepts connections until the future is dropped.
    pub async fn serve(self, mut listener: TcpListener) -> Infallible {
        let own = Router::new()
            .route("/healthz", get(async || "ok\n"))
            .fallback(async || (StatusCode::NOT_FOUND, "This is no preview's host name.\n"));
        let service = TowerToHyperService::new(self.in_front_of(own));
        let room = Arc::new(Semaphore::new(MAX_CONNECTIONS));
        loop {
            let permit = room.clone().acquire_owned().await;
            let (socket, _) = Listener::accept(&mut listener).await;
            let _ = socket.set_nodelay(true);
            let connection = http1::Builder::new()
                .timer(TokioTimer::new())
                .header_read_timeout(WAIT_FOR_A_HEAD)
                .max_buf_size(MAX_HEAD_BYTES)
                .serve_connection(TokioIo::new(socket), service.clone())
                .with_upgrades();
            tokio::spawn(async move {
                let _ = connection.await;
                drop(permit);
            });
        }
    }
}
