//! What the gateway says in the application's place.

use std::hash::{DefaultHasher, Hash, Hasher};

use axum::response::{Html, IntoResponse, Response};
use http::{StatusCode, header};
use serde::Serialize;

use super::visit::Asked;
use crate::tunnel::State;

const PAGE: &str = include_str!("notice.html");

#[derive(Clone, Copy)]
pub struct Notice {
    status: StatusCode,
    kind: Kind,
    title: &'static str,
    advice: &'static str,
}

/// The page's script knows them by these names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
enum Kind {
    Refused,
    /// The page tries again after a while.
    Passing,
    Absent,
    Starting,
    Failed,
    Ready,
}

#[derive(Serialize)]
pub struct News {
    /// Differs whenever the rest does.
    pub key: String,
    kind: Kind,
    title: &'static str,
    advice: &'static str,
    report: String,
}

impl Notice {
    pub const NO_PASS: Self = Self::refusal(
        "This preview is closed to you",
        "The link has expired or was revoked, or this browser refused its cookie. Open the preview \
         from Reflex again, or ask for a new link.",
    );
    pub const FOREIGN: Self = Self::refusal(
        "Other pages may not use this preview",
        "Open the preview at its own address.",
    );
    pub const SERVICE_WORKER: Self = Self::refusal(
        "A preview cannot have a service worker",
        "Have the application go on without one if registering fails.",
    );
    pub const NO_SERVER: Self = Self::passing(
        "Reflex cannot be reached",
        "The preview opens again once its server answers.",
    );
    pub const BUSY: Self =
        Self::passing("The preview has too many open requests", "Close some of its tabs.");
    pub const SILENT: Self =
        Self::passing("The application did not answer", "It may be restarting.");
    pub const ABSENT: Self = Self::unready(
        Kind::Absent,
        "The application is not running",
        "It appears here as soon as its session starts it.",
    );
    pub const STARTING: Self = Self::unready(
        Kind::Starting,
        "Starting the application",
        "It appears here as soon as it answers.",
    );
    pub const FAILED: Self = Self::unready(
        Kind::Failed,
        "The application has failed",
        "It appears here once it is mended and running again.",
    );

    const fn refusal(title: &'static str, advice: &'static str) -> Self {
        Self { status: StatusCode::FORBIDDEN, kind: Kind::Refused, title, advice }
    }

    const fn passing(title: &'static str, advice: &'static str) -> Self {
        Self::unready(Kind::Passing, title, advice)
    }

    const fn unready(kind: Kind, title: &'static str, advice: &'static str) -> Self {
        Self { status: StatusCode::SERVICE_UNAVAILABLE, kind, title, advice }
    }

    pub fn respond(self, asked: &Asked, workspace: Option<&str>) -> Response {
        let Self { status, kind, title, advice } = self;
        let private = [(header::CACHE_CONTROL, "no-store")];
        if !asked.is_page {
            return (status, private, format!("{title}. {advice}\n")).into_response();
        }
        // A page that shows no report has nothing to hide, and a refusal knows no workspace.
        let framers = workspace.unwrap_or("*");
        let policy = format!(
            "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; \
             img-src data:; connect-src 'self'; frame-ancestors 'self' {framers}"
        );
        let page = (PAGE.replace("%KIND%", &format!("{kind:?}")))
            .replace("%TITLE%", title)
            .replace("%ADVICE%", advice);
        (status, private, [(header::CONTENT_SECURITY_POLICY, policy)], Html(page)).into_response()
    }

    /// A log may say more than the application's pages do, so only members get it.
    pub fn news(state: Option<&State>, is_member: bool) -> News {
        let (Self { kind, title, advice, .. }, report) = match state {
            None => (Self::ABSENT, ""),
            Some(State::Starting) => (Self::STARTING, ""),
            Some(State::Ready { .. }) => (Self { kind: Kind::Ready, ..Self::STARTING }, ""),
            Some(State::Failed { report }) => {
                (Self::FAILED, if is_member { &**report } else { "" })
            }
        };
        let mut hasher = DefaultHasher::new();
        (kind, report).hash(&mut hasher);
        News { key: hasher.finish().to_string(), kind, title, advice, report: report.to_owned() }
    }
}
