//! A service's HTTP API: its credentials, its limits, and what its refusals mean.

use std::io::Read;
use std::sync::OnceLock;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::blocking::{Client, ClientBuilder, RequestBuilder, Response};
use reqwest::header::{ACCEPT, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Method, StatusCode, Url};
use serde_json::Value;

use super::source::start_of;

pub(super) const TIMEOUT: Duration = Duration::from_secs(30);
pub(super) const MAX_ANSWER_BYTES: usize = 4 << 20;
const TRIES: u32 = 3;
const FIRST_WAIT: Duration = Duration::from_millis(250);
/// A source that asks for a longer wait is a gap.
const LONGEST_WAIT: Duration = Duration::from_secs(10);

/// The request was at fault, not the source, so the model may mend it.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(super) struct BadRequest(pub String);

#[derive(Debug, thiserror::Error)]
#[error("it is not there, or Reflex's account may not see it (404)")]
struct NotFound;

pub(super) fn refuse<T>(reason: impl Into<String>) -> Result<T> {
    Err(BadRequest(reason.into()).into())
}

pub(super) fn too_large<T>() -> Result<T> {
    refuse(format!("The answer is over {} MiB. Ask for less.", MAX_ANSWER_BYTES >> 20))
}

pub struct Api {
    base: Url,
    headers: HeaderMap,
    client: Client,
}

impl Api {
    pub(super) fn new(base: &str, headers: &[(&str, &str)]) -> Result<Self> {
        let base = address(base)?;
        let header = |(name, value): &(&str, &str)| {
            let mut value = HeaderValue::from_str(value).map_err(|_| {
                anyhow!("a credential holds characters that none has. Copy it again")
            })?;
            value.set_sensitive(true);
            let name = HeaderName::try_from(*name).context("`header` is not a header's name")?;
            Ok((name, value))
        };
        let headers = headers.iter().map(header).collect::<Result<_>>()?;
        Ok(Self { client: client(&base)?, base, headers })
    }

    pub(super) fn base(&self) -> &Url {
        &self.base
    }

    /// With the credentials. No part of `path` can lead out of its place.
    pub fn request(&self, method: Method, path: &[&str]) -> RequestBuilder {
        self.client.request(method, link(&self.base, path, &[])).headers(self.headers.clone())
    }

    pub fn get(&self, path: &[&str], query: &[(&str, &str)]) -> Result<Value> {
        self.json(self.client.get(link(&self.base, path, query)).headers(self.headers.clone()))
    }

    /// Only a 404 means that it is not there. Any other failure says nothing about that.
    pub fn get_if_there(&self, path: &[&str], query: &[(&str, &str)]) -> Result<Option<Value>> {
        match self.get(path, query) {
            Err(fault) if fault.is::<NotFound>() => Ok(None),
            answer => answer.map(Some),
        }
    }

    /// For a request that changes nothing, since it is sent again while the service is busy.
    pub fn json(&self, request: RequestBuilder) -> Result<Value> {
        decode(send(request.header(ACCEPT, "application/json"))?)
    }

    /// For a request that must not take effect twice.
    pub fn send_once(&self, request: RequestBuilder) -> Result<Value> {
        decode(request.timeout(TIMEOUT).send().map_err(out_of_reach)?)
    }
}

/// Credentials travel only over TLS, or within this machine.
pub(super) fn address(text: &str) -> Result<Url> {
    let url = Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.context("an address must be whole, like https://acme.example")?;
    ensure!(url.scheme() == "https" || is_loopback(&url), "its address must start with https://");
    ensure!(url.password().is_none(), "its address holds a password. Put that in a variable");
    Ok(url)
}

pub(super) fn link(base: &Url, path: &[&str], query: &[(&str, &str)]) -> Url {
    let mut url = base.clone();
    if !path.is_empty() {
        url.path_segments_mut().expect("it is an HTTP address").pop_if_empty().extend(path);
    }
    for (name, value) in query.iter().filter(|(_, value)| !value.is_empty()) {
        url.query_pairs_mut().append_pair(name, value);
    }
    url
}

