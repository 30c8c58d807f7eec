//! Rollouts as one reader sees them. Matches, counts and exemptions are those of the repositories
//! that they see.

use axum::Json;
use reflex_schema::{Role, RolloutDetail, RolloutMatches, RolloutPage, RolloutQuery};
use serde::Deserialize;

use super::decision::Ballot;
use super::{NO_TARGET, Rollout, STAGE, counts, exemptions, is_among, is_visible, policy, seen_by};
use crate::access::{Action, Caller, Principal};
use crate::db::{decode, only, sql};
use crate::payload::Payload;
use crate::web::{Path, Query};
use crate::{App, Result, page};

/// What a [`reflex_schema::RolloutSummary`] is read from. `?1` is the workspace, and `?2` holds [`seen_by`].
/// The `+` has a list walked from its newest row. By an index, every row would be summed first.
fn summaries() -> String {
    let prevented = counts::prevented();
    let targets = format!(
        "FROM rollout_targets AS target WHERE rollout_id = item.id AND {}",
        is_among("target.repository_id", "?2"),
    );
    format!(
        r#"SELECT item.number, item.id, rule, statement, {STAGE} AS stage, proposed_at,
                  everywhere AS "everywhere:bool", runs_commands AS "runs_commands:bool",
                  (SELECT name FROM principals WHERE id = item.proposed_by) AS proposed_by,
                  (SELECT json_object('id', id, 'name', name) FROM repositories
                   WHERE id = item.source_id AND {}) AS "source:json",
                  (SELECT count(*) {targets}) AS repositories,
                  (SELECT count(*) {targets} AND standing ->> 'holds' IN ('warn', 'block')) AS in_force,
                  (SELECT coalesce(sum({prevented}), 0) {targets}) AS prevented
           FROM rollouts AS item WHERE +item.workspace_id = ?1 AND {}"#,
        is_among("item.source_id", "?2"),
        is_visible("?2"),
    )
}

pub async fn list(
    app: App,
    caller: Caller,
    Query(query): Query<RolloutQuery>,
) -> Result<Json<RolloutPage>> {
    let reader = caller.may(Action::Read)?;
    let (limit, waits) = (page::limit(query.limit)?, query.waits_for_me == Some(true));
    let approves = waits && {
        let least = policy::of(&app, &reader.workspace).await?.role;
        reader.may_everywhere(Action::GovernRollouts(least)).is_ok()
    };
    let select = format!(
        "{} AND (?3 IS NULL OR {STAGE} = ?3) AND (?4 IS NULL OR rule = ?4)
            AND (?5 IS NULL OR item.number < ?5)
            AND (NOT ?6 OR ?7 NOT IN (SELECT value FROM json_each(authors)) AND (
                ?8 AND item.stage = 'proposed' AND lesson IS NOT NULL AND NOT EXISTS (
                    SELECT 1 FROM rollout_approvals WHERE rollout_id = item.id AND member_id = ?7)
                OR ?8 AND item.stage = 'warn' AND (
                    SELECT min(member_id != ?7) FROM rollout_approvals
                    WHERE rollout_id = item.id AND level = 'block')
                OR runs_commands AND item.stage IN ('warn', 'block') AND EXISTS (
                    SELECT 1 FROM rollout_targets AS target
                    WHERE rollout_id = item.id AND accepted_by IS NULL AND {} AND NOT {})))
         ORDER BY item.number DESC LIMIT ?11",
        summaries(),
        is_among("target.repository_id", "?9"),
        exemptions::covers_all("?10"),
    );
    let select = sql!(
        select,
        reader.workspace,
        seen_by(&reader),
        query.stage,
        query.rule,
        query.cursor,
        waits,
        reader.id,
        approves,
        reader.repositories_as(Role::Maintainer),
        app.now(),
        limit + 1,
    );
    let (rollouts, next) = page::read(&app, select, limit).await?;
    Ok(Json(RolloutPage { rollouts, next }))
}

pub async fn get(app: App, caller: Caller, Path(id): Path) -> Result<Json<RolloutDetail>> {
    detail(&app, &caller.may(Action::Read)?, &id).await.map(Json)
}

