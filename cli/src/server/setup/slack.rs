//! Connecting a Slack app, and checking on it.

use std::io::{self, IsTerminal};

use anyhow::Result;
use console::style;
use reflex_schema::{NewSlackApp, SlackApp, SlackCheck, SlackManifest};
use reqwest::Method;

use crate::server::Account;
use crate::terminal::{plain, say};

#[derive(clap::Args)]
pub struct Slack {
    /// Only print the app's manifest, as JSON
    #[arg(long)]
    manifest: bool,
    /// The address of Slack's API [default: https://slack.com/api]
    #[arg(long, value_name = "URL", conflicts_with = "manifest")]
    api_url: Option<String>,
}

impl Slack {
    pub fn run(self) -> Result<()> {
        let account = Account::load()?;
        let SlackManifest { manifest, create_url } = account.get("slack/manifest")?;
        if self.manifest {
            say(format!("{manifest:#}"));
            return Ok(());
        }
        say(format!(
            "Make the app here, and install it in your workspace:\n\n{}\n",
            plain(&create_url)
        ));
        let token = ask("Bot User OAuth Token (under OAuth & Permissions)")?;
        let signing_secret = Some(ask("Signing Secret (under Basic Information)")?);
        let new = NewSlackApp { token, signing_secret, api_url: self.api_url };
        let SlackApp { team, handle, .. } = account.send(Method::PUT, "slack", &new)?;
        say(plain(&format!("Connected to {team} as @{handle}.")));
        say("Under the app's Event Subscriptions, press Retry if its address is not yet verified.");
        say(format!("Each member links their own account at {}/settings/slack.", account.server));
        Ok(())
    }
}

/// Without a terminal, it takes the next line of standard input.
fn ask(secret: &str) -> Result<String> {
    if io::stdin().is_terminal() {
        eprint!("{secret}: ");
        return Ok(console::Term::stderr().read_secure_line()?);
    }
    Ok(io::stdin().lines().next().transpose()?.unwrap_or_default())
}

/// Reports on the Slack app, if there is one, and says whether it is in order.
pub fn check(account: &Account) -> Result<bool> {
    let Some(SlackApp { team, handle, .. }) = account.get("slack")? else { return Ok(true) };
    let SlackCheck { problems } = account.get("slack/check")?;
    say(format!("\nIn Slack's {}:", plain(&team)));
    for problem in &problems {
        say(format!("{} {}", style("✗").red(), plain(problem)));
    }
    if problems.is_empty() {
        say(format!(
            "{} @{}'s token works, and has every scope",
            style("✓").green(),
            plain(&handle)
        ));
    }
    Ok(problems.is_empty())
}
