//! Who must approve a rollout.

use axum::Json;
use reflex_schema::{MAX_APPROVALS, Role, RolloutPolicy};
use serde::Deserialize;

use crate::access::{Action, Caller};
use crate::db::{list, only, sql};
use crate::ports::{Row, Statement};
use crate::web::Input;
use crate::{App, Error, Result};

pub async fn get(app: App, caller: Caller) -> Result<Json<RolloutPolicy>> {
    of(&app, &caller.may(Action::Read)?.workspace).await.map(Json)
}

pub async fn set(
    app: App,
    caller: Caller,
    Input(policy): Input<RolloutPolicy>,
) -> Result<Json<RolloutPolicy>> {
    let admin = caller.may(Action::Administer)?;
    if !(1..=MAX_APPROVALS).contains(&policy.approvals) {
        return Err(Error::Invalid(format!("`approvals` must be from 1 to {MAX_APPROVALS}.")));
    } else if policy.role < Role::Maintainer {
        return Err(Error::Invalid("`role` must be `maintainer` or `admin`.".into()));
    }
    let save = "UPDATE workspaces SET rollout_policy = ?2 WHERE id = ?1";
    let detail = format!("{} with the role {}", policy.approvals, policy.role.id());
    app.batch(vec![
        sql!(save, admin.workspace, list(&policy)),
        app.audit(&admin, "rollout.policy_set", "Approvers", &detail),
    ])
    .await?;
    Ok(Json(policy))
}

pub(super) async fn of(app: &App, workspace: &str) -> Result<RolloutPolicy> {
    read(app.batch(vec![query(workspace)]).await?)
}

pub(super) fn query(workspace: &str) -> Statement {
    sql!(r#"SELECT rollout_policy AS "policy:json" FROM workspaces WHERE id = ?1"#, workspace)
}

pub(super) fn read(rows: Vec<Row>) -> Result<RolloutPolicy> {
    #[derive(Deserialize)]
    struct Stored {
        policy: Option<RolloutPolicy>,
    }

    Ok(only::<Stored>(rows)?.policy.unwrap_or_default())
}
