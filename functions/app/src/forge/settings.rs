//! Connecting a forge, and asking it about a repository.

use axum::Json;
use http::{Method, StatusCode, Uri};
use reflex_schema::{
    Forge, ForgeKind, ForgeRepository, GithubClient, ManifestCode, NewForge, Repository,
};
use serde::Deserialize;

use super::app_auth::as_app;
use super::client::Client;
use super::connection::{Connection, credential_of, is_name, secrets_of, webhook_secret_of};
use super::payload::Account;
use crate::access::{Action, Caller, Principal, github};
use crate::db::{self, sql};
use crate::outbox::Effect;
use crate::ports::Statement;
use crate::web::{Input, Path};
use crate::{App, Error, Result, secrets, text};

const GITHUB: &str = "https://github.com";
const MIN_WEBHOOK_SECRET: usize = 16;

fn invalid<T>(message: &str) -> Result<T> {
    Err(Error::Invalid(message.into()))
}

pub async fn list(app: App, caller: Caller) -> Result<Json<Vec<Forge>>> {
    let reader = caller.may(Action::Read)?;
    let repositories = app.repositories_of(&reader).await?;
    let forges: Vec<Connection> = app.all(Connection::all(&reader.workspace)).await?;
    Ok(Json(forges.into_iter().map(|forge| shown(forge, &repositories)).collect()))
}

pub async fn connect(
    app: App,
    caller: Caller,
    Path(kind): Path,
    Input(new): Input<NewForge>,
) -> Result<Json<Forge>> {
    let admin = caller.may(Action::Administer)?;
    let forge = blank(admin.workspace.clone(), kind_of(&kind)?, new.url.as_deref())?;
    store(&app, &admin, forge, new).await.map(Json)
}

/// The App's key goes from GitHub to the server, and nowhere else.
pub async fn adopt_app(
    app: App,
    caller: Caller,
    Input(ManifestCode { url, code }): Input<ManifestCode>,
) -> Result<Json<Forge>> {
    #[derive(Deserialize)]
    struct Made {
        id: u32,
        slug: String,
        pem: String,
        webhook_secret: Option<String>,
        client_id: Option<String>,
        client_secret: Option<String>,
    }

    let admin = caller.may(Action::Administer)?;
    let mut forge = blank(admin.workspace.clone(), ForgeKind::Github, url.as_deref())?;
    if !is_name(&code) {
        return invalid("`code` must be the one that GitHub put in the address.");
    } else if app.config.github_webhook_secret.is_some() {
        return invalid("A new App has a secret of its own. Unset REFLEX_GITHUB_WEBHOOK_SECRET.");
    }
    // The code works once, so nothing may fail after it has been used.
    app.check_secret_key()?;
    let has_sign_in = github::client::configured(&app).await?.is_some();
    let client = Client { app: &app, forge: &forge, token: String::new() };
    let made: Made =
        client.call(Method::POST, &format!("/app-manifests/{code}/conversions"), None).await?;
    forge.become_app(made.id, made.slug);
    let sign_in = match made.client_id.zip(made.client_secret).filter(|_| !has_sign_in) {
        Some((client_id, secret)) => {
            let client = GithubClient { url: forge.url.clone(), client_id };
            github::client::save(&app, &admin, &client, &secret)?
        }
        None => Vec::new(),
    };
    save(&app, &admin, forge, &made.pem, made.webhook_secret.as_deref(), sign_in).await.map(Json)
}

pub async fn disconnect(app: App, caller: Caller, Path(kind): Path) -> Result<StatusCode> {
    let (admin, kind) = (caller.may(Action::Administer)?, kind_of(&kind)?);
    let (workspace, entry) =
        (&admin.workspace, app.audit(&admin, "forge.disconnected", kind.title(), ""));
    let remove = sql!("DELETE FROM forges WHERE workspace_id = ?1 AND kind = ?2", workspace, kind);
    app.batch(vec![remove, secrets::forget(workspace, &secrets_of(kind)), entry]).await?;
    Ok(StatusCode::NO_CONTENT)
}

pub async fn inspect(app: App, caller: Caller, Path(id): Path) -> Result<Json<ForgeRepository>> {
    let reader = caller.may(Action::Read)?;
    let repository = app.repository_for(&reader, Action::Read, &id).await?;
    let link = app.link(&reader.workspace, &repository).await?;
    let link = link.ok_or(Error::NotFound("forge for this repository"))?;
    let remote = link.open(&app).await?;
    let default_branch = remote.default_branch().await?;
    let protected = remote.is_protected(&default_branch).await?;
    Ok(Json(ForgeRepository { path: link.path.clone(), default_branch, protected }))
}

/// Tries the credential, and stores it only if it works.
async fn store(
    app: &App,
    admin: &Principal,
    mut forge: Connection,
    new: NewForge,
) -> Result<Forge> {
    #[derive(Deserialize)]
    struct Itself {
        slug: String,
    }

    app.check_secret_key()?;
    let given = |text: Option<String>| Some(text?.trim().to_owned()).filter(|it| !it.is_empty());
    let webhook_secret = given(new.webhook_secret);
    let is_set = forge.kind == ForgeKind::Github && app.config.github_webhook_secret.is_some();
    if !is_set && webhook_secret.as_ref().is_none_or(|it| it.len() < MIN_WEBHOOK_SECRET) {
        return invalid("Give a `webhook_secret` of 16 characters or more, as the webhook has it.");
    }
    let credential = match (given(new.token), new.app_id, given(new.private_key)) {
        (Some(token), None, None) if token.bytes().all(|byte| byte.is_ascii_graphic()) => {
            let client = Client { app, forge: &forge, token: token.clone() };
            let Account { login, .. } = client.get("/user").await?;
            (forge.handle, forge.login, forge.lends_token) = (login.clone(), login, new.lend_token);
            token
        }
        (None, Some(id), Some(key)) if forge.kind == ForgeKind::Github => {
            forge.app_id = Some(id);
            let Itself { slug } = as_app(app, &forge, &key)?.get("/app").await?;
            forge.become_app(id, slug);
            key
        }
        _ => return invalid("Give a `token`, or else a GitHub App's `app_id` and `private_key`."),
    };
    if let Some(handle) = given(new.handle) {
        forge.handle = text::line("handle", handle.trim_start_matches('@'), 100)?.to_owned();
        if !is_name(&forge.handle) {
            return invalid("`handle` must be a name such as an account has.");
        }
    }
    save(app, admin, forge, &credential, webhook_secret.as_deref(), Vec::new()).await
}

