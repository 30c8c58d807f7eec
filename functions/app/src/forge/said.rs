//! New text on a forge, from a webhook or a list, and the mention that it may be.

use reflex_schema::{ForgeKind, Timestamp};

use super::markup::OWN;
use super::mention::{Code, Mention};
use super::payload::{Account, Comment, Issue};
use super::{Conversation, time};
use crate::access::DEFAULT_WORKSPACE;
use crate::outbox::Effect;
use crate::ports::Statement;
use crate::text;

/// What GitHub allows a comment.
const MAX_TEXT_CHARS: usize = 65_536;
const MAX_HUNK_CHARS: usize = 8000;
const OPENING: &str = "opened";

pub struct Said<'a> {
    /// Tells it from all else in its issue. A webhook's own id is not signed.
    pub id: String,
    pub by: &'a Account,
    pub text: &'a str,
    pub at: Timestamp,
    pub comment: Option<&'a Comment>,
}

impl<'a> Said<'a> {
    pub fn comment(comment: &'a Comment, by: &'a Account) -> Option<Self> {
        let (id, at) = (format!("comment/{}", comment.id), time(&comment.created_at)?);
        Some(Self { id, by, text: comment.text(), at, comment: Some(comment) })
    }

    pub fn opening(subject: &'a Issue, by: &'a Account) -> Option<Self> {
        let (text, at) = (subject.body.as_deref()?, time(subject.created_at.as_ref()?)?);
        Some(Self { id: OPENING.to_owned(), by, text, at, comment: None })
    }

    /// The effect that answers it, once, if it may be addressed to Reflex.
    pub fn mention(
        &self,
        (forge, path): (ForgeKind, &str),
        subject: &Issue,
        is_pull: bool,
        now: Timestamp,
    ) -> Option<Statement> {
        let Self { id, by, text: said, at, comment } = self;
        if by.is_bot() || said.starts_with(OWN) || !(said.contains('@') || said.contains("/reflex"))
        {
            return None;
        }
        let on_code = comment.filter(|comment| comment.path.is_some());
        let field = |text: Option<&str>, limit| text::shorten(text.unwrap_or_default(), limit);
        let mention = Mention {
            conversation: Conversation {
                forge,
                path: path.to_owned(),
                number: subject.number,
                // Gitea's API cannot answer in a thread.
                review_thread: on_code.filter(|_| forge == ForgeKind::Github).map(Comment::root),
            },
            is_pull,
            author_id: by.id,
            author: by.login.clone(),
            text: field(Some(said), MAX_TEXT_CHARS),
            at: *at,
            comment: comment.map(|comment| comment.id),
            title: field(subject.title.as_deref(), 300),
            opening: field(subject.body.as_deref().filter(|_| id != OPENING), MAX_TEXT_CHARS),
            code: on_code.map(|comment| Code {
                path: field(comment.path.as_deref(), 1000),
                hunk: field(comment.diff_hunk.as_deref(), MAX_HUNK_CHARS),
            }),
        };
        let lane = mention.conversation.subject();
        let key = format!("{lane}/{id}");
        Some(Effect::Mention(Box::new(mention)).once(DEFAULT_WORKSPACE, &key, Some(&lane), now))
    }
}
