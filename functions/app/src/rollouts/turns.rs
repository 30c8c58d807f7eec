//! From a repository that is due to a runner's turn there. One effect serves a whole workspace.

use reflex_schema::{
    Exemption, Level, NewSession, Role, RolloutGoal, RolloutOrder, RolloutStage, SessionKind, Task,
    Timestamp,
};
use serde::Deserialize;

use super::exemptions;
use crate::access::restrict;
use crate::db::{decode, only, sql};
use crate::outbox::{self, Again, Attempt, Effect};
use crate::payload::Payload;
use crate::ports::Statement;
use crate::{App, DAY_MS, Result, sessions};

/// Keeps one attempt within a Worker's allowance of queries.
const PER_ATTEMPT: usize = 4;
/// Jobs are taken in order, so people's sessions wait behind no more than these.
const MAX_AT_ONCE: u32 = 10;
/// A repository that is further behind than this is taken to have a rule of its own.
const MAX_EARLIER: u32 = 10;

/// SQL: the targets in the workspace `?1` whose last turn of a promoted rollout did not finish, and
/// when each is tried again. The wait starts at `?2`, and doubles up to `?3`.
const FAILED: &str = "
    SELECT target.number, sessions.updated_at + min(?2 << min(retries, 20), ?3) AS retry_at
    FROM sessions JOIN rollout_targets AS target ON target.session_id = sessions.id
    JOIN rollouts AS item ON item.id = target.rollout_id
    WHERE sessions.workspace_id = ?1 AND sessions.status IN ('failed', 'cancelled')
      AND NOT due AND promoted_at IS NOT NULL";

pub(super) fn ask(workspace: &str, at: Timestamp) -> Statement {
    Effect::Rollouts.latest(workspace, &format!("rollouts/{workspace}"), at)
}

const ASK: &str =
    "SELECT workspace_id, 'rollouts/' || workspace_id, json_object('kind', 'rollouts'), ?2";

pub fn ask_if_due(workspace: &str, at: Timestamp) -> Statement {
    let ask = format!("{ASK} FROM rollout_targets WHERE due AND workspace_id = ?1 LIMIT 1");
    outbox::coalesced(sql!(ask, workspace, at))
}

/// For when a session has ended, which may make room for the next, or call for another try.
pub fn ask_after(session: &str, at: Timestamp) -> Statement {
    let ask = format!(
        "{ASK} FROM sessions WHERE id = ?1 AND kind IN ('rollout', 'read') AND (
             kind = 'rollout' AND status != 'completed'
             OR EXISTS (SELECT 1 FROM rollout_targets WHERE due AND workspace_id = sessions.workspace_id))"
    );
    outbox::coalesced(sql!(ask, session, at))
}

#[derive(Deserialize)]
struct Due {
    number: i64,
    repository_id: String,
    session_id: Option<String>,
    rule: String,
    is_promoted: bool,
}

pub async fn start(app: &App, attempt: &Attempt) -> Result<Again> {
    #[derive(Deserialize)]
    struct Next {
        retry_at: Option<Timestamp>,
    }

    let (workspace, first_wait) = (&attempt.workspace, i64::from(app.config.lease_seconds) * 1000);
    let lapsed = exemptions::lapse(app, workspace).await?;
    if !lapsed.is_empty() {
        app.batch([vec![attempt.is_held()], lapsed].concat()).await?;
    }
    let due = sql!(
        r#"SELECT target.number, target.repository_id, session_id, item.rule,
                  promoted_at IS NOT NULL AS "is_promoted:bool"
           FROM rollout_targets AS target JOIN rollouts AS item ON item.id = rollout_id
           LEFT JOIN sessions ON sessions.id = session_id
           WHERE target.workspace_id = ?1 AND due AND coalesce(status, '') NOT IN ('queued', 'running')
           ORDER BY target.number
           LIMIT max(0, min(?2, ?3 - (
               SELECT count(*) FROM jobs JOIN sessions ON sessions.id = jobs.session_id
               WHERE state IN ('queued', 'leased') AND jobs.workspace_id = ?1 AND kind = 'rollout')))"#,
        workspace,
        PER_ATTEMPT,
        MAX_AT_ONCE,
    );
    let retry = format!(
        "UPDATE rollout_targets SET due = 1
         WHERE number IN (SELECT number FROM ({FAILED}) WHERE retry_at <= ?4)"
    );
    let retry = sql!(retry, workspace, first_wait, DAY_MS, app.now());
    let next = format!("SELECT min(retry_at) AS retry_at FROM ({FAILED})");
    let [_, next, due] = app.each([retry, sql!(next, workspace, first_wait, DAY_MS), due]).await?;
    let (next, due) = (only::<Next>(next)?, decode::<Due>(due)?);
    for target in &due {
        target.queue(app, attempt).await?;
    }
    match due.len() {
        PER_ATTEMPT => Ok(Some(app.now())),
        _ => {
            Ok(exemptions::next_lapse(app, workspace).await?.into_iter().chain(next.retry_at).min())
        }
    }
}

