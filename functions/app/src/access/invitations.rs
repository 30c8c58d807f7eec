//! Links that make someone a member. Each works once, and only while its maker is an admin.

use axum::Json;
use axum::response::IntoResponse;
use http::StatusCode;
use reflex_schema::{Access, CreatedInvitation, Invitation, Member, NewInvitation, SignIn};
use serde::Deserialize;

use super::credentials::Kind;
use super::sign_in::welcome;
use super::{Account, Action, Caller, grants, hash, members};
use crate::db::{self, sql};
use crate::ports::Statement;
use crate::web::{Input, Path, Site};
use crate::{App, DAY_MS, Error, Result, text};

const DEFAULT_DAYS: u32 = 7;
const MAX_DAYS: u32 = 30;
const MAX_OPEN: usize = 1000;

const SPENT: Error = Error::Unauthenticated(
    "This invitation has been used, has expired or was revoked. Ask an admin for a new one.",
);

const SELECT: &str = r#"
    SELECT item.id, item.workspace_id AS workspace, item.name, item.role, expires_at,
           item.grants AS "grants:json", principals.name AS invited_by
    FROM invitations AS item JOIN principals ON principals.id = item.invited_by
    WHERE expires_at > ?1"#;

#[derive(Deserialize)]
struct Open {
    workspace: String,
    #[serde(flatten)]
    invitation: Invitation,
}

pub async fn list(app: App, caller: Caller) -> Result<Json<Vec<Invitation>>> {
    app.invitations(&caller.may(Action::Administer)?.workspace).await.map(Json)
}

pub async fn create(
    app: App,
    site: Site,
    caller: Caller,
    Input(NewInvitation { name, role, grants, days }): Input<NewInvitation>,
) -> Result<(StatusCode, Json<CreatedInvitation>)> {
    let admin = caller.may(Action::Administer)?;
    let (name, days) = (text::name(&name)?.to_owned(), days.unwrap_or(DEFAULT_DAYS));
    if !(1..=MAX_DAYS).contains(&days) {
        return Err(Error::Invalid(format!("`days` must be from 1 to {MAX_DAYS}.")));
    }
    let repositories = app.repositories(&admin.workspace).await?;
    let access = grants::check(Access { role, grants }, &repositories)?;
    let open = app.invitations(&admin.workspace).await?;
    if open.len() >= MAX_OPEN {
        return Err(Error::Conflict(format!("{MAX_OPEN} invitations are open. Revoke one.")));
    } else if open.iter().any(|other| other.name.eq_ignore_ascii_case(&name)) {
        return Err(Error::Conflict(format!("“{name}” is already invited. Revoke that first.")));
    }

    let (id, code) = (app.new_id("invitation"), hex::encode(app.ports.system.random()));
    let expires_at = app.now() + i64::from(days) * DAY_MS;
    let statements = vec![
        sql!("DELETE FROM invitations WHERE expires_at <= ?1", app.now()),
        sql!(
            "INSERT INTO invitations (id, workspace_id, hash, name, role, grants, invited_by, expires_at)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)",
            id,
            admin.workspace,
            hash(&code),
            name,
            role,
            db::list(&access.grants),
            admin.id,
            expires_at,
        ),
        app.audit(&admin, "invitation.made", &name, &grants::describe(&access, &repositories)),
    ];
    if !app.batch_if(members::name_is_free(&admin.workspace, &name), statements).await? {
        return Err(members::name_taken(&name));
    }
    let (grants, invited_by) = (access.grants, admin.name);
    let invitation = Invitation { id, name, role, grants, invited_by, expires_at };
    let url = format!("{}/join#{code}", site.public_origin(&app.config));
    Ok((StatusCode::CREATED, Json(CreatedInvitation { invitation, url })))
}

