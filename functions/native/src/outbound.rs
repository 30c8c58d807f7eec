//! Requests to other services, through the environment's proxy unless they stay on this machine.

use anyhow::Result;
use async_trait::async_trait;
use axum::body::{Body, Bytes};
use axum::http::{Request, Response};
use reflex_app::ports::Http;
use reqwest::Client;
use reqwest::redirect::Policy;
use tokio::sync::OnceCell;

/// Each is made on first use, since reading the system's certificates would slow every start.
#[derive(Default)]
pub struct Clients {
    local: OnceCell<Client>,
    remote: OnceCell<Client>,
}

#[async_trait]
impl Http for Clients {
    async fn send(&self, request: Request<Bytes>) -> Result<Response<Body>> {
        let builder = Client::builder().redirect(Policy::none());
        let (client, builder) = match request.uri().host() {
            Some("localhost" | "127.0.0.1" | "[::1]") => (&self.local, builder.no_proxy()),
            _ => (&self.remote, builder),
        };
        let response = async {
            let client = client.get_or_try_init(async || builder.build()).await?;
            client.execute(request.try_into()?).await
        };
        Ok(Response::from(response.await.map_err(reqwest::Error::without_url)?).map(Body::new))
    }
}
