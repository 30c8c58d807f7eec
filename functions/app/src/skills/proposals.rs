//! New texts, from people and from agents. Each is a version that waits for a decision.

use axum::Json;
use http::StatusCode;
use reflex_schema::{
    NewSkill, NewSkillVersion, SkillDetail, SkillText, SkillVersion, VersionState,
};
use serde::Deserialize;

use super::{covers, library};
use crate::access::{Action, Caller, Principal, hash};
use crate::db::{row_if, sql};
use crate::metrics::Account;
use crate::ports::Statement;
use crate::web::{Input, Path};
use crate::{App, Error, Result};

/// For each repository, and for the organization.
const MAX_WAITING: u32 = 100;

struct Proposal<'a> {
    workspace: &'a str,
    /// None for the organization.
    repository: Option<&'a str>,
    text: SkillText,
    by: &'a str,
    /// The session that the text comes from, at first hand or through an edit.
    session: Option<&'a str>,
    by_agent: bool,
    edit_of: Option<&'a str>,
}

type Created = (StatusCode, Json<SkillDetail>);

pub async fn create(app: App, caller: Caller, Input(new): Input<NewSkill>) -> Result<Created> {
    let member = caller.may(Action::ProposeSkill)?;
    let repository = match &new.repository {
        Some(named) => Some(app.repository_for(&member, Action::ProposeSkill, named).await?.id),
        None => member.may_everywhere(Action::ProposeSkill).map(|()| None)?,
    };
    let text = SkillText { name: new.name, description: new.description, body: new.body };
    of_person(&app, &member, repository.as_deref(), text, None).await
}

pub async fn edit(
    app: App,
    caller: Caller,
    Path(id): Path,
    Input(new): Input<NewSkillVersion>,
) -> Result<Created> {
    let member = caller.may(Action::ProposeSkill)?;
    let skill = library::find(&app, &member, Action::ProposeSkill, &id).await?;
    let edited = match &new.edit_of {
        Some(digest) => Some(library::version(&app, &member, &skill, digest).await?),
        None => None,
    };
    let text = SkillText { name: skill.name, description: new.description, body: new.body };
    of_person(&app, &member, skill.repository_id.as_deref(), text, edited.as_ref()).await
}

async fn of_person(
    app: &App,
    member: &Principal,
    repository: Option<&str>,
    text: SkillText,
    edited: Option<&SkillVersion>,
) -> Result<Created> {
    #[derive(Deserialize)]
    struct Skill {
        id: String,
    }

    let (workspace, by) = (&*member.workspace, &*member.id);
    let text = text.tidied().map_err(Error::Invalid)?;
    let unapproved = edited.filter(|it| it.state != VersionState::Approved);
    let session = unapproved.and_then(|it| it.session_id.as_deref());
    let edit_of = edited.map(|it| &*it.digest);
    let proposal = Proposal { workspace, repository, text, by, session, by_agent: false, edit_of };
    if !app.batch_if(proposal.has_room(), proposal.statements(app)).await? {
        return Err(Error::Conflict(format!(
            "{MAX_WAITING} proposals wait here already. Have a maintainer decide on some."
        )));
    }
    let query = sql!(
        "SELECT id FROM skills WHERE workspace_id = ?1 AND repository_id IS ?2 AND name = ?3",
        workspace,
        repository,
        proposal.text.name,
    );
    let Skill { id } = app.first(query).await?.ok_or(Error::NotFound("skill"))?;
    Ok((StatusCode::CREATED, Json(library::detail(app, member, &id).await?)))
}

/// A proposal that is no skill, or that finds no room, is passed over: the delivery must not fail
/// for it. Under the name of an organization's skill, it is a new version of that.
pub(super) async fn of_agent(
    app: &App,
    account: &Account<'_>,
    repository: &str,
    text: &SkillText,
) -> Result<Vec<Statement>> {
    #[derive(Deserialize)]
    struct Scope {
        id: Option<String>,
    }

    let Ok(text) = text.clone().tidied() else { return Ok(Vec::new()) };
    let scope = format!(
        "SELECT iif(EXISTS (SELECT 1 FROM skills AS item
                            WHERE item.workspace_id = place.workspace_id AND item.name = ?3
                              AND item.repository_id IS NULL AND item.digest IS NOT NULL
                              AND item.retired IS NULL AND {}), NULL, place.id) AS id
         FROM session_repositories JOIN repositories AS place ON place.id = repository_id
         WHERE session_number = (SELECT number FROM sessions WHERE id = ?1) AND place.name = ?2",
        covers("place.id"),
    );
    let Some(Scope { id }) = app.first(sql!(scope, account.session, repository, text.name)).await?
    else {
        return Ok(Vec::new());
    };
    let proposal = Proposal {
        workspace: account.workspace,
        repository: id.as_deref(),
        text,
        by: account.person,
        session: Some(account.session),
        by_agent: true,
        edit_of: None,
    };
    let has_room = app.any(row_if(proposal.has_room())).await?;
    Ok(if has_room { proposal.statements(app) } else { Vec::new() })
}

impl Proposal<'_> {
    fn has_room(&self) -> Statement {
        sql!(
            "(SELECT count(*) FROM skill_versions
              WHERE workspace_id = ?1 AND written_for IS ?2 AND state = 'proposed') < ?3",
            self.workspace,
            self.repository,
            MAX_WAITING,
        )
    }

    /// A text that the skill has had before adds nothing, so one that was turned down stays so.
    fn statements(&self, app: &App) -> Vec<Statement> {
        let (Self { workspace, repository, text, .. }, now) = (self, app.now());
        vec![
            sql!(
                "INSERT OR IGNORE INTO skills (id, workspace_id, repository_id, name, created_at)
                 VALUES (?1, ?2, ?3, ?4, ?5)",
                app.new_id("skill"),
                workspace,
                repository,
                text.name,
                now,
            ),
            sql!(
                "INSERT OR IGNORE INTO skill_versions (skill_id, version, workspace_id, written_for,
                     digest, description, body, session_id, by_agent, proposed_by, proposed_at,
                     edit_of)
                 SELECT id, (SELECT count(*) + 1 FROM skill_versions WHERE skill_id = skills.id),
                        ?1, ?2, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11
                 FROM skills WHERE workspace_id = ?1 AND repository_id IS ?2 AND name = ?3",
                workspace,
                repository,
                text.name,
                hash(&text.file()),
                text.description,
                text.body,
                self.session,
                self.by_agent,
                self.by,
                now,
                self.edit_of,
            ),
        ]
    }
}
