//! A browser's request to a preview.

use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::extract::{Query, Request};
use axum::response::{IntoResponse, Response};
use http::uri::PathAndQuery;
use http::{Method, StatusCode, Uri, header};
use reflex_schema::PassHolder;
use serde::Deserialize;
use tokio::time::timeout;

use super::notice::Notice;
use super::passes::{Passes, Signed, now};
use super::seats::Seat;
use super::{Gateway, cookies, headers};
use crate::tunnel::State;
use crate::tunnel::gateway_end::Remote;

pub const SCRIPT_PATH: &str = "/.reflex/page.js";
const NEWS_PATH: &str = "/.reflex/news";
const BRIDGE: &str = include_str!("bridge.js");
/// Under the 30 seconds after which proxies commonly give up.
const HOLD_FOR_NEWS: Duration = Duration::from_secs(20);
/// An open socket keeps the server's answer fresher than a request needs it.
const CHECK_PASS_EVERY: Duration = Duration::from_secs(2);

/// What the browser says of a request. A page's scripts cannot forge these headers.
pub struct Asked {
    pub is_page: bool,
    pub is_framed: bool,
    pub refusal: Option<Notice>,
}

impl Asked {
    pub fn of(request: &Request) -> Self {
        let header = |name: &str| {
            request.headers().get(name).map(|value| value.to_str().unwrap_or_default())
        };
        let destination = header("sec-fetch-dest");
        let is_page = matches!(destination, Some("document" | "iframe"));
        let is_own_origin = header("origin")
            .is_none_or(|origin| origin.split_once("://").map(|it| it.1) == header("host"));
        // The cookie must work in a frame, so it comes with other pages' requests too. Like
        // SameSite=Lax, this lets them link to a preview and no more.
        let is_own_page = matches!(header("sec-fetch-site"), None | Some("same-origin" | "none"));
        let is_link = is_page && request.method() == Method::GET;
        let refusal = if !(is_own_origin && (is_own_page || is_link)) {
            Some(Notice::FOREIGN)
        } else {
            // A service worker would see the pass at the entrance, and outlive a revoked link.
            header("service-worker").map(|_| Notice::SERVICE_WORKER)
        };
        Self { is_page, is_framed: destination == Some("iframe"), refusal }
    }
}

/// The pass, if it is signed for looking at this preview.
pub fn pass_for(passes: &Passes, label: &str, text: &str) -> Option<Signed> {
    passes.verify(text).filter(|Signed { pass, .. }| {
        !matches!(pass.holder, PassHolder::Lease(_)) && passes.key.label(&pass.session) == label
    })
}

/// Moves the pass from the address into a cookie. It always redirects, so that no page of the
/// application's origin ever has the pass in its address or history.
pub fn enter(passes: &Passes, label: &str, uri: &Uri) -> Response {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Entry {
        pass: String,
        path: String,
    }

    let Entry { pass, path } = Query::try_from_uri(uri).map(|it| it.0).unwrap_or_default();
    let is_own =
        headers::is_own_path(&path) && path.is_ascii() && path.parse::<PathAndQuery>().is_ok();
    let location = [(header::LOCATION, if is_own { path } else { "/".to_owned() })];
    let cookie = pass_for(passes, label, &pass).map(|Signed { pass, text }| {
        [(header::SET_COOKIE, cookies::keep_pass(&text, (pass.expires_at - now()) / 1000 + 1))]
    });
    let private = [(header::CACHE_CONTROL, "no-store"), (header::REFERRER_POLICY, "no-referrer")];
    (StatusCode::SEE_OTHER, location, cookie, private, ()).into_response()
}

/// A request whose pass holds.
pub struct Visit {
    pub gateway: Gateway,
    pub signed: Signed,
    pub asked: Asked,
    pub seat: Seat,
}

impl Visit {
    pub async fn answer(self, request: Request) -> Response {
        if request.uri().path() == NEWS_PATH {
            return self.news(request.uri().query().unwrap_or_default()).await;
        }
        let Some(remote) = self.remote() else {
            if self.asked.is_page {
                self.gateway.0.passes.knock(&self.signed).await;
            }
            return self.tell(Notice::ABSENT);
        };
        remote.note_watched();
        let state = remote.state.borrow().clone();
        match &*state {
            State::Ready { script, .. } if request.uri().path() == SCRIPT_PATH => {
                self.script(script.as_deref().unwrap_or_default())
            }
            State::Ready { port, .. } => self.relay(&remote, *port, request).await,
            State::Starting => self.tell(Notice::STARTING),
            State::Failed { .. } => self.tell(Notice::FAILED),
        }
    }

    /// The origin of a member's workspace. Whoever has a share link has none.
    pub fn workspace(&self) -> Option<&str> {
        match &self.signed.pass.holder {
            PassHolder::Member { workspace, .. } => Some(workspace),
            _ => None,
        }
    }

    pub fn tell(&self, notice: Notice) -> Response {
        notice.respond(&self.asked, self.workspace())
    }

    /// Returns once the pass no longer holds.
    pub async fn lapse(&self) {
        self.gateway.0.passes.lapse(&self.signed, CHECK_PASS_EVERY).await;
    }

    fn remote(&self) -> Option<Arc<Remote>> {
        self.gateway.0.tunnels.get(&self.seat.label)
    }

    fn script(&self, script: &str) -> Response {
        let Some(workspace) = self.workspace() else { return self.tell(Notice::FOREIGN) };
        let workspace = serde_json::Value::from(workspace);
        let text = format!(
            "(() => {{\nif (parent !== top) return;\nconst workspace = {workspace};\n{BRIDGE}\n{script}\n}})();\n"
        );
        let head = [
            (header::CONTENT_TYPE, "text/javascript; charset=utf-8"),
            (header::CACHE_CONTROL, "no-store"),
        ];
        (head, text).into_response()
    }

    /// For a page that waits: answers once there is something else to show than `shown`.
    async fn news(&self, shown: &str) -> Response {
        let wait = async {
            loop {
                let remote = self.remote();
                let mut states = remote.as_ref().map(|remote| remote.state.clone());
                let state = states.as_mut().map(|states| states.borrow_and_update().clone());
                // It starts a Build's application, but a tab left on a failure keeps nothing awake.
                if let (Some(remote), Some(State::Starting)) = (&remote, state.as_deref()) {
                    remote.note_watched();
                }
                let news = Notice::news(state.as_deref(), self.workspace().is_some());
                if news.key != shown {
                    return news;
                }
                let changed = async {
                    match &mut states {
                        Some(states) => states.changed().await.is_ok(),
                        None => false,
                    }
                };
                tokio::select! {
                    true = changed => {}
                    () = self.gateway.0.tunnels.replaced(&self.seat.label, remote.as_ref()) => {}
                }
            }
        };
        let private = [(header::CACHE_CONTROL, "no-store")];
        tokio::select! {
            news = timeout(HOLD_FOR_NEWS, wait) => match news {
                Ok(news) => (private, Json(news)).into_response(),
                Err(_) => (StatusCode::NO_CONTENT, private).into_response(),
            },
            () = self.lapse() => self.tell(Notice::NO_PASS),
        }
    }
}
