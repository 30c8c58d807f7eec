//! Acting on what someone did in Slack, as the member whom they are linked to.

use reflex_schema::{NewSession, Role, Session, SessionKind, Task};
use serde::{Deserialize, Serialize};

use super::inquiry::Inquiry;
use super::payload::{Message, time};
use super::render::{self, Button};
use super::request::{self, Asked};
use super::{Client, Connection, Conversation, Notice, linking, mrkdwn, notice, posts};
use crate::access::{Action, Caller, DEFAULT_WORKSPACE};
use crate::db::{decode, row_if, sql};
use crate::outbox::{Attempt, Effect};
use crate::ports::Statement;
use crate::threads::{Command, Place, Reply, Seen};
use crate::{App, Error, Result, sessions};

/// Replies that one start takes up from its thread's history.
const MAX_CAUGHT_UP: usize = 20;

/// These are stored, so they keep their names and their fields.
#[derive(Serialize, Deserialize)]
pub struct Incoming {
    /// The same for each of Slack's deliveries of it.
    pub key: String,
    pub team: String,
    pub user: String,
    pub place: Conversation,
    /// Where a slash command is answered.
    pub response_url: Option<String>,
    pub what: What,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum What {
    /// As its event had it. Later edits never reach a session.
    Message(Box<Message>),
    /// The text of a slash command.
    Request(String),
    /// The session that a slash command stops.
    Cancel(String),
    Press(Button),
}

impl Incoming {
    /// A mention comes as two events, so a message is known by its own id, not by theirs.
    pub(super) fn of_message(team: &str, channel: &str, message: Message) -> Option<Self> {
        Some(Self {
            key: format!("slack/{channel}/{}", message.ts),
            team: team.to_owned(),
            user: message.author()?.to_owned(),
            place: Conversation::of(channel, &message),
            response_url: None,
            what: What::Message(Box::new(Message { blocks: Default::default(), ..message })),
        })
    }

    /// What is done in one thread is acted on in order.
    pub(super) fn store(self, app: &App) -> Statement {
        let (key, lane) =
            (self.key.clone(), self.place.thread.as_ref().map(|_| self.place.address()));
        Effect::Slack(Box::new(self)).once(DEFAULT_WORKSPACE, &key, lane.as_deref(), app.now())
    }

    pub async fn answer(self, app: &App, attempt: &Attempt) -> Result<()> {
        let slack = Connection::of(app, &attempt.workspace).await?;
        let is_ours =
            |slack: &Connection| slack.team_id == self.team && slack.bot_user != self.user;
        let Some(slack) = slack.filter(is_ours) else { return Ok(()) };
        let work = Work { app, attempt, client: slack.open(app).await?, incoming: &self };
        let markdown = match work.act().await {
            Ok(Some(answer)) => answer,
            Err(refusal) if refusal.is_refusal() => {
                let typed = match &self.what {
                    What::Request(text) => Some(mrkdwn::plain(text, &Default::default(), "")),
                    _ => None,
                };
                notice::refused(&refusal, typed.as_deref())
            }
            done => return done.map(drop),
        };
        // Slack shows no private message in a thread that has no reply yet.
        let is_top = matches!(&self.what, What::Message(message) if !message.is_reply());
        let Self { key, user, place, response_url, .. } = self;
        let thread = place.thread.filter(|_| !is_top);
        let notice = Notice { channel: place.channel, thread, user, response_url, markdown };
        let notice =
            Effect::SlackNotice(notice).once(&slack.workspace, &(key + "/notice"), None, app.now());
        app.batch([attempt.settle(app.now()), vec![notice]].concat()).await.map(drop)
    }
}

struct Work<'a> {
    app: &'a App,
    attempt: &'a Attempt,
    client: Client<'a>,
    incoming: &'a Incoming,
}

struct Thread {
    session: Session,
    is_own: bool,
}

