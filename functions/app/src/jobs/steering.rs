//! The long poll in which a working runner keeps its lease, and hears of follow-ups and cancels.

use std::time::Duration;

use axum::Json;
use reflex_schema::{Heartbeat, Steering};

use super::MAX_WAIT_SECONDS;
use super::lease::Lease;
use crate::access::reach::Audience;
use crate::access::{Action, Caller};
use crate::db::decode;
use crate::sessions::messages;
use crate::web::{Input, Path};
use crate::{App, Result};

/// What a session's runner waits on. The log's topic would wake it for each of its own events.
pub fn steering_topic(session: &str) -> String {
    format!("steering/{session}")
}

pub async fn heartbeat(
    app: App,
    caller: Caller,
    Path(job): Path,
    Input(heartbeat): Input<Heartbeat>,
) -> Result<Json<Steering>> {
    let runner = caller.may(Action::RunJobs)?;
    let find = async || Lease::find(&app, &runner, &job, &heartbeat.lease).await;
    let mut lease = find().await?;
    lease.write(&app, Vec::new()).await?;

    // The lease is renewed only by a request, so that it ends with a runner that dies while it waits.
    let wait_ms = i64::from(heartbeat.wait_seconds.min(MAX_WAIT_SECONDS)) * 1000;
    let deadline = app.now() + wait_ms.min(app.lease_ms() / 3);
    let (topic, mut mark) = (steering_topic(&lease.session_id), None);
    loop {
        let mut steering =
            Steering { cancelled: lease.cancelled_after.is_some(), ..Steering::default() };
        if lease.is_finished() {
            return Ok(Json(steering));
        }
        if lease.last_message > heartbeat.after {
            let unheard = messages::after(&lease.session_id, heartbeat.after);
            let audience = Audience::query(&lease.workspace_id, &lease.session_id);
            let [rows, audience] = app.each([unheard, audience]).await?;
            steering.messages = messages::load(&app, rows).await?;
            let ceiling = decode::<Audience>(audience)?.pop().and_then(|it| it.ceiling);
            steering.ceiling = ceiling.filter(|_| !steering.messages.is_empty());
        }
        let left = u64::try_from(deadline - app.now()).unwrap_or(0);
        if left == 0 || !app.meter.has_room() || steering != Steering::default() {
            return Ok(Json(steering));
        }
        mark = Some(app.ports.signal.wait(&topic, mark, Duration::from_millis(left)).await);
        lease = find().await?;
    }
}
