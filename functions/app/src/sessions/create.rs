//! Starting a session.

use axum::Json;
use http::{HeaderMap, StatusCode};
use reflex_schema::{
    MAX_SESSION_REPOSITORIES, NewSession, RepositoryName, Role, Session, SessionKind, Task,
};

use super::receipt::Receipt;
use super::{MAX_BODY_BYTES, search, task};
use crate::access::reach::Audience;
use crate::access::{Action, Caller, Principal};
use crate::db::{list, sql};
use crate::demo::allowance;
use crate::metrics::budgets;
use crate::ports::Statement;
use crate::web::Input;
use crate::{App, Error, Result, rules};

/// In one lane, so that a repository which fills its own keeps no other out.
const MAX_QUEUED: u32 = 1000;

pub async fn create(
    app: App,
    caller: Caller,
    headers: HeaderMap,
    Input(new): Input<NewSession, MAX_BODY_BYTES>,
) -> Result<(StatusCode, Json<Session>)> {
    let member = caller.may(Action::StartSession)?;
    task::refuse_servers_own(&new.task)?;
    let receipt = Receipt::of(&headers, &member, &new)?;
    let started = start(&app, &member, new, |id| receipt.record(id, app.now())).await;
    Ok((StatusCode::CREATED, Json(receipt.or_earlier(&app, started).await?)))
}

/// `also` is given the new session's id, and its statements join the batch.
pub async fn start(
    app: &App,
    member: &Principal,
    new: NewSession,
    also: impl FnOnce(&str) -> Vec<Statement>,
) -> Result<Session> {
    let NewSession { repository, other_repositories, parent, mut task } = new;
    let named: Vec<_> = repository.into_iter().chain(other_repositories).collect();
    if named.is_empty() {
        task = task.routed();
    }
    task::tidy(&mut task)?;
    app.check_demo_task(&task)?;
    let may_start = |repository: &str| member.may_in(Action::StartSession, repository);
    let repositories =
        app.repositories_for(&member.workspace, task.kind(), &named, may_start).await?;
    let candidates = member.repositories_as(Role::Contributor).filter(|_| named.is_empty());
    if let Task::Revise { rule, memory, .. } | Task::FalseAlarm { rule, memory, .. } = &mut task
        && memory.is_none()
    {
        *memory = rules::unmerged_branch(app, &repositories[0].id, rule).await?;
    }
    if let Some(parent) = &parent {
        let audience = app.batch(vec![Audience::query(&member.workspace, parent)]).await?;
        if !matches!(member.check_session(Action::Read, audience), Ok(_) | Err(Error::Expired)) {
            return Err(Error::NotFound("parent session"));
        }
    }
    app.admit(member, task.kind(), &repositories).await?;
    let round = app.open_round(member, &repositories, &mut task).await?;

    let (id, title) = (app.new_id("session"), task::title(&task));
    let stored = app.store(&member.workspace, &task).await?;
    let has_room = sql!(
        "(SELECT count(*) FROM jobs INDEXED BY queue_by_lane WHERE state = 'queued' AND lane = ?1) < ?2",
        repositories.first().map_or(&member.id, |first| &first.id),
        MAX_QUEUED,
    );
    let (has_room, no_room) = match app.config.is_demo() {
        true => allowance::room(&member.workspace),
        false => (has_room, Error::QueueFull(MAX_QUEUED)),
    };
    let mut statements = vec![
        sql!(
            "INSERT INTO sessions (id, workspace_id, kind, title, status, task, parent_id, rule,
                                   created_by, created_at, updated_at, candidates, vouched_in)
             VALUES (?1, ?2, ?3, ?4, 'queued', ?5, ?6, ?7, ?8, ?9, ?9, ?10, ?11)",
            id,
            member.workspace,
            task.kind(),
            title,
            stored,
            parent,
            task::rule(&task),
            member.id,
            app.now(),
            candidates,
            member.vouched_in,
        ),
        search::add_text(&id, &format!("{title}\n{}", task::words(&task).unwrap_or_default())),
    ];
    statements.extend(assign(&id, &repositories));
    statements.extend(app.enqueue(&id, &member.id, None, None)?);
    let is_round = round.is_some();
    statements.extend(round.into_iter().flat_map(|round| round.statements(&id, app.now())));
    statements.extend(also(&id));
    if !app.batch_if(has_room, statements).await? {
        app.discard(&stored).await;
        return Err(no_room);
    }
    app.wake_runners(&member.workspace).await;
    if is_round {
        app.wake_outbox();
    }
    app.session(&member.workspace, &id).await
}