pub(super) async fn detail(app: &App, reader: &Principal, id: &str) -> Result<RolloutDetail> {
    #[derive(Deserialize)]
    struct Stored {
        lesson: Option<Payload>,
        commit_id: Option<String>,
        note: Option<String>,
    }

    let rollout = Rollout::find(app, reader, id).await?;
    let ballot = Ballot::of(app, &reader.workspace, &rollout).await?;
    let (seen, now) = (seen_by(reader), app.now());
    let stored =
        "SELECT lesson, commit_id, coalesce(ended, iif(lesson IS NULL, summary, NULL)) AS note
                  FROM rollouts LEFT JOIN sessions ON sessions.id = read_by WHERE rollouts.id = ?1";
    let authors = r#"SELECT principals.id, name, principals.id = proposed_by AS "proposed:bool"
                     FROM rollouts, json_each(authors) JOIN principals ON principals.id = value
                     WHERE rollouts.id = ?1 AND value != ?2 ORDER BY name"#;
    let prevented = counts::prevented();
    let targets = format!(
        r#"SELECT target.repository_id, place.name AS repository_name, standing AS "standing:json",
                  looked_at, due OR status IN ('queued', 'running') AS "is_looking:bool",
                  iif(status IN ('failed', 'cancelled'), coalesce(summary, 'Cancelled'), NULL) AS problem,
                  {} AS "is_exempt:bool", {prevented} AS prevented, branches.session_id, branch,
                  (SELECT name FROM principals WHERE id = target.accepted_by) AS accepted_by,
                  (SELECT json_object('url', seen ->> 'url', 'is_open', json(iif(is_open, 'true', 'false')))
                   FROM pulls WHERE session_id = target.session_id AND pulls.number IS NOT NULL) AS "pull:json"
           FROM rollout_targets AS target JOIN rollouts AS item ON item.id = rollout_id
           JOIN repositories AS place ON place.id = target.repository_id
           LEFT JOIN sessions ON sessions.id = target.session_id
           LEFT JOIN branches ON branches.session_id = target.session_id
           WHERE rollout_id = ?1 AND {} ORDER BY place.name"#,
        exemptions::covers_all("?3"),
        is_among("target.repository_id", "?2"),
    );
    let exempt = format!(
        "{} WHERE {} AND {} AND repository_id IN (
             SELECT repository_id FROM rollout_targets WHERE rollout_id = ?2)
         ORDER BY exemptions.number DESC",
        exemptions::SELECT,
        exemptions::is_from("?2"),
        is_among("repository_id", "?3"),
    );
    let queries = [
        sql!(format!("{} AND item.id = ?3", summaries()), reader.workspace, seen, id),
        sql!(stored, id),
        sql!(authors, id, app.itself(&reader.workspace).id),
        sql!(targets, id, seen, now),
        sql!(exempt, now, id, seen),
    ];
    let [summary, stored, authors, targets, exempt] = app.each(queries).await?;
    let Stored { lesson, commit_id, note } = only(stored)?;
    Ok(RolloutDetail {
        summary: only(summary)?,
        lesson: app.load_optional(lesson.as_ref()).await?,
        commit: commit_id,
        note,
        objection: ballot.admit(reader, &rollout).err().map(|why| why.to_string()),
        policy: ballot.policy,
        next_level: ballot.next_level,
        approvals: ballot.approvals,
        authors: decode(authors)?,
        targets: decode(targets)?,
        exemptions: decode(exempt)?,
    })
}

pub async fn matches(
    app: App,
    caller: Caller,
    Path((id, repository)): Path<(String, String)>,
) -> Result<Json<RolloutMatches>> {
    let reader = caller.may(Action::Read)?;
    let place = app.repository_for(&reader, Action::Read, &repository).await?;
    let rollout = Rollout::find(&app, &reader, &id).await?;
    let query = r#"SELECT matches AS "matches:json", coalesce(standing ->> 'matches', 0) AS total
                   FROM rollout_targets WHERE rollout_id = ?1 AND repository_id = ?2"#;
    app.first(sql!(query, rollout.id, place.id)).await?.map(Json).ok_or(NO_TARGET)
}
