//! OpenAI Responses, with nothing stored at the provider.

use serde_json::{Value, json};

use super::{
    MAX_OUTPUT_TOKENS, Reader, Received, Request, Said, Stop, call, inclusive_usage, list, refused,
    text,
};
use crate::image::data_url;
use crate::transport::Fault;
use crate::{Image, Usage};

pub(super) fn body(request: &Request) -> Value {
    let Request { model, options, prompt, binding, .. } = request;
    let tools = prompt.tools.iter().map(|tool| {
        json!({
            "type": "function",
            "name": tool.name,
            "description": tool.description,
            "parameters": tool.input.strict.as_ref().unwrap_or(&tool.input.whole),
            "strict": tool.input.strict.is_some(),
        })
    });
    let mut body = json!({
        "model": model,
        "instructions": prompt.system(true),
        "tools": tools.collect::<Value>(),
        "max_output_tokens": options.max_output_tokens.unwrap_or(MAX_OUTPUT_TOKENS),
        "prompt_cache_key": binding,
        "store": false,
        "stream": true,
    });
    body["input"] = request.history().flat_map(items).collect();
    if let Some(effort) = &options.effort {
        body["reasoning"] = json!({ "effort": effort });
    }
    if let Some(schema) = prompt.strict_answer() {
        body["text"]["format"] =
            json!({ "type": "json_schema", "name": "answer", "schema": schema, "strict": true });
    }
    body
}

fn items(said: Said) -> Vec<Value> {
    let (words, native, calls) = match said {
        Said::User(message) => {
            return vec![
                json!({ "role": "user", "content": content(&message.text, &message.images) }),
            ];
        }
        Said::Model { text, native, calls } => (text, native, calls),
    };
    let mut items = native.map(<[Value]>::to_vec).unwrap_or_else(|| {
        let message = (!words.is_empty()).then(|| json!({ "role": "assistant", "content": words }));
        let calls = calls.iter().map(|it| {
            json!({
                "type": "function_call",
                "call_id": it.id,
                "name": it.call.name,
                "arguments": it.input().to_string(),
            })
        });
        message.into_iter().chain(calls).collect()
    });
    items.extend(calls.iter().map(|it| {
        let output = content(&it.output.marked_text(), &it.output.content.images);
        json!({ "type": "function_call_output", "call_id": it.id, "output": output })
    }));
    items
}

fn content(words: &str, images: &[Image]) -> Value {
    if images.is_empty() {
        return words.into();
    }
    let image = |image: &Image| json!({ "type": "input_image", "image_url": data_url(image), "detail": "auto" });
    images.iter().map(image).chain([json!({ "type": "input_text", "text": words })]).collect()
}

#[derive(Default)]
pub(super) struct Stream {
    items: Vec<Value>,
    ending: Option<(Stop, Usage)>,
}

impl Reader for Stream {
    fn read<'e>(&mut self, event: &'e Value) -> Result<&'e str, Fault> {
        let response = &event["response"];
        let stop = match text(&event["type"]) {
            "response.output_text.delta" => return Ok(text(&event["delta"])),
            "response.output_item.done" => {
                self.items.push(event["item"].clone());
                return Ok("");
            }
            "error" => return Err(Fault::of_event(event.get("error").unwrap_or(event))),
            "response.failed" => return Err(Fault::of_event(&response["error"])),
            "response.completed" => Stop::Finished,
            "response.incomplete" => match text(&response["incomplete_details"]["reason"]) {
                "content_filter" => refused("the provider's content filter stopped it"),
                _ => Stop::CutOff,
            },
            _ => return Ok(""),
        };
        let used = &response["usage"];
        let usage = inclusive_usage(
            &used["input_tokens"],
            &used["input_tokens_details"],
            &used["output_tokens"],
        );
        self.ending = Some((stop, usage));
        Ok("")
    }

    fn finish(self: Box<Self>) -> Option<Received> {
        let (stop, usage) = self.ending?;
        let of_type = |name: &'static str| self.items.iter().filter(move |it| it["type"] == name);
        // Remarks made on the way are no part of a final answer.
        let has_answer = of_type("message").any(|message| message["phase"] == "final_answer");
        let messages = of_type("message").filter(|it| !has_answer || it["phase"] == "final_answer");
        let parts: Vec<_> = messages.flat_map(|message| list(&message["content"])).collect();
        let refusal = parts.iter().find(|part| part["type"] == "refusal");
        let calls = of_type("function_call")
            .map(|it| call(text(&it["call_id"]), text(&it["name"]), text(&it["arguments"])));
        Some(Received {
            text: parts.iter().map(|part| text(&part["text"])).collect(),
            calls: calls.collect(),
            stop: refusal.map_or(stop, |part| refused(text(&part["refusal"]))),
            usage: Some(usage),
            items: self.items,
        })
    }
}
