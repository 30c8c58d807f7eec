//! Who is behind a request.

use axum::extract::FromRequestParts;
use http::header;
use http::request::Parts;

use super::credentials::{Kind, hash};
use super::principal::by_id;
use super::{Action, OWNER, Principal, runners};
use crate::web::Site;
use crate::{App, Error, Result};

const NO_VISIT: &str = "Your visit has ended, or not yet begun. Open the demo's page again.";

/// Someone whose credential is good. A handler learns who only by naming what it is about to do.
#[derive(Clone)]
pub struct Caller(pub(super) Principal);

impl Caller {
    /// Whether they may do it anywhere. What concerns one repository or session is then fetched
    /// with [`App::repository_for`] or [`App::session_for`].
    pub fn may(self, action: Action) -> Result<Principal> {
        self.0.permit(action, self.0.access.highest())?;
        Ok(self.0)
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
            (app.holder(Kind::Cookie, cookie).await?, "You are signed out. Sign in again.")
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
            Some(demo) if *demo == hash => self.principal(by_id(runners::DEMO, None)).await,
            Some(_) => Ok(None),
            None if self.config.admin_token_hash == Some(hash) => {
                self.principal(by_id(OWNER, Some("REFLEX_ADMIN_TOKEN"))).await
            }
            None => self.holder(Kind::Token, token).await,
        }
    }

    /// A member for whom the server itself acts, unless they have been removed.
    pub(crate) async fn on_behalf_of(&self, member: &str) -> Result<Option<Caller>> {
        Ok(self.principal(by_id(member, Some("Reflex"))).await?.map(Caller))
    }
}
