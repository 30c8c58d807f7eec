//! What Reflex says about a session: a card that is kept current, and a message each time that the
//! session comes to rest, since an edit notifies nobody.

use reflex_schema::{Lesson, Proposal, SessionStatus, markdown_text};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::posts::Post;
use super::rich_text;
use crate::db::list;
use crate::text;
use crate::threads::{Command, Status};

/// The most messages that one plan or report takes.
const MAX_PARTS: usize = 4;
const GOES_ON: &str = "It goes on in Reflex.";
const MAX_EXAMPLE_CHARS: usize = 600;

/// A button's value. Messages keep these, so the fields keep their names.
#[derive(Serialize, Deserialize)]
pub struct Button {
    /// With none, it shows whoever presses it what the channel may not see.
    pub command: Option<Command>,
    pub session: String,
    /// The `seq` of the proposal that it answers, or 0.
    pub proposal: u32,
}

pub struct View<'a> {
    pub status: &'a Status,
    /// Why nothing but the session's state is shown.
    pub withheld: Option<&'static str>,
    /// How to write to the session here.
    pub how_to_reply: String,
}

impl View<'_> {
    pub fn card(&self) -> Post {
        let status = self.status;
        let mut lines = vec![format!("{} **{}**", icon(status.state), self.headline())];
        if self.withheld.is_none() {
            lines.push(markdown_text(&status.title));
            lines.extend(status.pulls.iter().map(|pull| {
                let note = pull.note.as_ref().filter(|_| status.state.is_final());
                let note = note.map(|note| format!(" · {}", markdown_text(note)));
                format!("<{}>{}", pull.url, note.unwrap_or_default())
            }));
        }
        let mut blocks = rich_text::blocks(&lines.join("\n"));
        blocks.truncate(1);
        blocks.push(note(&format!("Started by {} · {}", status.started_by, status.session_id)));
        let cancel =
            (!status.state.is_final()).then(|| self.button("Cancel", Some(Command::Cancel)));
        let actions = actions([self.open(), cancel]);
        Post { text: self.headline(), blocks, actions }
    }

    /// The last of them has the buttons.
    pub fn outcome(&self) -> Vec<Post> {
        let status = self.status;
        let text = self.withheld.map_or_else(|| said(status), str::to_owned);
        let mut parts = rich_text::blocks(&format!("**{}**\n\n{text}", self.headline()));
        let is_whole = parts.len() <= MAX_PARTS;
        parts.truncate(MAX_PARTS);

        let reply = &self.how_to_reply;
        let (advice, buttons) = match &status.proposal {
            // Nobody is asked to approve what they cannot read here.
            _ if self.withheld.is_some() => (None, [Some(self.button("Show only me", None)), None]),
            _ if !is_whole => (Some(GOES_ON.to_owned()), [None, None]),
            Some(Proposal::Question { .. }) => (Some(format!("{reply} to answer.")), [None, None]),
            Some(proposal) => (
                matches!(proposal, Proposal::Plan { .. }).then(|| format!("{reply} to change it.")),
                [("Approve", Command::Approve), ("Reject", Command::Reject)]
                    .map(|(label, command)| Some(self.button(label, Some(command)))),
            ),
            None if status.state == SessionStatus::Failed => {
                (None, [Some(self.button("Retry", Some(Command::Retry))), None])
            }
            None => (None, [None, None]),
        };
        let post = |block| Post { text: self.headline(), blocks: vec![block], actions: None };
        let mut posts: Vec<_> = parts.into_iter().map(post).collect();
        let last = posts.last_mut().expect("there is a headline");
        last.blocks.extend(advice.as_deref().map(note));
        last.actions = actions(buttons.into_iter().chain([self.open()]));
        posts
    }

    fn headline(&self) -> String {
        format!("Reflex {}", self.status.headline())
    }

    fn button(&self, label: &str, command: Option<Command>) -> Value {
        let Status { session_id, proposal_seq, .. } = self.status;
        let (session, proposal) = (session_id.clone(), proposal_seq.unwrap_or_default());
        let mut button = button(label);
        button["value"] = list(&Button { command, session, proposal }).into();
        if command == Some(Command::Approve) {
            button["style"] = "primary".into();
        }
        button
    }

    fn open(&self) -> Option<Value> {
        let mut button = button("Open in Reflex");
        button["url"] = self.status.link.clone()?.into();
        Some(button)
    }
}

/// What a session at rest has to say, in Markdown.
pub fn said(status: &Status) -> String {
    let Status { proposal, report, summary, .. } = status;
    match (proposal, report) {
        (Some(Proposal::Plan { plan: text } | Proposal::Question { question: text }), _) => {
            text.clone()
        }
        (Some(Proposal::Lessons { lessons, .. }), _) => lessons.iter().map(lesson).collect(),
        (None, Some(report)) => report.to_string(),
        (None, None) => summary.clone().unwrap_or_default(),
    }
}

/// An answer that only one person sees.
pub fn private(markdown: &str) -> Value {
    let mut blocks = rich_text::blocks(markdown);
    if blocks.len() > 1 {
        blocks.splice(1.., [note(GOES_ON)]);
    }
    json!({ "text": "Reflex has answered you", "blocks": blocks })
}

fn lesson(Lesson { rule, .. }: &Lesson) -> String {
    let [id, statement, rationale] =
        [&rule.id, &rule.statement, &rule.rationale].map(|text| markdown_text(text));
    let mut said = match &rule.retired {
        Some(reason) => format!("### Retire {id}\n\n{statement}\n{}\n\n", markdown_text(reason)),
        None => format!("### {id}\n\n{statement}\n{rationale}\n\n"),
    };
    for (label, examples) in [("Not this", &rule.examples.bad), ("This", &rule.examples.good)] {
        if let Some(example) = examples.first() {
            let code = text::shorten(&example.code, MAX_EXAMPLE_CHARS);
            let indented: String = code.lines().map(|line| format!("    {line}\n")).collect();
            said += &format!("{label}:\n\n{indented}\n");
        }
    }
    said
}

fn icon(state: SessionStatus) -> &'static str {
    match state {
        SessionStatus::Queued | SessionStatus::Running => "⏳",
        SessionStatus::Waiting => "✋",
        SessionStatus::Completed => "✅",
        SessionStatus::Failed => "❌",
        SessionStatus::Refused | SessionStatus::Rejected | SessionStatus::Cancelled => "🛑",
    }
}

fn plain_text(text: &str) -> Value {
    json!({ "type": "plain_text", "text": text, "emoji": false })
}

fn note(text: &str) -> Value {
    json!({ "type": "context", "elements": [plain_text(text)] })
}

fn button(label: &str) -> Value {
    json!({ "type": "button", "action_id": label, "text": plain_text(label) })
}

fn actions(buttons: impl IntoIterator<Item = Option<Value>>) -> Option<Value> {
    let buttons: Vec<_> = buttons.into_iter().flatten().collect();
    (!buttons.is_empty()).then(|| json!({ "type": "actions", "elements": buttons }))
}
