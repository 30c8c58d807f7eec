//! Requests to other services, through Spin. It follows no redirect.

use anyhow::{Result, anyhow};
use async_trait::async_trait;
use axum::body::{Body, Bytes};
use axum::http::{Method, Request, Response, header};
use reflex_app::ports::Http;
use spin_sdk::http::{FromResponse, FullBody, IntoRequest};
use spin_sdk::wasip3::http::client;
use spin_sdk::wasip3::http::types::ErrorCode;
use spin_sdk::wit_bindgen::yield_async;

pub struct Client;

#[async_trait]
impl Http for Client {
    async fn send(&self, mut request: Request<Bytes>) -> Result<Response<Body>> {
        // Without it Spin sends the body in chunks, which some services refuse.
        if request.method() != Method::GET {
            let length = request.body().len();
            request.headers_mut().insert(header::CONTENT_LENGTH, length.into());
        }
        let request = request.map(FullBody::new).into_request()?;
        // That spawned the body's writer, which does not start until this task is next woken.
        yield_async().await;
        let response = client::send(request).await.map_err(|error| match error {
            ErrorCode::HttpRequestDenied => {
                anyhow!("Spin does not allow that host; name it in the variable forge_origin")
            }
            error => error.into(),
        })?;
        Ok(spin_sdk::http::Response::from_response(response)?.map(Body::new))
    }
}
