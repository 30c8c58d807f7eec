//! The index of approved rules and their evals.

use axum::Json;
use reflex_schema::{
    Lesson, Published, RuleDetail, RulePage, RuleQuery, RuleSummary, RuleVersions, Timestamp,
};
use serde::Deserialize;

use crate::access::{Action, Caller};
use crate::db::sql;
use crate::payload::Payload;
use crate::ports::Statement;
use crate::web::{Path, Query};
use crate::{App, Error, Result};

/// What a [`RuleSummary`] is read from.
const SELECT: &str = "
    SELECT item.number, item.id, statement, level, status, eval_cases, repository_id, session_id,
           branch, commit_id AS \"commit\", approved_at, repositories.name AS repository_name,
           principals.name AS approved_by
    FROM rules AS item
    JOIN repositories ON repositories.id = repository_id
    JOIN principals ON principals.id = approved_by";

pub async fn list(
    app: App,
    caller: Caller,
    Query(query): Query<RuleQuery>,
) -> Result<Json<RulePage>> {
    let (rules, next) = app.page(SELECT, &caller.may(Action::Read)?.workspace, query).await?;
    Ok(Json(RulePage { rules, next }))
}

pub async fn get(
    app: App,
    caller: Caller,
    Path((repository, id)): Path<(String, String)>,
) -> Result<Json<RuleDetail>> {
    #[derive(Deserialize)]
    struct Stored {
        #[serde(flatten)]
        summary: RuleSummary,
        lesson: Payload,
    }

    let repository = app.repository(&caller.may(Action::Read)?.workspace, &repository).await?;
    let query = format!(
        "SELECT shown.*, lesson FROM rules JOIN ({SELECT}) AS shown USING (number)
         WHERE rules.repository_id = ?1 AND rules.id = ?2"
    );
    let stored: Stored =
        app.first(sql!(query, repository.id, id)).await?.ok_or(Error::NotFound("rule"))?;
    let Lesson { rule, eval } = app.load(&stored.lesson).await?;
    Ok(Json(RuleDetail { summary: stored.summary, rule, eval }))
}

/// Who approved some lessons, and where they were published.
pub struct Approval<'a> {
    pub workspace: &'a str,
    pub repository: &'a str,
    pub session: &'a str,
    pub by: &'a str,
    pub at: Timestamp,
    pub published: &'a Published,
    pub in_force: Option<&'a RuleVersions>,
}

/// Records a lesson as approved and not yet merged, in place of any earlier version.
pub async fn index(app: &App, approval: &Approval<'_>, lesson: &Lesson) -> Result<Statement> {
    let stored = app.store(approval.workspace, lesson).await?;
    Ok(sql!(
        "INSERT OR REPLACE INTO rules (workspace_id, repository_id, id, statement, level, status,
             eval_cases, session_id, branch, commit_id, approved_by, approved_at, lesson, replaces)
         VALUES (?1, ?2, ?3, ?4, ?5, 'approved', ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13)",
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
    ))
}

/// Brings a repository's statuses in line with the rules that its default branch holds.
/// A revision is merged once the version that it replaces has changed.
pub fn reconcile(repository: &str, in_force: &RuleVersions) -> Result<Statement> {
    Ok(sql!(
        "UPDATE rules SET status = iif(status = 'merged', 'removed', 'merged')
         WHERE repository_id = ?1
           AND (status = 'merged') != (id IN (SELECT key FROM json_each(?2))
               AND (replaces IS NULL OR replaces NOT IN (SELECT value FROM json_each(?2))))",
        repository,
        serde_json::to_string(in_force)?,
    ))
}
