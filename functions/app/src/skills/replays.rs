//! Starting paired replays of a repository's past Builds.

use axum::Json;
use http::StatusCode;
use reflex_schema::{NewReplays, NewSession, Session, SkillReplay, SkillStatus, Task};
use serde::Deserialize;

use super::library;
use crate::access::{Action, Caller};
use crate::db::sql;
use crate::payload::Payload;
use crate::web::{Input, Path};
use crate::{App, Error, Result, sessions};

const MAX_PAIRS: u32 = 10;

#[derive(Deserialize)]
struct Past {
    id: String,
    task: Payload,
    base: String,
}

pub async fn start(
    app: App,
    caller: Caller,
    Path(id): Path,
    Input(new): Input<NewReplays>,
) -> Result<(StatusCode, Json<Vec<Session>>)> {
    let member = caller.may(Action::StartSession)?;
    let repository = app.repository_for(&member, Action::StartSession, &new.repository).await?;
    if !(1..=MAX_PAIRS).contains(&new.pairs) {
        return Err(Error::Invalid(format!("`pairs` must be from 1 to {MAX_PAIRS}.")));
    }
    let detail = library::detail(&app, &member, &id).await?;
    let (skill, conflict) = (&detail.summary, |advice: &str| Error::Conflict(advice.into()));
    let place = detail.repositories.iter().find(|it| it.repository_id == repository.id);
    let held = &place.ok_or_else(|| conflict("This skill is not for that repository."))?.digest;
    let digest = (skill.digest.as_ref().or(held.as_ref()))
        .filter(|_| matches!(skill.status, SkillStatus::Approved | SkillStatus::InForce))
        .ok_or_else(|| conflict("No agent is shown a skill before a maintainer approves it."))?;
    let approved = detail.versions.iter().find(|it| Some(&it.digest) == skill.digest.as_ref());

    // Not a Build that the skill was written from, since that holds the answer, nor one that
    // needed more than this repository. Those that read the skill come first.
    let past = sql!(
        "SELECT sessions.id, task, base
         FROM branches JOIN sessions ON sessions.id = branches.session_id
         WHERE branches.repository_id = ?1 AND duration_ms IS NOT NULL AND base IS NOT NULL
           AND kind = 'build' AND NOT confidential AND clearance = 'viewer' AND pull IS NULL
           AND NOT expired
           AND (SELECT count(*) FROM session_repositories WHERE session_number = sessions.number) = 1
           AND sessions.id NOT IN (
               SELECT build_id FROM skill_replays WHERE skill_id = ?2 AND digest = ?3
               UNION SELECT session_id FROM skill_versions
                     WHERE skill_id = ?2 AND session_id IS NOT NULL)
         ORDER BY EXISTS (SELECT 1 FROM skill_trials AS trial
                          WHERE trial.session_id = sessions.id AND name = ?4 AND was_read) DESC,
                  branches.at DESC
         LIMIT ?5",
        repository.id,
        skill.id,
        digest,
        skill.name,
        new.pairs,
    );
    let mut started = Vec::new();
    for Past { id: build, task, base } in app.all(past).await? {
        let Task::Build { request, .. } = app.load(&task).await? else { continue };
        let file = approved.map(|it| it.file.clone());
        let replay = SkillReplay { name: skill.name.clone(), file, request, base };
        let insert = "INSERT OR IGNORE INTO skill_replays VALUES (?1, ?2, ?3, ?4)";
        let note = sql!(insert, skill.id, digest, build, member.workspace);
        let new = NewSession {
            parent: Some(build),
            ..NewSession::on(&repository.id, Task::ReplaySkill { replay })
        };
        match sessions::start(&app, &member, new, |_| vec![note]).await {
            Err(error) if error.is_refusal() && !started.is_empty() => break,
            session => started.push(session?),
        }
    }
    if started.is_empty() {
        return Err(conflict(
            "This repository has no further Build to replay for this text. Run some, then try again.",
        ));
    }
    Ok((StatusCode::CREATED, Json(started)))
}
