//! HTTP: one streamed request, tried again while the provider is unavailable.
//!
//! It is async inside because only a dropped future hangs up on a model that is silently thinking.

use std::num::NonZeroUsize;
use std::pin::pin;
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use reqwest::header::{CONTENT_TYPE, HeaderMap, RETRY_AFTER};
use reqwest::{Client, ClientBuilder, Response, Url};
use serde_json::Value;
use sse_core::{SseDecoder, SseEvent};
use tokio::runtime::{Builder, Runtime};
use tokio::time::{sleep, timeout};

use crate::protocol::{Protocol, Received};
use crate::text::one_line;
use crate::{Activity, Failure, Halt, Result};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const FIRST_WAIT: Duration = Duration::from_millis(500);
/// A provider that asks for a longer wait is reported instead.
const LONGEST_WAIT: Duration = Duration::from_secs(120);
const HALT_POLL: Duration = Duration::from_millis(50);
const MAX_EVENT_BYTES: NonZeroUsize = NonZeroUsize::new(8 << 20).unwrap();
/// Each token comes in an event of its own, with some 250 bytes around it.
const MAX_STREAM_BYTES: usize = 64 << 20;
const MAX_REPLY_BYTES: usize = 4 << 20;
const MAX_ERROR_BYTES: usize = 64 << 10;
/// A shorter key, such as the `EMPTY` that local servers take, is also ordinary text.
const MIN_SECRET_KEY_BYTES: usize = 8;

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build();
    runtime.expect("a thread can be started")
});

/// A client that carries a credential to `url` and nowhere else.
pub fn http_client(url: &Url) -> ClientBuilder {
    let client = Client::builder()
        .redirect(reqwest::redirect::Policy::none())
        .user_agent(concat!("reflex/", env!("CARGO_PKG_VERSION")));
    match url.host_str() {
        Some("localhost" | "127.0.0.1" | "[::1]") => client.no_proxy(),
        _ => client,
    }
}

#[derive(Clone)]
pub(crate) struct Endpoint {
    pub url: Url,
    key: Option<String>,
    retries: u32,
    client: Client,
}

pub(crate) struct Outgoing<'a> {
    pub protocol: Protocol,
    pub body: &'a str,
    /// The headers of another program, which wants the stream as it came.
    pub relayed: Option<&'a HeaderMap>,
}

/// The reply, and if it is relayed, its stream.
type Attempted = std::result::Result<(Received, Vec<u8>), Fault>;

/// A failed attempt.
pub(crate) struct Fault {
    pub failure: Failure,
    pub detail: String,
    retry_after: Option<Duration>,
}

impl Endpoint {
    pub fn new(
        url: Url,
        key: Option<String>,
        retries: u32,
        silence: Duration,
    ) -> reqwest::Result<Self> {
        let client = http_client(&url).connect_timeout(CONNECT_TIMEOUT).read_timeout(silence);
        Ok(Self { url, key, retries, client: client.build()? })
    }

    pub fn redact(&self, text: &str) -> String {
        self.key.as_ref().map_or_else(|| text.to_owned(), |key| text.replace(key, "[key]"))
    }

    /// As [`Self::redact`], for a reply, whose code must stay as the model wrote it.
    pub fn redact_reply(&self, reply: &str) -> String {
        let is_secret = self.key.as_ref().is_some_and(|key| key.len() >= MIN_SECRET_KEY_BYTES);
        if is_secret { self.redact(reply) } else { reply.to_owned() }
    }

    /// The outer error is `halt`'s.
    pub fn exchange(&self, outgoing: &Outgoing<'_>, halt: &Halt) -> Result<Attempted> {
        RUNTIME.block_on(async {
            let mut exchange = pin!(self.with_retries(outgoing, halt));
            loop {
                halt.check()?;
                if let Ok(outcome) = timeout(HALT_POLL, &mut exchange).await {
                    return Ok(outcome);
                }
            }
        })
    }

    async fn with_retries(&self, outgoing: &Outgoing<'_>, halt: &Halt<'_>) -> Attempted {
        for retry in 0..self.retries {
            let fault = match self.attempt(outgoing, halt).await {
                Err(fault) if fault.failure == Failure::Unavailable => fault,
                settled => return settled,
            };
            let backoff =
                FIRST_WAIT.mul_f64(f64::from(1 << retry.min(6)) * (1.0 - fastrand::f64() / 4.0));
            let wait = fault.retry_after.unwrap_or(backoff);
            if wait > LONGEST_WAIT.min(halt.time_left()) {
                let detail = format!("no retry for {} s after {}", wait.as_secs(), fault.detail);
                return Err(Fault { detail, ..fault });
            }
            let reason = one_line(&self.redact(&fault.detail), 200);
            halt.supervisor.hear(Activity::Retrying { reason: &reason, wait });
            sleep(wait).await;
        }
        self.attempt(outgoing, halt).await
    }

