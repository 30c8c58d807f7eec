//! The people of a workspace.

use axum::Json;
use http::StatusCode;
use reflex_schema::{Access, CreatedMember, Member, NewMember, Role};

use super::credentials::{Kind, revoke_all};
use super::{Action, Caller, OWNER, grants, invitations};
use crate::db::{self, sql};
use crate::ports::Statement;
use crate::web::{Input, Path};
use crate::{App, Error, Result, text};

const SELECT: &str = r#"
    SELECT id, name, role, grants AS "grants:json" FROM principals
    WHERE workspace_id = ?1 AND role != 'runner' AND removed_at IS NULL"#;

pub async fn me(caller: Caller) -> Result<Json<Member>> {
    Ok(Json(caller.may(Action::Identify)?.into_member()))
}

pub async fn list(app: App, caller: Caller) -> Result<Json<Vec<Member>>> {
    let reader = caller.may(Action::Read)?;
    let mut members: Vec<Member> =
        app.all(sql!(format!("{SELECT} ORDER BY name"), reader.workspace)).await?;
    members.iter_mut().for_each(|member| member.grants.retain(|id, _| reader.sees(id)));
    Ok(Json(members))
}

pub async fn create(
    app: App,
    caller: Caller,
    Input(NewMember { name, role, grants }): Input<NewMember>,
) -> Result<(StatusCode, Json<CreatedMember>)> {
    let admin = caller.may(Action::Administer)?;
    let (id, name) = (app.new_id("member"), text::name(&name)?.to_owned());
    let role = role.unwrap_or(if grants.is_empty() { Role::Contributor } else { Role::Guest });
    let repositories = app.repositories(&admin.workspace).await?;
    let access = grants::check(Access { role, grants }, &repositories)?;
    let (token, issue) = app.issue(Kind::Token, &id);
    let statements = vec![
        insert(&admin.workspace, &id, &name, &access),
        issue,
        app.audit(&admin, "member.added", &name, &grants::describe(&access, &repositories)),
    ];
    if !app.batch_if(name_is_free(&admin.workspace, &name), statements).await? {
        return Err(name_taken(&name));
    }
    let member = Member { id, name, role, grants: access.grants };
    Ok((StatusCode::CREATED, Json(CreatedMember { member, token })))
}

pub async fn set_access(
    app: App,
    caller: Caller,
    Path(id): Path,
    Input(access): Input<Access>,
) -> Result<Json<Member>> {
    let admin = caller.may(Action::Administer)?;
    let Member { name, role, grants, .. } = app.member(&admin.workspace, &id).await?;
    let repositories = app.repositories(&admin.workspace).await?;
    let (before, access) = (Access { role, grants }, grants::check(access, &repositories)?);
    if access != before {
        check_not_owner(&id)?;
        let [was, is] = [&before, &access].map(|it| grants::describe(it, &repositories));
        let entry = app.audit(&admin, "member.changed", &name, &format!("{is} (was {was})"));
        app.batch(vec![update(&id, &access), invitations::revoke_from(&id), entry]).await?;
    }
    Ok(Json(Member { id, name, role: access.role, grants: access.grants }))
}

pub async fn remove(app: App, caller: Caller, Path(id): Path) -> Result<StatusCode> {
    let admin = caller.may(Action::Administer)?;
    check_not_owner(&id)?;
    let member = app.member(&admin.workspace, &id).await?;
    let mut statements = Vec::from(app.removal(&id));
    statements.push(invitations::revoke_from(&id));
    statements.push(app.audit(&admin, "member.removed", &member.name, ""));
    app.batch(statements).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// For a lost laptop or a leaked token. They stay a member.
pub async fn sign_out(app: App, caller: Caller, Path(id): Path) -> Result<StatusCode> {
    let admin = caller.may(Action::Administer)?;
    let member = app.member(&admin.workspace, &id).await?;
    let entry = app.audit(&admin, "member.signed_out", &member.name, "Every cookie and token");
    let links = crate::previews::links::revoke_from(&id);
    app.batch(vec![revoke_all(&id), invitations::revoke_from(&id), links, entry]).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// So a workspace is never without an admin, whatever two others do at the same moment.
fn check_not_owner(id: &str) -> Result<()> {
    let refusal =
        || Error::Conflict("The first admin stays one, so that there is a way in.".into());
    (id != OWNER).then_some(()).ok_or_else(refusal)
}

pub(super) fn insert(workspace: &str, id: &str, name: &str, access: &Access) -> Statement {
    sql!(
        "INSERT INTO principals (id, workspace_id, name, role, grants) VALUES (?1, ?2, ?3, ?4, ?5)",
        id,
        workspace,
        name,
        access.role,
        db::list(&access.grants),
    )
}

pub(super) fn update(id: &str, access: &Access) -> Statement {
    let update = "UPDATE principals SET role = ?2, grants = ?3 WHERE id = ?1";
    sql!(update, id, access.role, db::list(&access.grants))
}

/// A condition. Members and runners share their names.
pub(super) fn name_is_free(workspace: &str, name: &str) -> Statement {
    sql!(
        "NOT EXISTS (SELECT 1 FROM principals
                     WHERE workspace_id = ?1 AND name = ?2 AND removed_at IS NULL)",
        workspace,
        name,
    )
}

pub(super) fn name_taken(name: &str) -> Error {
    Error::Conflict(format!("The name “{name}” is taken. Choose another."))
}

impl App {
    pub(super) async fn member(&self, workspace: &str, id: &str) -> Result<Member> {
        let query = sql!(format!("{SELECT} AND id = ?2"), workspace, id);
        self.first(query).await?.ok_or(Error::NotFound("member"))
    }

    /// The row stays, so that the name stays on what they did.
    pub(super) fn removal(&self, id: &str) -> [Statement; 2] {
        [
            sql!("UPDATE principals SET removed_at = ?2 WHERE id = ?1", id, self.now()),
            revoke_all(id),
        ]
    }
}
