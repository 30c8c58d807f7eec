//! Who is calling, and what they may do.

mod credentials;
pub mod members;
pub mod runners;
pub mod sign_in;

use axum::extract::FromRequestParts;
use http::header;
use http::request::Parts;
use serde::{Deserialize, Serialize};

use crate::db::sql;
use crate::web::Site;
use crate::{App, Error, Result, text};
use credentials::Kind;
pub use credentials::hash;

/// The workspace and the admin that the first migration makes. `REFLEX_ADMIN_TOKEN` acts as them.
const DEFAULT_WORKSPACE: &str = "default";
const OWNER: &str = "owner";

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Role {
    Admin,
    Member,
    Runner,
}

#[derive(Deserialize)]
pub struct Principal {
    pub id: String,
    #[serde(rename = "workspace_id")]
    pub workspace: String,
    pub name: String,
    role: Role,
}

pub enum Action<'a> {
    Read,
    StartSession,
    Decide,
    SignInAs(&'a str),
    Administer,
    RunJobs,
}

/// Someone whose credential is good. A handler learns who only by naming what it is about to do.
pub struct Caller(Principal);

impl Caller {
    /// The one place where access is decided.
    pub fn may(self, action: Action) -> Result<Principal> {
        let refusal = match (self.0.role, action) {
            (Role::Runner, Action::RunJobs) => return Ok(self.0),
            (Role::Runner, _) => "A runner's token only runs jobs. Use a member's token.",
            (_, Action::RunJobs) => "Only a runner's token runs jobs. An admin can add a runner.",
            (Role::Admin, _) | (_, Action::Read | Action::StartSession | Action::Decide) => {
                return Ok(self.0);
            }
            (_, Action::SignInAs(member)) if member == self.0.id => return Ok(self.0),
            (_, Action::SignInAs(_) | Action::Administer) => "Only an admin may do this.",
        };
        Err(Error::Forbidden(refusal))
    }
}

impl FromRequestParts<()> for Caller {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, state: &()) -> Result<Self> {
        let Ok(app) = App::from_request_parts(parts, state).await;
        let Ok(site) = Site::from_request_parts(parts, state).await;
        let (principal, advice) = if let Some(value) = parts.headers.get(header::AUTHORIZATION) {
            let principal = match value.to_str().ok().and_then(|value| value.split_once(' ')) {
                Some((scheme, token)) if scheme.eq_ignore_ascii_case("bearer") => {
                    app.token_holder(token.trim()).await?
                }
                _ => None,
            };
            (principal, "That is not a valid `Bearer` token. An admin can issue a new one.")
        } else if let Some(cookie) = site.cookie(&parts.headers, &app.config) {
            (
                app.holder(Kind::Cookie, cookie).await?,
                "You are signed out. Open a new sign-in link.",
            )
        } else {
            (None, "Open a sign-in link, or send `Authorization: Bearer TOKEN`.")
        };
        principal.map(Self).ok_or(Error::Unauthenticated(advice))
    }
}

impl App {
    async fn token_holder(&self, token: &str) -> Result<Option<Principal>> {
        // Hashes are compared, so the time taken says nothing about the token.
        if self.config.admin_token_hash == Some(hash(token)) {
            return self.first(sql!("SELECT * FROM principals WHERE id = ?1", OWNER)).await;
        }
        self.holder(Kind::Token, token).await
    }

    /// Returns the new principal and its token.
    async fn add_principal(
        &self,
        workspace: &str,
        role: Role,
        name: &str,
    ) -> Result<(Principal, String)> {
        let name = text::name(name)?;
        let id = self.new_id(if role == Role::Runner { "runner" } else { "member" });
        let (token, issue) = self.issue(Kind::Token, &id);
        let name_is_free = sql!(
            "NOT EXISTS (SELECT 1 FROM principals
                         WHERE workspace_id = ?1 AND name = ?2 AND removed_at IS NULL)",
            workspace,
            name,
        );
        let add = sql!(
            "INSERT INTO principals (id, workspace_id, role, name) VALUES (?1, ?2, ?3, ?4)",
            id,
            workspace,
            role,
            name,
        );
        if !self.batch_if(name_is_free, vec![add, issue]).await? {
            return Err(Error::Conflict(format!("The name “{name}” is taken. Choose another.")));
        }
        Ok((Principal { id, workspace: workspace.into(), name: name.into(), role }, token))
    }

    /// Ends the access of a principal that has one of `roles`, and says whether there was one.
    async fn remove_principal(&self, workspace: &str, id: &str, roles: &[Role]) -> Result<bool> {
        let exists = sql!(
            "EXISTS (SELECT 1 FROM principals WHERE workspace_id = ?1 AND id = ?2
                     AND removed_at IS NULL AND role IN (SELECT value FROM json_each(?3)))",
            workspace,
            id,
            serde_json::to_string(roles)?,
        );
        let removal = vec![
            sql!("UPDATE principals SET removed_at = ?2 WHERE id = ?1", id, self.now()),
            sql!("DELETE FROM credentials WHERE principal_id = ?1", id),
        ];
        self.batch_if(exists, removal).await
    }
}
