//! Hosts the edge application on Cloudflare Workers. `wrangler.toml` declares the bindings.
//!
//! JavaScript values are not `Send`, and the ports ask for it. A Worker has one thread, so
//! `worker::send` may bridge the two.

mod log;
mod outbound;
mod signal;
mod storage;

use std::time::Duration;

use axum::body::Body;
use axum::http::Request;
use axum::response::{IntoResponse, Response};
use reflex_app::ports::{Chore, Peer, Ports, System};
use reflex_app::{App, Config, Error};
use reflex_schema::Timestamp;
use worker::send::{SendFuture, SendWrapper};
use worker::{Context, Date, Delay, Env, Headers, ScheduleContext, ScheduledEvent, event, web_sys};

#[event(fetch)]
async fn fetch(request: web_sys::Request, env: Env, context: Context) -> worker::Result<Response> {
    let runtime = Runtime::new(move |chore| context.wait_until(chore));
    let response = async { Ok::<_, Error>(app(&env, runtime)?.handle(convert(&request)?).await) };
    Ok(response.await.into_response())
}

/// The `worker` crate's own conversion refuses a header that is not ASCII, such as a cookie that
/// another application on the same domain has set.
fn convert(request: &web_sys::Request) -> Result<Request<Body>, Error> {
    let mut builder = Request::builder().method(&*request.method()).uri(request.url());
    for (name, value) in Headers(request.headers()).entries() {
        if name == "cf-connecting-ip"
            && let Ok(address) = value.parse()
        {
            builder = builder.extension(Peer(address));
        }
        builder = builder.header(name, value.into_bytes());
    }
    let body = request.body().map_or_else(worker::Body::empty, worker::Body::new);
    builder.body(Body::new(body)).map_err(|error| Error::Invalid(format!("Bad request: {error}.")))
}

#[event(scheduled)]
async fn scheduled(_: ScheduledEvent, env: Env, context: ScheduleContext) {
    let runtime = Runtime::new(move |chore| context.wait_until(chore));
    if let Err(error) = async { app(&env, runtime)?.tick().await }.await {
        worker::console_error!("housekeeping failed: {error:#}");
    }
}

fn app(env: &Env, runtime: Runtime) -> anyhow::Result<App> {
    log::to_console(env)?;
    let config = Config::read(|name| env.var(name).ok().map(|value| value.to_string()))?;
    let ports = Ports {
        sql: Box::new(storage::D1(env.d1("DB")?)),
        blobs: Box::new(storage::R2(SendWrapper(env.bucket("BLOBS")?))),
        signal: Box::new(signal::Topics(SendWrapper(env.durable_object("TOPICS")?))),
        assets: Box::new(storage::StaticAssets(SendWrapper(env.assets("ASSETS")?))),
        http: Box::new(outbound::Fetcher),
        system: Box::new(runtime),
    };
    Ok(App::new(ports, config))
}

struct Runtime {
    wait_until: SendWrapper<Box<dyn Fn(Chore)>>,
}

impl Runtime {
    fn new(wait_until: impl Fn(Chore) + 'static) -> Self {
        Self { wait_until: SendWrapper(Box::new(wait_until)) }
    }
}

impl System for Runtime {
    fn now(&self) -> Timestamp {
        Date::now().as_millis() as Timestamp
    }

    fn random(&self) -> [u8; 32] {
        let mut bytes = [0; 32];
        getrandom::fill(&mut bytes).expect("Workers provide Web Crypto");
        bytes
    }

    fn sleep(&self, duration: Duration) -> Chore {
        Box::pin(SendFuture::new(Delay::from(duration)))
    }

    fn spawn(&self, chore: Chore) {
        (self.wait_until)(chore);
    }
}
