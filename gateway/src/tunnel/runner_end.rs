//! The runner's end. It has a thread of its own, so a workflow needs no async runtime.

use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{io, thread};

use anyhow::{Context, Result, bail};
use axum::body::Bytes;
use h2::RecvStream;
use h2::server::SendResponse;
use http::{Request, Response, StatusCode, header};
use parking_lot::Mutex;
use reqwest::{ClientBuilder, Url};
use tokio::io::copy_bidirectional_with_sizes;
use tokio::sync::{oneshot, watch};
use tokio::task::spawn_blocking;
use tokio::time::{sleep, timeout};

use super::pipe::Pipe;
use super::{
    CONNECT, MAX_STREAMS, PATH, PATIENCE, PROTOCOL, STATE, STREAM_WINDOW, State, TUNNEL_WINDOW,
    VERSION, WATCHED, keep_alive,
};

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);
const BUFFER_BYTES: usize = 32 << 10;

/// Opens a connection to the application. It is all that the gateway can reach.
pub type Connect = Arc<dyn Fn() -> io::Result<UnixStream> + Send + Sync>;

pub struct Dial {
    pub gateway: Url,
    pub pass: String,
    pub client: ClientBuilder,
}

/// It is dialled again whenever it breaks, until it is dropped.
pub struct Tunnel {
    shared: Arc<Shared>,
    _open: oneshot::Sender<()>,
}

#[derive(Default)]
struct Shared {
    offer: watch::Sender<Offer>,
    watched_at: Mutex<Option<Instant>>,
}

#[derive(Clone, Default)]
struct Offer {
    version: u64,
    state: State,
    connect: Option<Connect>,
}

impl Tunnel {
    /// Returns at once. `prepare` is asked before each dial, and with `None` ends the trying.
    pub fn open(prepare: impl Fn() -> Result<Option<Dial>> + Send + Sync + 'static) -> Self {
        let (shared, (open, closed)) = (Arc::<Shared>::default(), oneshot::channel());
        let kept = shared.clone();
        thread::spawn(move || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
            runtime.block_on(async {
                tokio::select! {
                    _ = closed => {}
                    () = keep_open(Arc::new(prepare), kept) => {}
                }
            });
            io::Result::Ok(())
        });
        Self { shared, _open: open }
    }

    pub fn offer(&self, state: State, connect: Option<Connect>) {
        self.shared.offer.send_modify(|it| *it = Offer { version: it.version + 1, state, connect });
    }

    /// When a browser last asked for something, to within a few seconds.
    pub fn watched_at(&self) -> Option<Instant> {
        *self.shared.watched_at.lock()
    }
}

async fn keep_open(
    prepare: Arc<dyn Fn() -> Result<Option<Dial>> + Send + Sync>,
    shared: Arc<Shared>,
) {
    let (mut pause, mut has_warned) = (FIRST_PAUSE, false);
    loop {
        let (prepare, began) = (prepare.clone(), Instant::now());
        let ending = match spawn_blocking(move || prepare()).await {
            Ok(Ok(Some(dial))) => serve(dial, &shared).await,
            Ok(Err(error)) => Err(error),
            Ok(Ok(None)) | Err(_) => return,
        };
        if began.elapsed() > 2 * PATIENCE {
            (pause, has_warned) = (FIRST_PAUSE, false);
        }
        if let Err(error) = ending
            && !std::mem::replace(&mut has_warned, true)
        {
            tracing::warn!("the preview has no tunnel to the gateway ({error:#}); trying again");
        }
        sleep(pause).await;
        pause = LONGEST_PAUSE.min(pause * 2);
    }
}

async fn serve(Dial { gateway, pass, client }: Dial, shared: &Arc<Shared>) -> Result<()> {
    let client = crate::client_for(&gateway, client)?;
    let request = (client.get(gateway.join(PATH)?).bearer_auth(pass))
        .header(header::CONNECTION, "upgrade")
        .header(header::UPGRADE, PROTOCOL);
    let dial = async {
        let response = request.send().await?;
        let status = response.status();
        if status != StatusCode::SWITCHING_PROTOCOLS {
            let words: String = response.text().await?.chars().take(200).collect();
            bail!("{gateway} answered {status}: {words:?}");
        }
        let mut settings = h2::server::Builder::new();
        settings
            .max_concurrent_streams(MAX_STREAMS)
            .initial_window_size(STREAM_WINDOW)
            .initial_connection_window_size(TUNNEL_WINDOW)
            // A browser cancels requests all the time, and that is no attack on the runner.
            .max_pending_accept_reset_streams(16 * MAX_STREAMS as usize);
        Ok(settings.handshake::<_, Bytes>(response.upgrade().await?).await?)
    };
    let mut connection = timeout(PATIENCE, dial).await.context("no answer")??;
    let alive = keep_alive(connection.ping_pong());
    let accept = async {
        while let Some(accepted) = connection.accept().await {
            let (request, respond) = accepted?;
            tokio::spawn(answer(request, respond, shared.clone()));
        }
        anyhow::Ok(())
    };
    tokio::select! {
        ending = accept => ending,
        ending = alive => ending,
    }
}

/// After an error the stream is reset, and so the gateway learns of it.
async fn answer(
    request: Request<RecvStream>,
    mut respond: SendResponse<Bytes>,
    shared: Arc<Shared>,
) -> Result<()> {
    match request.uri().path() {
        STATE => {
            let known =
                request.headers().get(VERSION).and_then(|it| it.to_str().ok()?.parse().ok());
            let mut offers = shared.offer.subscribe();
            let Offer { version, state, .. } = tokio::select! {
                offer = offers.wait_for(|it| Some(it.version) != known) => offer?.clone(),
                _ = std::future::poll_fn(|context| respond.poll_reset(context)) => return Ok(()),
            };
            let head = Response::builder().header(VERSION, version).body(())?;
            respond
                .send_response(head, false)?
                .send_data(serde_json::to_vec(&state)?.into(), true)?;
        }
        WATCHED => {
            *shared.watched_at.lock() = Some(Instant::now());
            respond.send_response(Response::new(()), true)?;
        }
        CONNECT => {
            let connect = shared.offer.borrow().connect.clone().context("nothing is shown")?;
            let socket = spawn_blocking(move || connect()).await??;
            socket.set_nonblocking(true)?;
            let mut socket = tokio::net::UnixStream::from_std(socket)?;
            let send = respond.send_response(Response::new(()), false)?;
            let mut pipe = Pipe::new(send, request.into_body());
            copy_bidirectional_with_sizes(&mut pipe, &mut socket, BUFFER_BYTES, BUFFER_BYTES)
                .await?;
        }
        other => bail!("{other} is unknown"),
    }
    Ok(())
}
