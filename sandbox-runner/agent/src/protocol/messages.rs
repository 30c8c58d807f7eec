//! Anthropic Messages.

use serde_json::{Map, Value, json};

use super::{
    MAX_OUTPUT_TOKENS, Reader, Received, Request, Said, Stop, call, refused, text, tokens,
};
use crate::transport::Fault;
use crate::{Failure, Message, Usage};

pub(super) const VERSION: &str = "2026-10-21";

pub(super) fn body(request: &Request) -> Value {
    let Request { model, options, prompt, .. } = request;
    let cached = json!({ "type": "ephemeral" });
    let mut body = json!({
        "model": model,
        "max_tokens": options.max_output_tokens.unwrap_or(MAX_OUTPUT_TOKENS),
        // One cache entry for what sessions share, and one that moves with the conversation's end.
        "system": [{ "type": "text", "text": prompt.system(true), "cache_control": cached }],
        "cache_control": cached,
        "stream": true,
    });
    body["messages"] = messages(request);
    if !prompt.tools.is_empty() {
        let tools = prompt.tools.iter().map(|tool| {
            json!({ "name": tool.name, "description": tool.description, "input_schema": tool.input.whole })
        });
        body["tools"] = tools.collect();
    }
    if let Some(effort) = &options.effort {
        body["output_config"]["effort"] = effort.as_str().into();
    }
    if let Some(schema) = prompt.strict_answer() {
        body["output_config"]["format"] = json!({ "type": "json_schema", "schema": schema });
    }
    body
}

fn messages(request: &Request) -> Value {
    let mut messages: Vec<(&str, Vec<Value>)> = Vec::new();
    let mut add = |role, blocks: Vec<Value>| match messages.last_mut() {
        Some((last, earlier)) if *last == role => earlier.extend(blocks),
        _ if blocks.is_empty() => {}
        _ => messages.push((role, blocks)),
    };
    for said in request.history() {
        match said {
            Said::User(message) => add("user", blocks(&message)),
            Said::Model { text, native, calls } => {
                let uses = calls.iter().map(|it| {
                    json!({ "type": "tool_use", "id": it.id, "name": it.call.name, "input": it.input() })
                });
                let neutral = || text_block(text).into_iter().chain(uses).collect();
                add("assistant", native.map_or_else(neutral, <[Value]>::to_vec));
                let results = calls.iter().map(|it| {
                    json!({
                        "type": "tool_result",
                        "tool_use_id": it.id,
                        "content": blocks(&it.output.content),
                        "is_error": it.output.failed,
                    })
                });
                add("user", results.collect());
            }
        }
    }
    let message = |(role, blocks): (&str, Vec<Value>)| {
        Value::from_iter([("role", Value::from(role)), ("content", blocks.into())])
    };
    messages.into_iter().map(message).collect()
}

/// The API refuses blank text, and an error with no content.
fn blocks(message: &Message) -> Vec<Value> {
    let images = message.images.iter().map(|image| {
        let source =
            json!({ "type": "base64", "media_type": image.media_type, "data": image.base64 });
        json!({ "type": "image", "source": source })
    });
    let blank = || message.images.is_empty().then(|| text_block("(empty)")).flatten();
    images.chain(text_block(&message.text).or_else(blank)).collect()
}

fn text_block(text: &str) -> Option<Value> {
    (!text.trim().is_empty()).then(|| json!({ "type": "text", "text": text }))
}

#[derive(Default)]
pub(super) struct Stream {
    /// Each block, and the JSON of its input so far.
    blocks: Vec<(Map<String, Value>, String)>,
    usage: Usage,
    stop: Option<Stop>,
    ended: bool,
}

impl Stream {
    fn extend<'e>(&mut self, event: &'e Value) -> Result<&'e str, Fault> {
        let block = event["index"].as_u64().and_then(|index| self.blocks.get_mut(index as usize));
        let Some((block, input)) = block else {
            return Err(Fault::new(Failure::Unreadable, "a delta belongs to no block"));
        };
        let delta = &event["delta"];
        input.push_str(text(&delta["partial_json"]));
        for field in ["text", "thinking", "signature"] {
            if let Some(more) = delta[field].as_str()
                && let Value::String(so_far) = block.entry(field).or_insert("".into())
            {
                so_far.push_str(more);
            }
        }
        Ok(text(&delta["text"]))
    }

    /// Each report is a running total, and may leave counts out.
    fn count(&mut self, used: &Value) {
        let Usage { input, cache_read, cache_write, output } = &mut self.usage;
        for (count, field) in [
            (input, "input_tokens"),
            (cache_read, "cache_read_input_tokens"),
            (cache_write, "cache_creation_input_tokens"),
            (output, "output_tokens"),
        ] {
            *count = tokens(&used[field]).max(*count);
        }
    }
}

impl Reader for Stream {
    fn read<'e>(&mut self, event: &'e Value) -> Result<&'e str, Fault> {
        match text(&event["type"]) {
            "content_block_delta" => return self.extend(event),
            "error" => return Err(Fault::of_event(&event["error"])),
            "message_start" => self.count(&event["message"]["usage"]),
            "content_block_start" => {
                let block = event["content_block"].as_object().cloned().unwrap_or_default();
                self.blocks.push((block, String::new()));
            }
            "message_delta" => {
                self.count(&event["usage"]);
                let delta = &event["delta"];
                self.stop = Some(match text(&delta["stop_reason"]) {
                    "max_tokens" => Stop::CutOff,
                    "pause_turn" => Stop::Paused,
                    "refusal" => refused(text(&delta["stop_details"]["explanation"])),
                    "schema_enforcement_failed" => Stop::Garbled,
                    "model_context_window_exceeded" => {
                        Stop::ContextFull("the context filled up during the reply".to_owned())
                    }
                    _ => Stop::Finished,
                });
            }
            "message_stop" => self.ended = true,
            _ => {}
        }
        Ok("")
    }

    fn finish(self: Box<Self>) -> Option<Received> {
        let stop = self.stop.filter(|_| self.ended)?;
        let (mut words, mut calls, mut items) = (String::new(), Vec::new(), Vec::new());
        for (block, mut input) in self.blocks {
            let mut block = Value::Object(block);
            match text(&block["type"]) {
                "text" if text(&block["text"]).trim().is_empty() => continue,
                "text" => words.push_str(text(&block["text"])),
                "tool_use" => {
                    if input.is_empty() {
                        input = block["input"].to_string();
                    }
                    calls.push(call(text(&block["id"]), text(&block["name"]), &input));
                    block["input"] =
                        Value::Object(serde_json::from_str(&input).unwrap_or_default());
                }
                _ => {}
            }
            items.push(block);
        }
        Some(Received { text: words, calls, items, stop, usage: Some(self.usage) })
    }
}
