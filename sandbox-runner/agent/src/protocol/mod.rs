//! The three wire formats. Each writes a request's body and reads a stream of events.

mod chat;
mod messages;
mod responses;

use std::borrow::Cow;

use reqwest::RequestBuilder;
use reqwest::header::HeaderValue;
use serde::Deserialize;
use serde_json::Value;

use crate::model::Options;
use crate::shape::Shape;
use crate::transport::Fault;
use crate::{Conversation, Entry, Message, ToolCall, ToolOutput, ToolSpec, Usage};

const ANSWER_SCHEMA: &str = include_str!("../../prompts/answer-schema.md");
/// What a hosted model may write in one reply, reasoning included, unless the settings say.
const MAX_OUTPUT_TOKENS: u32 = 32_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Protocol {
    /// OpenAI Responses.
    Responses,
    /// Anthropic Messages.
    Messages,
    /// Chat Completions, which most other servers speak.
    Chat,
}

impl Protocol {
    /// What follows the base URL. Anthropic's base has no `/v1`, and the others' has.
    pub fn path(self) -> &'static str {
        match self {
            Self::Responses => "responses",
            Self::Messages => "v1/messages",
            Self::Chat => "chat/completions",
        }
    }

    pub fn with_headers(self, request: RequestBuilder, key: Option<&str>) -> RequestBuilder {
        match (self, key) {
            (Self::Messages, key) => {
                let request = request.header("anthropic-version", messages::VERSION);
                let Some(Ok(mut key)) = key.map(HeaderValue::from_str) else { return request };
                key.set_sensitive(true);
                request.header("x-api-key", key)
            }
            (_, Some(key)) => request.bearer_auth(key),
            (_, None) => request,
        }
    }

    pub fn body(self, request: &Request) -> Value {
        match self {
            Self::Responses => responses::body(request),
            Self::Messages => messages::body(request),
            Self::Chat => chat::body(request),
        }
    }

    pub fn reader(self) -> Box<dyn Reader> {
        match self {
            Self::Responses => Box::<responses::Stream>::default(),
            Self::Messages => Box::<messages::Stream>::default(),
            Self::Chat => Box::<chat::Stream>::default(),
        }
    }
}

/// What stays the same from turn to turn.
pub(crate) struct Prompt<'a> {
    pub instructions: &'a str,
    pub tools: &'a [&'a ToolSpec],
    pub answer: Option<&'a Shape>,
}

impl Prompt<'_> {
    pub fn text_bytes(&self) -> usize {
        let shapes = self.tools.iter().map(|tool| &tool.input).chain(self.answer);
        self.instructions.len()
            + self.tools.iter().map(|tool| tool.description.len()).sum::<usize>()
            + shapes.map(|shape| shape.whole.to_string().len()).sum::<usize>()
    }

    fn strict_answer(&self) -> Option<&Value> {
        self.answer?.strict.as_ref()
    }

    /// The instructions, with the answer's schema unless the provider `shows` it to the model.
    fn system(&self, shows: bool) -> Cow<'_, str> {
        match self.answer.filter(|shape| !(shows && shape.strict.is_some())) {
            Some(shape) => {
                format!("{}\n\n{ANSWER_SCHEMA}{}", self.instructions, shape.whole).into()
            }
            None => self.instructions.into(),
        }
    }
}

pub(crate) struct Request<'a> {
    pub model: &'a str,
    pub options: &'a Options,
    pub prompt: &'a Prompt<'a>,
    pub conversation: &'a Conversation,
    pub binding: &'a str,
}

/// An entry of the conversation as this request's model is to see it.
enum Said<'a> {
    User(Cow<'a, Message>),
    Model { text: &'a str, native: Option<&'a [Value]>, calls: Vec<Answered<'a>> },
}

struct Answered<'a> {
    id: String,
    call: &'a ToolCall,
    output: &'a ToolOutput,
}

impl Request<'_> {
    fn history(&self) -> impl Iterator<Item = Said<'_>> {
        self.conversation.entries().iter().enumerate().map(|(position, entry)| match entry {
            Entry::User(message) => Said::User(Cow::Borrowed(message)),
            Entry::Digest(lines) => {
                Said::User(Cow::Owned(crate::conversation::digest_as_message(lines)))
            }
            Entry::Model(turn) => {
                let native = turn.reply.native.as_ref().filter(|it| it.binding == self.binding);
                let calls = turn.reply.calls.iter().zip(&turn.outputs).enumerate();
                let calls = calls.map(|(number, (call, output))| {
                    let id = match native {
                        Some(_) if !call.id.is_empty() => call.id.clone(),
                        // Nine letters and digits suit every server. Another's ids may not.
                        _ => format!("c{position:05}{number:03}"),
                    };
                    Answered { id, call, output }
                });
                let native = native.map(|native| &native.items[..]);
                Said::Model { text: &turn.reply.text, native, calls: calls.collect() }
            }
        })
    }
}

impl Answered<'_> {
    /// Servers refuse a history in which the arguments are not an object.
    fn input(&self) -> Value {
        Value::Object(serde_json::from_str(&self.call.arguments).unwrap_or_default())
    }
}

pub(crate) trait Reader {
    /// Takes in one event, and returns the text that it adds to the reply.
    fn read<'e>(&mut self, event: &'e Value) -> Result<&'e str, Fault>;

    /// `None` if the stream ended before the reply did.
    fn finish(self: Box<Self>) -> Option<Received>;
}

pub(crate) struct Received {
    pub text: String,
    pub calls: Vec<ToolCall>,
    /// What the provider wants back with the next request.
    pub items: Vec<Value>,
    pub stop: Stop,
    pub usage: Option<Usage>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    Finished,
    /// The provider wants to be asked again, with this reply as the last message.
    Paused,
    CutOff,
    /// The provider could not hold the model to a schema.
    Garbled,
    Refused(String),
    ContextFull(String),
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A count of tokens, small enough that sums of them cannot overflow.
fn tokens(value: &Value) -> u64 {
    value.as_u64().unwrap_or_default().min(u32::MAX.into())
}

/// OpenAI's two formats count the cached tokens in `input`.
fn inclusive_usage(input: &Value, details: &Value, output: &Value) -> Usage {
    let (cache_read, cache_write) =
        (tokens(&details["cached_tokens"]), tokens(&details["cache_write_tokens"]));
    let input = tokens(input).saturating_sub(cache_read + cache_write);
    Usage { input, cache_read, cache_write, output: tokens(output) }
}

fn call(id: &str, name: &str, arguments: &str) -> ToolCall {
    let arguments = if arguments.trim().is_empty() { "{}" } else { arguments };
    ToolCall { id: id.to_owned(), name: name.to_owned(), arguments: arguments.to_owned() }
}

fn refused(reason: &str) -> Stop {
    Stop::Refused(if reason.is_empty() { "no reason given" } else { reason }.to_owned())
}
