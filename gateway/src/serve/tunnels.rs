//! The open tunnels, one for each preview.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use axum::extract::Request;
use axum::response::{IntoResponse, Response};
use http::{StatusCode, header};
use hyper::upgrade::OnUpgrade;
use reflex_schema::PassHolder;
use tokio::sync::{Semaphore, watch};

use super::Gateway;
use super::passes::{Signed, Verdict};
use crate::tunnel::PROTOCOL;
use crate::tunnel::gateway_end::Remote;

const MAX_TUNNELS: usize = 1024;
const CHECK_LEASE_EVERY: Duration = Duration::from_secs(10);

pub struct Tunnels {
    /// By label.
    open: watch::Sender<HashMap<String, Arc<Remote>>>,
    room: Arc<Semaphore>,
}

impl Tunnels {
    pub fn new() -> Self {
        Self { open: watch::Sender::default(), room: Arc::new(Semaphore::new(MAX_TUNNELS)) }
    }

    pub fn get(&self, label: &str) -> Option<Arc<Remote>> {
        self.open.borrow().get(label).cloned()
    }

    /// Returns once the preview's tunnel is another than `known`.
    pub async fn replaced(&self, label: &str, known: Option<&Arc<Remote>>) {
        let is_known = |it: Option<&Arc<Remote>>| it.map(Arc::as_ptr) == known.map(Arc::as_ptr);
        let _ = self.open.subscribe().wait_for(|open| !is_known(open.get(label))).await;
    }
}

impl Gateway {
    pub(super) async fn accept_tunnel(self, mut request: Request) -> Response {
        let headers = request.headers();
        let bearer = headers.get(header::AUTHORIZATION);
        let bearer = bearer.and_then(|value| value.to_str().ok()?.strip_prefix("Bearer "));
        let signed = bearer.and_then(|text| self.0.passes.verify(text));
        let Some(signed) = signed.filter(|it| matches!(it.pass.holder, PassHolder::Lease(_)))
        else {
            let why = "This takes a runner's pass. Give the gateway the server's \
                       REFLEX_GATEWAY_SECRET.";
            return (StatusCode::UNAUTHORIZED, why).into_response();
        };
        if headers.get(header::UPGRADE).is_none_or(|protocol| protocol != PROTOCOL) {
            let why = "The proxy before the gateway must pass on `Upgrade: reflex-tunnel`.";
            return (StatusCode::UPGRADE_REQUIRED, why).into_response();
        }
        let refusal = match self.0.passes.confirm(&signed).await {
            Verdict::Holds => None,
            Verdict::Ended => Some((StatusCode::UNAUTHORIZED, "The lease has ended.")),
            Verdict::Unknown => Some((StatusCode::BAD_GATEWAY, "The server cannot be reached.")),
        };
        if let Some(refusal) = refusal {
            return refusal.into_response();
        }
        let Ok(permit) = self.0.tunnels.room.clone().try_acquire_owned() else {
            let why = format!("The gateway holds {MAX_TUNNELS} previews, which is its limit.");
            return (StatusCode::SERVICE_UNAVAILABLE, why).into_response();
        };
        let upgrade = hyper::upgrade::on(&mut request);
        tokio::spawn(async move {
            if let Err(error) = self.keep_tunnel(upgrade, &signed).await {
                tracing::debug!(session = signed.pass.session, "a tunnel broke: {error:#}");
            }
            drop(permit);
        });
        let switch = [(header::CONNECTION, "upgrade"), (header::UPGRADE, PROTOCOL)];
        (StatusCode::SWITCHING_PROTOCOLS, switch).into_response()
    }

    async fn keep_tunnel(&self, upgrade: OnUpgrade, signed: &Signed) -> Result<()> {
        let (tunnels, passes) = (&self.0.tunnels, &self.0.passes);
        let (remote, run) = Remote::over(upgrade.await?).await?;
        let (remote, label) = (Arc::new(remote), passes.key.label(&signed.pass.session));
        tunnels.open.send_modify(|open| drop(open.insert(label.clone(), remote.clone())));
        let ending = tokio::select! {
            ending = run => ending,
            () = passes.lapse(signed, CHECK_LEASE_EVERY) => Ok(()),
            () = tunnels.replaced(&label, Some(&remote)) => Ok(()),
        };
        tunnels.open.send_if_modified(|open| {
            open.get(&label).is_some_and(|it| Arc::ptr_eq(it, &remote))
                && open.remove(&label).is_some()
        });
        ending
    }
}