impl Work<'_> {
    /// Gives what to tell its author alone, if anything.
    async fn act(&self) -> Result<Option<String>> {
        let Self { app, attempt, incoming: Incoming { place, what, .. }, .. } = self;
        match what {
            What::Message(message) => return self.hear(message).await,
            What::Request(text) => {
                let caller = self.caller().await?;
                if !self.client.channel(&place.channel).await?.is_some_and(|it| it.has_reflex()) {
                    let handle = &self.client.slack.handle;
                    let advice =
                        format!("Reflex cannot post here. Type `/invite @{handle}` first.");
                    return Err(Error::Invalid(advice));
                }
                let message = Message { text: text.clone(), ..Default::default() };
                self.start(caller, &message, None).await?;
            }
            What::Cancel(session) => {
                let member = self.caller().await?.may(Action::Steer)?;
                sessions::stop(app, &member, session, &attempt.settle(app.now())).await?;
            }
            What::Press(Button { command: None, session, .. }) => {
                let reader = self.caller().await?.may(Action::Read)?;
                let session = app.session_for(&reader, Action::Read, session).await?;
                // Whoever sees a session may read all of it.
                let status = app.status(session, Role::Admin).await?;
                return Ok(Some(format!(
                    "**Reflex {}**\n\n{}",
                    status.headline(),
                    render::said(&status)
                )));
            }
            What::Press(Button { command: Some(command), session, proposal }) => {
                let caller = self.caller().await?;
                self.thread().await?;
                let reply = Reply::Command(*command, Seen::Proposal(*proposal));
                reply.act(app, attempt, caller, &Place::Slack(place.clone()), session).await?;
            }
        }
        Ok(None)
    }

    async fn hear(&self, message: &Message) -> Result<Option<String>> {
        let (app, slack, place) = (self.app, self.client.slack, &self.incoming.place);
        let named: Vec<_> = mrkdwn::mentions(&message.text).collect();
        let is_addressed = named.contains(&&*slack.bot_user) || place.channel.starts_with('D');
        let words = mrkdwn::plain(&message.text, &Default::default(), &slack.bot_user);
        let thread = if message.is_reply() { self.thread().await? } else { None };
        if !is_addressed {
            let is_listening = thread.as_ref().is_some_and(|Thread { session, is_own }| {
                *is_own && (session.kind.takes_messages() || Command::parse(&words).is_some())
            });
            if !is_listening || message.text.starts_with("<@") || is_aside(&words) {
                return Ok(None);
            }
        }
        let is_bare = words.is_empty() && (message.is_reply() || request::has_more(message));
        if let Some(inquiry) = Inquiry::parse(&words).filter(|_| is_addressed && !is_bare) {
            let name = self.client.name_of(&self.incoming.user).await.unwrap_or_default();
            return inquiry
                .answer(app, slack, &slack.account(&self.incoming.user, &name))
                .await
                .map(Some);
        }

        let caller = self.caller().await?;
        let kind = SessionKind::split_word(&words).map(|(kind, _)| kind).filter(|_| is_addressed);
        let (reply, session) = match (Command::parse(&words), thread) {
            (Some(_), None) => {
                return Err(Error::Conflict("There is no session here. Say what to do.".into()));
            }
            (Some(command), Some(Thread { session, .. })) => {
                (Reply::Command(command, Seen::At(time(&message.ts))), session)
            }
            (None, Some(Thread { session, .. })) if !is_over_for(&session, kind) => {
                (Reply::FollowUp(request::follow_up(&self.client, message).await?), session)
            }
            (None, earlier) => {
                return self.start(caller, message, earlier).await.map(|()| None);
            }
        };
        reply.act(app, self.attempt, caller, &Place::Slack(place.clone()), &session.id).await?;
        Ok(None)
    }

    async fn start(
        &self,
        caller: Caller,
        message: &Message,
        earlier: Option<Thread>,
    ) -> Result<()> {
        let Self { app, attempt, client, incoming: Incoming { team, place, .. } } = self;
        let member = caller.may(Action::StartSession)?;
        let is_own = earlier.as_ref().map_or(place.is_own, |earlier| earlier.is_own);
        let place = Conversation { is_own, ..place.clone() };
        let mut thread = Some(Vec::new());
        if let Some(root) = &place.thread {
            app.admit_thread(&attempt.workspace, &Place::Slack(place.clone())).await?;
            thread = client.messages(&place.channel, Some(root), None).await?.ok();
        }
        let Asked { kind, repositories, request } =
            Asked::read(client, message, thread.as_deref()).await?;

        // Slack keeps no order, so a reply may have come before its thread was known to be Reflex's.
        let later = thread.into_iter().flatten().filter(|it| it.ts > message.ts);
        let later = later.filter_map(|it| Incoming::of_message(team, &place.channel, it));
        let later: Vec<_> = later.take(MAX_CAUGHT_UP).map(|it| it.store(app)).collect();
        let mut repositories = repositories.into_iter();
        let new = NewSession {
            repository: repositories.next(),
            other_repositories: repositories.collect(),
            parent: earlier.map(|earlier| earlier.session.id),
            task: Task::asked(kind, request),
        };
        let place = Place::Slack(place);
        let also =
            |id: &str| [attempt.settle(app.now()), place.join(id, app.now()), later].concat();
        sessions::start(app, &member, new, also).await.map(drop)
    }

    async fn caller(&self) -> Result<Caller> {
        let slack = self.client.slack;
        linking::holder(self.app, slack, &slack.account(&self.incoming.user, "")).await
    }

    /// The latest session of this thread, and whether the thread is its own. It fails, and so is
    /// tried again, while this may be the thread of a card that is not recorded yet.
    async fn thread(&self) -> Result<Option<Thread>> {
        #[derive(Deserialize)]
        struct Latest {
            session_id: String,
            is_own: bool,
        }

        let (app, workspace, place) = (self.app, &self.attempt.workspace, &self.incoming.place);
        let latest = sql!(
            r#"SELECT session_id, place ->> 'is_own' AS "is_own:bool" FROM threads
               WHERE workspace_id = ?1 AND address = ?2
                 AND NOT EXISTS (SELECT 1 FROM sessions WHERE id = session_id AND expired)
               ORDER BY number DESC LIMIT 1"#,
            workspace,
            place.address(),
        );
        let in_flight = row_if(posts::may_be_in_flight(place, app.now()));
        let [latest, in_flight] = app.each([latest, in_flight]).await?;
        match decode(latest)?.pop() {
            Some(Latest { session_id, is_own }) => {
                Ok(Some(Thread { session: app.session(workspace, &session_id).await?, is_own }))
            }
            None if in_flight.is_empty() => Ok(None),
            None => Err(Error::Upstream("It waits for the message that opens its thread.".into())),
        }
    }
}

/// Whether a mention that asks for `kind` needs a session of its own.
fn is_over_for(session: &Session, kind: Option<SessionKind>) -> bool {
    let is_other_work = kind.is_some_and(|kind| kind != session.kind);
    session.status.is_final() && (is_other_work || !session.kind.takes_messages())
}

/// "aside: …" is for the people in the thread.
fn is_aside(words: &str) -> bool {
    words.get(..6).is_some_and(|start| start.eq_ignore_ascii_case("aside:"))
}
