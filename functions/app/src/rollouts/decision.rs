//! Approving a rollout, ending it, and a repository's own say in it.

use axum::Json;
use reflex_schema::{
    Level, MAX_STATEMENT_CHARS, Role, RolloutApproval, RolloutDecision, RolloutDetail,
    RolloutPolicy, RolloutStage,
};
use serde::Deserialize;

use super::{Rollout, counts, exemptions, is_among, policy, proposal, read, turns};
use crate::access::{Action, Caller, Principal};
use crate::db::{decode, list, only, sql};
use crate::ports::Statement;
use crate::web::{Input, Path};
use crate::{App, Error, Result, text};

const IS_AUTHOR: Error = Error::Forbidden(
    "Whoever proposed a rollout, or taught or revised its rule, may not approve it. Ask someone else.",
);

pub async fn decide(
    app: App,
    caller: Caller,
    Path(id): Path,
    Input(decision): Input<RolloutDecision>,
) -> Result<Json<RolloutDetail>> {
    let member = &caller.may(Action::DecideOnRollouts)?;
    // Another decision can come between reading and writing, and change what this one means.
    loop {
        let rollout = &Rollout::find(&app, member, &id).await?;
        let ballot = &Ballot::of(&app, &member.workspace, rollout).await?;
        let deciding = Deciding { app: &app, member, rollout, ballot };
        let mut statements = match &decision {
            RolloutDecision::Approve { level } => deciding.approve(*level)?,
            RolloutDecision::End { reason } => deciding.end(reason)?,
            RolloutDecision::Join { repository } => deciding.join(repository).await?,
            RolloutDecision::Accept { repository } => deciding.accept(repository).await?,
            RolloutDecision::Refresh { repository } => {
                deciding.refresh(repository.as_deref()).await?
            }
        };
        statements.push(turns::ask_if_due(&member.workspace, app.now()));
        if app.batch_if(ballot.is_unchanged(&id), statements).await? {
            app.wake_outbox();
            return read::detail(&app, member, &id).await.map(Json);
        }
    }
}

/// SQL: all that a decision on the rollout `item` was weighed against, as one value.
const VERSION: &str = "json_array(item.stage,
    (SELECT rollout_policy FROM workspaces WHERE id = item.workspace_id),
    (SELECT count(*) FROM rollout_approvals WHERE rollout_id = item.id),
    (SELECT count(*) FROM rollouts
     WHERE workspace_id = item.workspace_id AND rule = item.rule AND promoted_at IS NOT NULL))";

/// How far a rollout is from its next level.
pub(super) struct Ballot {
    pub policy: RolloutPolicy,
    pub approvals: Vec<RolloutApproval>,
    pub next_level: Option<Level>,
    facts: Facts,
}

#[derive(Deserialize)]
struct Facts {
    version: String,
    stage: String,
    /// The repositories that are neither previewed nor exempt.
    unpreviewed: u32,
    /// Whether another repository's rule of this id is rolled out.
    is_taken: bool,
}

impl Ballot {
    pub async fn of(app: &App, workspace: &str, rollout: &Rollout) -> Result<Self> {
        let facts = format!(
            r#"SELECT '' || {VERSION} AS version, stage,
                      (SELECT count(*) FROM rollout_targets AS target
                       WHERE rollout_id = item.id AND standing IS NULL AND NOT {}) AS unpreviewed,
                      EXISTS (SELECT 1 FROM rollouts
                              WHERE workspace_id = item.workspace_id AND rule = item.rule
                                AND source_id != item.source_id AND stage IN ('warn', 'block'))
                          AS "is_taken:bool"
               FROM rollouts AS item WHERE id = ?1"#,
            exemptions::covers_all("?2"),
        );
        let approvals = sql!(
            r#"SELECT level, member_id, name, at,
                      removed_at IS NULL AND role IN ('admin', coalesce(rollout_policy ->> 'role', ?2))
                          AS "counts:bool"
               FROM rollout_approvals JOIN principals ON principals.id = member_id
               JOIN workspaces ON workspaces.id = principals.workspace_id
               WHERE rollout_id = ?1 ORDER BY at"#,
            rollout.id,
            RolloutPolicy::default().role,
        );
        let queries = [sql!(facts, rollout.id, app.now()), policy::query(workspace), approvals];
        let [facts, policy, approvals] = app.each(queries).await?;
        let (facts, policy, approvals) =
            (only::<Facts>(facts)?, policy::read(policy)?, decode(approvals)?);
        let next_level = match (rollout.stage, &*facts.stage) {
            (RolloutStage::Proposed, "proposed") => Some(Level::Warn),
            (RolloutStage::Warn, "warn") => Some(Level::Block),
            _ => None,
        };
        Ok(Self { policy, approvals, next_level, facts })
    }

