//! Whether a pass still holds. The gateway asks every few seconds for each that is in use.

use axum::Json;
use reflex_schema::{Pass, PassCheck, PassHolder, PassVerdict};
use serde::Deserialize;

use super::links;
use crate::access::reach::Audience;
use crate::access::{Action, Principal};
use crate::db::sql;
use crate::web::Input;
use crate::{App, Result};

/// Anyone may ask: the answer tells a pass's holder only what the gateway would.
pub async fn check(app: App, Input(check): Input<PassCheck, 4096>) -> Result<Json<PassVerdict>> {
    let key = app.config.gateway.key.as_ref();
    let holds = match key.and_then(|key| key.verify(&check.pass, app.now())) {
        None => false,
        Some(Pass { holder: PassHolder::Lease(lease), .. }) => is_held(&app, &lease).await?,
        Some(pass) => {
            let member = answerable(&app, &pass).await?;
            if let Some(member) = member.as_ref().filter(|_| check.is_page_load) {
                app.wake_for_a_look(member, &pass.session).await?;
            }
            member.is_some()
        }
    };
    Ok(Json(PassVerdict { holds }))
}

async fn is_held(app: &App, lease: &str) -> Result<bool> {
    app.any(sql!(
        "SELECT 1 FROM jobs JOIN principals ON principals.id = runner_id
         WHERE lease = ?1 AND state = 'leased' AND lease_expires_at > ?2 AND removed_at IS NULL",
        lease,
        app.now(),
    ))
    .await
}

/// The member who holds the pass or made the link, if they could do so again now.
async fn answerable(app: &App, pass: &Pass) -> Result<Option<Principal>> {
    #[derive(Deserialize)]
    struct Found {
        id: String,
    }

    let caller = match &pass.holder {
        PassHolder::Member { credential: Some(hash), .. } => app.as_credential(hash).await?,
        PassHolder::Member { id, .. } => app.on_behalf_of(id).await?,
        PassHolder::Link(id) => {
            let maker = sql!("SELECT created_by AS id FROM share_links WHERE id = ?1", id);
            let Some(Found { id }) = app.first(maker).await? else { return Ok(None) };
            app.on_behalf_of(&id).await?
        }
        PassHolder::Lease(_) => None,
    };
    let Some(member) = caller.and_then(|it| it.may(Action::Read).ok()) else { return Ok(None) };
    let audience = app.first::<Audience>(Audience::query(&member.workspace, &pass.session)).await?;
    let may = audience.is_some_and(|audience| match pass.holder {
        PassHolder::Link(_) => links::may_share(&member, &audience).is_ok(),
        _ => member.may_in_session(Action::Read, &audience).is_ok(),
    });
    Ok(may.then_some(member))
}
