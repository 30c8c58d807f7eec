//! Making and changing webhooks, and their secrets.

use axum::Json;
use http::StatusCode;
use reflex_schema::{
    Hook, HookSecret, HookSettings, NewHook, PlanApproval, Rotation, SessionKind, Timestamp,
};

use super::template::{self, Template};
use super::{secret_names, secrets_of, signature};
use crate::access::{Action, Caller, Principal};
use crate::db::{self, sql};
use crate::ports::Statement;
use crate::web::{Input, Path};
use crate::{App, Error, Result, secrets, text};

const MAX_HOOKS: u32 = 100;
const DEFAULT_PER_HOUR: u32 = 10;
const MAX_PER_HOUR: u32 = 1000;
const MAX_OVERLAP_HOURS: u32 = 7 * 24;

const SELECT: &str = r#"
    SELECT id, '/webhooks/custom/' || id AS path, settings AS "settings:json", created_at, refusal,
           (SELECT session_id FROM hook_requests WHERE hook_id = id ORDER BY at DESC LIMIT 1)
           AS last_session_id
    FROM hooks WHERE workspace_id = ?1"#;

pub async fn list(app: App, caller: Caller) -> Result<Json<Vec<Hook>>> {
    let workspace = caller.may(Action::Administer)?.workspace;
    app.all(sql!(format!("{SELECT} ORDER BY created_at"), workspace)).await.map(Json)
}

pub async fn create(
    app: App,
    caller: Caller,
    Input(new): Input<NewHook>,
) -> Result<(StatusCode, Json<HookSecret>)> {
    let admin = caller.may(Action::Administer)?;
    let (id, settings) = (app.new_id("hook"), settle(&app, &admin, &admin.id, new).await?);
    let (secret, keep) = new_secret(&app, &admin.workspace, &id)?;
    let has_room = sql!(
        "(SELECT count(*) FROM hooks WHERE workspace_id = ?1) < ?2",
        admin.workspace,
        MAX_HOOKS
    );
    let add = sql!(
        "INSERT INTO hooks (id, workspace_id, settings, created_at) VALUES (?1, ?2, ?3, ?4)",
        id,
        admin.workspace,
        db::list(&settings),
        app.now(),
    );
    let entry = app.audit(&admin, "webhook.created", &settings.name, &db::list(&settings));
    if !app.batch_if(has_room, vec![add, keep, entry]).await? {
        return Err(Error::Conflict(format!("There are {MAX_HOOKS} webhooks. Remove one first.")));
    }
    Ok((StatusCode::CREATED, Json(HookSecret { hook: find(&app, &admin, &id).await?, secret })))
}

pub async fn update(
    app: App,
    caller: Caller,
    Path(id): Path,
    Input(new): Input<NewHook>,
) -> Result<Json<Hook>> {
    let admin = caller.may(Action::Administer)?;
    let member = find(&app, &admin, &id).await?.settings.member_id;
    let settings = settle(&app, &admin, &member, new).await?;
    app.batch(vec![
        sql!(
            "UPDATE hooks SET settings = ?2, refusal = NULL WHERE id = ?1",
            id,
            db::list(&settings)
        ),
        app.audit(&admin, "webhook.changed", &settings.name, &db::list(&settings)),
    ])
    .await?;
    find(&app, &admin, &id).await.map(Json)
}

pub async fn remove(app: App, caller: Caller, Path(id): Path) -> Result<StatusCode> {
    let admin = caller.may(Action::Administer)?;
    let hook = find(&app, &admin, &id).await?;
    app.batch(vec![
        sql!("DELETE FROM hooks WHERE id = ?1", id),
        secrets::forget(&admin.workspace, &secrets_of(&id)),
        app.audit(&admin, "webhook.removed", &hook.settings.name, ""),
    ])
    .await?;
    Ok(StatusCode::NO_CONTENT)
}

pub async fn rotate(
    app: App,
    caller: Caller,
    Path(id): Path,
    Input(Rotation { overlap_hours }): Input<Rotation>,
) -> Result<Json<HookSecret>> {
    let admin = caller.may(Action::Administer)?;
    let (hook, workspace) = (find(&app, &admin, &id).await?, &admin.workspace);
    if overlap_hours > MAX_OVERLAP_HOURS {
        return Err(Error::Invalid(format!("`overlap_hours` may be {MAX_OVERLAP_HOURS} at most.")));
    }
    let [current, previous] = secret_names(&id);
    let (secret, keep) = new_secret(&app, workspace, &id)?;
    let detail = format!("the old one works for {overlap_hours} hours");
    let mut statements = vec![
        secrets::forget(workspace, &secrets_of(&id)),
        keep,
        app.audit(&admin, "webhook.rotated", &hook.settings.name, &detail),
    ];
    if overlap_hours > 0
        && let Some(old) = app.secret(workspace, &current).await?
    {
        let until = app.now() + Timestamp::from(overlap_hours) * 3_600_000;
        statements.push(app.keep_secret(workspace, &previous, &old, Some(until))?);
    }
    app.batch(statements).await?;
    Ok(Json(HookSecret { hook, secret }))
}

async fn find(app: &App, admin: &Principal, id: &str) -> Result<Hook> {
    let query = sql!(format!("{SELECT} AND id = ?2"), admin.workspace, id);
    app.first(query).await?.ok_or(Error::NotFound("webhook"))
}

fn new_secret(app: &App, workspace: &str, id: &str) -> Result<(String, Statement)> {
    let ([current, _], secret) = (secret_names(id), signature::secret(&app.ports.system.random()));
    let keep = app.keep_secret(workspace, &current, &secret, None)?;
    Ok((secret, keep))
}

/// Refuses now whatever would refuse each request later. `usual` is the member, if `new` names none.
async fn settle(app: &App, admin: &Principal, usual: &str, new: NewHook) -> Result<HookSettings> {
    let name = text::name(&new.name)?.to_owned();
    if SessionKind::WORDS.iter().all(|(_, kind)| *kind != new.kind) {
        return Err(Error::Invalid(
            "`kind` must be one that starts from words, like `triage`.".into(),
        ));
    }
    let template = text::prose("template", &new.template, template::MAX_CHARS)?;
    Template::parse(&template)?;
    let per_hour = new.per_hour.unwrap_or(DEFAULT_PER_HOUR);
    if !(1..=MAX_PER_HOUR).contains(&per_hour) {
        return Err(Error::Invalid(format!("`per_hour` must be from 1 to {MAX_PER_HOUR}.")));
    }

    let member_id = new.member_id.unwrap_or_else(|| usual.to_owned());
    let member = app.on_behalf_of(&member_id).await?.ok_or(Error::NotFound("member"))?;
    let unfit =
        |_| Error::Invalid("That member may not start sessions there. Choose another.".into());
    let member = member.may(Action::StartSession).map_err(unfit)?;
    let repository_id = app.repository_filter(admin, new.repository).await?;
    if let Some(repository) = &repository_id {
        member.may_in(Action::StartSession, repository).map_err(unfit)?;
    }
    let channel = match new.channel.filter(|channel| !channel.trim().is_empty()) {
        Some(channel) => Some(app.slack_channel(&admin.workspace, &channel).await?),
        None => None,
    };
    let (kind, approve_plan) = (new.kind, new.approve_plan.unwrap_or(PlanApproval::Always));
    Ok(HookSettings {
        name,
        kind,
        repository_id,
        template,
        member_id,
        approve_plan,
        channel,
        per_hour,
    })
}