pub(super) fn basic(user: &str, password: &str) -> String {
    format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}")))
}

fn is_loopback(url: &Url) -> bool {
    matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"))
}

/// Making one reads every root certificate, so all sources share two: with proxies and without.
pub(super) fn client(url: &Url) -> Result<Client> {
    static CLIENTS: [OnceLock<Client>; 2] = [OnceLock::new(), OnceLock::new()];
    let slot = &CLIENTS[usize::from(is_loopback(url))];
    if let Some(client) = slot.get() {
        return Ok(client.clone());
    }
    let client = ClientBuilder::from(reflex_agent::http_client(url)).build()?;
    Ok(slot.get_or_init(|| client).clone())
}

/// The first answer that is not "try again", or else the last.
pub(super) fn send(request: RequestBuilder) -> Result<Response> {
    let (request, mut tries) = (request.timeout(TIMEOUT), 1);
    loop {
        let copy = request.try_clone().expect("no body is a stream");
        let response = copy.send().map_err(out_of_reach)?;
        let wait = asked_wait(&response).unwrap_or(FIRST_WAIT * tries);
        let is_busy = matches!(response.status().as_u16(), 429 | 502..=504);
        if !is_busy || tries == TRIES || wait > LONGEST_WAIT {
            return Ok(response);
        }
        thread::sleep(wait);
        tries += 1;
    }
}

fn asked_wait(response: &Response) -> Option<Duration> {
    let value = |name| response.headers().get(name)?.to_str().ok()?.parse().ok();
    // Datadog sends only the second. Jira's is a date, and so is passed over.
    value("retry-after").or_else(|| value("x-ratelimit-reset")).map(Duration::from_secs)
}

fn out_of_reach(error: reqwest::Error) -> anyhow::Error {
    match error.is_timeout() {
        true => anyhow!("it did not answer within {} s", TIMEOUT.as_secs()),
        false => anyhow!("it cannot be reached ({})", anyhow::Error::from(error).root_cause()),
    }
}

/// `response`, unless it is a refusal. Only a [`BadRequest`] repeats the service's own words.
pub(super) fn accepted(response: Response) -> Result<Response> {
    // With bad credentials Atlassian answers as it would a stranger: 200, with nothing found.
    let sign_in = response.headers().get("x-seraph-loginreason").map(HeaderValue::as_bytes);
    let is_stranger = matches!(sign_in, Some(b"AUTHENTICATED_FAILED" | b"AUTHENTICATION_DENIED"));
    let status = if is_stranger { StatusCode::UNAUTHORIZED } else { response.status() };
    match status {
        _ if status.is_success() => Ok(response),
        StatusCode::BAD_REQUEST | StatusCode::UNPROCESSABLE_ENTITY => {
            let mut said = Vec::new();
            response.take(2000).read_to_end(&mut said)?;
            refuse(format!("It was rejected: {}", start_of(&String::from_utf8_lossy(&said), 500)))
        }
        StatusCode::UNAUTHORIZED => bail!("it did not accept the credentials (401). Renew them"),
        StatusCode::FORBIDDEN => {
            bail!("the credentials do not allow this (403). Check their scope")
        }
        StatusCode::NOT_FOUND => Err(NotFound.into()),
        StatusCode::TOO_MANY_REQUESTS => bail!("its rate limit is used up (429). Try again later"),
        _ if status.is_redirection() => bail!("it redirects ({status}). Check its address"),
        _ => bail!("it answered {status}"),
    }
}

pub(super) fn body(response: Response) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut limited = accepted(response)?.take(MAX_ANSWER_BYTES as u64 + 1);
    limited.read_to_end(&mut bytes).context("its answer broke off")?;
    if bytes.len() > MAX_ANSWER_BYTES { too_large() } else { Ok(bytes) }
}

pub(super) fn decode(response: Response) -> Result<Value> {
    match &body(response)?[..] {
        [] => Ok(Value::Null),
        json => serde_json::from_slice(json)
            .map_err(|_| anyhow!("its answer is not JSON. Check its address")),
    }
}
