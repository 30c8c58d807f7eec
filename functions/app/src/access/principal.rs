//! A member, a runner or a visitor, as one credential presents them.

use reflex_schema::{Access, Grants, Member, Role, Timestamp, TokenScope};
use serde::Deserialize;

use crate::db::{decode, sql};
use crate::installation::Mode;
use crate::ports::{Row, Statement};
use crate::{App, Result};

/// A migration makes it.
const ITSELF: &str = "reflex";

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Nature {
    Member,
    Runner,
    Visitor,
}

#[derive(Clone)]
pub struct Principal {
    pub id: String,
    pub workspace: String,
    pub name: String,
    /// The repository whose forge has just confirmed that they may write to it.
    pub vouched_in: Option<String>,
    pub(super) nature: Nature,
    /// The member's own, narrowed to the credential's repositories.
    pub(super) access: Access,
    pub(super) scopes: Option<Vec<TokenScope>>,
    /// Whether the credential has less than the member, and so must not make another.
    pub(super) is_limited: bool,
    /// The token or the account, for the audit log.
    pub(super) via: Option<String>,
    /// The hash of the cookie or token, if it is a stored one.
    pub credential: Option<String>,
    /// The minute in which `requests` were counted.
    pub(super) requests_since: Timestamp,
    pub(super) requests: u32,
    query: Statement,
}

/// The columns of a finder that has no token behind it.
pub(super) const NO_LIMITS: &str =
    "NULL AS scopes, NULL AS repositories, 0 AS expires, NULL AS credential";

/// Finds a principal by id, with none of a credential's limits.
pub(super) fn by_id(id: &str, via: Option<&str>) -> Statement {
    sql!(format!("SELECT ?1 AS principal_id, ?2 AS via, {NO_LIMITS}"), id, via)
}

impl Principal {
    /// Reads them anew, for [`Self::refreshed`].
    pub fn query(&self) -> Statement {
        self.query.clone()
    }

    /// Nobody, if they or their credential have gone.
    pub fn refreshed(&self, rows: Vec<Row>) -> Result<Option<Self>> {
        Self::read(&self.query, rows)
    }

    fn read(query: &Statement, rows: Vec<Row>) -> Result<Option<Self>> {
        #[derive(Deserialize)]
        struct Stored {
            id: String,
            workspace: String,
            name: String,
            nature: Nature,
            role: Role,
            grants: Grants,
            via: Option<String>,
            credential: Option<String>,
            scopes: Option<Vec<TokenScope>>,
            repositories: Option<Vec<String>>,
            expires: bool,
            requests_since: Timestamp,
            requests: u32,
        }

        let Some(stored) = decode::<Stored>(rows)?.pop() else { return Ok(None) };
        let mut access = Access { role: stored.role, grants: stored.grants };
        if let Some(only) = &stored.repositories {
            let grants = only.iter().map(|id| (id.clone(), access.role_in(id))).collect();
            access = Access { role: Role::Guest, grants };
        }
        Ok(Some(Self {
            id: stored.id,
            workspace: stored.workspace,
            name: stored.name,
            vouched_in: None,
            nature: stored.nature,
            access,
            is_limited: stored.expires || stored.scopes.is_some() || stored.repositories.is_some(),
            scopes: stored.scopes,
            via: stored.via,
            credential: stored.credential,
            requests_since: stored.requests_since,
            requests: stored.requests,
            query: query.clone(),
        }))
    }

    pub fn into_member(self) -> Member {
        let Access { role, grants } = self.access;
        let role = if self.nature == Nature::Visitor { Role::Visitor } else { role };
        Member { id: self.id, name: self.name, role, grants }
    }
}

impl App {
    /// Who starts the sessions that nobody asked for. No credential leads to it, and its sessions
    /// read no source that takes a role.
    pub(crate) fn itself(&self, workspace: &str) -> Principal {
        Principal {
            id: ITSELF.to_owned(),
            workspace: workspace.to_owned(),
            name: "Reflex".to_owned(),
            vouched_in: None,
            nature: Nature::Member,
            access: Access { role: Role::Contributor, grants: Grants::default() },
            scopes: Some(vec![TokenScope::Work]),
            is_limited: true,
            via: None,
            credential: None,
            requests_since: 0,
            requests: 0,
            query: by_id(ITSELF, None),
        }
    }

    /// The principal whom `finder` selects, in the columns of [`by_id`]. Every caller comes through
    /// here, so this is also where a database of the wrong mode is refused, at no further query.
    pub(super) async fn principal(&self, finder: Statement) -> Result<Option<Principal>> {
        // A visitor maintains a workspace that holds nothing of anyone else's.
        let sql = format!(
            r#"SELECT id, workspace_id AS workspace, name, requests_since, requests, via, credential,
                      iif(role IN ('runner', 'visitor'), role, 'member') AS nature,
                      CASE role WHEN 'runner' THEN 'guest' WHEN 'visitor' THEN 'maintainer'
                                ELSE role END AS role,
                      grants AS "grants:json", scopes AS "scopes:json",
                      repositories AS "repositories:json", expires AS "expires:bool"
               FROM ({}) JOIN principals ON id = principal_id WHERE removed_at IS NULL"#,
            finder.sql,
        );
        let query = Statement { sql, ..finder };
        let [mode, mut rows] = self.each([Mode::query(), query.clone()]).await?;
        if self.check_mode(mode).await? {
            rows = self.batch(vec![query.clone()]).await?;
        }
        Principal::read(&query, rows)
    }
}
