//! A request to a webhook. The session is what is stored, so the sender hears at once whether it
//! started, and sends again if it did not.

use axum::Json;
use axum::extract::Request;
use http::StatusCode;
use reflex_schema::{HookReceipt, HookSettings, NewSession, Task, Timestamp};
use serde::Deserialize;

use super::secret_names;
use super::signature::Signed;
use super::template::Template;
use crate::access::Action;
use crate::db::{only, require, sql};
use crate::outbox::inbox;
use crate::web::{Path, read_body};
use crate::{App, DAY_MS, Error, Result, sessions, slack, text};

const MAX_BODY_BYTES: usize = 1 << 20;
const TOLERANCE_MS: i64 = 5 * 60 * 1000;
const HOUR_MS: i64 = 60 * 60 * 1000;
/// Longer than the specification has senders try for.
const KEEP_MS: i64 = 7 * DAY_MS;

#[derive(Deserialize)]
struct Hook {
    id: String,
    workspace_id: String,
    settings: HookSettings,
}

pub async fn receive(
    app: App,
    Path(id): Path,
    request: Request,
) -> Result<(StatusCode, Json<HookReceipt>)> {
    let (head, body) = request.into_parts();
    let signed = Signed::of(&head.headers)?;
    let query = r#"SELECT id, workspace_id, settings AS "settings:json" FROM hooks WHERE id = ?1"#;
    let hook: Hook = app.first(sql!(query, id)).await?.ok_or(Error::NotFound("webhook"))?;
    let body = read_body(body, MAX_BODY_BYTES).await?;
    hook.verify(&app, &signed, &body).await?;
    app.check_fresh(inbox::seconds(signed.timestamp), TOLERANCE_MS)?;

    match hook.take(&app, signed.id, &body).await {
        Ok((status, session_id)) => {
            Ok((status, Json(HookReceipt { url: app.session_link(&session_id), session_id })))
        }
        Err(error @ Error::Internal(_)) => Err(error),
        // Few senders show anyone the answer, so the settings page does.
        Err(refusal) => {
            let note = "UPDATE hooks SET refusal = ?2 WHERE id = ?1 AND refusal IS NOT ?2";
            app.batch(vec![sql!(note, id, text::shorten(&refusal.to_string(), 600))]).await?;
            Err(refusal)
        }
    }
}

impl Hook {
    async fn verify(&self, app: &App, signed: &Signed<'_>, body: &[u8]) -> Result<()> {
        let mut verdict = Err(Error::NotFound("webhook"));
        for name in secret_names(&self.id) {
            if verdict.is_err()
                && let Some(secret) = app.secret(&self.workspace_id, &name).await?
            {
                verdict = signed.verify(&secret, body);
            }
        }
        verdict
    }

    async fn take(&self, app: &App, message: &str, body: &[u8]) -> Result<(StatusCode, String)> {
        if let Some(session) = self.admit(app, message).await? {
            return Ok((StatusCode::OK, session));
        }
        match self.start(app, message, body).await {
            Ok(session) => Ok((StatusCode::ACCEPTED, session)),
            // Another request may have taken the same id, or the last place, in between.
            Err(error) => Ok((StatusCode::OK, self.admit(app, message).await?.ok_or(error)?)),
        }
    }

    /// Gives the session that this message has started before. A new one is refused past the rate.
    async fn admit(&self, app: &App, message: &str) -> Result<Option<String>> {
        #[derive(Deserialize)]
        struct Standing {
            session_id: Option<String>,
            /// When the request was made that must be an hour old before there is room.
            blocking_at: Option<Timestamp>,
        }

        let (limit, now) = (self.settings.per_hour, app.now());
        let query = sql!(
            "SELECT (SELECT session_id FROM hook_requests WHERE hook_id = ?1 AND message_id = ?2)
                    AS session_id,
                    (SELECT at FROM hook_requests WHERE hook_id = ?1 AND at > ?3
                     ORDER BY at DESC LIMIT 1 OFFSET ?4 - 1) AS blocking_at",
            self.id,
            message,
            now - HOUR_MS,
            limit,
        );
        match only(app.batch(vec![query]).await?)? {
            Standing { session_id: None, blocking_at: Some(at) } => Err(Error::RateLimited {
                message: format!(
                    "This webhook has started {limit} sessions within an hour, its limit."
                ),
                retry_seconds: (at + HOUR_MS - now) / 1000 + 1,
            }),
            Standing { session_id, .. } => Ok(session_id),
        }
    }

    async fn start(&self, app: &App, message: &str, body: &[u8]) -> Result<String> {
        let Self { id, workspace_id, settings } = self;
        let json = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
        let payload = serde_json::from_slice(json)
            .map_err(|why| Error::Invalid(format!("The body must be JSON: {why}.")))?;
        let request = Template::parse(&settings.template)?.fill(&payload)?;
        let mut task = Task::asked(Some(settings.kind), request.into());
        if let Task::Build { approve_plan, .. }
        | Task::Coverage { approve_plan, .. }
        | Task::Route { approve_plan, .. } = &mut task
        {
            *approve_plan = settings.approve_plan;
        }
        let gone = "The member whom this webhook acts as has been removed. Choose another.";
        let member = app.on_behalf_of(&settings.member_id).await?.ok_or(Error::Forbidden(gone))?;

        let now = app.now();
        let also = |session: &str| {
            let mut statements = vec![
                require(sql!(
                    "(SELECT count(*) FROM hook_requests WHERE hook_id = ?1 AND at > ?2) < ?3",
                    id,
                    now - HOUR_MS,
                    settings.per_hour,
                )),
                sql!(
                    "INSERT INTO hook_requests VALUES (?1, ?2, ?3, ?4, ?5)",
                    id,
                    message,
                    workspace_id,
                    session,
                    now,
                ),
                sql!("DELETE FROM hook_requests WHERE hook_id = ?1 AND at < ?2", id, now - KEEP_MS),
                sql!("UPDATE hooks SET refusal = NULL WHERE id = ?1", id),
            ];
            statements
                .extend(settings.channel.iter().flat_map(|it| slack::post_to(it, session, now)));
            statements
        };
        let repository = settings.repository_id.clone();
        let new = NewSession { repository, other_repositories: Vec::new(), parent: None, task };
        let session = sessions::start(app, &member.may(Action::StartSession)?, new, also).await?;
        app.wake_outbox();
        Ok(session.id)
    }
}