    fn is_unchanged(&self, rollout: &str) -> Statement {
        let same = format!("(SELECT {VERSION} FROM rollouts AS item WHERE id = ?1) = ?2");
        sql!(same, rollout, self.facts.version)
    }

    /// The level that `member` may approve.
    pub fn admit(&self, member: &Principal, rollout: &Rollout) -> Result<Level> {
        let conflict = |message: &str| Err(Error::Conflict(message.into()));
        member.may_everywhere(Action::GovernRollouts(self.policy.role))?;
        if rollout.authors.contains(&member.id) {
            return Err(IS_AUTHOR);
        }
        rollout.check_open()?;
        let level = match (self.next_level, rollout.stage) {
            (Some(level), _) => level,
            (None, RolloutStage::Block) => return conflict("It is approved to block already."),
            (None, _) => return conflict("A runner has yet to read the rule. Wait for that."),
        };
        match (level, self.facts.unpreviewed) {
            (Level::Warn, _) if self.facts.is_taken => Err(proposal::id_taken(&rollout.rule)),
            (Level::Warn, left @ 1..) => conflict(&format!(
                "It has no preview yet in {left} of its repositories. Wait for those, or exempt \
                 one that cannot be read."
            )),
            _ => Ok(level),
        }
    }
}

struct Deciding<'a> {
    app: &'a App,
    member: &'a Principal,
    rollout: &'a Rollout,
    ballot: &'a Ballot,
}

