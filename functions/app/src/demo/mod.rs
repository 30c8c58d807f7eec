//! The public demo: visitors, each with a workspace that expires.

mod address;
pub mod allowance;
mod cleanup;

use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use http::{HeaderMap, header};
use reflex_schema::{
    DEMO_REPOSITORY, DEMO_SOURCE, Demo, Member, Role, SiteInfo, Timestamp, VISIT_SECONDS, Visit,
};
use serde::Deserialize;

use crate::access::credentials::Kind;
use crate::access::{Action, Caller, Principal, github};
use crate::db::{only, sql};
use crate::ports::{Peer, Statement};
use crate::web::Site;
use crate::{App, Error, Result};

/// Visits that have not yet expired.
const MAX_VISITS: u32 = 2000;
const MAX_VISITS_PER_ADDRESS: u32 = 30;

pub async fn site(app: App) -> Result<Json<SiteInfo>> {
    let demo = app.config.is_demo().then(Demo::default);
    let github_sign_in = demo.is_none() && github::client::configured(&app).await?.is_some();
    Ok(Json(SiteInfo { version: env!("CARGO_PKG_VERSION").into(), demo, github_sign_in }))
}

pub async fn visit(
    app: App,
    site: Site,
    caller: Result<Caller>,
    peer: Option<Extension<Peer>>,
    headers: HeaderMap,
) -> Result<Response> {
    let Some(salt) = &app.config.demo_token_hash else {
        return Err(Error::NotFound("demo here. Open a sign-in link"));
    };
    match caller {
        Ok(caller) => {
            return Ok(describe(&app, caller.may(Action::ResetVisit)?).await?.into_response());
        }
        Err(Error::Unauthenticated(_)) => app.check_database().await?,
        Err(error) => return Err(error),
    }

    let address = address::hashed(peer.map(|Extension(peer)| peer), &headers, salt);
    let (workspace, id) = (app.new_id("visit"), app.new_id("visitor"));
    let member =
        Member { id, name: "Visitor".into(), role: Role::Visitor, grants: Default::default() };
    let expires_at = app.now() + i64::from(VISIT_SECONDS) * 1000;
    let (cookie, issue) = app.issue(Kind::Cookie, &member.id);
    let has_room = sql!(
        "(SELECT count(*) FROM workspaces WHERE address_hash = ?1) < ?2
         AND (SELECT count(*) FROM workspaces WHERE expires_at IS NOT NULL) < ?3",
        address,
        MAX_VISITS_PER_ADDRESS,
        MAX_VISITS,
    );
    let statements = vec![
        sql!(
            "INSERT INTO workspaces (id, expires_at, address_hash) VALUES (?1, ?2, ?3)",
            workspace,
            expires_at,
            address,
        ),
        sql!(
            "INSERT INTO principals (id, workspace_id, role, name) VALUES (?1, ?2, ?3, ?4)",
            member.id,
            workspace,
            member.role,
            member.name,
        ),
        new_repository(&app, &workspace),
        issue,
        sql!(
            "UPDATE credentials SET expires_at = ?2 WHERE principal_id = ?1",
            member.id,
            expires_at
        ),
    ];
    if !app.batch_if(has_room, statements).await? {
        let message = "The demo has had too many visitors, in all or from your address. \
                       Come back in a while, or run `reflex up --demo` yourself.";
        return Err(Error::RateLimited { message: message.into(), retry_seconds: 600 });
    }
    let cookie = site.set_cookie(&cookie, VISIT_SECONDS.into());
    Ok(([(header::SET_COOKIE, cookie)], Json(Visit { member, expires_at })).into_response())
}

/// The visitor stays who they are, so their allowance and their expiry stay too.
pub async fn reset(app: App, caller: Caller) -> Result<Json<Visit>> {
    let visitor = caller.may(Action::ResetVisit)?;
    let mut statements = cleanup::delete_work(&visitor.workspace);
    statements.push(new_repository(&app, &visitor.workspace));
    app.batch(statements).await?;
    describe(&app, visitor).await
}

/// The runner keeps a git repository for each of these ids, so a new id starts afresh.
fn new_repository(app: &App, workspace: &str) -> Statement {
    sql!(
        "INSERT INTO repositories (id, workspace_id, name, source, created_at, description)
         VALUES (?1, ?2, ?3, ?4, ?5, 'A small Python service: prices, stock, checkout and refunds.')",
        app.new_id("repo"),
        workspace,
        DEMO_REPOSITORY,
        DEMO_SOURCE,
        app.now(),
    )
}

async fn describe(app: &App, visitor: Principal) -> Result<Json<Visit>> {
    #[derive(Deserialize)]
    struct Workspace {
        expires_at: Timestamp,
    }

    let query = sql!("SELECT expires_at FROM workspaces WHERE id = ?1", visitor.workspace);
    let Workspace { expires_at } = only(app.batch(vec![query]).await?)?;
    Ok(Json(Visit { member: visitor.into_member(), expires_at }))
}