/// Gives a session its repositories, in place of any that it had.
pub fn assign(session: &str, repositories: &[RepositoryName]) -> [Statement; 3] {
    let ids: Vec<_> = repositories.iter().map(|repository| &repository.id).collect();
    [
        sql!("UPDATE sessions SET repository_id = ?2 WHERE id = ?1", session, ids.first()),
        sql!(
            "DELETE FROM session_repositories
             WHERE session_number = (SELECT number FROM sessions WHERE id = ?1)",
            session,
        ),
        sql!(
            "INSERT INTO session_repositories SELECT value, number, workspace_id, key
             FROM sessions, json_each(?2) WHERE sessions.id = ?1",
            session,
            list(&ids),
        ),
    ]
}

impl App {
    /// The repositories with these ids or names, once each, if a session of `kind` can have them.
    /// `permit` is given each one's id.
    pub(crate) async fn repositories_for(
        &self,
        workspace: &str,
        kind: SessionKind,
        named: &[String],
        permit: impl Fn(&str) -> Result<()>,
    ) -> Result<Vec<RepositoryName>> {
        let invalid = |message: &str| Err(Error::Invalid(message.into()));
        if named.len() > MAX_SESSION_REPOSITORIES {
            return invalid(&format!("Name at most {MAX_SESSION_REPOSITORIES} repositories."));
        }
        let mut repositories: Vec<RepositoryName> = Vec::new();
        for name in named {
            let found = self.repository(workspace, name).await?;
            permit(&found.id)?;
            if repositories.iter().all(|earlier| earlier.id != found.id) {
                repositories.push(RepositoryName { id: found.id, name: found.name });
            }
        }
        match (kind, repositories.len()) {
            (SessionKind::Route, 0) => {
                let any =
                    sql!("SELECT 1 FROM repositories WHERE workspace_id = ?1 LIMIT 1", workspace);
                let none = Error::NotFound("repository yet. An admin can register one");
                self.any(any).await?.then_some(repositories).ok_or(none)
            }
            (_, 0) => invalid("Name the `repository` that this session works on."),
            (_, 1) | (SessionKind::Route | SessionKind::Build, _) => Ok(repositories),
            (SessionKind::Triage | SessionKind::Insights, _) => Ok(repositories),
            _ => invalid("Only a `build`, `triage` or `insights` takes several repositories."),
        }
    }

    /// Refuses a request for work that is past a budget or a visitor's allowance.
    pub(super) async fn admit(
        &self,
        member: &Principal,
        kind: SessionKind,
        repositories: &[RepositoryName],
    ) -> Result<()> {
        // These never call a model.
        if !matches!(
            kind,
            SessionKind::Revise
                | SessionKind::Read
                | SessionKind::Check
                | SessionKind::Skill
                | SessionKind::Rollout
        ) {
            budgets::check(self, member, repositories).await?;
        }
        self.charge_visit(&member.workspace).await
    }

    /// As [`Self::admit`], for more work in a session that exists.
    pub(crate) async fn admit_more(&self, member: &Principal, session: &Session) -> Result<()> {
        // Spending is counted in a session's first repository, but any can be out of budget.
        let first = session.repository_id.clone().zip(session.repository_name.clone());
        let first = first.map(|(id, name)| RepositoryName { id, name });
        let all: Vec<_> = first.into_iter().chain(session.other_repositories.clone()).collect();
        self.admit(member, session.kind, &all).await
    }
}
