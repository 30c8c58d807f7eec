//! Slack: commands, mentions and buttons come in, and each session is shown in a thread.
//!
//! `webhook` verifies and stores what comes in, `incoming` acts on it, and `conversation` answers.

mod client;
mod connection;
mod conversation;
mod incoming;
mod inquiry;
pub mod linking;
mod mrkdwn;
mod notice;
mod payload;
mod posts;
mod render;
mod request;
mod rich_text;
pub mod settings;
mod slash;
pub mod webhook;

use reflex_schema::{SlackChannel, Timestamp};

use crate::ports::Statement;
use crate::threads::Place;
use crate::{App, Error, Result};
use client::Client;
use connection::Connection;
pub use conversation::Conversation;
pub use incoming::Incoming;
pub use notice::Notice;

/// Has a session shown in a new thread of `channel`. Wake the outbox once these have run.
pub fn post_to(channel: &SlackChannel, session: &str, at: Timestamp) -> Vec<Statement> {
    Place::Slack(Conversation::in_channel(&channel.id)).join(session, at)
}

impl App {
    /// The channel with this name or id, if Reflex can post there.
    pub(crate) async fn slack_channel(&self, workspace: &str, name: &str) -> Result<SlackChannel> {
        let Some(slack) = Connection::of(self, workspace).await? else {
            return Err(Error::Invalid("Connect Slack before you name a channel.".into()));
        };
        let name = name.trim().trim_start_matches('#');
        let mut channels = slack.open(self).await?.channels().await?.into_iter();
        let found = channels.find(|it| it.id == name || it.name == name.to_lowercase());
        found.map(|it| SlackChannel { id: it.id, name: it.name }).ok_or_else(|| {
            let handle = slack.handle;
            Error::Invalid(format!(
                "Reflex is in no channel #{name}. Type `/invite @{handle}` there."
            ))
        })
    }
}
