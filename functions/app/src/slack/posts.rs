//! Posting a message exactly once. Slack has no idempotency key, so each message has a name, which
//! is recorded before it is sent and is the id of its first block. After an attempt whose fate is
//! unknown, the next one looks for that name.

use reflex_schema::Timestamp;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::client::Refusal;
use super::payload::{Message, time};
use super::{Client, Conversation};
use crate::db::{list, sql};
use crate::ports::Statement;
use crate::{Error, Result};

/// How far Slack's clock may be from the server's. A signature is refused past this.
const CLOCK_SLACK_MS: i64 = super::webhook::TOLERANCE_MS;
/// A message that was given up on must not hold up its neighbours for good.
const MAX_FLIGHT_MS: i64 = 30 * 60 * 1000;

#[derive(Clone)]
pub struct Post {
    /// What a notification shows. Slack reads it as markup, so it holds only Reflex's own words.
    pub text: String,
    pub blocks: Vec<Value>,
    /// Its buttons, as a block.
    pub actions: Option<Value>,
}

#[derive(Deserialize)]
struct Record {
    begun_at: Timestamp,
    ts: Option<String>,
}

impl Post {
    fn arguments(&self, channel: &str, name: &str) -> Value {
        let mut blocks: Vec<_> = self.blocks.iter().chain(&self.actions).cloned().collect();
        blocks[0]["block_id"] = name.into();
        json!({ "channel": channel, "text": self.text, "blocks": blocks })
    }
}

/// The condition that the root of this thread may be a message of Reflex's that is not recorded yet.
pub fn may_be_in_flight(place: &Conversation, now: Timestamp) -> Statement {
    sql!(
        "EXISTS (SELECT 1 FROM slack_messages
                 WHERE channel = ?1 AND ts IS NULL AND abs(?2 - begun_at) < ?3 AND begun_at > ?4)",
        place.channel,
        place.thread.as_deref().map(time),
        CLOCK_SLACK_MS,
        now - MAX_FLIGHT_MS,
    )
}

impl Client<'_> {
    /// Gives the message's `ts`, and whether this very call sent it. `also` is given the `ts`, and
    /// its statements join the batch that records it.
    pub async fn post_once(
        &self,
        place: &Conversation,
        name: &str,
        post: &Post,
        also: impl FnOnce(&str) -> Vec<Statement>,
    ) -> Result<(String, bool)> {
        let (app, Conversation { channel, .. }) = (self.app, place);
        let earlier = sql!("SELECT begun_at, ts FROM slack_messages WHERE name = ?1", name);
        let found = match app.first(earlier).await? {
            Some(Record { ts: Some(ts), .. }) => return Ok((ts, false)),
            Some(Record { begun_at, .. }) => self.find(place, name, begun_at).await?,
            None => None,
        };
        let is_new = found.is_none();
        let ts = match found {
            Some(ts) => ts,
            None => self.send_post(place, name, post).await?,
        };
        let bare = post.actions.as_ref().map(|_| {
            let mut bare = Post { actions: None, ..post.clone() }.arguments(channel, name);
            bare["ts"] = ts.clone().into();
            list(&bare)
        });
        let record = "UPDATE slack_messages SET ts = ?2, bare = ?3 WHERE name = ?1";
        app.batch([vec![sql!(record, name, ts, bare)], also(&ts)].concat()).await?;
        Ok((ts, is_new))
    }

    pub async fn edit(&self, channel: &str, name: &str, ts: &str, post: &Post) -> Result<()> {
        let mut arguments = post.arguments(channel, name);
        arguments["ts"] = ts.into();
        self.update(&arguments).await
    }

    /// Takes the buttons off the messages whose names start with `group`, except the one `kept`.
    pub async fn retire_buttons(&self, group: &str, kept: &str) -> Result<()> {
        #[derive(Deserialize)]
        struct Live {
            name: String,
            bare: Value,
        }

        // `0` follows `/`, so this is a range of the primary key.
        let query = r#"SELECT name, bare AS "bare:json" FROM slack_messages
                       WHERE name > ?1 || '/' AND name < ?1 || '0' AND name != ?2 AND bare IS NOT NULL"#;
        for Live { name, bare } in self.app.all(sql!(query, group, kept)).await? {
            self.update(&bare).await?;
            let done = sql!("UPDATE slack_messages SET bare = NULL WHERE name = ?1", name);
            self.app.batch(vec![done]).await?;
        }
        Ok(())
    }

    /// A message that someone has deleted stays deleted.
    async fn update(&self, arguments: &Value) -> Result<()> {
        match self.try_call::<IgnoredAny>("chat.update", arguments).await? {
            Err(refusal) if refusal.0 != "message_not_found" => Err(refusal.of("chat.update")),
            _ => Ok(()),
        }
    }

    async fn send_post(&self, place: &Conversation, name: &str, post: &Post) -> Result<String> {
        const METHOD: &str = "chat.postMessage";
        #[derive(Deserialize)]
        struct Posted {
            ts: String,
        }

        let begin = sql!(
            "INSERT OR IGNORE INTO slack_messages (name, workspace_id, channel, begun_at)
             VALUES (?1, ?2, ?3, ?4)",
            name,
            self.slack.workspace,
            place.channel,
            self.app.now(),
        );
        self.app.batch(vec![begin]).await?;
        let mut arguments = post.arguments(&place.channel, name);
        arguments["thread_ts"] = place.thread.clone().into();
        // Slack would fetch each link, and an address can carry what a model was led to put in it.
        arguments["unfurl_links"] = false.into();
        arguments["unfurl_media"] = false.into();
        let unsent = match self.try_call(METHOD, &arguments).await {
            Ok(Ok(Posted { ts })) => return Ok(ts),
            Ok(Err(refusal)) => refusal.of(METHOD),
            Err(limited @ Error::RateLimited { .. }) => limited,
            Err(unknown) => return Err(unknown),
        };
        self.app.batch(vec![sql!("DELETE FROM slack_messages WHERE name = ?1", name)]).await?;
        Err(unsent)
    }

    async fn find(
        &self,
        place: &Conversation,
        name: &str,
        begun_at: Timestamp,
    ) -> Result<Option<String>> {
        let oldest = Some((begun_at - CLOCK_SLACK_MS) / 1000);
        let messages = self.messages(&place.channel, place.thread.as_deref(), oldest).await?;
        let is_it = |message: &Message| {
            message.user.as_ref() == Some(&self.slack.bot_user)
                && message.blocks[0]["block_id"] == name
        };
        match messages {
            Ok(messages) => Ok(messages.into_iter().find(is_it).map(|message| message.ts)),
            // Where Reflex may not look, a repeat is better than a message that never comes.
            Err(Refusal(_)) => Ok(None),
        }
    }
}
