//! The Slack workspace that an admin has connected.

use http::Uri;
use serde::Deserialize;

use super::Client;
use crate::access::Account;
use crate::db::sql;
use crate::{App, Error, Result};

pub const SECRETS: &str = "slack";
pub const TOKEN: &str = "slack/token";
pub const SIGNING_SECRET: &str = "slack/signing";
pub const NOT_CONNECTED: Error = Error::NotFound("Slack here. An admin can connect it");

#[derive(Default, Deserialize)]
pub struct Connection {
    #[serde(rename = "workspace_id")]
    pub workspace: String,
    pub api_url: String,
    pub team_id: String,
    pub team: String,
    pub bot_user: String,
    pub handle: String,
}

impl Connection {
    pub async fn of(app: &App, workspace: &str) -> Result<Option<Self>> {
        app.first(sql!("SELECT * FROM slack_apps WHERE workspace_id = ?1", workspace)).await
    }

    pub async fn open<'a>(&'a self, app: &'a App) -> Result<Client<'a>> {
        let token = app.secret(&self.workspace, TOKEN).await?.ok_or(NOT_CONNECTED)?;
        Ok(Client { app, slack: self, token })
    }

    pub fn account(&self, id: &str, name: &str) -> Account {
        let name = format!("{} (Slack)", if name.is_empty() { id } else { name });
        Account { service: format!("slack/{}", self.team_id), id: id.to_owned(), name }
    }

    /// Whether an address in a payload is Slack's own. Reflex calls no other.
    pub fn serves(&self, url: &str) -> bool {
        let site = |url: &str| {
            let uri: Uri = url.parse().ok()?;
            Some((uri.scheme()?.clone(), uri.authority()?.to_string()))
        };
        site(url).zip(site(&self.api_url)).is_some_and(|((scheme, host), (own_scheme, own))| {
            scheme == own_scheme
                && ["", "files.", "hooks."].iter().any(|name| host == format!("{name}{own}"))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Connection;

    #[test]
    fn only_slacks_own_hosts_are_called() {
        let slack = Connection { api_url: "https://slack.com/api".into(), ..Default::default() };
        for (url, expected) in [
            ("https://hooks.slack.com/commands/T1/1/a", true),
            ("https://files.slack.com/files-pri/T1-F1/a.png", true),
            ("http://files.slack.com/a.png", false),
            ("https://files.slack.com.example.com/a.png", false),
            ("https://files.slack.com@example.com/a.png", false),
            ("/a.png", false),
        ] {
            assert_eq!(slack.serves(url), expected, "{url}");
        }
    }
}
