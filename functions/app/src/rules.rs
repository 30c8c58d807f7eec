//! The index of approved rules and their evals.

use axum::Json;
use reflex_schema::{
    Lesson, Published, RuleDetail, RulePage, RuleQuery, RuleStatus, RuleSummary, RuleVersions,
    Timestamp,
};
use serde::Deserialize;

use crate::access::{Action, Caller, Principal};
use crate::db::{decode, only, sql};
use crate::page::Page;
use crate::payload::Payload;
use crate::ports::Statement;
use crate::web::{Path, Query};
use crate::{App, Error, Result};

/// What a [`RuleSummary`] is read from.
const SELECT: &str = r#"
    SELECT item.number, item.id, statement, level, status, eval_cases, repository_id, session_id,
           branch, commit_id AS "commit", approved_at, repositories.name AS repository_name,
           principals.name AS approved_by,
           (SELECT url FROM lesson_pulls
            WHERE repository_id = item.repository_id AND branch = item.branch) AS pull_url,
           (SELECT coalesce(sum(count), 0) FROM rule_catches
            WHERE repository_id = item.repository_id AND rule = item.id) AS catches,
           (SELECT count(*) FROM sessions
            WHERE repository_id = item.repository_id AND rule = item.id AND kind = 'learn'
              AND status NOT IN ('failed', 'cancelled', 'rejected')) AS false_alarms
    FROM rules AS item
    JOIN repositories ON repositories.id = repository_id
    JOIN principals ON principals.id = approved_by"#;

pub async fn list(
    app: App,
    caller: Caller,
    Query(query): Query<RuleQuery>,
) -> Result<Json<RulePage>> {
    find(&app, &caller.may(Action::Read)?, query).await.map(Json)
}

pub async fn find(app: &App, reader: &Principal, query: RuleQuery) -> Result<RulePage> {
    let repository = app.repository_filter(reader, query.repository).await?;
    let (rules, next) = Page::of(SELECT, &reader.workspace)
        .in_repositories(reader, "item.repository_id")
        .filter("item.repository_id = ?", repository)
        .filter("item.status = ?", query.status)
        .read(app, query.cursor, query.limit)
        .await?;
    Ok(RulePage { rules, next })
}

pub async fn get(
    app: App,
    caller: Caller,
    Path((repository, id)): Path<(String, String)>,
) -> Result<Json<RuleDetail>> {
    #[derive(Deserialize)]
    struct Stored {
        lesson: Payload,
        origin_id: String,
    }

    let reader = caller.may(Action::Read)?;
    let repository = app.repository_for(&reader, Action::Read, &repository).await?.id;
    let find = |select: &str| {
        sql!(format!("{select} WHERE item.repository_id = ?1 AND item.id = ?2"), repository, id)
    };
    let [summary, stored] =
        app.each([find(SELECT), find("SELECT lesson, origin_id FROM rules AS item")]).await?;
    let summary: RuleSummary = decode(summary)?.pop().ok_or(Error::NotFound("rule"))?;
    let stored: Stored = only(stored)?;
    let Lesson { rule, eval } = app.load(&stored.lesson).await?;
    let origin = app.session(&reader.workspace, &stored.origin_id).await?;
    Ok(Json(RuleDetail { summary, rule, eval, origin }))
}

/// The branch that holds a rule which is approved and not yet merged.
pub async fn unmerged_branch(app: &App, repository: &str, rule: &str) -> Result<Option<String>> {
    #[derive(Deserialize)]
    struct Unmerged {
        branch: String,
    }

    let query = sql!(
        "SELECT branch FROM rules WHERE repository_id = ?1 AND id = ?2 AND status = 'approved'",
        repository,
        rule,
    );
    Ok(app.first(query).await?.map(|rule: Unmerged| rule.branch))
}

/// Who approved some lessons, and where they were published.
pub struct Approval<'a> {
    pub workspace: &'a str,
    pub repository: &'a str,
    pub session: &'a str,
    /// Whether the session proved the lessons, rather than reworded or retired them.
    pub proved: bool,
    /// Whether nobody has approved them yet, so that the merge will.
    pub proposed: bool,
    pub by: &'a str,
    pub at: Timestamp,
    pub published: &'a Published,
    pub in_force: Option<&'a RuleVersions>,
}

