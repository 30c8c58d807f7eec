//! Reading the library, and who sees what in it.

use axum::Json;
use reflex_schema::{
    Role, SkillDetail, SkillPage, SkillQuery, SkillSummary, SkillText, SkillVersion,
};

use super::{covers, measurements};
use crate::access::reach::sees_session;
use crate::access::{Action, Caller, Principal};
use crate::db::{param, sql};
use crate::ports::Statement;
use crate::web::{Path, Query};
use crate::{App, Error, Result, page};

const SHOWN_VERSIONS: u32 = 50;

/// Puts the reader's workspace, repositories and reach before the query's own parameters.
fn for_reader(reader: &Principal, mut query: Statement) -> Statement {
    let repositories = reader.repositories_as(Role::Viewer);
    let first = [param(&reader.workspace), param(&repositories), param(&reader.reach())];
    query.params.splice(..0, first);
    query
}

fn sees_repository(column: &str) -> String {
    format!("(?2 IS NULL OR {column} IN (SELECT value FROM json_each(?2)))")
}

/// SQL for the versions, called `v`, of the skill `item` that the reader sees. What an agent wrote
/// may quote anything that its session read.
fn seen_versions() -> String {
    format!(
        "skill_versions AS v WHERE v.skill_id = item.id
         AND (v.written_for IS NULL OR {})
         AND (v.state = 'approved' OR v.session_id IS NULL
              OR (SELECT {} FROM sessions AS origin WHERE origin.id = v.session_id))",
        sees_repository("v.written_for"),
        sees_session("origin", "?3"),
    )
}

/// Selects a [`SkillSummary`] of each skill that the reader sees, as `skill`.
/// The `+` has a list walked from its newest row. By an index, every row would be worked out first.
fn summaries(condition: &str) -> String {
    let versions = seen_versions();
    let is_held = format!(
        "iif(item.repository_id IS NULL,
             EXISTS (SELECT 1 FROM repositories AS place CROSS JOIN skill_files AS file
                     WHERE place.workspace_id = ?1 AND file.repository_id = place.id
                       AND file.name = item.name AND {}),
             EXISTS (SELECT 1 FROM skill_files AS file
                     WHERE file.repository_id = item.repository_id AND file.name = item.name))",
        covers("place.id"),
    );
    format!(
        "SELECT * FROM (
             SELECT item.number, item.id, item.name, item.repository_id, item.digest, item.retired,
                 item.created_at,
                 (SELECT name FROM repositories WHERE id = item.repository_id) AS repository_name,
                 coalesce(item.description, (SELECT v.description FROM {versions}
                                             ORDER BY v.version DESC LIMIT 1)) AS description,
                 (SELECT count(*) FROM {versions} AND v.state = 'proposed') AS waiting,
                 CASE WHEN item.description IS NULL THEN iif(
                          EXISTS (SELECT 1 FROM {versions} AND v.state = 'proposed'),
                          'proposed', 'rejected')
                      WHEN {is_held} THEN iif(item.retired IS NULL, 'in_force', 'retiring')
                      WHEN item.retired IS NULL AND item.digest IS NOT NULL THEN 'approved'
                      ELSE 'retired' END AS status
             FROM skills AS item
             WHERE +item.workspace_id = ?1 AND ({condition})
               AND iif(item.repository_id IS NULL, ?2 IS NOT '[]', {})
         ) AS skill WHERE description IS NOT NULL",
        sees_repository("item.repository_id"),
    )
}

pub async fn list(
    app: App,
    caller: Caller,
    Query(query): Query<SkillQuery>,
) -> Result<Json<SkillPage>> {
    let reader = caller.may(Action::Read)?;
    let repository = app.repository_filter(&reader, query.repository).await?;
    let limit = page::limit(query.limit)?;
    let select = summaries(&format!(
        "(?4 IS NULL OR {}) AND (?5 IS NULL OR item.number < ?5)",
        covers("?4")
    ));
    let select = format!(
        "{select} AND coalesce(status = ?6, true) AND coalesce((waiting > 0) = ?7, true)
         ORDER BY number DESC LIMIT ?8"
    );
    let query = sql!(select, repository, query.cursor, query.status, query.waiting, limit + 1);
    let (skills, next) = page::read(&app, for_reader(&reader, query), limit).await?;
    Ok(Json(SkillPage { skills, next }))
}

