//! A thread in Slack, and how a session is shown in it.

use serde::{Deserialize, Serialize};

use super::client::Refusal;
use super::payload::Message;
use super::posts::Post;
use super::render::View;
use super::{Connection, rich_text};
use crate::access::hash;
use crate::db::{list, sql};
use crate::outbox::Attempt;
use crate::threads::{Place, Status};
use crate::{App, Result};

const RESTRICTED: &str = "It has read a source that not everyone here may.";
const EXTERNAL: &str = "This channel is shared with another organization.";

#[derive(Clone, Serialize, Deserialize)]
pub struct Conversation {
    pub channel: String,
    /// The `ts` of the thread's first message. While there is none, the session's card is to be it.
    pub thread: Option<String>,
    /// Whether the thread is there for the session, so that a reply needs no mention.
    pub is_own: bool,
}

impl Conversation {
    /// A thread that is yet to be opened.
    pub fn in_channel(channel: &str) -> Self {
        Self { channel: channel.to_owned(), thread: None, is_own: true }
    }

    /// The thread that `message` is in, or would open.
    pub(super) fn of(channel: &str, message: &Message) -> Self {
        Self {
            channel: channel.to_owned(),
            thread: Some(message.root().to_owned()),
            is_own: !message.is_reply(),
        }
    }

    pub fn address(&self) -> String {
        format!("slack/{}/{}", self.channel, self.thread.as_deref().unwrap_or_default())
    }

    /// Gives the card's `ts`, unless Slack is no longer connected.
    pub async fn show(
        &self,
        app: &App,
        workspace: &str,
        status: &Status,
    ) -> Result<Option<String>> {
        let Some(slack) = Connection::of(app, workspace).await? else { return Ok(None) };
        let client = slack.open(app).await?;
        let unseen = || Refusal("channel_not_found".into()).of("conversations.info");
        let is_external = client.channel(&self.channel).await?.ok_or_else(unseen)?.is_external();
        let view = View {
            status,
            withheld: status.withheld.then_some(RESTRICTED).or(is_external.then_some(EXTERNAL)),
            how_to_reply: match self.is_own {
                true => "Reply in this thread".into(),
                false => format!("Mention @{}", slack.handle),
            },
        };

        let group = format!("{}/{}", status.session_id, self.channel);
        let (name, card) = (format!("{group}#card"), view.card());
        let rooted = |ts: &str| Self {
            thread: Some(self.thread.as_deref().unwrap_or(ts).to_owned()),
            ..self.clone()
        };
        let take_root = |ts: &str| {
            vec![sql!(
                "UPDATE threads SET address = ?3, place = ?4 WHERE session_id = ?1 AND address = ?2",
                status.session_id,
                self.address(),
                rooted(ts).address(),
                list(&Place::Slack(rooted(ts))),
            )]
        };
        let (ts, is_new) = client.post_once(self, &name, &card, take_root).await?;
        if !is_new {
            client.edit(&self.channel, &name, &ts, &card).await?;
        }

        let mut last = String::new();
        if let Some(at) = status.rested_at {
            for (part, post) in view.outcome().iter().enumerate() {
                last = format!("{group}/{at}/{part}");
                client.post_once(&rooted(&ts), &last, post, |_| Vec::new()).await?;
            }
        }
        client.retire_buttons(&group, &last).await?;
        Ok(Some(ts))
    }

    pub async fn reply(&self, app: &App, attempt: &Attempt, markdown: &str) -> Result<()> {
        let Some(slack) = Connection::of(app, &attempt.workspace).await? else { return Ok(()) };
        let client = slack.open(app).await?;
        for (part, block) in rich_text::blocks(markdown).into_iter().enumerate() {
            let post =
                Post { text: "Reflex has replied".into(), blocks: vec![block], actions: None };
            let name = format!("{}/{part}", hash(&attempt.key));
            client.post_once(self, &name, &post, |_| Vec::new()).await?;
        }
        Ok(())
    }
}
