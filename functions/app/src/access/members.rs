//! The people of a workspace.

use axum::Json;
use http::StatusCode;
use reflex_schema::{self as schema, CreatedMember, Member, NewMember};

use super::{Action, Caller, OWNER, Principal, Role};
use crate::db::sql;
use crate::web::{Input, Path};
use crate::{App, Error, Result};

impl Principal {
    pub fn into_member(self) -> Member {
        let role = match self.role {
            Role::Admin => schema::Role::Admin,
            Role::Member | Role::Runner => schema::Role::Member,
            Role::Visitor => schema::Role::Visitor,
        };
        Member { id: self.id, name: self.name, role }
    }
}

pub async fn me(caller: Caller) -> Result<Json<Member>> {
    Ok(Json(caller.may(Action::Read)?.into_member()))
}

pub async fn list(app: App, caller: Caller) -> Result<Json<Vec<Member>>> {
    let reader = caller.may(Action::Read)?;
    let query = sql!(
        "SELECT id, name, role FROM principals
         WHERE workspace_id = ?1 AND role != 'runner' AND removed_at IS NULL ORDER BY name",
        reader.workspace,
    );
    app.all(query).await.map(Json)
}

pub async fn create(
    app: App,
    caller: Caller,
    Input(new): Input<NewMember>,
) -> Result<(StatusCode, Json<CreatedMember>)> {
    let admin = caller.may(Action::Administer)?;
    let role = match new.role {
        schema::Role::Admin => Role::Admin,
        schema::Role::Member => Role::Member,
        schema::Role::Visitor => {
            return Err(Error::Invalid("`role` must be `member` or `admin`.".into()));
        }
    };
    let (principal, token) = app.add_principal(&admin.workspace, role, &new.name).await?;
    Ok((StatusCode::CREATED, Json(CreatedMember { member: principal.into_member(), token })))
}

pub async fn remove(app: App, caller: Caller, Path(id): Path) -> Result<StatusCode> {
    let admin = caller.may(Action::Administer)?;
    if id == OWNER {
        return Err(Error::Conflict("The first admin stays, so that there is a way in.".into()));
    }
    let removed = app.remove_principal(&admin.workspace, &id, &[Role::Admin, Role::Member]).await?;
    removed.then_some(StatusCode::NO_CONTENT).ok_or(Error::NotFound("member"))
}