pub async fn revoke(app: App, caller: Caller, Path(id): Path) -> Result<StatusCode> {
    let admin = caller.may(Action::Administer)?;
    let open = app.invitations(&admin.workspace).await?;
    if let Some(Invitation { name, .. }) = open.iter().find(|open| open.id == id) {
        let entry = app.audit(&admin, "invitation.revoked", name, "");
        if app.batch_if(is_open(&id), vec![delete(&id), entry]).await? {
            return Ok(StatusCode::NO_CONTENT);
        }
    }
    Err(Error::NotFound("open invitation"))
}

pub async fn preview(
    app: App,
    Input(SignIn { code }): Input<SignIn, 1024>,
) -> Result<Json<Invitation>> {
    Ok(Json(app.open_invitation(&code).await?.invitation))
}

pub async fn join(
    app: App,
    site: Site,
    Input(SignIn { code }): Input<SignIn, 1024>,
) -> Result<impl IntoResponse> {
    let (member, cookie) = app.accept_invitation(&code, None).await?;
    Ok(welcome(&site, member, &cookie))
}

/// Ends the invitations that a member has made.
pub(super) fn revoke_from(member: &str) -> Statement {
    sql!("DELETE FROM invitations WHERE invited_by = ?1", member)
}

fn is_open(id: &str) -> Statement {
    sql!("EXISTS (SELECT 1 FROM invitations WHERE id = ?1)", id)
}

fn delete(id: &str) -> Statement {
    sql!("DELETE FROM invitations WHERE id = ?1", id)
}

impl App {
    async fn invitations(&self, workspace: &str) -> Result<Vec<Invitation>> {
        let query = format!("{SELECT} AND item.workspace_id = ?2 ORDER BY item.rowid DESC");
        self.all(sql!(query, self.now(), workspace)).await
    }

    async fn open_invitation(&self, code: &str) -> Result<Open> {
        self.check_database().await?;
        let query = sql!(format!("{SELECT} AND hash = ?2"), self.now(), hash(code.trim()));
        self.first(query).await?.ok_or(SPENT)
    }

    /// Gives the member and their new cookie. If `account` is a member's already, as that of a
    /// forge's writer is, that member gains what the invitation offers and loses nothing.
    pub(super) async fn accept_invitation(
        &self,
        code: &str,
        account: Option<&Account>,
    ) -> Result<(Member, String)> {
        let Open { workspace, invitation } = self.open_invitation(code).await?;
        let known = match account {
            Some(account) => self.principal(account.holder(&workspace)).await?,
            None => None,
        };
        let mut access = Access { role: invitation.role, grants: invitation.grants };
        let (id, name, mut statements) = match known {
            Some(known) => {
                access.role = access.role.max(known.access.role);
                let offered = std::mem::take(&mut access.grants);
                for (repository, role) in offered.into_iter().chain(known.access.grants) {
                    access.raise(&repository, role);
                }
                let update = members::update(&known.id, &access);
                (known.id, known.name, vec![update])
            }
            None => {
                let (id, name) = (self.new_id("member"), invitation.name.clone());
                if !self.any(db::row_if(members::name_is_free(&workspace, &name))).await? {
                    self.open_invitation(code).await?;
                    return Err(Error::Conflict(format!(
                        "There is a member called “{name}” by now. Ask an admin for a new link."
                    )));
                }
                let mut statements = vec![members::insert(&workspace, &id, &name, &access)];
                statements.extend(account.map(|it| self.insert_account("REPLACE", &id, it)));
                (id, name, statements)
            }
        };
        let (cookie, issue) = self.issue(Kind::Cookie, &id);
        let given = grants::describe(&access, &self.repositories(&workspace).await?);
        let detail = format!("{given} (invited by {})", invitation.invited_by);
        let via = account.map(|account| account.name.as_str());
        let entry = self.audit_as(&id, via, "invitation.accepted", &invitation.name, &detail);
        statements.extend([delete(&invitation.id), issue, entry]);
        if !self.batch_if(is_open(&invitation.id), statements).await? {
            return Err(SPENT);
        }
        Ok((Member { id, name, role: access.role, grants: access.grants }, cookie))
    }
}
