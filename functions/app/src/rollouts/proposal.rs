//! Proposing a rule for other repositories.

use axum::Json;
use http::StatusCode;
use reflex_schema::{
    NewRollout, NewSession, Repository, RolloutDetail, RolloutStage, Session, SessionKind, Task,
    Timestamp,
};
use serde::Deserialize;

use super::{IS_OPEN, STAGE, is_among, read, turns};
use crate::access::{Action, Caller, Principal};
use crate::db::{list, sql};
use crate::ports::Statement;
use crate::repositories::UNKNOWN_REPOSITORY;
use crate::web::Input;
use crate::{App, Error, Result, sessions, text};

/// Each is a job in every repository.
const MAX_PROPOSED: usize = 50;
const MAX_NAMED: usize = 1000;

pub async fn create(
    app: App,
    caller: Caller,
    Input(new): Input<NewRollout>,
) -> Result<(StatusCode, Json<RolloutDetail>)> {
    let member = caller.may(Action::DecideOnRollouts)?;
    let source = app.repository_for(&member, Action::DecideOnRollouts, &new.repository).await?;
    let rule = text::line("rule", &new.rule, 80)?;
    let targets = match &new.targets {
        Some(named) => Some(list(&targets(&app, &member, &source, named).await?)),
        None => None,
    };
    check_room(&app, &member.workspace, &source.id, rule).await?;

    let (id, now, workspace) = (app.new_id("rollout"), app.now(), &member.workspace);
    let audit =
        app.audit(&member, "rollout.proposed", rule, &format!("{id}, from {}", source.name));
    // A new version goes wherever the one that it would replace has gone.
    let in_force =
        "FROM rollouts WHERE workspace_id = ?2 AND rule = ?4 AND stage IN ('warn', 'block')";
    let insert = format!(
        "INSERT INTO rollouts (id, workspace_id, source_id, rule, everywhere, proposed_by,
                               proposed_at, read_by, authors)
         VALUES (?1, ?2, ?3, ?4, ?5 OR EXISTS (SELECT 1 {in_force} AND everywhere), ?6, ?7, ?8,
                 json_array(?6))"
    );
    let open = |session: &str| {
        let everywhere = targets.is_none();
        vec![
            sql!(insert, id, workspace, source.id, rule, everywhere, member.id, now, session),
            enrol(&id, targets.as_deref(), now),
            inherit(&id, now),
            audit,
        ]
    };
    let reading = NewSession::on(&source.id, Task::ReadRule { rule: rule.to_owned() });
    sessions::start(&app, &app.itself(workspace), reading, open).await?;
    Ok((StatusCode::CREATED, Json(read::detail(&app, &member, &id).await?)))
}

/// A rollout that could not be read is over, and another may have been proposed in its place.
pub async fn check_retry(app: &App, session: &Session) -> Result<()> {
    let reads = sql!("SELECT 1 FROM rollouts WHERE read_by = ?1", session.id);
    if session.kind == SessionKind::Read && app.any(reads).await? {
        let advice = "This session read a rule for a rollout. Promote the rule again.";
        return Err(Error::Conflict(advice.into()));
    }
    Ok(())
}

/// The ids of the `named` repositories.
async fn targets(
    app: &App,
    member: &Principal,
    source: &Repository,
    named: &[String],
) -> Result<Vec<String>> {
    if !(1..=MAX_NAMED).contains(&named.len()) {
        let message = format!("Name 1 to {MAX_NAMED} `targets`, or leave them out to mean all.");
        return Err(Error::Invalid(message));
    }
    let seen = app.repositories_of(member).await?;
    let find = |name: &String| {
        let is_it =
            |it: &&Repository| it.id == name.trim() || it.name.eq_ignore_ascii_case(name.trim());
        match seen.iter().find(is_it).ok_or(UNKNOWN_REPOSITORY)? {
            found if found.id == source.id => Err(is_source()),
            found => Ok(found.id.clone()),
        }
    };
    named.iter().map(find).collect()
}

pub(super) fn is_source() -> Error {
    Error::Invalid("The rule comes from that repository, which keeps its own. Name another.".into())
}

async fn check_room(app: &App, workspace: &str, source: &str, rule: &str) -> Result<()> {
    #[derive(Deserialize)]
    struct Open {
        rule: String,
        source_id: String,
        stage: RolloutStage,
    }

    let query = format!(
        "SELECT rule, source_id, {STAGE} AS stage FROM rollouts AS item
         WHERE workspace_id = ?1 AND {IS_OPEN} AND (item.stage = 'proposed' OR rule = ?2)"
    );
    let mut open: Vec<Open> = app.all(sql!(query, workspace, rule)).await?;
    open.retain(|it| it.stage != RolloutStage::Unread);
    let is_proposed =
        |it: &Open| matches!(it.stage, RolloutStage::Reading | RolloutStage::Proposed);
    for it in open.iter().filter(|it| it.rule == rule) {
        match (is_proposed(it), it.source_id == source) {
            (true, true) => {
                let message = format!("{rule} is proposed already. Approve or end that rollout.");
                return Err(Error::Conflict(message));
            }
            (false, false) => return Err(id_taken(rule)),
            _ => {}
        }
    }
    if open.iter().filter(|it| is_proposed(it)).count() >= MAX_PROPOSED {
        let message = format!("{MAX_PROPOSED} rollouts wait for approval. Decide on some first.");
        return Err(Error::Conflict(message));
    }
    Ok(())
}

pub(super) fn id_taken(rule: &str) -> Error {
    Error::Conflict(format!(
        "Another repository's {rule} is rolled out. End that rollout, or give this rule another id."
    ))
}

/// Adds each repository `place` to each rollout `item` for which `condition` holds. `?1` is the time.
fn add_targets(condition: &str) -> String {
    format!(
        "INSERT OR IGNORE INTO rollout_targets (workspace_id, rollout_id, repository_id, due, counts_from)
         SELECT item.workspace_id, item.id, place.id, item.lesson IS NOT NULL, ?1
         FROM rollouts AS item JOIN repositories AS place ON place.workspace_id = item.workspace_id
         WHERE place.id != item.source_id AND {IS_OPEN} AND {condition} ORDER BY place.name"
    )
}

/// `repositories` is a JSON list of ids. None means all.
pub(super) fn enrol(rollout: &str, repositories: Option<&str>, at: Timestamp) -> Statement {
    let add = add_targets(&format!("item.id = ?2 AND {}", is_among("place.id", "?3")));
    sql!(add, at, rollout, repositories)
}

/// Adds the repositories of the version that is in force.
pub(super) fn inherit(rollout: &str, at: Timestamp) -> Statement {
    let add = add_targets(
        "item.id = ?2 AND place.id IN (
             SELECT repository_id FROM rollouts AS earlier JOIN rollout_targets ON rollout_id = earlier.id
             WHERE earlier.workspace_id = item.workspace_id AND earlier.rule = item.rule
               AND earlier.stage IN ('warn', 'block'))",
    );
    sql!(add, at, rollout)
}

/// Has a repository that has just been registered join the rollouts that go everywhere.
pub fn welcome(workspace: &str, repository: &str, at: Timestamp) -> [Statement; 2] {
    let add = add_targets("item.everywhere AND place.id = ?2");
    [sql!(add, at, repository), turns::ask_if_due(workspace, at)]
}
