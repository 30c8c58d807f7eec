//! The scripted model of `model.mjs`, for Rust tests. They include this file by its path.

#![allow(dead_code, reason = "each test binary uses a part of this module")]

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use serde_json::Value;

pub const KEY: &str = "sk-scripted-0123456789";
/// A model for each protocol: Responses, Messages and Chat Completions.
pub const MODELS: [&str; 3] = ["openai/gpt-5.6-sol", "anthropic/claude-opus-5-6", "local/small"];
/// The variables that must hold [`KEY`].
pub const KEY_VARIABLES: [&str; 3] = ["OPENAI_API_KEY", "ANTHROPIC_API_KEY", "LOCAL_KEY"];

/// The server and its address. It ends when this process does, and so closes its input.
static SERVER: LazyLock<(Child, String)> = LazyLock::new(|| {
    let folders = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors();
    let script = folders.map(|dir| dir.join("tests/models/server.mjs")).find(|it| it.exists());
    let mut node = Command::new("node");
    node.arg(script.unwrap()).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = node.spawn().expect("node is on PATH");
    let url = BufReader::new(child.stdout.take().unwrap()).lines().next();
    let url = url.expect("run `npm ci --prefix tests/models`").unwrap();
    (child, url.trim_start_matches("http://").to_owned())
});

pub struct Scripted {
    path: String,
}

impl Scripted {
    /// `model.mjs` lists the kinds of step.
    pub fn new(steps: impl IntoIterator<Item = Value>) -> Self {
        Self { path: call("POST", "/", &Value::from_iter(steps).to_string()) }
    }

    pub fn url(&self) -> String {
        format!("http://{}{}", SERVER.1, self.path)
    }

    /// Model settings that choose `model`, and send every provider's requests here.
    pub fn settings(&self, model: &str) -> String {
        let url = self.url();
        format!(
            "use.default = '{model}'\n\
             providers.openai = {{ url = '{url}/v1', retries = 2 }}\n\
             providers.anthropic = {{ url = '{url}', retries = 2 }}\n\
             providers.local = {{ url = '{url}/v1', retries = 2, key_variable = 'LOCAL_KEY' }}\n"
        )
    }

    /// The bodies of the requests so far, all of which must have kept to their protocol.
    #[track_caller]
    pub fn requests(&self) -> Vec<Value> {
        let mut seen = self.seen();
        assert_eq!(seen["faults"], Value::Array(Vec::new()));
        serde_json::from_value(seen["requests"].take()).unwrap()
    }

    pub fn seen(&self) -> Value {
        serde_json::from_str(&call("GET", &self.path, "")).unwrap()
    }
}

fn call(method: &str, path: &str, body: &str) -> String {
    let mut stream = TcpStream::connect(&SERVER.1).unwrap();
    let length = body.len();
    write!(stream, "{method} {path} HTTP/1.0\r\ncontent-length: {length}\r\n\r\n{body}").unwrap();
    let mut response = String::new();
    stream.read_to_string(&mut response).unwrap();
    response.split_once("\r\n\r\n").unwrap().1.to_owned()
}
