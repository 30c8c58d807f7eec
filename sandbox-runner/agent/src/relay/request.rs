//! Which requests the relay takes. Anything in the sandbox may have sent one, so none may make the
//! provider fetch an address, run a tool of its own or open what the account has stored.

use std::io::{BufRead, BufReader, Read};

use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use serde_json::{Map, Value};

use crate::Model;
use crate::model::MAX_REQUEST_BYTES;
use crate::protocol::Protocol;

const MAX_HEAD_BYTES: u64 = 64 << 10;
/// Headers that say which dialect the body is in.
const DIALECTS: [&str; 5] =
    ["anthropic-version", "anthropic-beta", "openai-beta", "x-codex-", "x-openai-internal-codex-"];
const STORED_OR_REMOTE: [&str; 6] =
    ["previous_response_id", "conversation", "prompt", "background", "mcp_servers", "container"];

pub struct Admitted {
    pub body: String,
    pub headers: HeaderMap,
}

/// A status and a reason.
type Refusal = (u16, String);

pub fn read(connection: impl Read, model: &Model) -> Result<Admitted, Refusal> {
    let malformed = || (400, "the request is malformed".to_owned());
    let (mut reader, mut head) = (BufReader::new(connection).take(MAX_HEAD_BYTES), Vec::new());
    while !head.ends_with(b"\r\n\r\n") {
        reader.read_until(b'\n', &mut head).ok().filter(|&read| read > 0).ok_or_else(malformed)?;
    }
    let mut fields = [httparse::EMPTY_HEADER; 100];
    let mut request = httparse::Request::new(&mut fields);
    request.parse(&head).map_err(|_| malformed())?;
    let path = if model.protocol == Protocol::Messages { "/v1/messages" } else { "/v1/responses" };
    if (request.method, request.path.and_then(|it| it.split('?').next()))
        != (Some("POST"), Some(path))
    {
        return Err((404, format!("Reflex passes on only POST {path}")));
    }

    let (mut headers, mut length) = (HeaderMap::new(), None);
    for field in request.headers.iter() {
        let name = HeaderName::try_from(field.name).map_err(|_| malformed())?;
        let value = HeaderValue::from_bytes(field.value).map_err(|_| malformed())?;
        if name == "content-length" {
            length = value.to_str().ok().and_then(|length| length.parse::<usize>().ok());
        } else if DIALECTS.iter().any(|start| name.as_str().starts_with(start)) {
            headers.append(name, value);
        }
    }
    let length = length.ok_or((411, "the request needs a Content-Length".to_owned()))?;
    if length > MAX_REQUEST_BYTES {
        return Err((413, format!("the request is over {} MiB", MAX_REQUEST_BYTES >> 20)));
    }
    reader.set_limit(length as u64);
    let mut body: Map<_, _> = serde_json::from_reader(reader).map_err(|_| malformed())?;
    screen(&body).map_err(|what| (400, format!("Reflex passes on no request with {what}")))?;
    // The price that is counted is that of this model, at its usual speed.
    body.insert("model".into(), model.id().into());
    body.retain(|key, _| !matches!(key.as_str(), "service_tier" | "speed"));
    if model.protocol == Protocol::Responses {
        body.insert("store".into(), false.into());
    }
    Ok(Admitted { body: Value::Object(body).to_string(), headers })
}

fn screen(body: &Map<String, Value>) -> Result<(), String> {
    if body.get("stream") != Some(&Value::Bool(true)) {
        return Err("a reply that is not streamed".into());
    }
    let is_given = |key: &&&str| {
        body.get(**key).is_some_and(|it| !matches!(it, Value::Null | Value::Bool(false)))
    };
    if let Some(key) = STORED_OR_REMOTE.iter().find(is_given) {
        return Err(format!("`{key}`"));
    }
    screen_fields(body)
}

fn screen_fields(fields: &Map<String, Value>) -> Result<(), String> {
    let field = |key: &str| fields.get(key).unwrap_or(&Value::Null);
    let is_inline = |key: &str| {
        field(key).is_null() || field(key).as_str().is_some_and(|it| it.starts_with("data:"))
    };
    let is_elsewhere = !["image_url", "file_url", "file_id"].into_iter().all(is_inline)
        || matches!(field("source")["type"].as_str(), Some("url" | "file"))
        || field("type") == "item_reference";
    if is_elsewhere {
        return Err("a file that it does not carry".into());
    }
    for tool in field("tools").as_array().into_iter().flatten() {
        match tool["type"].as_str() {
            None | Some("function" | "custom" | "namespace" | "local_shell" | "apply_patch") => {}
            Some("tool_search") if tool["execution"] == "client" => {}
            Some(_) => return Err("a tool that the provider runs".into()),
        }
    }
    // A tool's schema and a call's arguments are the program's own data.
    let is_data = |key: &str| {
        matches!(key, "parameters" | "input_schema" | "schema" | "output_schema")
            || (key == "input" && field("type") == "tool_use")
    };
    fields.iter().filter(|(key, _)| !is_data(key)).try_for_each(|(_, value)| screen_value(value))
}

fn screen_value(value: &Value) -> Result<(), String> {
    match value {
        Value::Object(fields) => screen_fields(fields),
        Value::Array(items) => items.iter().try_for_each(screen_value),
        _ => Ok(()),
    }
}
