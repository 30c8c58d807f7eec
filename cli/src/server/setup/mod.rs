//! `reflex setup`: connecting the server to the services that a team works in.

mod forge;
mod manifest;
mod slack;

use anyhow::Result;

use super::Account;
use super::account::variable;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make a GitHub App for this server, or connect an existing App or a token
    Github(forge::Github),
    /// Connect a Gitea. The token is asked for, or read from standard input
    Gitea(forge::Gitea),
    /// Make and connect a Slack app. Its two secrets are asked for, or read from standard input
    Slack(slack::Slack),
}

impl Command {
    pub fn run(self) -> Result<()> {
        match self {
            Self::Github(args) => args.run(),
            Self::Gitea(args) => args.run(),
            Self::Slack(args) => args.run(),
        }
    }
}

/// Reports on what the server is connected to, and says whether all is in order.
pub fn check_services() -> Result<bool> {
    if variable("REFLEX_SERVER").is_none() && Account::saved()?.is_none() {
        return Ok(true);
    }
    let account = Account::load()?;
    Ok(forge::check(&account)? & slack::check(&account)?)
}
