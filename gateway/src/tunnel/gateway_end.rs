//! The gateway's end: an HTTP client for the application, and news of its state.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use axum::body::{Body, Bytes};
use futures_util::future::BoxFuture;
use h2::client::SendRequest;
use http::{HeaderValue, Request, Response, Uri};
use hyper::body::Incoming;
use hyper::upgrade::Upgraded;
use hyper_util::client::legacy::Client;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use parking_lot::Mutex;
use tokio::io::AsyncReadExt;
use tokio::sync::{Semaphore, watch};
use tokio::time::timeout;
use tower::util::BoxCloneSyncService;

use super::pipe::Pipe;
use super::{
    CONNECT, MAX_CONNECTIONS, MAX_STATE_BYTES, PATIENCE, STATE, STREAM_WINDOW, State,
    TUNNEL_WINDOW, VERSION, WATCHED, keep_alive,
};

const MAX_IDLE: usize = 16;
const MAX_IDLE_TIME: Duration = Duration::from_secs(30);
const MAX_HEAD_BYTES: usize = 128 << 10;
const WAIT_FOR_ROOM: Duration = Duration::from_secs(60);
const TELL_EVERY: Duration = Duration::from_secs(1);

type Connector = BoxCloneSyncService<Uri, TokioIo<Pipe>, anyhow::Error>;

pub struct Remote {
    /// It closes with the tunnel.
    pub state: watch::Receiver<Arc<State>>,
    streams: SendRequest<Bytes>,
    client: Client<Connector, Body>,
    told_at: Mutex<Option<Instant>>,
}

impl Remote {
    /// The future keeps the tunnel going, and ends with it.
    pub async fn over(io: Upgraded) -> Result<(Self, BoxFuture<'static, Result<()>>)> {
        let (streams, mut connection) = h2::client::Builder::new()
            .enable_push(false)
            .initial_window_size(STREAM_WINDOW)
            .initial_connection_window_size(TUNNEL_WINDOW)
            .handshake::<_, Bytes>(TokioIo::new(io))
            .await?;
        let (news, state) = watch::channel(Arc::default());
        let (alive, follow) = (keep_alive(connection.ping_pong()), follow(streams.clone(), news));
        let run = async move {
            tokio::select! {
                ending = connection => ending.map_err(anyhow::Error::from),
                ending = alive => ending,
                ending = follow => ending,
            }
        };

        let (opener, room) = (streams.clone(), Arc::new(Semaphore::new(MAX_CONNECTIONS as usize)));
        let connector = tower::service_fn(move |_: Uri| connect(opener.clone(), room.clone()));
        let client = Client::builder(TokioExecutor::new())
            .pool_timer(TokioTimer::new())
            .pool_idle_timeout(MAX_IDLE_TIME)
            .pool_max_idle_per_host(MAX_IDLE)
            .http1_max_buf_size(MAX_HEAD_BYTES)
            .build(Connector::new(connector));
        Ok((Self { state, streams, client, told_at: Mutex::default() }, Box::pin(run)))
    }

    pub async fn send(&self, request: Request<Body>) -> Result<Response<Incoming>> {
        Ok(self.client.request(request).await?)
    }

    /// Lets the runner know that somebody is looking.
    pub fn note_watched(&self) {
        let mut told_at = self.told_at.lock();
        if told_at.is_none_or(|at| at.elapsed() >= TELL_EVERY) {
            *told_at = Some(Instant::now());
            tokio::spawn(timeout(PATIENCE, open(self.streams.clone(), WATCHED, None)));
        }
    }
}

async fn follow(streams: SendRequest<Bytes>, news: watch::Sender<Arc<State>>) -> Result<()> {
    let mut version = None;
    loop {
        let (head, pipe) = open(streams.clone(), STATE, version).await?;
        version = Some(head.context("the state has no version")?);
        let mut json = Vec::new();
        pipe.take(MAX_STATE_BYTES).read_to_end(&mut json).await?;
        news.send_replace(Arc::new(serde_json::from_slice(&json)?));
    }
}

async fn connect(streams: SendRequest<Bytes>, room: Arc<Semaphore>) -> Result<TokioIo<Pipe>> {
    let permit = timeout(WAIT_FOR_ROOM, room.acquire_owned()).await??;
    let (_, mut pipe) = timeout(PATIENCE, open(streams, CONNECT, None)).await??;
    pipe.permit = Some(permit);
    Ok(TokioIo::new(pipe))
}

/// A new stream, and the version that its answer names.
async fn open(
    streams: SendRequest<Bytes>,
    path: &'static str,
    version: Option<HeaderValue>,
) -> Result<(Option<HeaderValue>, Pipe)> {
    let mut request = Request::post(format!("http://runner{path}")).body(())?;
    if let Some(version) = version {
        request.headers_mut().insert(VERSION, version);
    }
    let (response, send) = streams.ready().await?.send_request(request, path != CONNECT)?;
    let (mut head, receive) = response.await?.into_parts();
    Ok((head.headers.remove(VERSION), Pipe::new(send, receive)))
}
