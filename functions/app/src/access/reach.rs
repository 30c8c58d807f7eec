//! The repositories and sessions that a principal sees. What they do not see does not exist for
//! them: it is left out of lists, and is "not found".

use std::collections::BTreeMap;

use reflex_schema::{Repository, Role, Session};
use serde::Deserialize;

use super::principal::Nature;
use super::{Action, Caller, Principal};
use crate::db::{decode, list, only, sql};
use crate::page::Page;
use crate::ports::{Row, Statement};
use crate::repositories::UNKNOWN_REPOSITORY;
use crate::{App, Error, Result, sessions};

/// What decides who sees a session, and with what role it works.
#[derive(Deserialize)]
pub struct Audience {
    /// Until it is routed, those that it may go to. None means all.
    repositories: Option<Vec<String>>,
    clearance: Role,
    /// See [`Principal::direct`].
    pub ceiling: Option<Role>,
    /// Whether retention has deleted its contents.
    expired: bool,
}

impl Audience {
    pub fn is_only_in(&self, repository: &str) -> bool {
        self.repositories.as_ref().is_some_and(|all| *all == [repository])
    }

    /// Whether it has read a source that is not for every viewer.
    pub fn is_restricted(&self) -> bool {
        self.clearance > Role::Viewer
    }

    /// Its columns, where the sessions are called `item`.
    pub fn columns() -> String {
        format!(
            r#"item.clearance, item.ceiling, item.expired > 0 AS "expired:bool",
               {} AS "repositories:json""#,
            repositories_of("item")
        )
    }

    pub fn query(workspace: &str, session: &str) -> Statement {
        let select = format!("SELECT {} FROM sessions AS item", Self::columns());
        sql!(format!("{select} WHERE workspace_id = ?1 AND id = ?2"), workspace, session)
    }
}

/// Routing goes only where the request could have gone by name, both when it was made and now.
pub fn may_route_to(repository: &str, audience: &Audience, starter: Option<&Caller>) -> bool {
    audience.repositories.as_ref().is_none_or(|all| all.iter().any(|id| id == repository))
        && starter.is_some_and(|it| it.0.may_in(Action::StartSession, repository).is_ok())
}

/// SQL for [`Audience::repositories`].
fn repositories_of(session: &str) -> String {
    format!(
        "iif({session}.repository_id IS NULL, {session}.candidates,
             (SELECT json_group_array(own.repository_id) FROM session_repositories AS own
              WHERE own.session_number = {session}.number))"
    )
}

/// Hides a session from everyone whose role in it is below `role`. It lowers nothing.
pub fn restrict(session: &str, role: Role) -> Statement {
    let raise = "UPDATE sessions SET clearance = ?2 WHERE id = ?1 AND instr(?3, clearance)";
    sql!(raise, session, role, included_in(role))
}

/// The names of the roles up to this one, since SQL does not know their order.
fn included_in(role: Role) -> String {
    let all = [Role::Viewer, Role::Contributor, Role::Maintainer, Role::Admin];
    Vec::from_iter(all.into_iter().filter(|&lower| lower <= role).map(Role::id)).join(" ")
}

impl Principal {
    pub fn sees(&self, repository: &str) -> bool {
        self.access.role_in(repository) >= Role::Viewer
    }

    /// `repository` is an id.
    pub fn may_in(&self, action: Action, repository: &str) -> Result<()> {
        if !self.sees(repository) {
            return Err(UNKNOWN_REPOSITORY);
        }
        self.permit(action, self.access.role_in(repository))
    }

    /// For what bears on every repository, present and future.
    pub fn may_everywhere(&self, action: Action) -> Result<()> {
        self.permit(action, self.access.role)
    }

    pub fn may_in_session(&self, action: Action, audience: &Audience) -> Result<()> {
        let role = self.role_in_session(audience);
        if role < audience.clearance {
            return Err(Error::NotFound("session"));
        }
        self.permit(action, role)?;
        if audience.expired { Err(Error::Expired) } else { Ok(()) }
    }

    /// As [`Self::may_in_session`], with the rows of [`Audience::query`].
    pub fn check_session(&self, action: Action, rows: Vec<Row>) -> Result<Audience> {
        let audience = decode(rows)?.pop().ok_or(Error::NotFound("session"))?;
        self.may_in_session(action, &audience).map(|()| audience)
    }

    /// Goes in the batch of their instructions to a session. From then on it works with no higher
    /// role than theirs, so nobody reads a source by writing to a session of someone who may.
    pub fn direct(&self, session: &str, audience: &Audience) -> Statement {
        let role = self.role_in_session(audience);
        sql!(
            "UPDATE sessions SET ceiling = ?3
             WHERE id = ?1 AND created_by != ?2 AND (ceiling IS NULL OR NOT instr(?4, ceiling))",
            session,
            self.id,
            role,
            included_in(role),
        )
    }

