//! GitHub never repeats a webhook that failed, but an App can ask it to.

use std::collections::HashMap;

use http::Method;
use reflex_schema::ForgeKind;
use serde::Deserialize;

use super::app_auth::as_app;
use crate::{App, Result};

const MAX_PAGES: usize = 10;
const MAX_PER_LOOK: usize = 20;
/// Then it is the webhook that is at fault, not the way here.
const MAX_TRIES: u32 = 4;

#[derive(Deserialize)]
struct Delivery {
    id: i64,
    /// The same for every try at one webhook.
    guid: String,
    status_code: u16,
    event: String,
    action: Option<String>,
}

pub async fn redeliver(app: &App, workspace: &str) -> Result<()> {
    let forge = app.forge(workspace, ForgeKind::Github).await?;
    let Some(forge) = forge.filter(|forge| forge.app_id.is_some()) else { return Ok(()) };
    let client = as_app(app, &forge, &forge.credential(app).await?)?;
    let pages: Vec<Vec<Delivery>> =
        client.pages("/app/hook/deliveries?per_page=100", MAX_PAGES).await?;

    // Pull requests are polled, so only what may be a mention matters. GitHub lists newest first.
    let may_mention = |it: &&Delivery| {
        super::webhook::MENTIONS.contains(&&*it.event)
            && matches!(it.action.as_deref(), Some("created" | "opened" | "submitted"))
    };
    let deliveries: Vec<_> = pages.iter().flatten().filter(may_mention).rev().collect();
    let mut tries = HashMap::<_, u32>::new();
    for delivery in &deliveries {
        let has_arrived = (200..300).contains(&delivery.status_code);
        *tries.entry(&delivery.guid).or_default() += if has_arrived { MAX_TRIES } else { 1 };
    }
    let is_missed = |it: &&Delivery| tries.remove(&it.guid).is_some_and(|tries| tries < MAX_TRIES);
    let missed: Vec<_> = deliveries.iter().copied().filter(is_missed).take(MAX_PER_LOOK).collect();
    for Delivery { id, .. } in missed {
        // One that is too old is refused, and that is no fault.
        client.send(Method::POST, &format!("/app/hook/deliveries/{id}/attempts"), None).await?;
    }
    Ok(())
}
