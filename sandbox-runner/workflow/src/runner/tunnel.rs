//! A job's way to the gateway. The server says where that is, and signs a pass for the lease.

use reflex_gateway::tunnel::Dial;
use reflex_schema::{Job, TunnelAccess, TunnelRequest};
use url::Url;

use super::client::{CallError, Client};
use crate::preview::Preview;

pub(super) fn open(client: Client, job: &Job) -> Preview {
    let (id, request) = (job.id.clone(), TunnelRequest { lease: job.lease.clone() });
    Preview::open(move || {
        let access: TunnelAccess = match client.post(&id, "tunnel", &request) {
            Err(CallError::LeaseLost) => return Ok(None),
            answer => answer?.json()?,
        };
        let Some(pass) = access.pass else { return Ok(None) };
        let gateway = Url::parse(access.gateway.as_deref().unwrap_or(client.base()))?;
        Ok(Some(Dial { client: reflex_agent::http_client(&gateway), gateway, pass }))
    })
}
