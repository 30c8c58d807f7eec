//! What runners and forges tell of a rollout's repositories.

use reflex_schema::{
    Check, EventBody, Evidence, Lesson, MAX_STATEMENT_CHARS, Match, RuleVersions, Standing,
    Timestamp,
};

use super::authors::AUTHORS;
use super::{counts, turns};
use crate::access::hash;
use crate::db::{list, sql};
use crate::metrics::Account;
use crate::ports::Statement;
use crate::{App, Result, text};

const MAX_MATCHES: usize = 20;

/// What a runner's events mean for rollouts. These join the events' own batch.
pub async fn record(app: &App, by: &Account<'_>, events: &[EventBody]) -> Result<Vec<Statement>> {
    let mut statements = Vec::new();
    for event in events {
        match event.evidence() {
            [Evidence::RuleFile { commit, rule, eval }] => {
                let lesson = Lesson { rule: (**rule).clone(), eval: eval.clone() };
                statements.extend(pin(app, by, commit, &lesson).await?);
            }
            [Evidence::Standing(standing), Evidence::Matches { matches, .. }] => {
                statements.extend(stand(by, standing, matches));
            }
            [Evidence::Standing(standing)] => statements.extend(stand(by, standing, &[])),
            _ => {}
        }
    }
    Ok(statements)
}

/// The first reading counts, and has the rule previewed. Its authors are those of the text that was read.
async fn pin(app: &App, by: &Account<'_>, commit: &str, lesson: &Lesson) -> Result<[Statement; 2]> {
    const UNREAD: &str = "read_by = ?1 AND rule = ?2 AND stage = 'proposed' AND lesson IS NULL";
    let preview = format!(
        "UPDATE rollout_targets SET due = 1 WHERE rollout_id = (SELECT id FROM rollouts WHERE {UNREAD})"
    );
    let save = format!(
        "UPDATE rollouts AS item
         SET lesson = ?3, statement = ?4, commit_id = ?5, runs_commands = ?6, authors = {AUTHORS}
         WHERE {UNREAD}"
    );
    let (rule, stored) = (&lesson.rule, app.store(by.workspace, lesson).await?);
    let statement = text::shorten(&rule.statement, MAX_STATEMENT_CHARS);
    let runs_commands = rule.checks.iter().any(|check| matches!(check, Check::Command { .. }));
    Ok([
        sql!(preview, by.session, rule.id),
        sql!(
            save,
            by.session,
            rule.id,
            stored,
            statement,
            text::shorten(commit, 64),
            runs_commands
        ),
    ])
}

fn stand(by: &Account, standing: &Standing, matches: &[Match]) -> Vec<Statement> {
    let shown = matches.iter().take(MAX_MATCHES).map(|it| Match {
        path: text::shorten(&it.path, 1000),
        code: text::shorten(&it.code, 200),
        ..*it
    });
    let mut statements = Vec::from_iter(counts::follow(by.session, standing.holds, by.at));
    statements.push(sql!(
        "UPDATE rollout_targets SET standing = ?2, matches = ?3, looked_at = ?4 WHERE session_id = ?1",
        by.session,
        list(&Standing { commit: text::shorten(&standing.commit, 64), ..*standing }),
        list(&Vec::from_iter(shown)),
        by.at,
    ));
    statements
}

/// Has a repository looked at again if any job finds that a promoted rule's file has changed there.
/// These follow [`crate::rules::reconcile`], which notes whether a newer job has reported.
pub fn reconcile(
    by: &Account,
    repository: &str,
    in_force: &RuleVersions,
    lease: &str,
) -> [Statement; 2] {
    let in_force = list(in_force);
    // A twin has an id of its own, so any change of the rules may be to it.
    let notice = sql!(
        "UPDATE rollout_targets AS target
         SET digest = found.digest, due = due OR found.is_live AND session_id IS NOT ?4
         FROM (SELECT own.number, stage IN ('warn', 'block') AS is_live,
                      iif(standing ->> 'holds' = 'twin', ?5,
                          (SELECT value FROM json_each(?3) WHERE key = rule)) AS digest
               FROM rollout_targets AS own JOIN rollouts ON rollouts.id = rollout_id
               WHERE repository_id = ?1) AS found
         WHERE found.number = target.number AND target.digest IS NOT found.digest
           AND (SELECT rules_read_by FROM repositories WHERE id = ?1)
               = (SELECT number FROM jobs WHERE lease = ?2)",
        repository,
        lease,
        in_force,
        by.session,
        hash(&in_force),
    );
    [notice, turns::ask_if_due(by.workspace, by.at)]
}

/// Has a session's repository looked at again, once for each `cause` that its pull request gives.
pub fn notice(workspace: &str, session: &str, cause: &str, at: Timestamp) -> Vec<Statement> {
    let mark = "UPDATE rollout_targets SET due = 1, noticed = ?2
                WHERE session_id = ?1 AND noticed IS NOT ?2";
    vec![sql!(mark, session, cause), turns::ask_if_due(workspace, at)]
}

/// Whether a session's last turn, with no other on its way, found nothing left to merge.
pub async fn lacks_nothing(app: &App, session: &str) -> Result<bool> {
    app.any(sql!(
        "SELECT 1 FROM rollout_targets JOIN sessions ON sessions.id = session_id
         WHERE session_id = ?1 AND status = 'completed' AND NOT due AND standing ->> 'lacks' IS NULL",
        session,
    ))
    .await
}
