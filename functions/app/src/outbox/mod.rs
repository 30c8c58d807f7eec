//! Effects outside the database. Each is written in the same batch as its cause, and is then tried
//! until it has happened. An attempt can end at any point, so an effect looks before it acts.

pub mod admin;
mod drain;
pub mod inbox;

use reflex_schema::Timestamp;
use serde::{Deserialize, Serialize};

use crate::db::{list, sql};
use crate::ports::Statement;
use crate::{App, Result, forge, rollouts, schedules, skills, slack, threads};
pub use drain::Attempt;

/// These are stored, so a variant keeps its name and its fields.
#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Effect {
    /// Brings a thread's status message up to date.
    Status {
        thread: i64,
    },
    /// Says something once in a thread.
    Reply {
        place: threads::Place,
        text: String,
    },
    Mention(Box<forge::Mention>),
    /// Opens a session's pull request, and watches it.
    Pull {
        session: String,
        repository: String,
    },
    /// Something that a person did in Slack.
    Slack(Box<slack::Incoming>),
    SlackNotice(slack::Notice),
    /// Files a bug that a QA session has reproduced, unless the forge has it.
    Issue {
        session: String,
        repository: String,
        issue: reflex_schema::NewIssue,
    },
    /// Has GitHub send the webhooks again that did not arrive.
    Redeliver,
    /// Starts the session of a schedule that is due.
    Schedule {
        id: String,
    },
    /// Looks for what webhooks have missed: in one repository, or else in each.
    Sweep {
        repository: Option<String>,
    },
    Unheard(Box<forge::Unheard>),
    /// Looks at anyone's pull request.
    Head(forge::Conversation),
    Verdict(Box<forge::Verdict>),
    Amended(Box<forge::Amended>),
    /// Posts a pull request's reviews, and keeps their comments current.
    Review {
        repository: String,
        pull: i64,
    },
    /// Keeps a repository's pull request of lessons.
    Lessons {
        repository: String,
    },
    /// Starts a turn in each repository that a rollout has news for, and ends exemptions.
    Rollouts,
    /// Sends the last decision on a skill to its repositories.
    Skill {
        skill: String,
    },
}

/// When an effect that has succeeded wants to run again.
pub type Again = Option<Timestamp>;

impl Effect {
    async fn run(self, app: &App, attempt: &Attempt) -> Result<Again> {
        match self {
            Self::Status { thread } => threads::show_status(app, thread).await.map(|()| None),
            Self::Reply { place, text } => place.reply(app, attempt, &text).await.map(|()| None),
            Self::Mention(mention) => mention.answer(app, attempt).await.map(|()| None),
            Self::Pull { session, repository } => {
                forge::tend_pull(app, attempt, &session, &repository).await
            }
            Self::Slack(incoming) => incoming.answer(app, attempt).await.map(|()| None),
            Self::SlackNotice(notice) => notice.send(app, &attempt.workspace).await.map(|()| None),
            Self::Rollouts => rollouts::turns::start(app, attempt).await,
            Self::Skill { skill } => skills::publishing::publish(app, attempt, &skill).await,
            Self::Issue { session, repository, issue } => {
                forge::file_issue(app, attempt, (&session, &repository), &issue)
                    .await
                    .map(|()| None)
            }
            Self::Schedule { id } => schedules::run(app, attempt, &id).await.map(|()| None),
            Self::Redeliver => forge::redeliver(app, &attempt.workspace).await.map(|()| None),
            Self::Sweep { repository: None } => forge::sweep_all(app, &attempt.workspace).await,
            Self::Sweep { repository: Some(id) } => {
                forge::sweep(app, &attempt.workspace, &id).await.map(|()| None)
            }
            Self::Unheard(unheard) => unheard.listen(app, attempt).await.map(|()| None),
            Self::Head(pull) => forge::tend_head(app, attempt, &pull).await.map(|()| None),
            Self::Verdict(verdict) => verdict.send(app, &attempt.workspace).await.map(|()| None),
            Self::Amended(amended) => amended.learn(app, attempt).await.map(|()| None),
            Self::Review { repository, pull } => {
                forge::review::tend(app, attempt, &repository, pull).await
            }
            Self::Lessons { repository } => forge::lessons::tend(app, attempt, &repository).await,
        }
    }

    /// Asks for the effect, unless `key` has been asked for in the last week. Effects that share a
    /// `lane` run one at a time, in order.
    pub fn once(&self, workspace: &str, key: &str, lane: Option<&str>, at: Timestamp) -> Statement {
        self.once_if(sql!("true"), workspace, key, lane, at)
    }

    /// As [`Self::once`], if the expression `condition` is true.
    pub fn once_if(
        &self,
        mut condition: Statement,
        workspace: &str,
        key: &str,
        lane: Option<&str>,
        at: Timestamp,
    ) -> Statement {
        // Each `?` takes the number after the highest so far, so the condition comes first.
        condition.sql = format!(
            "WITH test (holds) AS (SELECT {})
             INSERT INTO outbox (workspace_id, key, lane, effect, due_at)
             SELECT ?, ?, ?, ?, ? FROM test WHERE holds ON CONFLICT DO NOTHING",
            condition.sql,
        );
        condition.params.extend(sql!("", workspace, key, lane, list(self), at).params);
        condition
    }

    /// As [`coalesced`], for one effect.
    pub fn latest(&self, workspace: &str, key: &str, at: Timestamp) -> Statement {
        coalesced(sql!("SELECT ?1, ?2, ?3, ?4 WHERE true", workspace, key, list(self), at))
    }
}

/// Asks for the effects that `select` gives as workspace, key, effect and time. However often a key
/// is asked for, it has one row, and that runs at least once after the last request.
pub fn coalesced(mut select: Statement) -> Statement {
    select.sql = format!(
        "INSERT INTO outbox (workspace_id, key, effect, due_at) {}
         ON CONFLICT DO UPDATE SET effect = excluded.effect, finished_at = NULL,
             due_at = iif(attempts > 0, due_at,
                          min(coalesce(due_at, excluded.due_at), excluded.due_at)),
             again_at = min(coalesce(again_at, excluded.due_at), excluded.due_at)",
        select.sql,
    );
    select
}
