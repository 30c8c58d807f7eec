//! A connected forge, and the repositories that are on it.

use http::Uri;
use reflex_schema::{ForgeKind, Repository, Timestamp};
use serde::Deserialize;

use super::Remote;
use super::app_auth::{self, Scope};
use super::client::Client;
use crate::db::sql;
use crate::ports::Statement;
use crate::{App, Error, Result};

#[derive(Clone, Deserialize)]
pub struct Connection {
    pub workspace: String,
    pub kind: ForgeKind,
    pub url: String,
    pub api_url: String,
    pub login: String,
    pub handle: String,
    pub app_id: Option<u32>,
    pub lends_token: bool,
    pub paused_until: Timestamp,
}

/// A repository on a connected forge.
pub struct Link {
    pub forge: Connection,
    /// `owner/name`.
    pub path: String,
}

/// The group of a forge's stored secrets.
pub fn secrets_of(kind: ForgeKind) -> String {
    format!("forge/{}", kind.id())
}

pub fn webhook_secret_of(kind: ForgeKind) -> String {
    format!("{}/webhook", secrets_of(kind))
}

/// The secret that holds a plain token, or an App's private key.
pub fn credential_of(kind: ForgeKind) -> String {
    format!("{}/credential", secrets_of(kind))
}

impl Connection {
    pub fn all(workspace: &str) -> Statement {
        sql!(
            r#"SELECT workspace_id AS workspace, kind, url, api_url, login, handle, app_id,
                      lends_token AS "lends_token:bool", paused_until
               FROM forges WHERE workspace_id = ?1 ORDER BY kind DESC"#,
            workspace,
        )
    }

    /// A repository is linked by its source alone, so a token can only ever go to its own forge.
    pub fn path_of(&self, repository: &Repository) -> Option<String> {
        path_under(&self.url, &repository.source)
    }

    pub async fn credential(&self, app: &App) -> Result<String> {
        let stored = app.secret(&self.workspace, &credential_of(self.kind)).await?;
        stored.ok_or(Error::NotConfigured("The forge has been disconnected."))
    }
}

impl Link {
    pub async fn open<'a>(&'a self, app: &'a App) -> Result<Remote<'a>> {
        let token = self.token(app, Scope::Api).await?;
        Ok(Remote { client: Client { app, forge: &self.forge, token }, path: &self.path })
    }

    /// Nothing, if the runner is to use credentials of its own.
    pub async fn git_token(
        &self,
        app: &App,
        repository: &Repository,
        write: bool,
    ) -> Result<Option<String>> {
        if !self.forge.lends_token || !repository.source.starts_with("http") {
            return Ok(None);
        }
        match self.token(app, if write { Scope::Push } else { Scope::Fetch }).await {
            // The App is not installed there. Connecting it must not stop work that went on before.
            Err(Error::Conflict(_)) => Ok(None),
            token => token.map(Some),
        }
    }

    async fn token(&self, app: &App, scope: Scope) -> Result<String> {
        match self.forge.app_id {
            Some(_) => app_auth::installation_token(app, self, scope).await,
            None => self.forge.credential(app).await,
        }
    }
}

impl App {
    pub(crate) async fn forge(
        &self,
        workspace: &str,
        kind: ForgeKind,
    ) -> Result<Option<Connection>> {
        let forges: Vec<Connection> = self.all(Connection::all(workspace)).await?;
        Ok(forges.into_iter().find(|forge| forge.kind == kind))
    }

    pub(crate) async fn link(
        &self,
        workspace: &str,
        repository: &Repository,
    ) -> Result<Option<Link>> {
        let forges: Vec<Connection> = self.all(Connection::all(workspace)).await?;
        Ok(forges
            .into_iter()
            .find_map(|it| Some(Link { path: it.path_of(repository)?, forge: it })))
    }

    /// The registered repository that is at `path` on a forge.
    pub(crate) async fn repository_at(
        &self,
        workspace: &str,
        kind: ForgeKind,
        path: &str,
    ) -> Result<Option<(Repository, Link)>> {
        let Some(forge) = self.forge(workspace, kind).await? else { return Ok(None) };
        let likely = sql!(
            "SELECT * FROM repositories WHERE workspace_id = ?1 AND instr(lower(source), lower(?2))
             ORDER BY created_at",
            workspace,
            path,
        );
        let found = self.all(likely).await?.into_iter().find_map(|repository| {
            let own = forge.path_of(&repository).filter(|own| own.eq_ignore_ascii_case(path))?;
            Some((repository, own))
        });
        Ok(found.map(|(repository, path)| (repository, Link { forge, path })))
    }
}

fn path_under(forge_url: &str, source: &str) -> Option<String> {
    let path = if source.starts_with("http://") || source.starts_with("https://") {
        let (start, rest) = source.split_at_checked(forge_url.len())?;
        rest.strip_prefix('/').filter(|_| start.eq_ignore_ascii_case(forge_url))?
    } else {
        let (authority, path) = match source.strip_prefix("ssh://") {
            Some(rest) => rest.split_once('/')?,
            None => source.split_once(':')?,
        };
        let host = authority.rsplit('@').next()?.split(':').next()?;
        forge_url.parse::<Uri>().ok()?.host()?.eq_ignore_ascii_case(host).then_some(path)?
    };
    let path = path.trim_matches('/');
    let path = path.strip_suffix(".git").unwrap_or(path);
    let (owner, name) = path.split_once('/')?;
    (is_name(owner) && is_name(name)).then(|| path.to_owned())
}

/// Whether it is fit to be one segment of a URL's path, as accounts and repositories are.
pub fn is_name(name: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
    !matches!(name, "" | "." | "..") && name.bytes().all(is_plain)
}

#[cfg(test)]
mod tests {
    use super::path_under;

    #[test]
    fn a_source_is_on_a_forge_only_at_its_exact_address() {
        for source in [
            "https://github.com/Team/shop",
            "https://GitHub.com/Team/shop.git/",
            "git@github.com:Team/shop.git",
            "ssh://git@github.com:22/Team/shop",
        ] {
            assert_eq!(path_under("https://github.com", source).unwrap(), "Team/shop");
        }
        for source in [
            "http://github.com/team/shop",
            "https://github.com.example.com/team/shop",
            "https://github.com:8443/team/shop",
            "https://github.com/team/../shop",
            "https://github.com/team/shop?x",
            "git@example.com:team/shop",
            "/srv/team/shop",
        ] {
            assert_eq!(path_under("https://github.com", source), None, "{source}");
        }
    }
}
