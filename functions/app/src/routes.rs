//! Every path, and what is done to every request and response.

use std::sync::LazyLock;

use axum::extract::Request;
use axum::response::{IntoResponse, Response};
use axum::routing::{any, delete, get, post, put};
use axum::{Json, Router};
use http::{HeaderValue, header};
use reflex_schema::{Health, openapi};
use tower::ServiceExt;
use tracing::Instrument;

use crate::access::{accounts, audit, github, invitations, members, runners, sign_in, tokens};
use crate::metrics::{branches, budgets, catches, counts, spending, trends};
use crate::operation::{monitoring, retention};
use crate::previews::{self, links};
use crate::reviews::{findings, rounds, setting};
use crate::skills::{decision, library, proposals, replays, trials};
use crate::web::{self, Site, Unread};
use crate::{
    App, Error, Result, curation, demo, forge, hooks, jobs, outbox, repositories, rollouts, rules,
    schedules, sessions, slack, studio,
};

/// Built once, since a Wasm host makes an [`App`] for each request.
static ROUTER: LazyLock<Router> = LazyLock::new(|| {
    let api = Router::new()
        .route("/openapi.json", get(open_api))
        .route("/site", get(demo::site))
        .route("/visit", post(demo::visit))
        .route("/visit/reset", post(demo::reset))
        .route("/sign-in", post(sign_in::sign_in))
        .route("/sign-out", post(sign_in::sign_out))
        .route("/sign-in/github", get(github::client::get).put(github::client::set))
        .route("/sign-in/github", delete(github::client::remove))
        .route("/sign-in/github/start", post(github::start))
        .route("/sign-in/github/finish", post(github::finish))
        .route("/join", post(invitations::join))
        .route("/join/preview", post(invitations::preview))
        .route("/invitations", get(invitations::list).post(invitations::create))
        .route("/invitations/{id}", delete(invitations::revoke))
        .route("/accounts", get(accounts::list))
        .route("/accounts/{id}", delete(accounts::unlink))
        .route("/audit", get(audit::list))
        .route("/me", get(members::me))
        .route("/tokens", get(tokens::list).post(tokens::create))
        .route("/tokens/{id}", delete(tokens::revoke))
        .route("/members", get(members::list).post(members::create))
        .route("/members/{id}", put(members::set_access).delete(members::remove))
        .route("/members/{id}/sign-out", post(members::sign_out))
        .route("/members/{id}/sign-in-link", post(sign_in::create_link))
        .route("/runners", get(runners::list).post(runners::create))
        .route("/runners/{id}", delete(runners::remove))
        .route("/repositories", get(repositories::list).post(repositories::create))
        .route("/repositories/{id}", put(repositories::update))
        .route("/repositories/{id}/rules/{rule}", get(rules::get))
        .route("/sessions", get(sessions::list).post(sessions::create))
        .route("/sessions/{id}", get(sessions::get))
        .route("/sessions/{id}/events", get(sessions::stream))
        .route("/sessions/{id}/decision", post(sessions::decide))
        .route("/sessions/{id}/messages", post(sessions::send_message))
        .route("/sessions/{id}/cancel", post(sessions::cancel))
        .route("/sessions/{id}/retry", post(sessions::retry))
        .route("/sessions/{id}/report", get(sessions::report::get))
        .route("/sessions/{id}/work", get(sessions::work))
        .route("/sessions/{id}/preview", post(previews::grant))
        .route("/sessions/{id}/share-links", get(links::list).post(links::create))
        .route("/sessions/{id}/share-links/{link}", delete(links::revoke))
        .route("/runner/jobs/{id}/tunnel", post(previews::tunnel))
        .route("/gateway/check", post(previews::check))
        .route("/sessions/{id}/orders", post(studio::send_order))
        .route("/sessions/{id}/wake", post(studio::wake))
        .route("/sessions/{id}/files", get(studio::files))
        .route("/sessions/{id}/download", get(studio::download))
        .route("/sessions/{id}/pull-request", post(studio::open_pull_request))
        .route("/sessions/{id}/promote", post(studio::promote))
        .route("/sources", get(crate::sources::list))
        .route("/sources/test", post(crate::sources::test))
        .route("/runner/sources", post(crate::sources::report))
        .route("/sessions/{id}/rounds", get(rounds::get))
        .route("/sessions/{id}/findings/{finding}/fix", post(findings::fix))
        .route("/sessions/{id}/findings/{finding}/dismiss", post(findings::dismiss))
        .route("/sessions/{id}/findings/{finding}/reopen", post(findings::reopen))
        .route("/repositories/{id}/reviewing", get(setting::get).put(setting::set))
        .route("/rules", get(rules::list))
        .route("/skills", get(library::list).post(proposals::create))
        .route("/skills/{id}", get(library::get))
        .route("/skills/{id}/versions", post(proposals::edit))
        .route("/skills/{id}/decision", post(decision::decide))
        .route("/skills/{id}/replays", post(replays::start))
        .route("/repositories/{id}/hold-out", put(trials::set_hold_out))
        .route("/repositories/{id}/curation", get(curation::get))
        .route("/repositories/{id}/dismissals", post(curation::dismiss))
        .route("/rollouts", get(rollouts::read::list).post(rollouts::proposal::create))
        .route("/rollouts/{id}", get(rollouts::read::get))
        .route("/rollouts/{id}/matches/{repository}", get(rollouts::read::matches))
        .route("/rollouts/{id}/decision", post(rollouts::decision::decide))
        .route("/rollouts/{id}/exemptions", post(rollouts::exemptions::grant))
        .route("/rollouts/{id}/exemptions/{exemption}", delete(rollouts::exemptions::revoke))
        .route("/rollout-policy", get(rollouts::policy::get).put(rollouts::policy::set))
        .route("/metrics", get(counts::get))
        .route("/metrics/trends", get(trends::get))
        .route("/catches", get(catches::list).post(catches::report))
        .route("/deliveries", get(branches::list))
        .route("/spending", get(spending::list))
        .route("/budgets", get(budgets::get).put(budgets::set))
        .route("/retention", get(retention::get).put(retention::set))
        .route("/monitoring/metrics", get(monitoring::metrics))
        .route("/monitoring/queue", get(monitoring::queue))
        .route("/forges", get(forge::settings::list))
        .route("/forges/{kind}", put(forge::settings::connect).delete(forge::settings::disconnect))
        .route("/forges/github/app", post(forge::settings::adopt_app))
        .route("/repositories/{id}/forge", get(forge::settings::inspect))
        .route(
            "/slack",
            get(slack::settings::get)
                .put(slack::settings::connect)
                .delete(slack::settings::disconnect),
        )
        .route("/slack/manifest", get(slack::settings::manifest))
        .route("/slack/check", get(slack::settings::check))
        .route("/slack/link-code", post(slack::linking::create_code))
        .route("/webhooks", get(hooks::settings::list).post(hooks::settings::create))
        .route("/webhooks/{id}", put(hooks::settings::update).delete(hooks::settings::remove))
        .route("/webhooks/{id}/secret", post(hooks::settings::rotate))
        .route("/schedules", get(schedules::list).post(schedules::create))
        .route("/schedules/{id}", put(schedules::update).delete(schedules::remove))
        .route("/schedules/{id}/run", post(schedules::run_now))
        .route("/schedule-templates", get(schedules::templates::list))
        .route("/outbox", get(outbox::admin::list))
        .route("/outbox/{id}/retry", post(outbox::admin::retry))
        .route("/runner/jobs/{id}/git-access", post(jobs::git_access))
        .route("/runner/jobs/{id}/issues", post(jobs::open_issues))
        .route("/runner/jobs/{id}/file-issue", post(jobs::file_issue))
        .route("/runner/claim", post(jobs::claim))
        .route("/runner/leave", post(jobs::leave))
        .route("/runner/jobs/{id}/hand-back", post(jobs::hand_back))
        .route("/runner/jobs/{id}/heartbeat", post(jobs::heartbeat))
        .route("/runner/jobs/{id}/events", post(jobs::add_events))
        .route("/runner/jobs/{id}/checkpoint", post(jobs::checkpoint))
        .route("/runner/jobs/{id}/finish", post(jobs::finish));
    Router::new()
        .route("/healthz", get(health))
        .route("/webhooks/github", post(forge::webhook::github))
        .route("/webhooks/gitea", post(forge::webhook::gitea))
        .route("/webhooks/slack", post(slack::webhook::receive))
        .route("/webhooks/custom/{id}", post(hooks::receive))
        .nest("/api/v1", api)
        .route("/api/{*unknown}", any(async || Error::NotFound("API path")))
        .method_not_allowed_fallback(async || Error::MethodNotAllowed)
        .fallback(web::asset)
});