    /// The lowest that they have in any of its repositories.
    fn role_in_session(&self, audience: &Audience) -> Role {
        let roles = audience.repositories.iter().flatten().map(|id| self.access.role_in(id));
        roles.min().unwrap_or(self.access.role)
    }

    /// The ids of the repositories where they have `role`, as a JSON list. None means all.
    pub fn repositories_as(&self, role: Role) -> Option<String> {
        let granted = self.access.grants.iter().filter(|&(_, &granted)| granted >= role);
        (self.access.role < role).then(|| list(&Vec::from_iter(granted.map(|(id, _)| id))))
    }

    /// The parameter of [`sees_session`]: by repository id, and under `all`, the roles they have.
    pub fn reach(&self) -> String {
        let granted = self.access.grants.keys().map(|id| (&**id, self.access.role_in(id)));
        let roles = granted.chain([("all", self.access.role)]);
        list(&BTreeMap::from_iter(roles.map(|(id, role)| (id, included_in(role)))))
    }
}

/// SQL for [`Principal::may_in_session`] with [`Action::Read`]. `session` is the table's name in the
/// query, and `reach` the parameter that holds [`Principal::reach`].
pub fn sees_session(session: &str, reach: &str) -> String {
    let cleared =
        |repository: &str| format!("instr({reach} ->> {repository}, {session}.clearance)");
    // The test of the first repository only saves time.
    format!(
        "({} OR ({session}.repository_id IS NULL OR {})
                AND (SELECT min(coalesce({}, 0)) FROM json_each({})))",
        cleared("'all'"),
        cleared(&format!("{session}.repository_id")),
        cleared("value"),
        repositories_of(session),
    )
}

impl Page {
    /// Keeps to the rows whose `column` is a repository that the reader sees.
    pub fn in_repositories(self, reader: &Principal, column: &str) -> Self {
        let condition = format!("{column} IN (SELECT value FROM json_each(?))");
        self.filter(&condition, reader.repositories_as(Role::Viewer))
    }

    /// Keeps to the rows whose session the reader sees. `session` is that table's name in the
    /// query. A row that has no session stays.
    pub fn in_sessions(self, reader: &Principal, session: &str) -> Self {
        let condition = format!("{session}.number IS NULL OR {}", sees_session(session, "?"));
        self.filter(&condition, (reader.access.role < Role::Admin).then(|| reader.reach()))
    }
}

impl Caller {
    /// The role with which a session that they started works.
    pub fn role_in(&self, audience: &Audience) -> Role {
        match self.0.nature {
            Nature::Visitor => Role::Visitor,
            _ => self.0.role_in_session(audience).min(audience.ceiling.unwrap_or(Role::Admin)),
        }
    }
}

impl App {
    pub(crate) async fn repositories_of(&self, reader: &Principal) -> Result<Vec<Repository>> {
        let mut repositories = self.repositories(&reader.workspace).await?;
        repositories.retain(|repository| reader.sees(&repository.id));
        Ok(repositories)
    }

    pub(crate) async fn repository_for(
        &self,
        member: &Principal,
        action: Action<'_>,
        id_or_name: &str,
    ) -> Result<Repository> {
        let repository = self.repository(&member.workspace, id_or_name).await?;
        member.may_in(action, &repository.id).map(|()| repository)
    }

    /// The id of the repository that a list is narrowed to, if it is.
    pub(crate) async fn repository_filter(
        &self,
        reader: &Principal,
        id_or_name: Option<String>,
    ) -> Result<Option<String>> {
        let Some(id_or_name) = id_or_name else { return Ok(None) };
        Ok(Some(self.repository_for(reader, Action::Read, &id_or_name).await?.id))
    }

    pub(crate) async fn session_for(
        &self,
        member: &Principal,
        action: Action<'_>,
        id: &str,
    ) -> Result<Session> {
        Ok(self.session_and_audience(member, action, id).await?.0)
    }

    pub(crate) async fn session_and_audience(
        &self,
        member: &Principal,
        action: Action<'_>,
        id: &str,
    ) -> Result<(Session, Audience)> {
        let workspace = &member.workspace;
        let [audience, session] =
            self.each([Audience::query(workspace, id), sessions::query(workspace, id)]).await?;
        let audience = member.check_session(action, audience)?;
        Ok((only(session)?, audience))
    }

    /// Whoever started a session, with the access that they have now. If a forge vouched for them,
    /// that stands for as long as the session does.
    pub(crate) async fn starter_of(&self, session: &str) -> Result<Option<Caller>> {
        #[derive(Deserialize)]
        struct Start {
            created_by: String,
            vouched_in: Option<String>,
        }

        let query = sql!("SELECT created_by, vouched_in FROM sessions WHERE id = ?1", session);
        let Some(Start { created_by, vouched_in }) = self.first(query).await? else {
            return Ok(None);
        };
        let starter = self.on_behalf_of(&created_by).await?;
        Ok(match vouched_in {
            Some(repository) => starter.map(|starter| starter.vouched_in(&repository)),
            None => starter,
        })
    }
}
