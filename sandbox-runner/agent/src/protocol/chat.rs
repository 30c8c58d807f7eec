//! Chat Completions, as llama.cpp, Ollama, vLLM and gateways speak it.

use serde_json::{Value, json};

use super::{Reader, Received, Request, Said, Stop, call, inclusive_usage, list, refused, text};
use crate::image::data_url;
use crate::transport::Fault;
use crate::{Image, ToolCall, Usage};

pub(super) fn body(request: &Request) -> Value {
    let Request { model, options, prompt, .. } = request;
    let mut body =
        json!({ "model": model, "stream": true, "stream_options": { "include_usage": true } });
    body["messages"] = messages(request).into();
    // No default: vLLM refuses a limit that its context has no room for.
    if let Some(limit) = options.max_output_tokens {
        body["max_tokens"] = limit.into();
    }
    if let Some(effort) = &options.effort {
        body["reasoning_effort"] = effort.as_str().into();
    }
    if !prompt.tools.is_empty() {
        let tools = prompt.tools.iter().map(|tool| {
            let function =
                json!({ "name": tool.name, "description": tool.description, "parameters": tool.input.whole });
            json!({ "type": "function", "function": function })
        });
        body["tools"] = tools.collect();
    } else if let Some(schema) = prompt.strict_answer() {
        // Local servers make this a grammar for the whole reply, which would rule out any call.
        let schema = json!({ "name": "answer", "schema": schema, "strict": true });
        body["response_format"] = json!({ "type": "json_schema", "json_schema": schema });
    }
    body
}

fn messages(request: &Request) -> Vec<Value> {
    let mut messages = vec![json!({ "role": "system", "content": request.prompt.system(false) })];
    // Many chat templates refuse two user messages in a row, so they are joined.
    let mut unsent = UserMessage::default();
    for said in request.history() {
        let (words, native, calls) = match said {
            Said::User(message) => {
                unsent.add(&message.text, &message.images);
                continue;
            }
            Said::Model { text, native, calls } => (text, native, calls),
        };
        messages.extend(unsent.take());
        let mut reply = native.and_then(<[Value]>::first).cloned().unwrap_or_default();
        reply["role"] = "assistant".into();
        reply["content"] = words.into();
        if !calls.is_empty() {
            let calls = calls.iter().map(|it| {
                let function = json!({ "name": it.call.name, "arguments": it.input().to_string() });
                json!({ "id": it.id, "type": "function", "function": function })
            });
            reply["tool_calls"] = calls.collect();
        }
        messages.push(reply);
        for it in &calls {
            let output = it.output.marked_text();
            messages.push(json!({ "role": "tool", "tool_call_id": it.id, "content": output }));
            // Only a user's message can hold an image.
            if !it.output.content.images.is_empty() {
                unsent.add(&format!("Images from call {}.", it.id), &it.output.content.images);
            }
        }
    }
    messages.extend(unsent.take());
    messages
}

#[derive(Default)]
struct UserMessage {
    texts: Vec<String>,
    images: Vec<Value>,
}

impl UserMessage {
    fn add(&mut self, words: &str, images: &[Image]) {
        self.texts.push(words.to_owned());
        let part =
            |it: &Image| json!({ "type": "image_url", "image_url": { "url": data_url(it) } });
        self.images.extend(images.iter().map(part));
    }

    fn take(&mut self) -> Option<Value> {
        let Self { texts, images } = std::mem::take(self);
        let words = texts.join("\n\n");
        let content: Value = if images.is_empty() {
            words.into()
        } else {
            images.into_iter().chain([json!({ "type": "text", "text": words })]).collect()
        };
        (!texts.is_empty()).then(|| json!({ "role": "user", "content": content }))
    }
}

#[derive(Default)]
pub(super) struct Stream {
    text: String,
    refusal: String,
    /// The model's reasoning, under the name that this server gives it.
    reasoning: Option<(&'static str, String)>,
    /// Each call, with the index that its fragments carry.
    calls: Vec<(Option<u64>, ToolCall)>,
    finish_reason: Option<String>,
    usage: Option<Usage>,
}

impl Stream {
    fn extend_call(&mut self, fragment: &Value) {
        let (index, id) = (fragment["index"].as_u64(), text(&fragment["id"]));
        let (name, arguments) =
            (text(&fragment["function"]["name"]), &fragment["function"]["arguments"]);
        // Some servers send no index, or the same for every call. A name then marks a new call.
        let continued = self.calls.iter().rposition(|(its_index, call)| {
            *its_index == index && (name.is_empty() || !id.is_empty() && id == call.id)
        });
        let position = continued.unwrap_or_else(|| {
            let call = ToolCall { id: id.into(), name: name.into(), arguments: String::new() };
            self.calls.push((index, call));
            self.calls.len() - 1
        });
        let so_far = &mut self.calls[position].1.arguments;
        match arguments {
            Value::Object(_) => *so_far = arguments.to_string(),
            _ => so_far.push_str(text(arguments)),
        }
    }
}

impl Reader for Stream {
    fn read<'e>(&mut self, event: &'e Value) -> Result<&'e str, Fault> {
        if !event["error"].is_null() {
            return Err(Fault::of_event(&event["error"]));
        }
        if let used @ Value::Object(_) = &event["usage"] {
            let details = &used["prompt_tokens_details"];
            self.usage =
                Some(inclusive_usage(&used["prompt_tokens"], details, &used["completion_tokens"]));
        }
        let choice = &event["choices"][0];
        if let Some(reason) = choice["finish_reason"].as_str().filter(|it| !it.is_empty()) {
            self.finish_reason = Some(reason.to_owned());
        }
        let delta = &choice["delta"];
        list(&delta["tool_calls"]).iter().for_each(|fragment| self.extend_call(fragment));
        if let Some(field) =
            ["reasoning_content", "reasoning"].into_iter().find(|&it| delta[it].is_string())
        {
            self.reasoning.get_or_insert((field, String::new())).1.push_str(text(&delta[field]));
        }
        self.refusal.push_str(text(&delta["refusal"]));
        self.text.push_str(text(&delta["content"]));
        Ok(text(&delta["content"]))
    }

    fn finish(self: Box<Self>) -> Option<Received> {
        let stop = match self.finish_reason?.as_str() {
            _ if !self.refusal.is_empty() => refused(&self.refusal),
            "content_filter" => refused("the provider's content filter stopped it"),
            "length" => Stop::CutOff,
            _ => Stop::Finished,
        };
        let calls = self.calls.iter().map(|(_, it)| call(&it.id, &it.name, &it.arguments));
        let items = self.reasoning.map(|(field, reasoning)| json!({ field: reasoning }));
        let items = items.into_iter().collect();
        Some(Received { text: self.text, calls: calls.collect(), items, stop, usage: self.usage })
    }
}
