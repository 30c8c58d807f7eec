//! The machines that may lease a workspace's jobs.

use axum::Json;
use http::StatusCode;
use reflex_schema::{Claim, CreatedRunner, NewRunner, Runner, Timestamp};

use super::credentials::{Kind, revoke};
use super::{Action, Caller, DEFAULT_WORKSPACE, Principal, members};
use crate::db::{list as json, sql};
use crate::ports::Statement;
use crate::web::{Input, Path};
use crate::{App, Error, Result, text};

pub const ONLINE_MS: i64 = 60_000;
/// A runner at work is noted no more often than this, which spares the database most writes.
const NOTE_EVERY_MS: i64 = 10_000;
const MAX_MODELS: usize = 100;
const BUILT_IN: &str = "runner_built_in";
pub const DEMO: &str = "runner_demo";

pub async fn list(app: App, caller: Caller) -> Result<Json<Vec<Runner>>> {
    app.runners(&caller.may(Action::Read)?.workspace).await.map(Json)
}

pub async fn create(
    app: App,
    caller: Caller,
    Input(new): Input<NewRunner>,
) -> Result<(StatusCode, Json<CreatedRunner>)> {
    let admin = caller.may(Action::Administer)?;
    let (id, name) = (app.new_id("runner"), text::name(&new.name)?.to_owned());
    let (token, issue) = app.issue(Kind::Token, &id);
    let add = sql!(
        "INSERT INTO principals (id, workspace_id, role, name) VALUES (?1, ?2, 'runner', ?3)",
        id,
        admin.workspace,
        name,
    );
    let statements = vec![add, issue, app.audit(&admin, "runner.added", &name, "")];
    if !app.batch_if(members::name_is_free(&admin.workspace, &name), statements).await? {
        return Err(members::name_taken(&name));
    }
    let runner = Runner {
        id,
        name,
        isolation: None,
        last_seen_at: None,
        online: false,
        instances: 0,
        models: Vec::new(),
    };
    Ok((StatusCode::CREATED, Json(CreatedRunner { runner, token })))
}

pub async fn remove(app: App, caller: Caller, Path(id): Path) -> Result<StatusCode> {
    let admin = caller.may(Action::Administer)?;
    if id == BUILT_IN {
        let advice = "This runner is part of `reflex up`. Start that with --no-runner.";
        return Err(Error::Conflict(advice.into()));
    }
    let runners = app.runners(&admin.workspace).await?;
    let runner = runners.iter().find(|runner| runner.id == id).ok_or(Error::NotFound("runner"))?;
    let entry = app.audit(&admin, "runner.removed", &runner.name, "");
    app.batch(app.removal(&id).into_iter().chain([entry]).collect()).await?;
    Ok(StatusCode::NO_CONTENT)
}

pub fn instance_id(given: &str) -> String {
    text::shorten(given, 100)
}

/// Notes that a process has asked for work, and what it has to do it with.
pub fn report(runner: &Principal, mut claim: Claim, now: Timestamp) -> [Statement; 2] {
    claim.models.truncate(MAX_MODELS);
    claim.models.iter_mut().for_each(|model| model.name = text::shorten(&model.name, 200));
    [
        sql!(
            "UPDATE principals SET last_seen_at = ?2, isolation = ?3, models = ?4 WHERE id = ?1",
            runner.id,
            now,
            claim.isolation.map(|name| text::shorten(&name, 100)),
            json(&claim.models),
        ),
        sql!(
            "INSERT INTO runner_instances VALUES (?1, ?2, ?3, ?4, ?5)
             ON CONFLICT DO UPDATE SET slots = ?4, seen_at = ?5",
            runner.id,
            instance_id(&claim.instance),
            runner.workspace,
            claim.slots.clamp(1, 10_000),
            now,
        ),
    ]
}

/// Notes that the process which holds `lease` is alive.
pub fn seen(lease: &str, now: Timestamp) -> [Statement; 2] {
    [
        "UPDATE principals SET last_seen_at = ?2
         WHERE id = (SELECT runner_id FROM jobs WHERE lease = ?1) AND last_seen_at < ?2 - ?3",
        "UPDATE runner_instances SET seen_at = ?2
         WHERE (runner_id, id) = (SELECT runner_id, instance FROM jobs WHERE lease = ?1)
           AND seen_at < ?2 - ?3",
    ]
    .map(|update| sql!(update, lease, now, NOTE_EVERY_MS))
}

pub fn forget(runner: &str, instance: &str) -> Statement {
    sql!("DELETE FROM runner_instances WHERE runner_id = ?1 AND id = ?2", runner, instance)
}

/// One that holds a lease may yet come back, and then asks for nothing until its job is done.
pub fn forget_silent(now: Timestamp) -> Statement {
    sql!(
        "DELETE FROM runner_instances WHERE seen_at <= ?1 AND NOT EXISTS (
             SELECT 1 FROM jobs WHERE state = 'leased' AND instance = runner_instances.id)",
        now - ONLINE_MS,
    )
}

impl App {
    pub(crate) async fn runners(&self, workspace: &str) -> Result<Vec<Runner>> {
        self.all(sql!(
            r#"SELECT principals.id, name, isolation, last_seen_at, models AS "models:json",
                      count(seen_at) AS instances, count(seen_at) > 0 AS "online:bool"
               FROM principals
               LEFT JOIN runner_instances ON runner_id = principals.id AND seen_at > ?2
               WHERE principals.workspace_id = ?1 AND role = 'runner' AND removed_at IS NULL
               GROUP BY principals.id ORDER BY name"#,
            self.runner_pool(workspace),
            self.now() - ONLINE_MS,
        ))
        .await
    }

    /// The workspace whose runners take this one's jobs. The demo's runner serves every visitor.
    pub(crate) fn runner_pool<'a>(&self, workspace: &'a str) -> &'a str {
        if self.config.is_demo() { DEFAULT_WORKSPACE } else { workspace }
    }

    /// A token for the runner inside the host's own process. Its predecessor died with the last
    /// process, so that one's token and leases end here.
    pub async fn built_in_runner_token(&self) -> Result<String> {
        let (token, issue) = self.issue(Kind::Token, BUILT_IN);
        self.batch(vec![
            sql!(
                "INSERT OR IGNORE INTO principals (id, workspace_id, role, name)
                 VALUES (?1, ?2, 'runner', 'Built-in runner')",
                BUILT_IN,
                DEFAULT_WORKSPACE,
            ),
            sql!(
                "UPDATE jobs SET lease_expires_at = 0 WHERE state = 'leased' AND runner_id = ?1",
                BUILT_IN
            ),
            sql!("DELETE FROM runner_instances WHERE runner_id = ?1", BUILT_IN),
            revoke(Kind::Token, BUILT_IN),
            issue,
        ])
        .await?;
        Ok(token)
    }
}