impl Due {
    async fn queue(&self, app: &App, attempt: &Attempt) -> Result<()> {
        let itself = app.itself(&attempt.workspace);
        let taken = |session: &str| {
            let take = "UPDATE rollout_targets SET due = 0, session_id = ?2, retries = iif(
                    (SELECT status FROM sessions WHERE id = ?2) IN ('failed', 'cancelled'), retries + 1, 0)
                WHERE number = ?1";
            let mut statements = vec![attempt.is_held(), sql!(take, self.number, session)];
            // Matches tell what a rule looks for, so a preview is for the rollout's page alone.
            statements.extend(match self.is_promoted {
                false => {
                    [restrict(session, Role::Admin), sessions::unlist(session, "Preview of a rule")]
                }
                true => [
                    sql!(
                        "UPDATE sessions SET clearance = 'viewer', title = ?2 WHERE id = ?1",
                        session,
                        format!("Roll out {}", self.rule),
                    ),
                    sessions::enlist(session),
                ],
            });
            statements
        };
        let Some(session) = &self.session_id else {
            let new = NewSession::on(&self.repository_id, Task::RollOut {});
            return sessions::start(app, &itself, new, taken).await.map(drop);
        };
        // A retry may have queued it meanwhile. It then stays due, for when that has ended.
        let is_idle = sql!(
            "(SELECT status FROM sessions WHERE id = ?1) NOT IN ('queued', 'running')",
            session
        );
        let statements = [taken(session), app.enqueue(session, &itself.id, None, None)?].concat();
        if app.batch_if(is_idle, statements).await? {
            app.wake_all(&attempt.workspace, session).await;
        }
        Ok(())
    }
}