    async fn attempt(&self, outgoing: &Outgoing<'_>, halt: &Halt<'_>) -> Attempted {
        let Outgoing { protocol, body, relayed } = *outgoing;
        let request = self.client.post(self.url.clone()).header(CONTENT_TYPE, "application/json");
        let request = protocol.with_headers(request, self.key.as_deref());
        let request = request.headers(relayed.cloned().unwrap_or_default());
        let mut response = request.body(body.to_owned()).send().await?;
        let media_type = response.headers().get(CONTENT_TYPE).map(|value| value.as_bytes());
        if !response.status().is_success()
            || !media_type.is_some_and(|name| name.starts_with(b"text/event-stream"))
        {
            return Err(Fault::of_response(response).await);
        }

        let too_large = || Fault::new(Failure::Unreadable, "it is too large");
        let (mut events, mut reader) = (SseDecoder::with_limit(MAX_EVENT_BYTES), protocol.reader());
        let (mut streamed, mut held, mut stream) = (0, 0, Vec::new());
        while let Some(mut chunk) = response.chunk().await? {
            streamed += chunk.len();
            if relayed.is_some() {
                stream.extend_from_slice(&chunk);
            }
            while let Some(event) = events.next(&mut chunk) {
                let SseEvent::Message(event) = event.map_err(|_| too_large())? else { continue };
                if matches!(event.data.trim(), "" | "[DONE]") {
                    continue;
                }
                let data: Value = serde_json::from_str(&event.data).map_err(|fault| {
                    Fault::new(Failure::Unreadable, format!("an event is not JSON: {fault}"))
                })?;
                let text = reader.read(&data)?;
                held += text.len();
                if !text.is_empty() {
                    halt.supervisor.hear(Activity::Text(text));
                }
            }
            if streamed > MAX_STREAM_BYTES || held > MAX_REPLY_BYTES {
                return Err(too_large());
            }
        }
        let broken_off = || Fault::new(Failure::Unavailable, "the response broke off");
        let received = reader.finish().ok_or_else(broken_off)?;
        let size: usize = received.calls.iter().map(|call| call.arguments.len()).sum();
        if size > MAX_REPLY_BYTES { Err(too_large()) } else { Ok((received, stream)) }
    }
}

impl Fault {
    pub fn new(failure: Failure, detail: impl Into<String>) -> Self {
        Self { failure, detail: detail.into(), retry_after: None }
    }

    /// An error object from within a stream.
    pub fn of_event(error: &Value) -> Self {
        let status = error["code"].as_u64().and_then(|code| code.try_into().ok());
        let message = error["message"].as_str().or(error.as_str()).unwrap_or("no reason given");
        Self::new(classify(status, error, message), message)
    }

    async fn of_response(mut response: Response) -> Self {
        let (status, retry_after) = (response.status().as_u16(), retry_after(response.headers()));
        let mut body = Vec::new();
        while body.len() < MAX_ERROR_BYTES
            && let Ok(Some(chunk)) = response.chunk().await
        {
            body.extend(chunk);
        }
        let body = String::from_utf8_lossy(&body);
        let json: Value = serde_json::from_str(&body).unwrap_or_default();
        let error = json.get("error").unwrap_or(&json);
        let message = error["message"].as_str().or(error.as_str());
        let (failure, message) = match (status, message) {
            (200..300, None) => (Failure::Unreadable, "it is not an event stream"),
            (300..400, _) => (Failure::Rejected, "Reflex follows no redirect"),
            (_, message) => {
                let message = message.unwrap_or(&body);
                (classify(Some(status), error, message), message)
            }
        };
        Self { failure, detail: format!("HTTP {status}: {message}"), retry_after }
    }
}

impl From<reqwest::Error> for Fault {
    fn from(error: reqwest::Error) -> Self {
        let cause = anyhow::Error::from(error.without_url()).root_cause().to_string();
        Self::new(Failure::Unavailable, cause)
    }
}

/// The status alone does not tell: OpenAI's 429 may be about billing, and Anthropic's 400 too.
fn classify(status: Option<u16>, error: &Value, message: &str) -> Failure {
    const BILLING: &[&str] =
        &["insufficient_quota", "credit_balance", "credit balance", "spend_limit", "billing_error"];
    const CONTEXT: &[&str] = &[
        "context_length_exceeded",
        "exceed_context_size",
        "request_too_large",
        "prompt is too long",
        "context length",
        "context limit",
        "context size",
        "context window",
    ];
    let said = format!("{} {} {message}", error["code"], error["type"]).to_lowercase();
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| said.contains(phrase));
    match status {
        _ if says(BILLING) => Failure::Billing,
        Some(402) => Failure::Billing,
        Some(401 | 403) => Failure::Unauthorized,
        Some(429) => Failure::Unavailable,
        _ if says(CONTEXT) => Failure::ContextFull,
        Some(413) => Failure::ContextFull,
        Some(408 | 409 | 500 | 502..) => Failure::Unavailable,
        None if says(&["server_error", "api_error", "rate_limit", "overloaded", "timeout"]) => {
            Failure::Unavailable
        }
        _ => Failure::Rejected,
    }
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let value = headers.get(RETRY_AFTER)?.to_str().ok()?.trim();
    match value.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => httpdate::parse_http_date(value).ok()?.duration_since(SystemTime::now()).ok(),
    }
}
