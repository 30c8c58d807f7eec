//! From a repository that is due to a runner's turn there. One effect serves a whole workspace.

use reflex_schema::{
    Exemption, Level, NewSession, Role, RolloutGoal, RolloutOrder, RolloutStage, SessionKind, Task,
    Timestamp,
};
use serde::Deserialize;

use super::exemptions;
use crate::access::restrict;
use crate::db::{decode, sql};
use crate::outbox::{self, Again, Attempt, Effect};
use crate::payload::Payload;
use crate::ports::Statement;
use crate::{App, Result, sessions};

/// Keeps one attempt within a Worker's allowance of queries.
const PER_ATTEMPT: usize = 4;
/// Jobs are taken in order, so people's sessions wait behind no more than these.
const MAX_AT_ONCE: u32 = 10;
/// A repository that is further behind than this is taken to have a rule of its own.
const MAX_EARLIER: u32 = 10;

pub(super) fn ask(workspace: &str, at: Timestamp) -> Statement {
    Effect::Rollouts.latest(workspace, &format!("rollouts/{workspace}"), at)
}

pub fn ask_if_due(workspace: &str, at: Timestamp) -> Statement {
    outbox::coalesced(sql!(ask_in("?1"), workspace, at))
}

/// For when a session has ended, which may make room for the next.
pub fn ask_after(session: &str, at: Timestamp) -> Statement {
    let workspace =
        "(SELECT workspace_id FROM sessions WHERE id = ?1 AND kind IN ('rollout', 'read'))";
    outbox::coalesced(sql!(ask_in(workspace), session, at))
}

fn ask_in(workspace: &str) -> String {
    format!(
        "SELECT workspace_id, 'rollouts/' || workspace_id, json_object('kind', 'rollouts'), ?2
         FROM rollout_targets WHERE due AND workspace_id = {workspace} LIMIT 1"
    )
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
    let workspace = &attempt.workspace;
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
    let due: Vec<Due> = app.all(due).await?;
    for target in &due {
        target.queue(app, attempt).await?;
    }
    match due.len() {
        PER_ATTEMPT => Ok(Some(app.now())),
        _ => exemptions::next_lapse(app, workspace).await,
    }
}

impl Due {
    async fn queue(&self, app: &App, attempt: &Attempt) -> Result<()> {
        let itself = app.itself(&attempt.workspace);
        let taken = |session: &str| {
            let take = "UPDATE rollout_targets SET due = 0, session_id = ?2 WHERE number = ?1";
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
            /// Whether a later rollout of the rule has the repository.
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
                      EXISTS (SELECT 1 FROM rollouts AS later
                              JOIN rollout_targets AS same ON same.rollout_id = later.id
                              WHERE same.repository_id = target.repository_id AND later.rule = item.rule
                                AND later.promoted_at > item.promoted_at) AS "is_taken_over:bool",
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
        let exempt = format!(
            "{} WHERE (exemptions.rule, repository_id) =
                      (SELECT item.rule, target.repository_id FROM {OWN} WHERE session_id = ?2)
             ORDER BY exemptions.number",
            exemptions::SELECT,
        );
        let approvers = "SELECT level, name FROM rollout_targets JOIN rollout_approvals USING (rollout_id)
                         JOIN principals ON principals.id = member_id WHERE session_id = ?1 ORDER BY at";
        let queries = [
            sql!(wanted, session),
            sql!(earlier, session, MAX_EARLIER),
            sql!(exempt, self.now(), session),
            sql!(approvers, session),
        ];
        let [wanted, versions, exempt, approvers] = self.each(queries).await?;
        let Some(wanted) = decode::<Wanted>(wanted)?.pop() else { return Ok(None) };
        let goal = match wanted.stage {
            RolloutStage::Warn | RolloutStage::Block if wanted.needs_leave => RolloutGoal::Preview,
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
        Ok(Some(RolloutOrder {
            goal,
            lesson: self.load(&wanted.lesson).await?,
            earlier,
            exemptions: decode::<Exemption>(exempt)?,
            account: account.join(" "),
        }))
    }
}
