//! One conversation with the agent.

use std::collections::BTreeSet;

use anyhow::Result;
use reflex_agent::{Conversation, Message};
use serde::{Deserialize, Serialize};

use crate::context::Ledger;

const MOVED: &str = include_str!("prompts/moved.md");
const EARLIER: &str = include_str!("prompts/earlier.md");
const CUT_OFF: &str = "I was cut off, and none of this turn's edits were kept.";
const MAX_MOVED: usize = 50;
/// With these, every thread of a session fits in one checkpoint.
pub(super) const MAX_THREADS: usize = 30;
const MAX_BYTES: usize = 256 << 10;
const TRANSCRIPT_BYTES: usize = 64 << 10;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Thread {
    pub conversation: Conversation,
    pub context: Ledger,
    /// The files that others have changed since its last turn.
    moved: BTreeSet<String>,
}

impl Thread {
    pub fn hear_of(&mut self, paths: &[String]) {
        let room = MAX_MOVED.saturating_sub(self.moved.len());
        self.moved.extend(paths.iter().take(room).cloned());
    }

    /// A copy for a turn to work with, which knows what has happened meanwhile.
    pub fn lend(&mut self) -> Self {
        let moved = Vec::from_iter(std::mem::take(&mut self.moved));
        if !moved.is_empty() {
            self.conversation.say(format!("{MOVED}{moved:?}"));
        }
        self.clone()
    }

    /// Goes on from where a turn has left its copy.
    pub fn take_back(&mut self, Self { conversation, context, .. }: Self) -> Result<()> {
        (self.conversation, self.context) = (conversation, context.without_records());
        self.shorten()
    }

    /// The request stays, so that "try again" means something. What the agent did does not.
    pub fn cut_off(&mut self, request: &Message) -> Result<()> {
        if !request.text.is_empty() {
            self.conversation.say(request.text.clone());
            self.conversation.record_words(CUT_OFF);
        }
        self.shorten()
    }

    /// Images and the tools' output go first, and then the oldest words.
    fn shorten(&mut self) -> Result<()> {
        if serde_json::to_vec(&self.conversation)?.len() > MAX_BYTES {
            let all = std::mem::take(&mut self.conversation).transcript();
            let start = all.ceil_char_boundary(all.len().saturating_sub(TRANSCRIPT_BYTES));
            self.conversation.say(format!("{EARLIER}\n{}", &all[start..]));
        }
        Ok(())
    }
}
