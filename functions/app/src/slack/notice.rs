//! What Reflex tells one person, unseen by the rest of the channel.

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::{Connection, render};
use crate::{App, Error, Result};

/// Slack keeps no such message, so one whose fate is unknown is sent again.
#[derive(Serialize, Deserialize)]
pub struct Notice {
    pub channel: String,
    pub thread: Option<String>,
    pub user: String,
    pub response_url: Option<String>,
    pub markdown: String,
}

impl Notice {
    pub async fn send(self, app: &App, workspace: &str) -> Result<()> {
        let Some(slack) = Connection::of(app, workspace).await? else { return Ok(()) };
        let (client, mut message) = (slack.open(app).await?, render::private(&self.markdown));
        if let Some(url) = &self.response_url {
            return client.respond(url, &message).await;
        }
        message["channel"] = self.channel.into();
        message["thread_ts"] = self.thread.into();
        message["user"] = self.user.into();
        match client.try_call::<IgnoredAny>("chat.postEphemeral", &message).await? {
            Err(refusal) if refusal.0 != "user_not_in_channel" => {
                Err(refusal.of("chat.postEphemeral"))
            }
            _ => Ok(()),
        }
    }
}

/// Markdown. Slack clears a slash command from the screen, so what was `typed` is handed back.
pub fn refused(why: &Error, typed: Option<&str>) -> String {
    let lines = typed.unwrap_or_default().lines();
    format!("{why}\n\n{}", lines.map(|line| format!("    {line}\n")).collect::<String>())
}