impl App {
    /// What a session's turn is to do. It is no part of the task, so a turn that has waited or is
    /// retried never acts on a decision that has since been changed.
    pub(crate) async fn rollout_order(
        &self,
        session: &str,
        kind: SessionKind,
    ) -> Result<Option<RolloutOrder>> {
        #[derive(Deserialize)]
        struct Wanted {
            stage: RolloutStage,
            lesson: Payload,
            needs_leave: bool,
            /// Whether it replaces a version that the repository was to have.
            replaces: bool,
            /// Whether a later rollout of the rule has the repository, and any leave that it needs.
            is_taken_over: bool,
            proposed_by: String,
            accepted_by: Option<String>,
            ended: Option<String>,
        }
        #[derive(Deserialize)]
        struct Earlier {
            lesson: Payload,
        }
        #[derive(Deserialize)]
        struct Approver {
            level: Level,
            name: String,
        }

        if kind != SessionKind::Rollout {
            return Ok(None);
        }
        const OWN: &str =
            "rollout_targets AS target JOIN rollouts AS item ON item.id = target.rollout_id";
        let wanted = format!(
            r#"SELECT stage, lesson, ended, runs_commands AND accepted_by IS NULL AS "needs_leave:bool",
                      (SELECT older.stage FROM rollouts AS older
                       JOIN rollout_targets AS same ON same.rollout_id = older.id
                       WHERE same.repository_id = target.repository_id AND older.rule = item.rule
                         AND older.promoted_at < item.promoted_at
                         AND (older.stage = 'ended' OR NOT older.runs_commands
                              OR same.accepted_by IS NOT NULL)
                       ORDER BY older.promoted_at DESC LIMIT 1) IS 'replaced' AS "replaces:bool",
                      EXISTS (SELECT 1 FROM rollouts AS later
                              JOIN rollout_targets AS same ON same.rollout_id = later.id
                              WHERE same.repository_id = target.repository_id AND later.rule = item.rule
                                AND later.promoted_at > item.promoted_at
                                AND (NOT later.runs_commands OR same.accepted_by IS NOT NULL)) AS "is_taken_over:bool",
                      (SELECT name FROM principals WHERE id = item.proposed_by) AS proposed_by,
                      (SELECT name FROM principals WHERE id = target.accepted_by) AS accepted_by
               FROM {OWN} WHERE session_id = ?1"#
        );
        let earlier = format!(
            "SELECT other.lesson FROM {OWN} JOIN rollouts AS other
                 ON other.workspace_id = item.workspace_id AND other.rule = item.rule
             WHERE session_id = ?1 AND other.id != item.id AND other.promoted_at IS NOT NULL
             ORDER BY other.promoted_at DESC LIMIT ?2"
        );
        let is_own =
            exemptions::is_from("(SELECT rollout_id FROM rollout_targets WHERE session_id = ?2)");
        let exempt = |condition: &str| {
            let query = format!(
                "{} WHERE {condition} AND (exemptions.rule, repository_id) =
                          (SELECT item.rule, target.repository_id FROM {OWN} WHERE session_id = ?2)
                 ORDER BY exemptions.number",
                exemptions::SELECT,
            );
            sql!(query, self.now(), session)
        };
        let approvers = "SELECT level, name FROM rollout_targets JOIN rollout_approvals USING (rollout_id)
                         JOIN principals ON principals.id = member_id WHERE session_id = ?1 ORDER BY at";
        let queries = [
            sql!(wanted, session),
            sql!(earlier, session, MAX_EARLIER),
            exempt(&is_own),
            exempt(&format!("NOT ({is_own})")),
            sql!(approvers, session),
        ];
        let [wanted, versions, own, others, approvers] = self.each(queries).await?;
        let Some(wanted) = decode::<Wanted>(wanted)?.pop() else { return Ok(None) };
        let without_leave = if wanted.replaces { RolloutGoal::Keep } else { RolloutGoal::Preview };
        let goal = match wanted.stage {
            RolloutStage::Warn | RolloutStage::Block if wanted.needs_leave => without_leave,
            RolloutStage::Warn => RolloutGoal::Warn,
            RolloutStage::Block => RolloutGoal::Block,
            RolloutStage::Ended if wanted.is_taken_over => RolloutGoal::Leave,
            RolloutStage::Ended => RolloutGoal::Retire,
            RolloutStage::Replaced => RolloutGoal::Leave,
            _ => RolloutGoal::Preview,
        };
        let mut earlier = Vec::new();
        for Earlier { lesson } in decode(versions)? {
            earlier.push(self.load(&lesson).await?);
        }
        // Other rollouts' exemptions do not hold, but they explain paths that an earlier version has.
        let void = |it: Exemption| Exemption { ended_at: Some(it.granted_at), ..it };
        let mut exemptions = decode::<Exemption>(own)?;
        exemptions.extend(decode::<Exemption>(others)?.into_iter().map(void));

        let approvers: Vec<Approver> = decode(approvers)?;
        let approved = |level, verb: &str| {
            let names = approvers.iter().filter(|it| it.level == level).map(|it| &*it.name);
            format!("Approved to {verb} by {}.", Vec::from_iter(names).join(", "))
        };
        let mut account =
            vec![format!("Proposed by {}.", wanted.proposed_by), approved(Level::Warn, "warn")];
        account.extend((goal == RolloutGoal::Block).then(|| approved(Level::Block, "block")));
        account.extend(wanted.accepted_by.map(|name| format!("Accepted here by {name}.")));
        account.extend(wanted.ended);
        if goal == RolloutGoal::Keep {
            account = vec!["The earlier version stays until the new one is accepted here.".into()];
        }
        Ok(Some(RolloutOrder {
            goal,
            lesson: self.load(&wanted.lesson).await?,
            earlier,
            exemptions,
            account: account.join(" "),
        }))
    }
}
