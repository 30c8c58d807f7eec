//! `Idempotency-Key`: whoever got no answer can send the request again, and it is acted on once.

use http::HeaderMap;
use reflex_schema::{IDEMPOTENCY_KEY_HEADER, Session, Timestamp};
use serde::{Deserialize, Serialize};

use crate::access::{Action, Principal, hash};
use crate::db::{list, sql};
use crate::ports::Statement;
use crate::{App, DAY_MS, Error, Result};

const MAX_KEY_BYTES: usize = 255;
const KEEP_MS: i64 = 7 * DAY_MS;

pub struct Receipt<'a> {
    member: &'a Principal,
    /// The key and the request's digest, if there is a key.
    named: Option<(&'a str, String)>,
}

impl<'a> Receipt<'a> {
    pub fn of(
        headers: &'a HeaderMap,
        member: &'a Principal,
        request: &impl Serialize,
    ) -> Result<Self> {
        let Some(key) = headers.get(IDEMPOTENCY_KEY_HEADER) else {
            return Ok(Self { member, named: None });
        };
        match key.to_str() {
            Ok(key) if (1..=MAX_KEY_BYTES).contains(&key.len()) => {
                Ok(Self { member, named: Some((key, hash(&list(request)))) })
            }
            _ => Err(Error::Invalid(format!(
                "`Idempotency-Key` must be 1 to {MAX_KEY_BYTES} ASCII characters, such as a UUID."
            ))),
        }
    }

    /// For the batch that acts on the request. They fail it if the key has been used.
    pub fn record(&self, session: &str, now: Timestamp) -> Vec<Statement> {
        let (Principal { id, workspace, .. }, Some((key, digest))) = (self.member, &self.named)
        else {
            return Vec::new();
        };
        vec![
            sql!("DELETE FROM request_keys WHERE principal_id = ?1 AND at < ?2", id, now - KEEP_MS),
            sql!(
                "INSERT INTO request_keys VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
                id,
                key,
                workspace,
                digest,
                session,
                now,
            ),
        ]
    }

    /// `outcome`, unless the request has been acted on before. A repeat can fail in many ways, such
    /// as over a budget that its first copy has spent, so the key is looked up after any failure.
    pub async fn or_earlier(&self, app: &App, outcome: Result<Session>) -> Result<Session> {
        #[derive(Deserialize)]
        struct Earlier {
            digest: String,
            session_id: String,
        }

        let Some((key, digest)) = self.named.as_ref().filter(|_| outcome.is_err()) else {
            return outcome;
        };
        let query = "SELECT digest, session_id FROM request_keys
                     WHERE principal_id = ?1 AND key = ?2 AND at >= ?3";
        match app.first::<Earlier>(sql!(query, self.member.id, key, app.now() - KEEP_MS)).await? {
            None => outcome,
            Some(earlier) if earlier.digest == *digest => {
                app.session_for(self.member, Action::StartSession, &earlier.session_id).await
            }
            Some(_) => Err(Error::Conflict(
                "That `Idempotency-Key` was sent with another request. Make a new one for each."
                    .into(),
            )),
        }
    }
}
