//! The runner's side of the job protocol.

use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use reflex_schema::{ApiError, Claim, Departure, Job, TEST_SOURCES_HEADER};
use reqwest::StatusCode;
use reqwest::blocking::Response;
use serde::Serialize;

/// Waits between tries. Every request of the protocol is safe to send twice.
pub(super) const BACKOFF_MS: [u64; 6] = [100, 300, 1_000, 2_000, 4_000, 8_000];
const TIMEOUT: Duration = Duration::from_secs(30);
const LEAVING_TIMEOUT: Duration = Duration::from_secs(3);

#[derive(Clone, Debug, thiserror::Error)]
pub(super) enum CallError {
    #[error("the job's lease ran out, so another runner has it now")]
    LeaseLost,
    #[error("the session's last runner has pushed meanwhile, so the next one goes on from there")]
    Overtaken,
    #[error("the server refused this runner's token ({0}). Set REFLEX_RUNNER_TOKEN to a runner's")]
    Unauthorized(String),
    #[error("the server refused the request: {0}")]
    Refused(String),
    #[error("cannot reach the server: {0}")]
    Unreachable(String),
}

#[derive(Clone)]
pub(super) struct Client {
    http: reqwest::blocking::Client,
    base: String,
    token: String,
    data: PathBuf,
}

impl Client {
    pub fn new(server: &str, token: &str, data: &Path) -> anyhow::Result<Self> {
        let url = reqwest::Url::parse(server).ok();
        let Some(url) = url.filter(|url| matches!(url.scheme(), "http" | "https")) else {
            anyhow::bail!("`{server}` is not a server's URL. Give one like https://reflex.example");
        };
        let http = reqwest::blocking::ClientBuilder::from(reflex_agent::http_client(&url));
        Ok(Self {
            http: http.build()?,
            base: format!("{}/api/v1/runner", server.trim_end_matches('/')),
            token: token.trim().to_owned(),
            data: data.to_owned(),
        })
    }

    /// An address on the server.
    pub fn base(&self) -> &str {
        &self.base
    }

    /// The next job, if one comes while the server holds the request open.
    pub fn claim(&self, claim: &Claim) -> Result<Option<Job>, CallError> {
        let wait = Duration::from_secs(claim.wait_seconds.into());
        let response = self.send("claim", claim, TIMEOUT + wait)?;
        if response.headers().contains_key(TEST_SOURCES_HEADER) {
            super::context_sources::test(self);
        }
        if response.status() == StatusCode::NO_CONTENT {
            return Ok(None);
        }
        response.json().map(Some).map_err(unreachable)
    }

    /// Tried once, since the runner is about to end.
    pub fn leave(&self, instance: String) -> Result<(), CallError> {
        self.send("leave", &Departure { instance }, LEAVING_TIMEOUT).map(drop)
    }

    /// `POST jobs/{job}/{action}`, tried again while the server is out of reach.
    pub fn post(
        &self,
        job: &str,
        action: &str,
        body: &impl Serialize,
    ) -> Result<Response, CallError> {
        self.deliver(&format!("jobs/{job}/{action}"), body)
    }

    pub fn deliver(&self, path: &str, body: &impl Serialize) -> Result<Response, CallError> {
        let mut waits = BACKOFF_MS.into_iter();
        loop {
            let sent = self.send(path, body, TIMEOUT);
            match (sent, waits.next()) {
                (Err(CallError::Unreachable(_)), Some(wait)) => {
                    thread::sleep(Duration::from_millis(wait));
                }
                (sent, _) => return sent,
            }
        }
    }

    fn send(
        &self,
        path: &str,
        body: &impl Serialize,
        timeout: Duration,
    ) -> Result<Response, CallError> {
        let request = self.http.post(format!("{}/{path}", self.base)).bearer_auth(&self.token);
        let response = request.json(body).timeout(timeout).send().map_err(unreachable)?;
        let status = response.status();
        if status.is_success() {
            // Each is repeated for as long as the runner is well.
            if path == "claim" || path.ends_with("/heartbeat") {
                super::contact::note(&self.data);
            }
            return Ok(response);
        }
        let error = response.json::<ApiError>().ok();
        if error.as_ref().is_some_and(|error| error.code == "lease_lost") {
            return Err(CallError::LeaseLost);
        }
        let message = error.map_or_else(|| status.to_string(), |error| error.message);
        Err(match status {
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => CallError::Unauthorized(message),
            StatusCode::TOO_MANY_REQUESTS => CallError::Unreachable(message),
            _ if status.is_server_error() => CallError::Unreachable(message),
            _ => CallError::Refused(message),
        })
    }
}

pub(super) fn unreachable(error: reqwest::Error) -> CallError {
    CallError::Unreachable(format!("{:#}", anyhow::Error::from(error)))
}
