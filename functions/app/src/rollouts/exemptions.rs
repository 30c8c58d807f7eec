//! Recorded exceptions to an organization-wide rule. Each has a giver, a reason and an end.

use axum::Json;
use globset::Glob;
use http::StatusCode;
use reflex_schema::{MAX_STATEMENT_CHARS, NewExemption, RolloutDetail, Timestamp};
use serde::Deserialize;

use super::{IS_OPEN, Rollout, policy, read, turns};
use crate::access::{Action, Caller, Principal};
use crate::db::{list, sql};
use crate::ports::Statement;
use crate::web::{Input, Path};
use crate::{App, DAY_MS, Error, Result, text};

const MAX_DAYS: i64 = 366;
const MAX_PATHS: usize = 20;
/// Of one rule in one repository, at a time.
const MAX_OPEN: u32 = 20;
const LAPSED_PER_ATTEMPT: u32 = 20;

/// What an [`reflex_schema::Exemption`] is read from. `?1` is the time.
pub(super) const SELECT: &str = r#"
    SELECT exemptions.id, repository_id, repositories.name AS repository_name, paths AS "paths:json",
           reason, giver.name AS granted_by, granted_at, until, revoker.name AS revoked_by,
           coalesce(ended_at, iif(until <= ?1, until, NULL)) AS ended_at
    FROM exemptions JOIN repositories ON repositories.id = repository_id
    JOIN principals AS giver ON giver.id = exemptions.granted_by
    LEFT JOIN principals AS revoker ON revoker.id = exemptions.revoked_by"#;

/// SQL: whether an exemption is from the rollout whose id is `rollout`. One that was granted under a
/// proposal is from that alone. Once that is promoted, it is from every version of its source's rule.
pub(super) fn is_from(rollout: &str) -> String {
    format!(
        "exemptions.rule = (SELECT rule FROM rollouts WHERE id = {rollout}) AND (
             granted_under = {rollout}
             OR (SELECT source_id FROM rollouts WHERE id = granted_under AND promoted_at IS NOT NULL)
                IS (SELECT source_id FROM rollouts WHERE id = {rollout}))"
    )
}

/// SQL: whether all of `target` is exempt from the rollout `item`, at the time in the parameter `now`.
pub(super) fn covers_all(now: &str) -> String {
    format!(
        "EXISTS (SELECT 1 FROM exemptions
                 WHERE {} AND repository_id = target.repository_id
                   AND paths = '[]' AND ended_at IS NULL AND until > {now})",
        is_from("item.id"),
    )
}

pub async fn grant(
    app: App,
    caller: Caller,
    Path(id): Path,
    Input(new): Input<NewExemption>,
) -> Result<(StatusCode, Json<RolloutDetail>)> {
    let (member, rollout) = governing(&app, caller, &id).await?;
    rollout.check_open()?;
    let place = rollout.target(&app, &member, &new.repository).await?;
    let (reason, paths) = (text::line("reason", &new.reason, MAX_STATEMENT_CHARS)?, paths(&new)?);
    let now = app.now();
    if new.until <= now || new.until > now + MAX_DAYS * DAY_MS {
        return Err(Error::Invalid(format!(
            "`until` must be within the next {MAX_DAYS} days, in milliseconds since 1970."
        )));
    }
    let has_room = format!(
        "(SELECT count(*) FROM exemptions WHERE {} AND repository_id = ?2 AND ended_at IS NULL) < ?3",
        is_from("?1"),
    );
    let has_room = sql!(has_room, rollout.id, place.id, MAX_OPEN);
    let exemption = app.new_id("exemption");
    let day =
        jiff::Timestamp::from_millisecond(new.until).unwrap_or_default().strftime("%F").to_string();
    let detail = format!("{} until {day}: {reason}", extent(&place.name, &paths));
    let statements = vec![
        sql!(
            "INSERT INTO exemptions (id, workspace_id, repository_id, rule, paths, reason,
                                     granted_by, granted_at, until, granted_under)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)",
            exemption,
            member.workspace,
            place.id,
            rollout.rule,
            list(&paths),
            reason,
            member.id,
            now,
            new.until,
            rollout.id,
        ),
        mark_due(&exemption),
        turns::ask(&member.workspace, now),
        app.audit(&member, "exemption.granted", &rollout.rule, &detail),
    ];
    if !app.batch_if(has_room, statements).await? {
        let message =
            format!("{} has {MAX_OPEN} exemptions from it. Revoke one first.", place.name);
        return Err(Error::Conflict(message));
    }
    app.wake_outbox();
    Ok((StatusCode::CREATED, Json(read::detail(&app, &member, &id).await?)))
}

