//! The gateway: what a request must bring, and where it then goes.

mod cookies;
mod headers;
mod listen;
mod notice;
mod passes;
mod proxy;
mod seats;
mod tunnels;
mod visit;

use std::sync::Arc;

use anyhow::Result;
use axum::Router;
use axum::extract::Request;
use axum::middleware::{self, Next};
use axum::response::Response;
use http::header;
use reflex_schema::{GatewayKey, PREVIEW_ENTRANCE};
use reqwest::{ClientBuilder, Url};

use self::notice::Notice;
use self::passes::{Passes, Verdict};
use self::seats::Seats;
use self::tunnels::Tunnels;
use self::visit::{Asked, Visit};
use crate::tunnel;

#[derive(Clone)]
pub struct Gateway(Arc<Parts>);

struct Parts {
    passes: Passes,
    tunnels: Tunnels,
    seats: Seats,
}

impl Gateway {
    /// `client` is for asking the `server` that signs with `key`.
    pub fn new(key: GatewayKey, server: &Url, client: ClientBuilder) -> Result<Self> {
        Ok(Self(Arc::new(Parts {
            passes: Passes::new(key, server, crate::client_for(server, client)?)?,
            tunnels: Tunnels::new(),
            seats: Seats::default(),
        })))
    }

    /// Takes tunnels and the previews' host names, and leaves every other request to `router`.
    pub fn in_front_of(self, router: Router) -> Router {
        router.layer(middleware::from_fn(move |request: Request, next: Next| {
            self.clone().divert(request, next)
        }))
    }

    async fn divert(self, request: Request, next: Next) -> Response {
        let host = request.headers().get(header::HOST).and_then(|host| host.to_str().ok());
        match host.and_then(GatewayKey::label_in).map(str::to_owned) {
            Some(label) => self.admit(label, request).await,
            None if request.uri().path() == tunnel::PATH => self.accept_tunnel(request).await,
            None => next.run(request).await,
        }
    }

    async fn admit(self, label: String, request: Request) -> Response {
        let asked = Asked::of(&request);
        if request.uri().path() == PREVIEW_ENTRANCE {
            return visit::enter(&self.0.passes, &label, request.uri());
        }
        if let Some(refusal) = asked.refusal {
            return refusal.respond(&asked, None);
        }
        let signed = cookies::passes(request.headers())
            .find_map(|text| visit::pass_for(&self.0.passes, &label, text));
        let Some(signed) = signed else { return Notice::NO_PASS.respond(&asked, None) };
        match self.0.passes.confirm(&signed).await {
            Verdict::Holds => {}
            Verdict::Ended => return Notice::NO_PASS.respond(&asked, None),
            Verdict::Unknown => return Notice::NO_SERVER.respond(&asked, None),
        }
        let Some(seat) = self.0.seats.take(label) else {
            return Notice::BUSY.respond(&asked, None);
        };
        Visit { gateway: self, signed, asked, seat }.answer(request).await
    }
}