impl Deciding<'_> {
    fn approve(&self, level: Level) -> Result<Vec<Statement>> {
        let (Self { member, rollout: Rollout { id, rule, .. }, ballot, .. }, now) =
            (self, self.app.now());
        match (ballot.admit(member, self.rollout)?, level) {
            (Level::Warn, Level::Block) => {
                return Err(Error::Conflict("It must be approved to `warn` first.".into()));
            }
            (Level::Block, Level::Warn) => {
                return Err(Error::Conflict("It is approved to warn already.".into()));
            }
            _ => {}
        }
        let verb = if level == Level::Warn { "to warn" } else { "to block" };
        let given = Vec::from_iter(ballot.approvals.iter().filter(|it| it.level == level));
        let mut statements = Vec::new();
        if given.iter().all(|it| it.member_id != member.id) {
            let add = "INSERT INTO rollout_approvals VALUES (?1, ?2, ?3, ?4, ?5)";
            statements.push(sql!(add, id, level, member.id, member.workspace, now));
            statements.push(self.audit("rollout.approved", verb));
        }
        let others = given.iter().filter(|it| it.counts && it.member_id != member.id).count();
        if others + 1 < ballot.policy.approvals as usize {
            return Ok(statements);
        }
        if level == Level::Warn {
            // Earlier rollouts take back what they still offer in this one's repositories.
            let hand_over = "UPDATE rollout_targets SET due = 1
                WHERE repository_id IN (SELECT repository_id FROM rollout_targets WHERE rollout_id = ?1)
                  AND rollout_id IN (
                      SELECT id FROM rollouts WHERE rule = ?2 AND stage IN ('warn', 'block', 'ended'))";
            let replace = "UPDATE rollouts SET stage = 'replaced'
                           WHERE workspace_id = ?1 AND rule = ?2 AND stage IN ('warn', 'block')";
            statements.push(proposal::inherit(id, now));
            statements.extend(counts::take_over(id, now));
            statements.extend([sql!(hand_over, id, rule), sql!(replace, member.workspace, rule)]);
        }
        let advance =
            "UPDATE rollouts SET stage = ?2, promoted_at = coalesce(promoted_at, ?3) WHERE id = ?1";
        statements.extend([
            sql!(advance, id, level, now),
            sql!("UPDATE rollout_targets SET due = 1 WHERE rollout_id = ?1", id),
            self.audit("rollout.promoted", verb),
        ]);
        Ok(statements)
    }

    fn end(&self, reason: &str) -> Result<Vec<Statement>> {
        let Self { member, rollout, ballot, .. } = self;
        let (stage, action) = match &*ballot.facts.stage {
            "proposed" => (RolloutStage::Rejected, "rollout.rejected"),
            "warn" | "block" => (RolloutStage::Ended, "rollout.ended"),
            _ => return Err(Error::Conflict("This rollout is over already.".into())),
        };
        let withdraws = stage == RolloutStage::Rejected && rollout.proposed_by == member.id;
        if !withdraws {
            member.may_everywhere(Action::GovernRollouts(ballot.policy.role))?;
        }
        let reason = text::line("reason", reason, MAX_STATEMENT_CHARS)?;
        let (id, note) = (&rollout.id, format!("Ended by {}: {reason}", member.name));
        let (retires, now) = (stage == RolloutStage::Ended, self.app.now());
        Ok(vec![
            sql!("UPDATE rollouts SET stage = ?2, ended = ?3 WHERE id = ?1", id, stage, note),
            sql!("UPDATE rollout_targets SET due = ?2 WHERE rollout_id = ?1", id, retires),
            if retires { counts::end(id, now) } else { exemptions::drop_with(id, now) },
            self.audit(action, reason),
        ])
    }

    async fn join(&self, repository: &str) -> Result<Vec<Statement>> {
        let Self { app, member, rollout, .. } = self;
        let place = app.repository_for(member, Action::DecideOnRollouts, repository).await?;
        rollout.check_open()?;
        if place.id == rollout.source_id {
            return Err(proposal::is_source());
        }
        Ok(vec![
            proposal::enrol(&rollout.id, Some(&list(&[&place.id])), app.now()),
            self.audit("rollout.joined", &place.name),
        ])
    }

    async fn accept(&self, repository: &str) -> Result<Vec<Statement>> {
        let Self { app, member, rollout, .. } = self;
        let place = rollout.target(app, member, repository).await?;
        rollout.check_open()?;
        if rollout.authors.contains(&member.id) {
            return Err(IS_AUTHOR);
        } else if !rollout.runs_commands {
            return Err(Error::Conflict("This rule runs no command, so it needs no leave.".into()));
        }
        let accept = "UPDATE rollout_targets SET accepted_by = ?3, due = 1
                      WHERE rollout_id = ?1 AND repository_id = ?2";
        // An ended rollout of the rule takes back the retirement that it offers there.
        let hand_over = "UPDATE rollout_targets SET due = 1 WHERE repository_id = ?2
            AND rollout_id IN (SELECT id FROM rollouts WHERE rule = ?1 AND stage = 'ended')";
        Ok(vec![
            sql!(accept, rollout.id, place.id, member.id),
            sql!(hand_over, rollout.rule, place.id),
            self.audit("rollout.accepted", &place.name),
        ])
    }

    async fn refresh(&self, repository: Option<&str>) -> Result<Vec<Statement>> {
        let Self { app, member, rollout, .. } = self;
        let places = match repository {
            Some(named) => Some(list(&[rollout.target(app, member, named).await?.id])),
            None => member.repositories_as(Role::Maintainer),
        };
        match rollout.stage {
            RolloutStage::Reading => return Ok(Vec::new()),
            RolloutStage::Ended => {}
            _ => rollout.check_open()?,
        }
        let again = format!(
            "UPDATE rollout_targets SET due = 1 WHERE rollout_id = ?1 AND {} AND (
                 ?3 OR (SELECT status FROM sessions WHERE id = session_id) IN ('failed', 'cancelled'))",
            is_among("repository_id", "?2"),
        );
        Ok(vec![sql!(again, rollout.id, places, repository.is_some())])
    }

    fn audit(&self, action: &'static str, detail: &str) -> Statement {
        let Rollout { id, rule, .. } = self.rollout;
        self.app.audit(self.member, action, rule, &format!("{id}: {detail}"))
    }
}
