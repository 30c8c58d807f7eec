//! `reflex setup`: connecting the server to the services that a team works in.

mod forge;
mod manifest;

use anyhow::Result;

pub use forge::check as check_forges;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make a GitHub App for this server, or connect an existing App or a token
    Github(forge::Github),
    /// Connect a Gitea. The token is asked for, or read from standard input
    Gitea(forge::Gitea),
}

impl Command {
    pub fn run(self) -> Result<()> {
        match self {
            Self::Github(args) => args.run(),
            Self::Gitea(args) => args.run(),
        }
    }
}