pub(crate) const CONTENT_SECURITY_POLICY: &str =
    "default-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'self'";

impl App {
    pub async fn handle(self, request: Request) -> Response {
        let (id, started) = (self.new_id("request"), self.now());
        // Never the query, which holds what people search for.
        let path = crate::text::shorten(request.uri().path(), 200);
        let method = request.method().as_str();
        let span = tracing::error_span!("request", request = id, method, path);
        let app = self.metered(span.clone());
        let mut response = app.clone().answer(request).instrument(span).await;
        app.meter.answered(response.status().as_u16(), app.now() - started);
        response.headers_mut().insert("x-request-id", id.try_into().expect("an id is ASCII"));
        response
    }

    async fn answer(self, mut request: Request) -> Response {
        let unread = Unread::of(&mut request);
        let mut response = match Site::of(&request, &self.config) {
            Ok(site) => {
                request.extensions_mut().insert(site);
                request.extensions_mut().insert(self);
                ROUTER.clone().oneshot(request).await.into_response()
            }
            Err(error) => error.into_response(),
        };
        unread.discard().await;
        for (name, value) in [
            (header::CACHE_CONTROL, "no-store"),
            (header::CONTENT_SECURITY_POLICY, CONTENT_SECURITY_POLICY),
            (header::REFERRER_POLICY, "same-origin"),
            (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        ] {
            response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
        }
        response
    }
}

async fn health(app: App) -> Result<Json<Health>> {
    app.check_database().await?;
    Ok(Json(Health { version: env!("CARGO_PKG_VERSION").into() }))
}

async fn open_api() -> impl IntoResponse {
    ([(header::CONTENT_TYPE, "application/json")], openapi::GENERATED)
}
