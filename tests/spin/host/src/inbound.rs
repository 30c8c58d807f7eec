//! Passes HTTP requests to instances of the component.

use std::convert::Infallible;
use std::net::SocketAddr;

use anyhow::{Context, Result};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response, StatusCode, Uri, header};
use tokio::net::TcpListener;
use tokio::sync::oneshot;
use wasmtime::component::Accessor;
use wasmtime_wasi_http::handler::{Proxy, ProxyHandler};
use wasmtime_wasi_http::io::TokioIo;
use wasmtime_wasi_http::p3;
use wasmtime_wasi_http::p3::bindings::http::types::ErrorCode;

use crate::instance::{Application, Instance};
use crate::outbound::Body;

/// Like Spin, it leaves Nagle's algorithm on.
pub async fn serve(listener: TcpListener, instances: ProxyHandler<Application>) -> Result<()> {
    loop {
        let (connection, peer) = listener.accept().await?;
        let instances = instances.clone();
        let service = service_fn(move |request| {
            let answer = answer(instances.clone(), request, peer);
            async { Ok::<_, Infallible>(answer.await.unwrap_or_else(failure)) }
        });
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(connection), service));
    }
}

fn failure(error: anyhow::Error) -> Response<Body> {
    eprintln!("ERROR processing request: {error:#}");
    let mut response = Response::default();
    *response.status_mut() = StatusCode::INTERNAL_SERVER_ERROR;
    response
}

async fn answer(
    instances: ProxyHandler<Application>,
    mut request: Request<Incoming>,
    peer: SocketAddr,
) -> Result<Response<Body>> {
    for value in request.headers().values() {
        str::from_utf8(value.as_bytes()).context("Spin takes no header that is not UTF-8")?;
    }
    let host = request.headers().get(header::HOST).context("no Host header")?.to_str()?;
    let path = request.uri().path_and_query().context("no path")?.clone();
    *request.uri_mut() =
        Uri::builder().scheme("http").authority(host).path_and_query(path).build()?;
    // Spin leaves in place a header of this name that the client sent.
    request.headers_mut().append("spin-client-addr", peer.to_string().parse()?);

    let (reply, response) = oneshot::channel();
    instances.spawn(
        None,
        Box::new(move |store, guest| {
            Box::pin(async move {
                if let Err(error) = call(store, guest, request, reply).await {
                    eprintln!("ERROR in the component: {error:?}");
                }
            })
        }),
    );
    Ok(response.await?)
}

/// The instance counts as busy until the response's body is dropped, and no longer.
async fn call(
    store: &Accessor<Instance>,
    guest: &Proxy,
    request: Request<Incoming>,
    reply: oneshot::Sender<Response<Body>>,
) -> wasmtime::Result<()> {
    let Proxy::P3(service) = guest else { unreachable!("main links a WASI 0.3 service") };
    let request = request.map(|body| body.map_err(ErrorCode::from_hyper_request_error));
    let (request, received) = p3::Request::from_http(request);
    let response = service.handle(store, request).await??;
    let response = store.with(|it| response.into_http(it, received))?;
    let (held, dropped) = oneshot::channel::<()>();
    let hold = move |frame| {
        let _ = &held;
        frame
    };
    drop(reply.send(response.map(|body| body.map_frame(hold).boxed_unsync())));
    drop(dropped.await);
    Ok(())
}
