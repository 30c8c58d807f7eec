//! Secrets that stand for a principal. Only their hashes are stored.

use serde::Serialize;
use sha2::{Digest, Sha256};

use super::{Caller, Principal};
use crate::db::sql;
use crate::ports::Statement;
use crate::{App, DAY_MS, Result};

pub const LINK_LIFETIME_MS: i64 = DAY_MS;
pub const ACCOUNT_CODE_LIFETIME_MS: i64 = 10 * 60 * 1000;
pub const COOKIE_LIFETIME_MS: i64 = 30 * DAY_MS;

/// A secret works only as the kind that it was issued as.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Token,
    Cookie,
    Link,
    /// Given on another service, it links the account there that gave it.
    AccountCode,
}

/// A secret is 256 random bits, so a slow, salted hash would add nothing.
pub fn hash(secret: &str) -> String {
    hex::encode(Sha256::digest(secret))
}

/// Ends every credential of one kind that the principal holds.
pub fn revoke(kind: Kind, principal: &str) -> Statement {
    sql!("DELETE FROM credentials WHERE principal_id = ?1 AND kind = ?2", principal, kind)
}

pub fn revoke_all(principal: &str) -> Statement {
    sql!("DELETE FROM credentials WHERE principal_id = ?1", principal)
}

/// Ends one credential.
pub fn forget(secret: &str) -> Statement {
    sql!("DELETE FROM credentials WHERE hash = ?1", hash(secret))
}

impl App {
    /// A new secret, and the statement that makes it valid.
    pub(crate) fn issue(&self, kind: Kind, principal: &str) -> (String, Statement) {
        let (prefix, lifetime) = match kind {
            // The prefix lets secret scanners recognize a leaked token.
            Kind::Token => ("reflex_", None),
            Kind::Cookie => ("", Some(COOKIE_LIFETIME_MS)),
            Kind::Link => ("", Some(LINK_LIFETIME_MS)),
            Kind::AccountCode => ("", Some(ACCOUNT_CODE_LIFETIME_MS)),
        };
        let secret = format!("{prefix}{}", hex::encode(self.ports.system.random()));
        let statement = sql!(
            "INSERT INTO credentials (hash, workspace_id, principal_id, kind, expires_at, created_at)
             SELECT ?1, workspace_id, id, ?3, ?4, ?5 FROM principals
             WHERE id = ?2 AND removed_at IS NULL",
            hash(&secret),
            principal,
            kind,
            lifetime.map(|lifetime| self.now() + lifetime),
            self.now(),
        );
        (secret, statement)
    }

    pub(super) async fn holder(&self, kind: Kind, secret: &str) -> Result<Option<Principal>> {
        self.holder_by_hash(Some(kind), &hash(secret)).await
    }

    /// Whoever was given something for the credential with this hash, within its limits.
    pub(crate) async fn as_credential(&self, hash: &str) -> Result<Option<Caller>> {
        Ok(self.holder_by_hash(None, hash).await?.map(Caller))
    }

    async fn holder_by_hash(&self, kind: Option<Kind>, hash: &str) -> Result<Option<Principal>> {
        self.principal(sql!(
            "SELECT principal_id, iif(kind = 'token', 'token ' || name, NULL) AS via, scopes,
                    repositories, kind = 'token' AND expires_at IS NOT NULL AS expires,
                    hash AS credential
             FROM credentials
             WHERE hash = ?1 AND kind = coalesce(?2, kind)
               AND (expires_at IS NULL OR expires_at > ?3)",
            hash,
            kind,
            self.now(),
        ))
        .await
    }
}