async fn save(
    app: &App,
    admin: &Principal,
    forge: Connection,
    credential: &str,
    webhook: Option<&str>,
    also: Vec<Statement>,
) -> Result<Forge> {
    let Connection { workspace, kind, .. } = &forge;
    let mut statements = vec![
        sql!(
            "INSERT OR REPLACE INTO forges
                 (workspace_id, kind, url, api_url, login, handle, app_id, lends_token)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)",
            workspace,
            kind,
            forge.url,
            forge.api_url,
            forge.login,
            forge.handle,
            forge.app_id,
            forge.lends_token,
        ),
        secrets::forget(workspace, &secrets_of(*kind)),
        app.keep_secret(workspace, &credential_of(*kind), credential, None)?,
        app.audit(
            admin,
            "forge.connected",
            kind.title(),
            &format!("{} as {}", forge.url, forge.login),
        ),
    ];
    statements.extend(also);
    if let Some(secret) = webhook {
        statements.push(app.keep_secret(workspace, &webhook_secret_of(*kind), secret, None)?);
    }
    let shown = shown(forge.clone(), &app.repositories(workspace).await?);
    // What was said before the forge was connected was not missed.
    let start_now = sql!(
        "UPDATE repositories SET swept_at = ?3 WHERE id IN (SELECT value FROM json_each(?4))
         AND NOT EXISTS (SELECT 1 FROM forges WHERE workspace_id = ?1 AND kind = ?2)",
        workspace,
        kind,
        app.now(),
        db::list(&shown.repositories),
    );
    statements.insert(0, start_now);
    statements.push(Effect::Sweep { repository: None }.latest(workspace, "sweep", app.now()));
    app.batch(statements).await?;
    app.wake_outbox();
    Ok(shown)
}

impl Connection {
    fn become_app(&mut self, id: u32, slug: String) {
        (self.app_id, self.lends_token) = (Some(id), true);
        (self.login, self.handle) = (format!("{slug}[bot]"), slug);
    }
}

fn shown(forge: Connection, repositories: &[Repository]) -> Forge {
    let linked = repositories.iter().filter(|it| forge.path_of(it).is_some());
    let repositories = linked.map(|it| it.id.clone()).collect();
    let Connection { kind, url, login, handle, app_id, lends_token, .. } = forge;
    Forge { kind, url, login, handle, app_id, lends_token, repositories }
}

fn kind_of(id: &str) -> Result<ForgeKind> {
    let found = [ForgeKind::Github, ForgeKind::Gitea].into_iter().find(|kind| kind.id() == id);
    found.ok_or(Error::NotFound("kind of forge. There are `github` and `gitea`"))
}

/// A connection that has an address, and no account yet.
pub(crate) fn blank(workspace: String, kind: ForgeKind, url: Option<&str>) -> Result<Connection> {
    let url = url.map(|url| url.trim().trim_end_matches('/')).filter(|url| !url.is_empty());
    let url = url.or((kind == ForgeKind::Github).then_some(GITHUB)).unwrap_or_default();
    let Some(api_url) = api_of(kind, url) else {
        return invalid("`url` must be where the forge's pages are, like https://git.example.com.");
    };
    Ok(Connection {
        workspace,
        kind,
        url: url.to_owned(),
        api_url,
        login: String::new(),
        handle: String::new(),
        app_id: None,
        lends_token: false,
        paused_until: 0,
    })
}

fn api_of(kind: ForgeKind, url: &str) -> Option<String> {
    let uri: Uri = url.parse().ok().filter(|_| !url.contains(['@', '?', '#']))?;
    let scheme = uri.scheme_str().filter(|scheme| matches!(*scheme, "http" | "https"))?;
    let host = uri.host()?.to_lowercase();
    Some(match kind {
        ForgeKind::Gitea => format!("{url}/api/v1"),
        ForgeKind::Github if uri.path() != "/" => return None,
        ForgeKind::Github if host == "github.com" || host.ends_with(".ghe.com") => {
            (scheme == "https").then(|| format!("https://api.{host}"))?
        }
        ForgeKind::Github => format!("{url}/api/v3"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_api_is_found_from_the_forges_address() {
        for (kind, url, api) in [
            (ForgeKind::Github, GITHUB, Some("https://api.github.com")),
            (ForgeKind::Github, "https://team.ghe.com", Some("https://api.team.ghe.com")),
            (ForgeKind::Github, "https://example.com", Some("https://example.com/api/v3")),
            (ForgeKind::Gitea, "http://box:3000/git", Some("http://box:3000/git/api/v1")),
            (ForgeKind::Github, "https://github.com/team", None),
            (ForgeKind::Gitea, "https://me@example.com", None),
            (ForgeKind::Gitea, "example.com", None),
        ] {
            assert_eq!(api_of(kind, url).as_deref(), api, "{url}");
        }
    }
}
