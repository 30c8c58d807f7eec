//! The DevTools protocol over a pipe: JSON messages, each ended by a NUL.

use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail};
use reflex_sandbox::{Piped, Secrets};
use serde_json::{Value, json};

use super::recorder::Recorder;

const PATIENCE: Duration = Duration::from_secs(60);
const MAX_MESSAGE_BYTES: usize = 64 << 20;

pub struct Devtools {
    chromium: Piped,
    secrets: Secrets,
    /// The start of a message whose end is yet to come.
    partial: Vec<u8>,
    last_id: u64,
    /// The tab that calls are for, once there is one.
    pub session: Option<Value>,
    pub recorder: Recorder,
    /// Whether the browser or the tab has stopped answering for good.
    pub is_lost: bool,
}

impl Devtools {
    pub fn new(chromium: Piped, secrets: Secrets, recorder: Recorder) -> Self {
        let partial = Vec::new();
        Self { chromium, secrets, partial, last_id: 0, session: None, recorder, is_lost: false }
    }

    pub fn call(&mut self, method: &str, params: Value) -> Result<Value> {
        let (id, started) = (self.send(method, params), Instant::now());
        while let Some(left) = PATIENCE.checked_sub(started.elapsed()) {
            if let Some(mut reply) = self.listen(left)?.into_iter().find(|reply| reply["id"] == id)
            {
                if let Some(fault) = reply["error"]["message"].as_str() {
                    bail!("The browser refused {method}: {fault}");
                }
                return Ok(reply["result"].take());
            }
        }
        self.is_lost = true;
        bail!("The page did not answer in {} s", PATIENCE.as_secs())
    }

    /// Waits for more from the browser. It records the events, and returns the replies.
    pub fn listen(&mut self, patience: Duration) -> Result<Vec<Value>> {
        let replies = self.receive(patience);
        self.is_lost |= replies.is_err();
        replies
    }

    fn receive(&mut self, patience: Duration) -> Result<Vec<Value>> {
        let mut replies = Vec::new();
        for piece in self.chromium.receive(patience)?.split_inclusive(|&byte| byte == 0) {
            self.partial.extend_from_slice(piece);
            if self.partial.len() > MAX_MESSAGE_BYTES {
                bail!("The page is too large: it takes over {} MiB", MAX_MESSAGE_BYTES >> 20);
            }
            if self.partial.pop_if(|last| *last == 0).is_none() {
                continue;
            }
            let message = parse(&self.secrets.redact(&String::from_utf8_lossy(&self.partial)))?;
            self.partial.clear();
            match message["method"].as_str() {
                None => replies.push(message),
                Some("Inspector.targetCrashed") => bail!("The page crashed"),
                Some(event) => {
                    if event == "Page.javascriptDialogOpening" {
                        self.send("Page.handleJavaScriptDialog", json!({ "accept": true }));
                    }
                    self.recorder.hear(event, &message["params"]);
                }
            }
        }
        Ok(replies)
    }

    fn send(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        let mut message = json!({ "id": self.last_id, "method": method, "params": params });
        if let Some(session) = &self.session {
            message["sessionId"] = session.clone();
        }
        self.chromium.send(format!("{message}\0").into_bytes());
        self.last_id
    }
}

/// A page's text may hold half of a surrogate pair, as where an emoji was cut. JSON in Rust cannot.
fn parse(json: &str) -> Result<Value> {
    serde_json::from_str(json).or_else(|_| {
        let escapes = regex::Regex::new(r"\\\\|\\u[dD][89a-fA-F]..").expect("it is valid");
        let whole = |found: &regex::Captures| if found[0].len() == 2 { r"\\" } else { "\u{fffd}" };
        let mended = serde_json::from_str(&escapes.replace_all(json, whole));
        mended.map_err(|fault| anyhow!("The browser's message cannot be read: {fault}"))
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn half_an_emoji_does_not_cost_the_message() {
        assert_eq!(super::parse(r#""\\ud83d \ud83d""#).unwrap(), "\\ud83d \u{fffd}");
    }
}
