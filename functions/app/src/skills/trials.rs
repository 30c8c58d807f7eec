//! Counting runs: which skills each had, which it read, and how it ended.

use axum::Json;
use reflex_schema::{EventBody, Evidence, HoldOut, OfferedSkill, Replayed, is_skill_name};
use serde_json::json;

use crate::access::{Action, Caller};
use crate::db::{list, sql};
use crate::metrics::spending::TOKENS;
use crate::metrics::{Account, repository_called};
use crate::ports::Statement;
use crate::web::{Input, Path};
use crate::{App, DAY_MS, Result, text};

/// Models and code change, so older runs say little.
pub(super) const KEPT_MS: i64 = 180 * DAY_MS;
const MAX_SKILLS: usize = 200;
/// Far above what a run uses, and exact in SQL.
const MAX_AMOUNT: u64 = 1 << 50;

pub async fn set_hold_out(
    app: App,
    caller: Caller,
    Path(repository): Path,
    Input(hold_out): Input<HoldOut>,
) -> Result<Json<HoldOut>> {
    let member = caller.may(Action::DecideOnSkills)?;
    let repository = app.repository_for(&member, Action::DecideOnSkills, &repository).await?;
    let set = "UPDATE repositories SET holds_out_skills = ?2 WHERE id = ?1";
    let detail = if hold_out.on { "On" } else { "Off" };
    let audit = app.audit(&member, "hold_out.set", &repository.name, detail);
    app.batch(vec![sql!(set, repository.id, hold_out.on), audit]).await?;
    Ok(Json(hold_out))
}

pub(super) fn record(account: &Account, events: &[EventBody]) -> Vec<Statement> {
    let (mut statements, mut read) = (Vec::new(), Vec::new());
    for event in events {
        match event {
            EventBody::SkillsOffered { repository, skills, by_chance } => {
                statements.push(offered(account, repository, skills, *by_chance));
                statements.push(forget_old(account));
            }
            EventBody::ToolStarted { tool, subject, .. } => read.extend(read_by(tool, subject)),
            EventBody::PhaseFinished(report) => {
                statements.extend(report.evidence.iter().filter_map(|evidence| match evidence {
                    Evidence::Replayed(attempt) => Some(replayed(account, attempt)),
                    Evidence::Delivery(delivery) => Some(sql!(
                        "UPDATE branches SET base = ?2 WHERE session_id = ?1 AND base IS NULL",
                        account.session,
                        text::shorten(&delivery.base, 64),
                    )),
                    _ => None,
                }));
            }
            _ => {}
        }
    }
    if !read.is_empty() {
        statements.extend(mark_read(account, &list(&read)));
    }
    statements
}

/// The names that a call may read a skill by. Codex and Claude Code read the skill's file.
fn read_by<'a>(tool: &str, subject: &'a str) -> Vec<&'a str> {
    let names: Vec<_> = match tool {
        // With several repositories, the repository's name comes first.
        "read_skill" => subject.split('/').take(2).collect(),
        "read_file" | "shell" => {
            subject.split("/skills/").skip(1).filter_map(|rest| rest.split('/').next()).collect()
        }
        _ => Vec::new(),
    };
    names.into_iter().filter(|name| is_skill_name(name)).collect()
}

fn mark_read(account: &Account, names: &str) -> [Statement; 2] {
    [
        sql!(
            "UPDATE skill_trials SET was_read = 1
             WHERE session_id = ?1 AND name IN (SELECT value FROM json_each(?2))",
            account.session,
            names,
        ),
        sql!(
            "UPDATE skill_files SET read_at = ?3
             WHERE name IN (SELECT value FROM json_each(?2)) AND repository_id IN (
                 SELECT used.repository_id
                 FROM sessions JOIN session_repositories AS used ON session_number = number
                 WHERE id = ?1 AND kind != 'replay')",
            account.session,
            names,
            account.at,
        ),
    ]
}

/// A Build counts once for a skill, however often a runner starts it again.
fn offered(
    account: &Account,
    repository: &str,
    skills: &[OfferedSkill],
    by_chance: bool,
) -> Statement {
    let skills = skills.iter().filter(|it| is_skill_name(&it.name)).take(MAX_SKILLS);
    let rows = skills.map(|it| json!([it.name, text::shorten(&it.digest, 64), it.given]));
    let insert = format!(
        "INSERT OR IGNORE INTO skill_trials
             (workspace_id, session_id, repository_id, name, digest, given, design, at)
         SELECT workspace_id, ?1, {}, value ->> 0, value ->> 1, value ->> 2, ?4, ?5
         FROM sessions, json_each(?3) WHERE sessions.id = ?1 AND kind = 'build' AND NOT EXISTS (
             SELECT 1 FROM skill_trials WHERE session_id = ?1 AND name = value ->> 0)",
        repository_called("?2"),
    );
    let design = if by_chance { "hold_out" } else { "plain" };
    sql!(insert, account.session, repository, list(&Vec::from_iter(rows)), design, account.at)
}

fn forget_old(account: &Account) -> Statement {
    sql!(
        "DELETE FROM skill_trials WHERE at < ?2
           AND (repository_id, name) IN (SELECT repository_id, name FROM skill_trials
                                         WHERE session_id = ?1)",
        account.session,
        account.at - KEPT_MS,
    )
}

fn replayed(account: &Account, attempt: &Replayed) -> Statement {
    let nano_usd = attempt.usd.map(|usd| ((usd * 1e9).round() as u64).min(MAX_AMOUNT));
    sql!(
        "INSERT OR REPLACE INTO skill_trials (workspace_id, session_id, repository_id, name, digest,
             given, design, at, succeeded, tokens, turns, duration_ms, nano_usd)
         SELECT workspace_id, id, repository_id, ?2, ?3, ?4, 'replay', ?5, ?6, ?7, ?8, ?9, ?10
         FROM sessions WHERE id = ?1 AND kind = 'replay'",
        account.session,
        text::shorten(&attempt.skill.name, 64),
        text::shorten(&attempt.skill.digest, 64),
        attempt.skill.given,
        account.at,
        attempt.succeeded,
        attempt.tokens.min(MAX_AMOUNT),
        attempt.turns,
        attempt.duration_ms.min(MAX_AMOUNT),
        nano_usd,
    )
}

/// Notes how a Build stood when it first ended, whatever ended it. It succeeded if it delivered
/// and none of its branches is a draft.
pub fn conclude(session: &str) -> Statement {
    let update = format!(
        "UPDATE skill_trials SET
             succeeded = (SELECT coalesce(NOT max(draft), 0) FROM branches WHERE session_id = ?1),
             (tokens, turns, duration_ms, nano_usd) = (
                 SELECT coalesce(sum({TOKENS}), 0), coalesce(sum(used.turns), 0),
                        coalesce(sum(used.duration_ms), 0),
                        iif(sum(unpriced_turns) = 0, sum(used.nano_usd), NULL)
                 FROM spending AS used WHERE used.session_id = ?1)
         WHERE session_id = ?1 AND succeeded IS NULL"
    );
    sql!(update, session)
}
