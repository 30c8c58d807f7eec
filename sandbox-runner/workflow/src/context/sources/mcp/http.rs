//! MCP over Streamable HTTP.

use std::io::{BufRead, BufReader, Read};
use std::num::NonZeroUsize;
use std::sync::OnceLock;
use std::thread;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::blocking::Response;
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderValue};
use reqwest::{Method, StatusCode};
use serde_json::Value;
use sse_core::{SseDecoder, SseEvent};

use super::{STATELESS, Transport};
use crate::context::api::{self, Api, MAX_ANSWER_BYTES, TIMEOUT, refuse, too_large};
use crate::context::source::text;

const SESSION: &str = "mcp-session-id";

pub(super) struct Http {
    api: Api,
    session: OnceLock<HeaderValue>,
}

impl Http {
    pub fn new(url: &str, header: Option<&str>, token: Option<String>) -> Result<Self> {
        let credential = token.map(|token| match header {
            Some(header) => (header, token),
            None => ("authorization", format!("Bearer {token}")),
        });
        let headers: Vec<_> = credential.iter().map(|(name, value)| (*name, &**value)).collect();
        Ok(Self { api: Api::new(url, &headers)?, session: OnceLock::new() })
    }
}

impl Transport for Http {
    fn exchange(&self, message: &Value, version: Option<&str>, tool: &Value) -> Result<Value> {
        let mut request = self.api.request(Method::POST, &[]).json(message);
        request = request.header(ACCEPT, "application/json, text/event-stream");
        if let Some(session) = self.session.get() {
            request = request.header(SESSION, session);
        }
        if let Some(version) = version {
            request = request.header("mcp-protocol-version", version);
        }
        if version == Some(STATELESS) {
            for (name, value) in mirrored(message, tool) {
                request = request.header(name, header_text(&value));
            }
        }
        let response = api::send(request)?;
        // This is how a server without the handshake may say that it knows no such method.
        if response.status() == StatusCode::NOT_FOUND && version.is_none() {
            return refuse("There is no handshake here.");
        }
        if let Some(session) = response.headers().get(SESSION) {
            self.session.get_or_init(|| session.clone());
        }
        let media_type = response.headers().get(CONTENT_TYPE).map(HeaderValue::as_bytes);
        match (&message["id"], media_type.unwrap_or_default().starts_with(b"text/event-stream")) {
            (Value::Null, _) => api::accepted(response).map(|_| Value::Null),
            (id, true) => from_stream(api::accepted(response)?, id),
            (_, false) => api::decode(response),
        }
    }
}

/// Ends the server's session, without waiting to hear of it.
impl Drop for Http {
    fn drop(&mut self) {
        if let Some(session) = self.session.get() {
            let request = self.api.request(Method::DELETE, &[]).header(SESSION, session);
            thread::spawn(move || request.send().is_ok());
        }
    }
}

/// The parts of a message that must be in its headers too.
fn mirrored(message: &Value, tool: &Value) -> Vec<(String, String)> {
    let mut headers = vec![("mcp-method".to_owned(), text(&message["method"]))];
    headers.extend(tool["name"].as_str().map(|name| ("mcp-name".to_owned(), name.to_owned())));
    let mut pending = vec![(&tool["inputSchema"], &message["params"]["arguments"])];
    while let Some((schema, value)) = pending.pop() {
        if let Some(name) = schema["x-mcp-header"].as_str().filter(|_| !value.is_null()) {
            headers.push((format!("mcp-param-{name}"), text(value)));
        }
        let properties = schema["properties"].as_object().into_iter().flatten();
        pending.extend(properties.map(|(name, schema)| (schema, &value[name])));
    }
    headers
}

fn header_text(value: &str) -> String {
    let is_plain = value.bytes().all(|byte| (b' '..=b'~').contains(&byte));
    match is_plain && value.trim() == value && !value.starts_with("=?base64?") {
        true => value.to_owned(),
        false => format!("=?base64?{}?=", BASE64_STANDARD.encode(value)),
    }
}

/// Reads up to the response with this id. The server may hold the stream open after it.
fn from_stream(response: Response, id: &Value) -> Result<Value> {
    let limit = NonZeroUsize::new(MAX_ANSWER_BYTES).expect("it is not zero");
    let mut stream = BufReader::new(response.take(MAX_ANSWER_BYTES as u64));
    let (mut events, started) = (SseDecoder::with_limit(limit), Instant::now());
    loop {
        ensure!(started.elapsed() < TIMEOUT, "it did not answer within {} s", TIMEOUT.as_secs());
        let mut chunk = stream.fill_buf().context("its answer broke off")?;
        let size = chunk.len();
        while let Some(event) = events.next(&mut chunk) {
            let Ok(event) = event else { return too_large() };
            if let SseEvent::Message(event) = event
                && let Ok(message) = serde_json::from_str::<Value>(&event.data)
                && message["id"] == *id
                && message["method"].is_null()
            {
                return Ok(message);
            }
        }
        match size {
            0 if stream.get_ref().limit() == 0 => return too_large(),
            0 => bail!("its answer broke off"),
            size => stream.consume(size),
        }
    }
}