/// Records a lesson as approved and not yet merged, in place of any earlier version.
pub async fn index(app: &App, approval: &Approval<'_>, lesson: &Lesson) -> Result<Statement> {
    let stored = app.store(approval.workspace, lesson).await?;
    let status = match (&lesson.rule.retired, approval.proposed) {
        (Some(_), _) => RuleStatus::Retiring,
        (None, true) => RuleStatus::Proposed,
        (None, false) => RuleStatus::Approved,
    };
    Ok(sql!(
        "INSERT OR REPLACE INTO rules (workspace_id, repository_id, id, statement, level, status,
             eval_cases, branch, commit_id, approved_by, approved_at, lesson, replaces,
             session_id, origin_id)
         SELECT ?1, ?2, ?3, ?4, ?5, ?14, ?6, ?8, ?9, ?10, ?11, ?12, ?13,
                iif(?15, ?7, coalesce(earlier.session_id, ?7)), coalesce(earlier.origin_id, ?7)
         FROM (SELECT 1) LEFT JOIN rules AS earlier ON repository_id = ?2 AND id = ?3",
        approval.workspace,
        approval.repository,
        lesson.rule.id,
        lesson.rule.statement,
        lesson.rule.level,
        lesson.eval.cases.len(),
        approval.session,
        approval.published.branch,
        approval.published.commit,
        approval.by,
        approval.at,
        stored,
        approval.in_force.and_then(|versions| versions.get(&lesson.rule.id)),
        status,
        approval.proved,
    ))
}

/// Points the rules that wait on `earlier` at the branch that builds on it, so that nobody is sent
/// to merge a rule as it was before its revision.
pub fn follow(approval: &Approval, earlier: &str) -> Statement {
    sql!(
        "UPDATE rules SET branch = ?3, commit_id = ?4
         WHERE repository_id = ?1 AND branch = ?2 AND status = 'approved'",
        approval.repository,
        earlier,
        approval.published.branch,
        approval.published.commit,
    )
}

const KEPT: &str =
    "workspace_id, repository_id, id, statement, level, status, eval_cases, session_id,
    origin_id, branch, commit_id, approved_by, approved_at, lesson, replaces";

/// Keeps the row of a rule in force that is about to be indexed anew, for [`turn_down`].
pub fn keep_in_force(repository: &str, rule: &str) -> Statement {
    let keep = format!(
        "INSERT OR REPLACE INTO replaced_rules ({KEPT}) SELECT {KEPT} FROM rules
         WHERE repository_id = ?1 AND id = ?2 AND status = 'merged'"
    );
    sql!(keep, repository, rule)
}

/// Rejects the unmerged rules for which `condition` holds, in which `value` is `?2`. A revision or
/// a retirement gives way to the rule as it is in force.
pub fn turn_down(repository: &str, condition: &str, value: &str) -> [Statement; 3] {
    let unmerged = format!(
        "repository_id = ?1 AND status IN ('proposed', 'approved', 'retiring') AND {condition}"
    );
    let restore = format!(
        "INSERT OR IGNORE INTO rules ({KEPT}) SELECT {KEPT} FROM replaced_rules WHERE repository_id = ?1"
    );
    [
        sql!(
            format!("DELETE FROM rules WHERE {unmerged} AND replaces IS NOT NULL"),
            repository,
            value
        ),
        sql!(format!("UPDATE rules SET status = 'rejected' WHERE {unmerged}"), repository, value),
        sql!(restore, repository),
    ]
}

/// Brings a repository's statuses in line with the rules that its default branch holds, unless a
/// later job than the one under `lease` has read them. A revision is merged once the version that
/// it replaces has changed.
pub fn reconcile(repository: &str, in_force: &RuleVersions, lease: &str) -> Result<[Statement; 3]> {
    const JOB: &str = "(SELECT number FROM jobs WHERE lease = ?2)";
    let in_force = serde_json::to_string(in_force)?;
    let here = format!(
        "repository_id = (SELECT id FROM repositories WHERE id = ?1 AND rules_read_by = {JOB})"
    );
    let read =
        format!("UPDATE repositories SET rules_read_by = max(rules_read_by, {JOB}) WHERE id = ?1");
    let merged = format!(
        "UPDATE rules SET status = iif(status = 'merged', 'removed', 'merged')
         WHERE {here} AND status != 'retiring'
           AND (status = 'merged') != (id IN (SELECT key FROM json_each(?3))
               AND (replaces IS NULL OR replaces NOT IN (SELECT value FROM json_each(?3))))"
    );
    let retired = format!(
        "UPDATE rules SET status = 'removed', replaces = NULL
         WHERE {here} AND status = 'retiring' AND id NOT IN (SELECT key FROM json_each(?3))"
    );
    Ok([
        sql!(read, repository, lease),
        sql!(merged, repository, lease, in_force),
        sql!(retired, repository, lease, in_force),
    ])
}
