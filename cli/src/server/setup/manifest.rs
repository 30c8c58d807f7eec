//! GitHub's manifest flow. A page on loopback posts the manifest, and GitHub sends the browser
//! back with a code.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::{Context, Result};
use axum::Router;
use axum::extract::Query;
use axum::response::Html;
use axum::routing::get;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::watch;

use crate::terminal::say;

/// GitHub allows the flow an hour.
const PATIENCE: Duration = Duration::from_secs(3600);

pub fn random() -> Result<String> {
    let mut bytes = [0; 24];
    getrandom::fill(&mut bytes)?;
    Ok(hex::encode(bytes))
}

/// Gives the code with which the server fetches the App's credentials.
pub fn make_app(github: &str, org: Option<&str>, server: &str) -> Result<String> {
    tokio::runtime::Runtime::new()?.block_on(async {
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let (here, state) = (format!("http://{}", listener.local_addr()?), random()?);
        let owner =
            org.map(|org| format!("/organizations/{}", utf8_percent_encode(org, NON_ALPHANUMERIC)));
        let owner = owner.unwrap_or_default().replace("%2D", "-");
        let action = format!("{github}{owner}/settings/apps/new?state={state}");
        let page = page(&action, &manifest(server, &format!("{here}/made")));

        let (sender, mut code) = watch::channel(None);
        let start = format!("/{state}");
        let made = move |Query(mut query): Query<HashMap<String, String>>| async move {
            match query.remove("code").filter(|_| query.get("state") == Some(&state)) {
                Some(code) => {
                    sender.send_replace(Some(code));
                    "The App is made. Go back to the terminal."
                }
                None => "This is not the answer that `reflex setup github` waits for.",
            }
        };
        let router = Router::new().route(&start, get(Html(page))).route("/made", get(made));
        say(format!("Open {here}{start} in a browser that is signed in to GitHub."));
        let mut ended = code.clone();
        let served = axum::serve(listener, router)
            .with_graceful_shutdown(async move { drop(ended.changed().await) });
        let served = tokio::spawn(served.into_future());
        let _ = tokio::time::timeout(PATIENCE, code.changed()).await;
        // Long enough for the browser to get its answer, though it may keep a connection open.
        let _ = tokio::time::timeout(Duration::from_secs(1), served).await;
        code.borrow().clone().context("GitHub did not send the browser back. Run this again")
    })
}

/// It asks for no right to change workflows, so an agent cannot rewrite the CI that judges it.
fn manifest(server: &str, back: &str) -> Value {
    json!({
        "url": server,
        "redirect_url": back,
        "hook_attributes": { "url": format!("{server}/webhooks/github") },
        "callback_urls": [format!("{server}/sign-in/github")],
        "public": false,
        "default_permissions": {
            "actions": "read",
            "checks": "write",
            "contents": "write",
            "issues": "write",
            "metadata": "read",
            "pull_requests": "write",
            "statuses": "read",
            "vulnerability_alerts": "read",
        },
        "default_events": [
            "check_run",
            "issue_comment",
            "issues",
            "pull_request",
            "pull_request_review",
            "pull_request_review_comment",
            "push",
            "status",
        ],
    })
}

fn page(action: &str, manifest: &Value) -> String {
    let attribute = |text: &str| text.replace('&', "&amp;").replace('"', "&quot;");
    format!(
        r#"<!doctype html><html lang="en"><meta charset="utf-8"><title>Reflex</title>
<form method="post" action="{}"><input type="hidden" name="manifest" value="{}">
<p>GitHub will ask for the App's name, which is what people will mention.</p>
<button autofocus>Make the GitHub App</button></form>"#,
        attribute(action),
        attribute(&manifest.to_string()),
    )
}
