//! Live previews. No byte of one comes through here: this signs the passes that the gateway takes,
//! and tells it whether each still holds.

mod check;
pub mod links;
mod place;

use axum::Json;
use reflex_schema::{Pass, PassHolder, PreviewGrant, TunnelAccess, TunnelRequest};

pub use self::check::check;
pub use self::place::Gateway;
use crate::access::{Action, Caller};
use crate::jobs::Lease;
use crate::web::{Input, Path, Site};
use crate::{App, DAY_MS, Result};

const GRANT_LIFETIME_MS: i64 = DAY_MS / 2;

pub async fn grant(
    app: App,
    site: Site,
    caller: Caller,
    Path(session): Path,
) -> Result<Json<PreviewGrant>> {
    let member = caller.may(Action::Read)?;
    app.session_for(&member, Action::Read, &session).await?;
    let place = app.preview_place(&site)?;
    let (id, credential, workspace) = (member.id, member.credential, site.origin().to_owned());
    let holder = PassHolder::Member { id, credential, workspace };
    let pass = Pass { session, holder, expires_at: app.now() + GRANT_LIFETIME_MS };
    Ok(Json(PreviewGrant {
        url: place.entrance(&pass),
        origin: place.origin(&pass.session),
        expires_at: pass.expires_at,
    }))
}

pub async fn tunnel(
    app: App,
    caller: Caller,
    Path(job): Path,
    Input(request): Input<TunnelRequest>,
) -> Result<Json<TunnelAccess>> {
    let runner = caller.may(Action::RunJobs)?;
    let lease = Lease::find(&app, &runner, &job, &request.lease).await?.held(&app)?;
    let holder = PassHolder::Lease(lease.lease);
    let pass = Pass { session: lease.session_id, holder, expires_at: app.now() + DAY_MS };
    let gateway = &app.config.gateway;
    Ok(Json(TunnelAccess {
        pass: gateway.key.as_ref().map(|key| key.sign(&pass)),
        gateway: gateway.tunnel_url(),
    }))
}