pub async fn get(app: App, caller: Caller, Path(id): Path) -> Result<Json<SkillDetail>> {
    detail(&app, &caller.may(Action::Read)?, &id).await.map(Json)
}

/// The skill, if `member` sees it and may do `action` wherever it applies.
pub(super) async fn find(
    app: &App,
    member: &Principal,
    action: Action<'_>,
    id: &str,
) -> Result<SkillSummary> {
    let query = for_reader(member, sql!(summaries("item.id = ?4"), id));
    let skill: SkillSummary = app.first(query).await?.ok_or(Error::NotFound("skill"))?;
    match &skill.repository_id {
        Some(repository) => member.may_in(action, repository)?,
        None => member.may_everywhere(action)?,
    }
    Ok(skill)
}

pub(super) async fn detail(app: &App, reader: &Principal, id: &str) -> Result<SkillDetail> {
    let places = format!(
        "SELECT place.id AS repository_id, place.name AS repository_name, file.digest,
                sent.session_id, sessions.status AS session_status,
                sessions.summary AS session_summary, nullif(pulls.seen ->> 'url', '') AS pull_url,
                pulls.seen ->> 'note' AS pull_note
         FROM skills AS item
         JOIN repositories AS place ON place.workspace_id = ?1
         LEFT JOIN skill_files AS file ON file.repository_id = place.id AND file.name = item.name
         LEFT JOIN skill_publications AS sent
             ON sent.skill_id = item.id AND sent.repository_id = place.id
         LEFT JOIN sessions ON sessions.id = sent.session_id
         LEFT JOIN pulls ON pulls.session_id = sent.session_id
         WHERE item.id = ?4 AND {} AND {} ORDER BY place.name",
        covers("place.id"),
        sees_repository("place.id"),
    );
    let summary = find(app, reader, Action::Read, id).await?;
    let places = app.all(for_reader(reader, sql!(places, id))).await?;
    Ok(SkillDetail {
        versions: versions(app, reader, &summary, None).await?,
        measurements: measurements::of(app, &summary.name, &places).await?,
        repositories: places,
        summary,
    })
}

/// The version with this digest, if the reader sees it.
pub(super) async fn version(
    app: &App,
    reader: &Principal,
    skill: &SkillSummary,
    digest: &str,
) -> Result<SkillVersion> {
    let found = versions(app, reader, skill, Some(digest.trim())).await?.pop();
    found.ok_or(Error::NotFound("version of this skill. Name one by its `digest`"))
}

async fn versions(
    app: &App,
    reader: &Principal,
    skill: &SkillSummary,
    digest: Option<&str>,
) -> Result<Vec<SkillVersion>> {
    let select = format!(
        r#"SELECT v.version, v.digest, v.description, v.body, '' AS file, v.state, v.proposed_at,
               v.decided_at, v.by_agent AS "by_agent:bool",
               (SELECT id FROM sessions AS origin WHERE id = v.session_id AND {}) AS session_id,
               (SELECT name FROM principals WHERE id = v.proposed_by) AS proposed_by,
               (SELECT name FROM principals WHERE id = v.decided_by) AS decided_by,
               v.written_for IS NOT item.repository_id OR v.state != 'approved' AND EXISTS (
                   SELECT 1 FROM sessions AS origin
                   JOIN session_repositories AS used ON used.session_number = origin.number
                   WHERE origin.id = v.session_id
                     AND (origin.confidential OR used.repository_id IS NOT item.repository_id)
               ) AS "restricted:bool"
           FROM skills AS item, {} AND item.id = ?4 AND coalesce(v.digest = ?5, true)
           ORDER BY v.digest IS item.digest DESC, v.version DESC LIMIT ?6"#,
        sees_session("origin", "?3"),
        seen_versions(),
    );
    let query = for_reader(reader, sql!(select, skill.id, digest, SHOWN_VERSIONS));
    let mut versions: Vec<SkillVersion> = app.all(query).await?;
    versions.sort_by_key(|it| std::cmp::Reverse(it.version));
    for it in &mut versions {
        let (description, body) = (it.description.clone(), it.body.clone());
        it.file = SkillText { name: skill.name.clone(), description, body }.file();
    }
    Ok(versions)
}
