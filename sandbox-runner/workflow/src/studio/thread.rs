//! One conversation with the agent.

use std::collections::{BTreeSet, VecDeque};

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
const MAX_WORDS_BYTES: usize = 64 << 10;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Thread {
    pub conversation: Conversation,
    pub context: Ledger,
    /// The latest requests, each with its answer.
    words: VecDeque<(String, String)>,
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
    pub fn take_back(&mut self, lent: Self, request: &Message, answer: &str) -> Result<()> {
        (self.conversation, self.context) = (lent.conversation, lent.context.without_records());
        self.note(request, answer)
    }

    /// The request stays, so that "try again" means something. What the agent did does not.
    pub fn cut_off(&mut self, request: &Message) -> Result<()> {
        replay(&mut self.conversation, &request.text, CUT_OFF);
        self.note(request, CUT_OFF)
    }

    /// A conversation that has grown too long starts again from the words alone. It is not cut
    /// down, since it also holds what pages and sources wrote, which must not pass for the person's.
    fn note(&mut self, request: &Message, answer: &str) -> Result<()> {
        self.words.push_back((request.text.clone(), answer.to_owned()));
        let size = |(request, answer): &(String, String)| request.len() + answer.len();
        while self.words.iter().map(size).sum::<usize>() > MAX_WORDS_BYTES {
            self.words.pop_front();
        }
        if serde_json::to_vec(&self.conversation)?.len() > MAX_BYTES {
            self.conversation = Conversation::default();
            self.conversation.say(EARLIER);
            for (request, answer) in &self.words {
                replay(&mut self.conversation, request, answer);
            }
        }
        Ok(())
    }
}

fn replay(conversation: &mut Conversation, request: &str, answer: &str) {
    if !(request.is_empty() || answer.is_empty()) {
        conversation.say(request);
        conversation.record_words(answer);
    }
}
