//! Requests to other services, through `fetch`.

use anyhow::{Result, anyhow};
use async_trait::async_trait;
use axum::body::{Body, Bytes};
use axum::http::{Request, Response};
use reflex_app::ports::Http;
use worker::js_sys::Uint8Array;
use worker::send::SendFuture;
use worker::{Fetch, HttpResponse, RequestInit, RequestRedirect};

pub struct Fetcher;

#[async_trait]
impl Http for Fetcher {
    async fn send(&self, request: Request<Bytes>) -> Result<Response<Body>> {
        let url = request.uri().to_string();
        let response = SendFuture::new(fetch(&url, request)).await;
        Ok(response
            .map_err(|why| anyhow!(why.to_string().replace(&url, "its URL")))?
            .map(Body::new))
    }
}

async fn fetch(url: &str, request: Request<Bytes>) -> worker::Result<HttpResponse> {
    let (head, body) = request.into_parts();
    let mut init = RequestInit::new();
    init.with_method(head.method.to_string().into())
        .with_headers(head.headers.into())
        .with_redirect(RequestRedirect::Manual)
        .with_body((!body.is_empty()).then(|| Uint8Array::from(&*body).into()));
    Fetch::Request(worker::Request::new_with_init(url, &init)?).send().await?.try_into()
}