pub async fn revoke(
    app: App,
    caller: Caller,
    Path((id, exemption)): Path<(String, String)>,
) -> Result<Json<RolloutDetail>> {
    let (member, rollout) = governing(&app, caller, &id).await?;
    let query = format!("{OPEN} AND {} AND exemptions.id = ?3", is_from("?2"));
    let open: Option<Open> =
        app.first(sql!(query, member.workspace, rollout.id, exemption)).await?;
    let open = open.ok_or(Error::NotFound("exemption in force"))?;
    let mut statements = Vec::from(open.end(&app, &member, "exemption.revoked"));
    statements.push(sql!(
        "UPDATE exemptions SET revoked_by = ?2 WHERE id = ?1",
        open.id,
        member.id
    ));
    statements.push(turns::ask(&member.workspace, app.now()));
    let is_open = sql!("(SELECT ended_at FROM exemptions WHERE id = ?1) IS NULL", open.id);
    app.batch_if(is_open, statements).await?;
    app.wake_outbox();
    read::detail(&app, &member, &id).await.map(Json)
}

/// Those that were granted under a proposal go with it.
pub(super) fn drop_with(proposal: &str, at: Timestamp) -> Statement {
    let end = "UPDATE exemptions SET ended_at = min(until, ?2)
               WHERE granted_under = ?1 AND ended_at IS NULL";
    sql!(end, proposal, at)
}

/// What ends those whose time is up.
pub(super) async fn lapse(app: &App, workspace: &str) -> Result<Vec<Statement>> {
    let query = format!("{OPEN} AND until <= ?2 LIMIT ?3");
    let lapsed: Vec<Open> = app.all(sql!(query, workspace, app.now(), LAPSED_PER_ATTEMPT)).await?;
    let itself = app.itself(workspace);
    Ok(lapsed.iter().flat_map(|it| it.end(app, &itself, "exemption.expired")).collect())
}

pub(super) async fn next_lapse(app: &App, workspace: &str) -> Result<Option<Timestamp>> {
    let next: Option<Open> =
        app.first(sql!(format!("{OPEN} ORDER BY until LIMIT 1"), workspace)).await?;
    Ok(next.map(|it| it.until))
}

const OPEN: &str = r#"
    SELECT exemptions.id, rule, name, paths AS "paths:json", until
    FROM exemptions JOIN repositories ON repositories.id = repository_id
    WHERE exemptions.workspace_id = ?1 AND ended_at IS NULL"#;

#[derive(Deserialize)]
struct Open {
    id: String,
    rule: String,
    name: String,
    paths: Vec<String>,
    until: Timestamp,
}

impl Open {
    fn end(&self, app: &App, by: &Principal, action: &'static str) -> [Statement; 3] {
        let end = "UPDATE exemptions SET ended_at = min(until, ?2) WHERE id = ?1";
        [
            sql!(end, self.id, app.now()),
            mark_due(&self.id),
            app.audit(by, action, &self.rule, &extent(&self.name, &self.paths)),
        ]
    }
}

/// A repository does not exempt itself: that takes the role that approves.
async fn governing(app: &App, caller: Caller, id: &str) -> Result<(Principal, Rollout)> {
    let member = caller.may(Action::DecideOnRollouts)?;
    let rollout = Rollout::find(app, &member, id).await?;
    member
        .may_everywhere(Action::GovernRollouts(policy::of(app, &member.workspace).await?.role))?;
    Ok((member, rollout))
}

fn paths(new: &NewExemption) -> Result<Vec<String>> {
    if new.paths.len() > MAX_PATHS {
        return Err(Error::Invalid(format!(
            "Give at most {MAX_PATHS} `paths`. A glob covers many."
        )));
    }
    let tidy = |path: &String| {
        let path = text::line("paths", path, 500)?;
        if path.starts_with('!') || path.contains('\\') || Glob::new(path).is_err() {
            return Err(Error::Invalid(format!(
                "`paths` takes globs like src/legacy or **/*.gen.py. {path:?} is not one."
            )));
        }
        Ok(path.to_owned())
    };
    new.paths.iter().map(tidy).collect()
}

fn extent(repository: &str, paths: &[String]) -> String {
    match paths {
        [] => format!("All of {repository}"),
        _ => format!("{} in {repository}", paths.join(", ")),
    }
}

fn mark_due(exemption: &str) -> Statement {
    let mark = format!(
        "UPDATE rollout_targets SET due = 1 WHERE number IN (
             SELECT target.number FROM exemptions JOIN rollout_targets AS target USING (repository_id)
             JOIN rollouts AS item ON item.id = target.rollout_id
             WHERE exemptions.id = ?1 AND item.lesson IS NOT NULL AND {IS_OPEN} AND {})",
        is_from("item.id"),
    );
    sql!(mark, exemption)
}
