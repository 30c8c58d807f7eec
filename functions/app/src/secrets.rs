//! Credentials for other services. They are stored encrypted, and no route returns one.

use base64::prelude::{BASE64_STANDARD, Engine};
use chacha20poly1305::XChaCha20Poly1305;
use chacha20poly1305::aead::{Aead, KeyInit, Payload};
use reflex_schema::Timestamp;
use serde::Deserialize;

use crate::db::sql;
use crate::ports::Statement;
use crate::{App, Error, Result};

const NONCE_BYTES: usize = 24;

/// Forgets the secrets whose names start with `group` and a slash.
pub fn forget(workspace: &str, group: &str) -> Statement {
    // `0` follows `/`, so this is a range of the primary key.
    sql!(
        "DELETE FROM secrets WHERE workspace_id = ?1 AND name > ?2 || '/' AND name < ?2 || '0'",
        workspace,
        group,
    )
}

impl App {
    /// The statement that stores a secret. It opens only under the same workspace and name.
    pub(crate) fn keep_secret(
        &self,
        workspace: &str,
        name: &str,
        secret: &str,
        expires_at: Option<Timestamp>,
    ) -> Result<Statement> {
        let random = self.ports.system.random();
        let nonce = random.first_chunk::<NONCE_BYTES>().expect("there are 32");
        let owner = format!("{workspace}/{name}");
        let plain = Payload { msg: secret.as_bytes(), aad: owner.as_bytes() };
        let sealed = self.cipher()?.encrypt(nonce.into(), plain).expect("it is under 256 GiB");
        Ok(sql!(
            "INSERT OR REPLACE INTO secrets VALUES (?1, ?2, ?3, ?4)",
            workspace,
            name,
            BASE64_STANDARD.encode([nonce.as_slice(), &sealed].concat()),
            expires_at,
        ))
    }

    pub(crate) async fn secret(&self, workspace: &str, name: &str) -> Result<Option<String>> {
        #[derive(Deserialize)]
        struct Stored {
            sealed: String,
        }

        let query = sql!(
            "SELECT sealed FROM secrets
             WHERE workspace_id = ?1 AND name = ?2 AND (expires_at IS NULL OR expires_at > ?3)",
            workspace,
            name,
            self.now(),
        );
        let Some(Stored { sealed }) = self.first(query).await? else { return Ok(None) };
        let (cipher, owner) = (self.cipher()?, format!("{workspace}/{name}"));
        let open = || {
            let bytes = BASE64_STANDARD.decode(sealed).ok()?;
            let (nonce, msg) = bytes.split_first_chunk::<NONCE_BYTES>()?;
            let plain =
                cipher.decrypt(nonce.into(), Payload { msg, aad: owner.as_bytes() }).ok()?;
            String::from_utf8(plain).ok()
        };
        open().map(Some).ok_or(Error::NotConfigured(
            "REFLEX_SECRET_KEY is not the key with which a stored credential was encrypted. \
             Put the old key back, or connect the service again.",
        ))
    }

    /// Fails unless the key opens every stored secret.
    pub async fn check_stored_secrets(&self) -> Result<()> {
        #[derive(Deserialize)]
        struct Named {
            workspace_id: String,
            name: String,
        }

        let lasting = sql!("SELECT workspace_id, name FROM secrets WHERE expires_at IS NULL");
        for Named { workspace_id, name } in self.all(lasting).await? {
            self.secret(&workspace_id, &name).await?;
        }
        Ok(())
    }

    /// Fails if no secret could be stored.
    pub(crate) fn check_secret_key(&self) -> Result<()> {
        self.cipher().map(drop)
    }

    fn cipher(&self) -> Result<XChaCha20Poly1305> {
        let key = self.config.secret_key.as_ref().ok_or(Error::NotConfigured(
            "The server needs REFLEX_SECRET_KEY to store credentials. Make one with \
             `openssl rand -hex 32`, and restart the server with it.",
        ))?;
        Ok(XChaCha20Poly1305::new(key.into()))
    }
}
