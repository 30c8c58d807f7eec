//! `/reflex`. What only reads is answered at once, and the rest is stored.

use axum::Json;
use axum::response::{IntoResponse, Response};
use reflex_schema::markdown_text;
use serde::Deserialize;

use super::connection::NOT_CONNECTED;
use super::incoming::{Incoming, What};
use super::inquiry::Inquiry;
use super::{Connection, Conversation, linking, mrkdwn, notice, render};
use crate::access::{Action, DEFAULT_WORKSPACE, Principal};
use crate::db::sql;
use crate::threads::Command;
use crate::{App, Error, Result};

#[derive(Deserialize)]
pub struct Slash {
    team_id: String,
    channel_id: String,
    user_id: String,
    #[serde(default)]
    user_name: String,
    #[serde(default)]
    text: String,
    response_url: String,
    trigger_id: String,
}

pub async fn answer(app: &App, slash: Slash) -> Result<Response> {
    let words = mrkdwn::plain(&slash.text, &Default::default(), "");
    let private = match slash.take(app, &words).await {
        Ok(Some(markdown)) => markdown,
        Ok(None) => return Ok(().into_response()),
        Err(refusal) if refusal.is_refusal() => notice::refused(&refusal, Some(&words)),
        Err(error) => return Err(error),
    };
    Ok(Json(render::private(&private)).into_response())
}

impl Slash {
    /// Gives the answer, if there is one now.
    async fn take(self, app: &App, words: &str) -> Result<Option<String>> {
        let slack = Connection::of(app, DEFAULT_WORKSPACE).await?;
        let slack = slack.filter(|slack| slack.team_id == self.team_id).ok_or(NOT_CONNECTED)?;
        let account = slack.account(&self.user_id, &self.user_name);
        if let Some(inquiry) = Inquiry::parse(words) {
            return inquiry.answer(app, &slack, &account).await.map(Some);
        }
        let member = linking::holder(app, &slack, &account).await?.may(Action::Read)?;
        let (first, rest) = words.split_once(' ').unwrap_or((words, ""));
        let rest = rest.trim();
        let (what, answer) = match Command::parse(first) {
            Some(Command::Cancel) if rest.is_empty() || rest.starts_with("session_") => {
                let session = match rest {
                    "" => self.only_session(app, &member).await?,
                    id => id.to_owned(),
                };
                let title = app.session_for(&member, Action::Steer, &session).await?.title;
                (What::Cancel(session), Some(format!("Stopping “{}”.", markdown_text(&title))))
            }
            Some(_) if rest.is_empty() => {
                return Err(Error::Invalid("Say that in the session's thread.".into()));
            }
            _ => (What::Request(self.text), None),
        };
        let incoming = Incoming {
            key: format!("slack/command/{}", self.trigger_id),
            team: self.team_id,
            user: self.user_id,
            place: Conversation::in_channel(&self.channel_id),
            response_url: Some(self.response_url),
            what,
        };
        app.accept(vec![incoming.store(app)]).await?;
        Ok(answer)
    }

    /// The one that the member has going in this channel.
    async fn only_session(&self, app: &App, member: &Principal) -> Result<String> {
        #[derive(Deserialize)]
        struct Going {
            id: String,
        }

        let query = sql!(
            "SELECT DISTINCT id FROM sessions JOIN threads ON session_id = id
             WHERE created_by = ?1 AND status IN ('queued', 'running', 'waiting')
               AND place ->> 'channel' = ?2 LIMIT 2",
            member.id,
            self.channel_id,
        );
        let mut going: Vec<Going> = app.all(query).await?;
        let advice = match (going.pop(), going.is_empty()) {
            (Some(Going { id }), true) => return Ok(id),
            (Some(_), false) => "You have several sessions going here.",
            (None, _) => "You have no session going in this channel.",
        };
        Err(Error::Invalid(format!("{advice} Name one from `/reflex status` after `cancel`.")))
    }
}
