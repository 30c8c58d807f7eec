//! One configured model, and one exchange with it.

use std::fmt;

use serde::Deserialize;
use sha2::{Digest, Sha256};

use crate::budget::BYTES_PER_TOKEN;
use crate::conversation::Native;
use crate::protocol::{Prompt, Protocol, Received, Request, Stop};
use crate::text::one_line;
use crate::transport::{Endpoint, Fault, Outgoing};
use crate::{
    Budget, Conversation, Error, Failure, Halt, Harness, Price, Reply, Result, Spent, Usage,
};

/// Below the smallest limit that a provider sets.
pub(crate) const MAX_REQUEST_BYTES: usize = 30 << 20;

#[derive(Clone)]
pub struct Model {
    /// `provider/model`, or `harness/model`.
    pub(crate) name: String,
    pub(crate) harness: Option<Harness>,
    pub(crate) protocol: Protocol,
    pub(crate) endpoint: Endpoint,
    pub(crate) options: Options,
    pub(crate) budget: Budget,
}

/// What the settings say about one model.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Options {
    pub effort: Option<String>,
    pub max_output_tokens: Option<u32>,
    /// For a server that drops the start of a long prompt without saying so.
    pub context_tokens: Option<usize>,
    pub price: Option<Price>,
}

impl Model {
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The provider's own name for it.
    pub fn id(&self) -> &str {
        self.name.split_once('/').map_or(&*self.name, |(_, model)| model)
    }

    pub fn effort(&self) -> Option<&str> {
        self.options.effort.as_deref()
    }

    /// The program that is to do the work, where files are to be changed.
    pub fn harness(&self) -> Option<Harness> {
        self.harness
    }

    pub(crate) fn reply(
        &self,
        prompt: &Prompt,
        conversation: &Conversation,
        halt: &Halt,
    ) -> Result<(Reply, Stop, Spent)> {
        let full =
            |detail: String| Ok((Reply::default(), Stop::ContextFull(detail), Spent::default()));
        let input_bytes = prompt.text_bytes() + conversation.text_bytes();
        let input = input_bytes / BYTES_PER_TOKEN;
        if let Some(room) = self.options.context_tokens.filter(|&room| input > room) {
            return full(format!("about {input} tokens, and its `context_tokens` is {room}"));
        }
        let binding = self.binding(prompt);
        let model = self.id();
        let request =
            Request { model, options: &self.options, prompt, conversation, binding: &binding };
        let body = self.protocol.body(&request).to_string();
        if body.len() > MAX_REQUEST_BYTES {
            return full(format!("the request is over {} MiB", MAX_REQUEST_BYTES >> 20));
        }

        let outgoing = Outgoing { protocol: self.protocol, body: &body, relayed: None };
        let received = match self.endpoint.exchange(&outgoing, halt)? {
            Ok((received, _)) => received,
            Err(Fault { failure: Failure::ContextFull, detail, .. }) => return full(detail),
            Err(Fault { failure, detail, .. }) => return Err(self.failed(failure, &detail)),
        };
        let Received { text, calls, items, stop, usage } = received;
        let reply = Reply { text, calls, native: Some(Native { binding, items }) };
        let reported = usage.filter(|usage| usage.total() > 0);
        let usage = reported.unwrap_or(Usage::reckoned(input_bytes, reply.text_bytes()));
        Ok((reply, stop, Spent::on_turn(usage, reported.is_none(), self.options.price)))
    }

    /// A provider takes its own items back only if all of this is unchanged.
    fn binding(&self, prompt: &Prompt) -> String {
        let tools = prompt.tools.iter().map(|t| (&t.name, &t.description, &t.input.whole));
        let unenforced = prompt.answer.filter(|shape| shape.strict.is_none()).map(|s| &s.whole);
        let all = serde_json::json!([
            self.endpoint.url.as_str(),
            self.name,
            prompt.instructions,
            tools.collect::<Vec<_>>(),
            unenforced,
        ]);
        hex::encode(&Sha256::digest(all.to_string())[..16])
    }

    /// Every error about this model is made here, so none can hold its key.
    pub(crate) fn failed(&self, failure: Failure, detail: &str) -> Error {
        let detail = one_line(&self.endpoint.redact(detail), 500);
        Error::Model { model: self.to_string(), failure, detail }
    }
}

/// The name, and where requests go.
impl fmt::Display for Model {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} at {}", self.name, self.endpoint.url.authority())
    }
}
