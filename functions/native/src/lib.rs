//! Hosts the edge application on tokio, with SQLite and plain files in one data folder.

pub mod backup;
mod blobs;
mod outbound;
mod signal;
mod sqlite;

use std::fs::{DirBuilder, File, TryLockError};
use std::net::SocketAddr;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, bail};
use axum::Router;
use axum::extract::{ConnectInfo, Request};
use axum::serve::ListenerExt;
use reflex_app::EmbeddedAssets;
use reflex_app::ports::{Chore, Peer, Ports, System};
pub use reflex_app::{App, Config, logging};
use reflex_gateway::Gateway;
use reflex_schema::Timestamp;
use tokio::net::TcpListener;

const DATABASE: &str = "reflex.db";
const BLOBS: &str = "blobs";
const TICK_EVERY: Duration = Duration::from_secs(5);

pub struct Server {
    app: App,
    /// A folder has one server, since the signal does not cross processes.
    _lock: File,
    gateway: Option<Gateway>,
}

impl Server {
    /// Creates the data folder if need be, and brings its database up to date.
    pub fn open(data: &Path, config: Config) -> Result<Self> {
        let database = data.join(DATABASE);
        let folder = DirBuilder::new().recursive(true).mode(0o700).create(data.join(BLOBS));
        folder.with_context(|| unwritable(data))?;
        let lock = lock(data)?;
        private_file(&database).with_context(|| unwritable(data))?;

        let sql = sqlite::Sqlite::open(&database)
            .with_context(|| format!("cannot open {}", database.display()))?;
        let ports = Ports {
            sql: Box::new(sql),
            blobs: Box::new(blobs::Files::new(data.to_owned())),
            signal: Box::new(signal::Channels::new()),
            assets: Box::new(EmbeddedAssets),
            http: Box::new(outbound::Clients::default()),
            system: Box::new(Os),
        };
        Ok(Self { app: App::new(ports, config), _lock: lock, gateway: None })
    }

    /// Serves previews on the same port, under host names of their own.
    pub fn with_gateway(self, gateway: Option<Gateway>) -> Self {
        Self { gateway, ..self }
    }

    pub fn app(&self) -> &App {
        &self.app
    }

    /// Accepts connections until the future is dropped.
    pub async fn serve(&self, listener: TcpListener) -> Result<()> {
        // Without it, a small event can wait 40 ms for the last one's acknowledgement.
        let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
        let app = self.app.clone();
        let router = Router::new().fallback(
            move |ConnectInfo(peer): ConnectInfo<SocketAddr>, mut request: Request| {
                request.extensions_mut().insert(Peer(peer.ip()));
                app.handle(request)
            },
        );
        let router = match self.gateway.clone() {
            Some(gateway) => gateway.in_front_of(router),
            None => router,
        };
        let router = router.into_make_service_with_connect_info::<SocketAddr>();
        tokio::select! {
            served = axum::serve(listener, router) => Ok(served?),
            never = self.tick_forever() => never,
        }
    }

    async fn tick_forever(&self) -> Result<()> {
        loop {
            if let Err(error) = self.app.tick().await {
                tracing::error!("housekeeping failed: {error:#}");
            }
            tokio::time::sleep(TICK_EVERY).await;
        }
    }
}

/// Keeps other servers out of the data folder.
fn lock(data: &Path) -> Result<File> {
    let lock = private_file(&data.join("server.lock")).with_context(|| unwritable(data))?;
    match lock.try_lock() {
        Ok(()) => Ok(lock),
        Err(TryLockError::WouldBlock) => bail!(
            "another Reflex server is using {}; stop it, or choose another folder with --data",
            data.display()
        ),
        Err(TryLockError::Error(error)) => Err(error.into()),
    }
}

/// The data holds source code, and its folder may be an existing one that others can read.
fn private_file(path: &Path) -> std::io::Result<File> {
    File::options().create(true).append(true).mode(0o600).open(path)
}

fn unwritable(data: &Path) -> String {
    format!("cannot write to {}; choose another folder with --data", data.display())
}

struct Os;

impl System for Os {
    fn now(&self) -> Timestamp {
        SystemTime::UNIX_EPOCH.elapsed().map_or(0, |elapsed| elapsed.as_millis() as Timestamp)
    }

    fn random(&self) -> [u8; 32] {
        let mut bytes = [0; 32];
        getrandom::fill(&mut bytes).expect("the operating system provides randomness");
        bytes
    }

    fn sleep(&self, duration: Duration) -> Chore {
        Box::pin(tokio::time::sleep(duration))
    }

    fn spawn(&self, chore: Chore) {
        tokio::spawn(chore);
    }
}
