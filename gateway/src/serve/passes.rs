//! Whether a pass holds. Its signature is verified here, and the server is asked about the rest.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result};
use parking_lot::Mutex;
use reflex_schema::{GatewayKey, Pass, PassCheck, PassVerdict, Timestamp};
use reqwest::{Client, Url};
use tokio::time::sleep;

/// How old the server's last word may be when a request is let through.
const FRESH: Duration = Duration::from_secs(3);
/// A server that restarts ends no preview. One that stays away ends them all.
const GRACE: Duration = Duration::from_secs(30);
const TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Holds,
    Ended,
    Unknown,
}

/// A pass whose signature is good.
#[derive(Clone)]
pub struct Signed {
    pub pass: Pass,
    pub text: String,
}

pub struct Passes {
    pub key: GatewayKey,
    client: Client,
    check: Url,
    known: Mutex<HashMap<String, Arc<Known>>>,
}

#[derive(Default)]
struct Known {
    last: Mutex<Option<Answer>>,
    /// A page's hundred requests cause one question.
    asking: tokio::sync::Mutex<()>,
}

#[derive(Clone, Copy)]
struct Answer {
    verdict: Verdict,
    asked_at: Instant,
    heard_at: Instant,
}

impl Passes {
    pub fn new(key: GatewayKey, server: &Url, client: Client) -> Result<Self> {
        let check = server.join("/api/v1/gateway/check")?;
        Ok(Self { key, client, check, known: Mutex::default() })
    }

    pub fn verify(&self, text: &str) -> Option<Signed> {
        Some(Signed { pass: self.key.verify(text, now())?, text: text.to_owned() })
    }

    pub async fn confirm(&self, signed: &Signed) -> Verdict {
        self.no_older_than(FRESH, signed).await
    }

    /// Returns once the pass has ended, or the server can no longer say that it has not.
    pub async fn lapse(&self, signed: &Signed, every: Duration) {
        loop {
            sleep(every).await;
            // It keeps the answer fresh, so that a page with an open socket never waits for one.
            if self.no_older_than(every / 4, signed).await != Verdict::Holds {
                return;
            }
        }
    }

    /// Tells the server that someone has come to a preview that no runner serves.
    pub async fn knock(&self, signed: &Signed) {
        drop(self.ask(signed, true).await);
    }

    async fn no_older_than(&self, age: Duration, signed: &Signed) -> Verdict {
        if signed.pass.expires_at <= now() {
            return Verdict::Ended;
        }
        let known = self.entry(&signed.text);
        let last = || *known.last.lock();
        let recent = || last().filter(|it| it.asked_at.elapsed() < age).map(|it| it.verdict);
        if let Some(verdict) = recent() {
            return verdict;
        }
        let _turn = known.asking.lock().await;
        if let Some(verdict) = recent() {
            return verdict;
        }
        let (heard, now) = (self.ask(signed, false).await, Instant::now());
        let (verdict, heard_at) = match (heard, last()) {
            (Ok(true), _) => (Verdict::Holds, now),
            (Ok(false), _) => (Verdict::Ended, now),
            (Err(_), Some(last)) if last.heard_at.elapsed() < GRACE => {
                (last.verdict, last.heard_at)
            }
            (Err(error), _) => {
                tracing::warn!("{error:#}");
                (Verdict::Unknown, now)
            }
        };
        *known.last.lock() = Some(Answer { verdict, asked_at: now, heard_at });
        verdict
    }

    fn entry(&self, text: &str) -> Arc<Known> {
        let mut known = self.known.lock();
        if let Some(entry) = known.get(text) {
            return entry.clone();
        }
        if known.len() == known.capacity() {
            known.retain(|_, it| it.last.lock().is_some_and(|it| it.asked_at.elapsed() < GRACE));
        }
        known.entry(text.to_owned()).or_default().clone()
    }

    async fn ask(&self, signed: &Signed, is_page_load: bool) -> Result<bool> {
        let check = PassCheck { pass: signed.text.clone(), is_page_load };
        let request = self.client.post(self.check.clone()).json(&check).timeout(TIMEOUT);
        let answer =
            async { request.send().await?.error_for_status()?.json::<PassVerdict>().await };
        Ok(answer.await.context("the gateway cannot ask the server about a pass")?.holds)
    }
}

pub fn now() -> Timestamp {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |elapsed| elapsed.as_millis() as Timestamp)
}
