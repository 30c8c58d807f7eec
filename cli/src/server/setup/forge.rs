//! Connecting a forge, and checking that its repositories are safe to work on.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::{Context, Result};
use console::style;
use reflex_schema::{Forge, ForgeKind, ForgeRepository, ManifestCode, NewForge, Repository};
use reqwest::Method;

use super::manifest;
use crate::server::Account;
use crate::server::account::{origin, variable};
use crate::terminal::{plain, say};

#[derive(clap::Args)]
pub struct Github {
    /// The address of a GitHub Enterprise
    #[arg(long, default_value = "https://github.com")]
    url: String,
    /// The organization that will own the App [default: your own account]
    #[arg(long, conflicts_with_all = ["token", "app_id"])]
    org: Option<String>,
    /// Use a plain token, which is asked for or read from standard input
    #[arg(long)]
    token: bool,
    /// Use an App that exists
    #[arg(long, requires = "private_key", conflicts_with = "token")]
    app_id: Option<u32>,
    /// That App's PEM file
    #[arg(long, value_name = "FILE", requires = "app_id")]
    private_key: Option<PathBuf>,
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Args)]
pub struct Gitea {
    /// Where its pages are
    #[arg(long)]
    url: String,
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Args)]
struct Common {
    /// Where the forge reaches the server [default: the address that you logged in to]
    #[arg(long, value_name = "URL")]
    public_url: Option<String>,
    /// With a token: what people write after @ [default: its account]
    #[arg(long)]
    handle: Option<String>,
    /// With a token: give it to runners for git, in place of credentials of their own
    #[arg(long)]
    lend_token: bool,
}

impl Github {
    pub fn run(self) -> Result<()> {
        let account = Account::load()?;
        let (url, mut new) = (origin(&self.url)?, NewForge::default());
        if let Some(file) = &self.private_key {
            let key = std::fs::read_to_string(file);
            new.private_key = Some(key.with_context(|| format!("cannot read {}", file.display()))?);
            new.app_id = self.app_id;
        } else if self.token {
            new.token = Some(read_token()?);
        } else {
            let server = self.common.public_url(&account)?;
            let code = manifest::make_app(&url, self.org.as_deref(), &server)?;
            let made = ManifestCode { url: Some(url), code };
            let forge: Forge = account.send(Method::POST, "forges/github/app", &made)?;
            let pages = if forge.url == "https://github.com" { "apps" } else { "github-apps" };
            let install = format!("{}/{pages}/{}/installations/new", forge.url, forge.handle);
            say(format!("Install the App on your repositories: {}", plain(&install)));
            conclude(&forge);
            return Ok(());
        }
        self.common.connect(&account, ForgeKind::Github, NewForge { url: Some(url), ..new })
    }
}

impl Gitea {
    pub fn run(self) -> Result<()> {
        let account = Account::load()?;
        let new =
            NewForge { url: Some(self.url), token: Some(read_token()?), ..Default::default() };
        self.common.connect(&account, ForgeKind::Gitea, new)
    }
}

impl Common {
    fn public_url(&self, account: &Account) -> Result<String> {
        origin(self.public_url.as_ref().unwrap_or(&account.server))
    }

    fn connect(self, account: &Account, kind: ForgeKind, new: NewForge) -> Result<()> {
        let webhook = format!("{}/webhooks/{}", self.public_url(account)?, kind.id());
        let given = variable("REFLEX_GITHUB_WEBHOOK_SECRET").filter(|_| kind == ForgeKind::Github);
        let secret = given.clone().map_or_else(manifest::random, Ok)?;
        let new = NewForge {
            webhook_secret: Some(secret.clone()),
            handle: self.handle,
            lend_token: self.lend_token,
            ..new
        };
        let forge = account.send(Method::PUT, &format!("forges/{}", kind.id()), &new)?;
        let secret = if given.is_some() { "that of REFLEX_GITHUB_WEBHOOK_SECRET" } else { &secret };
        say(format!(
            "Give {} this webhook, with the content type application/json and all events:\n  \
             URL: {webhook}\n  Secret: {secret}",
            kind.title()
        ));
        conclude(&forge);
        Ok(())
    }
}

fn read_token() -> Result<String> {
    if io::stdin().is_terminal() {
        eprint!("Token: ");
        return Ok(console::Term::stderr().read_secure_line()?);
    }
    Ok(io::read_to_string(io::stdin())?.trim_start_matches('\u{feff}').to_owned())
}

fn conclude(forge: &Forge) {
    let Forge { url, login, handle, .. } = forge;
    say(plain(&format!("Connected to {url} as {login}.")));
    say(plain(&format!(
        "Register a repository by its URL there, and mention @{handle} in an issue."
    )));
}

/// Reports on each repository that is on a forge, and says whether all are in order.
pub fn check(account: &Account) -> Result<bool> {
    let (forges, repositories): (Vec<Forge>, Vec<Repository>) =
        (account.get("forges")?, account.get("repositories")?);
    let mut is_sound = true;
    for forge in forges {
        say(format!("\nOn {}:", plain(&forge.url)));
        for repository in repositories.iter().filter(|it| forge.repositories.contains(&it.id)) {
            let found =
                account.get::<ForgeRepository>(&format!("repositories/{}/forge", repository.id));
            let (is_good, finding) = match found {
                Ok(it) if it.protected => (true, format!("{} is protected", it.default_branch)),
                Ok(it) => (
                    false,
                    format!(
                        "{} is not protected, so the token that pushes could also merge. Require a \
                     reviewed pull request for it",
                        it.default_branch
                    ),
                ),
                Err(error) => (false, format!("{error:#}")),
            };
            let mark = if is_good { style("✓").green() } else { style("✗").red() };
            say(format!("{mark} {}", plain(&format!("{}: {finding}", repository.name))));
            is_sound &= is_good;
        }
    }
    Ok(is_sound)
}
