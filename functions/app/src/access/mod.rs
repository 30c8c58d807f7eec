//! Who is calling, and what they may do.

pub mod credentials;
pub mod members;
mod rate;
pub mod runners;
pub mod sign_in;
pub mod tokens;

use axum::extract::FromRequestParts;
use http::header;
use http::request::Parts;
use reflex_schema::Timestamp;
use serde::{Deserialize, Serialize};

use crate::db::{decode, sql};
use crate::installation::Mode;
use crate::ports::Statement;
use crate::web::Site;
use crate::{App, Error, Result, text};
use credentials::Kind;
pub use credentials::hash;

/// The workspace and the admin that the first migration makes. `REFLEX_ADMIN_TOKEN` acts as them.
pub const DEFAULT_WORKSPACE: &str = "default";
const OWNER: &str = "owner";

const NO_VISIT: &str = "Your visit has ended, or not yet begun. Open the demo's page again.";

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Role {
    Admin,
    Member,
    Runner,
    Visitor,
}

#[derive(Deserialize)]
pub struct Principal {
    pub id: String,
    #[serde(rename = "workspace_id")]
    pub workspace: String,
    pub name: String,
    role: Role,
    /// The minute in which `requests` were counted.
    requests_since: Timestamp,
    requests: u32,
}

pub enum Action<'a> {
    Read,
    StartSession,
    Decide,
    /// Write to a session, cancel it or retry it.
    Steer,
    ReportCatches,
    ManageOwnTokens,
    ResetVisit,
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
            (_, Action::Read | Action::StartSession | Action::Decide | Action::Steer)
            | (Role::Visitor, Action::ResetVisit) => return Ok(self.0),
            (Role::Visitor, _) => "The public demo leaves this out. Run Reflex yourself to try it.",
            (_, Action::ResetVisit) => "Only a visitor of the public demo has a visit to reset.",
            (Role::Admin, _) | (_, Action::ReportCatches | Action::ManageOwnTokens) => {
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
        let advice = if app.config.is_demo() { NO_VISIT } else { advice };
        let principal = principal.ok_or(Error::Unauthenticated(advice))?;
        app.count_request(&principal).await?;
        Ok(Self(principal))
    }
}

impl App {
    async fn token_holder(&self, token: &str) -> Result<Option<Principal>> {
        // Hashes are compared, so the time taken says nothing about the token.
        let hash = hash(token);
        match &self.config.demo_token_hash {
            Some(demo) if *demo == hash => self.principal(sql!("SELECT ?1", runners::DEMO)).await,
            Some(_) => Ok(None),
            None if self.config.admin_token_hash == Some(hash) => {
                self.principal(sql!("SELECT ?1", OWNER)).await
            }
            None => self.holder(Kind::Token, token).await,
        }
    }

    /// The principal whose id `finder` selects. Every caller comes through here, so this is also
    /// where a database of the wrong mode is refused, at no further query.
    async fn principal(&self, mut finder: Statement) -> Result<Option<Principal>> {
        finder.sql = format!("SELECT * FROM principals WHERE id = ({})", finder.sql);
        let [mode, principal] = self.each([Mode::query(), finder.clone()]).await?;
        if self.check_mode(mode).await? {
            return self.first(finder).await;
        }
        Ok(decode(principal)?.pop())
    }

    /// Someone whom another service vouches for. They become a member with no credential, and are
    /// nobody once an admin has removed them. `account` is unique, and never given to another.
    pub(crate) async fn vouched_for(
        &self,
        workspace: &str,
        account: &str,
        name: &str,
    ) -> Result<Option<Caller>> {
        let id = format!("member_{}", &hash(&format!("{workspace}/{account}"))[..20]);
        let add = sql!(
            "INSERT OR IGNORE INTO principals (id, workspace_id, role, name) VALUES (?1, ?2, ?3, ?4)",
            id,
            workspace,
            Role::Member,
            text::shorten(name, 100),
        );
        self.batch(vec![add]).await?;
        self.on_behalf_of(&id).await
    }

    /// A member for whom the server itself acts, unless they have been removed.
    pub(crate) async fn on_behalf_of(&self, member: &str) -> Result<Option<Caller>> {
        let finder = sql!("SELECT id FROM principals WHERE id = ?1 AND removed_at IS NULL", member);
        Ok(self.principal(finder).await?.map(Caller))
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
        let (workspace, name) = (workspace.into(), name.into());
        Ok((Principal { id, workspace, name, role, requests_since: 0, requests: 0 }, token))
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
