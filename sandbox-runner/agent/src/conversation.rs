//! What was said, in a form that belongs to no provider.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::text::one_line;
use crate::{Message, ToolOutput};

/// The length of text that fills about as much of a context as one image.
const IMAGE_AS_TEXT_BYTES: usize = 6_000;
const TRANSCRIPT_STEP_BYTES: usize = 32 << 10;
const SHORTENED: &str = include_str!("../prompts/shortened.md");

/// It only grows until the model's context is full, because caches and signed reasoning hold only
/// while everything before them stays the same.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Conversation {
    entries: Vec<Entry>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Entry {
    User(Message),
    Model(Turn),
    /// A line for each step in the turns that made way for newer ones.
    Digest(Vec<String>),
}

/// A reply with the output of each of its calls, so that no checkpoint holds an unanswered call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    pub reply: Reply,
    pub outputs: Vec<ToolOutput>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    pub text: String,
    pub calls: Vec<ToolCall>,
    pub(crate) native: Option<Native>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ToolCall {
    pub(crate) id: String,
    pub name: String,
    /// JSON, if the model wrote it well.
    pub arguments: String,
}

/// The reply as the provider sent it, with its encrypted or signed reasoning.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Native {
    /// Names the model, instructions and tools under which the provider will take `items` back.
    pub binding: String,
    pub items: Vec<Value>,
}

impl Conversation {
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub fn say(&mut self, message: impl Into<Message>) {
        self.entries.push(Entry::User(message.into()));
    }

    pub fn turns(&self) -> impl DoubleEndedIterator<Item = &Turn> {
        self.entries.iter().filter_map(|entry| match entry {
            Entry::Model(turn) => Some(turn),
            _ => None,
        })
    }

    /// What the model said last, unless a call or a message came after it.
    pub fn last_answer(&self) -> Option<&str> {
        match self.entries.last()? {
            Entry::Model(turn) if turn.outputs.is_empty() => Some(&turn.reply.text),
            _ => None,
        }
    }

    /// Notes what was said outside Reflex's own loop.
    pub fn record_words(&mut self, text: &str) {
        self.push(Turn {
            reply: Reply { text: text.to_owned(), ..Reply::default() },
            outputs: Vec::new(),
        });
    }

    /// Notes a call that was made outside Reflex's own loop.
    pub fn record_call(&mut self, tool: &str, subject: &str, output: ToolOutput) {
        // No provider takes a history with other characters in a tool's name.
        let name =
            format!("{tool:_<1}").replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
        let arguments = serde_json::json!({ "subject": subject }).to_string();
        let calls = vec![ToolCall { id: String::new(), name, arguments }];
        self.push(Turn { reply: Reply { calls, ..Reply::default() }, outputs: vec![output] });
    }

    /// For an agent that takes one prompt: the messages and answers whole, and the newest steps.
    pub fn transcript(&self) -> String {
        let mut room = TRANSCRIPT_STEP_BYTES;
        let mut steps = |lines: Vec<String>| {
            let lines = lines.join("\n");
            room = room.saturating_sub(lines.len());
            if room > 0 { format!("{lines}\n") } else { String::new() }
        };
        let parts = self.entries.iter().rev().map(|entry| match entry {
            Entry::User(message) => format!("<person>\n{}\n</person>\n", message.text),
            Entry::Model(turn) if turn.outputs.is_empty() => {
                format!("<you>\n{}\n</you>\n", turn.reply.text)
            }
            Entry::Model(turn) => steps(turn.digest()),
            Entry::Digest(lines) => steps(lines.clone()),
        });
        parts.collect::<Vec<_>>().into_iter().rev().collect()
    }

    pub(crate) fn push(&mut self, turn: Turn) {
        self.entries.push(Entry::Model(turn));
    }

    pub(crate) fn text_bytes(&self) -> usize {
        self.entries.iter().map(Entry::text_bytes).sum()
    }

    /// Makes room, and says whether it could. All that the user said stays, and so do the newest
    /// turns. The others become a digest, which the host writes: the model has no room left to.
    pub(crate) fn shorten(&mut self) -> bool {
        let not_said = self.entries.iter().filter(|entry| !matches!(entry, Entry::User(_)));
        let size: usize = not_said.map(Entry::text_bytes).sum();
        let mut newest = 0;
        let last_dropped = self.entries.iter().rposition(|entry| {
            newest += if let Entry::User(_) = entry { 0 } else { entry.text_bytes() };
            newest > size / 3
        });
        let Some(last_dropped) = last_dropped else { return false };

        let kept = self.entries.split_off(last_dropped + 1);
        let mut lines = Vec::new();
        for entry in std::mem::take(&mut self.entries) {
            match entry {
                Entry::User(_) => self.entries.push(entry),
                Entry::Model(turn) => lines.extend(turn.digest()),
                Entry::Digest(earlier) => lines.extend(earlier),
            }
        }
        let mut length = 0;
        let too_old = lines.iter().rposition(|line| {
            length += line.len();
            length > size / 6
        });
        self.entries.push(Entry::Digest(lines.split_off(too_old.map_or(0, |line| line + 1))));
        self.entries.extend(kept);
        for entry in &mut self.entries {
            if let Entry::Model(turn) = entry {
                turn.reply.native = None;
            }
        }
        true
    }
}

impl Entry {
    fn text_bytes(&self) -> usize {
        match self {
            Self::User(message) => text_bytes(message),
            Self::Model(Turn { reply, outputs }) => {
                let outputs = outputs.iter().map(|output| text_bytes(&output.content));
                reply.text_bytes() + outputs.sum::<usize>()
            }
            Self::Digest(lines) => lines.iter().map(String::len).sum(),
        }
    }
}

impl Turn {
    fn digest(&self) -> Vec<String> {
        let said = one_line(&self.reply.text, 600);
        let said = (!said.is_empty()).then(|| format!("You said: {said}"));
        let called = self.reply.calls.iter().zip(&self.outputs).map(|(call, output)| {
            let failed = if output.failed { " (it failed)" } else { "" };
            format!("You called {} {}{failed}", call.name, one_line(&call.arguments, 160))
        });
        said.into_iter().chain(called).collect()
    }
}

impl Reply {
    pub(crate) fn text_bytes(&self) -> usize {
        let calls = self.calls.iter().map(|call| call.name.len() + call.arguments.len());
        self.text.len() + calls.sum::<usize>()
    }
}

pub(crate) fn digest_as_message(lines: &[String]) -> Message {
    format!("{SHORTENED}\n{}", lines.join("\n")).into()
}

fn text_bytes(message: &Message) -> usize {
    message.text.len() + message.images.len() * IMAGE_AS_TEXT_BYTES
}
