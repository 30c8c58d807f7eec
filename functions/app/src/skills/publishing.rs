//! From a decision to a branch in each repository. One effect starts a session wherever the last
//! decision has not been sent, so a crash or a repeat sends nothing twice.

use reflex_schema::{NewSession, SkillChange, SkillText, Task, Timestamp};
use serde::Deserialize;

use super::covers;
use crate::db::sql;
use crate::outbox::{self, Again, Attempt, Effect};
use crate::ports::Statement;
use crate::{App, Result, sessions};

/// Keeps one attempt within a Worker's allowance of queries.
const PER_ATTEMPT: usize = 5;

pub(super) fn ask(workspace: &str, skill: &str, at: Timestamp) -> Statement {
    Effect::Skill { skill: skill.to_owned() }.latest(workspace, &format!("skill/{skill}"), at)
}

/// Has the organization's skills sent to a repository that has just been registered.
pub fn catch_up(workspace: &str, at: Timestamp) -> Statement {
    outbox::coalesced(sql!(
        "SELECT workspace_id, 'skill/' || id, json_object('kind', 'skill', 'skill', id), ?2
         FROM skills WHERE workspace_id = ?1 AND repository_id IS NULL AND digest IS NOT NULL
           AND retired IS NULL",
        workspace,
        at,
    ))
}

/// Has a runner read the default branch, so that the library learns what a merge has brought.
pub async fn notice_merge(app: &App, workspace: &str, repository: &str) -> Result<()> {
    let new = NewSession::on(repository, Task::Read { revision: "HEAD".into(), base: None });
    sessions::start(app, &app.itself(workspace), new, |_| Vec::new()).await.map(drop)
}

#[derive(Deserialize)]
struct Due {
    repository: String,
    name: String,
    decisions: u32,
    account: String,
    is_shared: bool,
    known: Vec<String>,
    /// Absent for a retirement.
    description: Option<String>,
    body: Option<String>,
}

pub async fn publish(app: &App, attempt: &Attempt, skill: &str) -> Result<Again> {
    // A retirement goes only where the skill has been.
    let due = format!(
        r#"SELECT place.id AS repository, item.name, item.decisions, item.account, v.description,
               v.body, item.repository_id IS NULL AS "is_shared:bool",
               (SELECT json_group_array(digest) FROM skill_versions
                WHERE skill_id = item.id AND state = 'approved') AS "known:json"
           FROM skills AS item
           JOIN repositories AS place ON place.workspace_id = item.workspace_id
           LEFT JOIN skill_versions AS v ON v.skill_id = item.id AND v.digest = item.digest
               AND v.state = 'approved' AND item.retired IS NULL
           LEFT JOIN skill_publications AS sent
               ON sent.skill_id = item.id AND sent.repository_id = place.id
           WHERE item.id = ?1 AND {} AND coalesce(sent.decision, 0) < item.decisions
             AND (item.retired IS NULL OR sent.decision IS NOT NULL OR item.repository_id IS NOT NULL)
           ORDER BY place.name LIMIT ?2"#,
        covers("place.id"),
    );
    let due: Vec<Due> = app.all(sql!(due, skill, PER_ATTEMPT)).await?;
    let again = (due.len() == PER_ATTEMPT).then(|| app.now());
    for Due { repository, name, decisions, account, is_shared, known, description, body } in due {
        let text = |(description, body)| SkillText { name: name.clone(), description, body };
        let file = description.zip(body).map(|parts| text(parts).file());
        let change = SkillChange { name, file, known, yields: is_shared, account };
        let sent = |session: &str| {
            let record = sql!(
                "INSERT OR REPLACE INTO skill_publications VALUES (?1, ?2, ?3, ?4, ?5)",
                skill,
                repository,
                attempt.workspace,
                decisions,
                session,
            );
            vec![attempt.is_held(), record]
        };
        let new = NewSession::on(&repository, Task::PublishSkill { change });
        sessions::start(app, &app.itself(&attempt.workspace), new, sent).await?;
    }
    Ok(again)
}
