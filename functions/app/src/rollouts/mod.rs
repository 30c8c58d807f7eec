//! Organization-wide rules. A decision only marks repositories as due. A runner then reads each
//! default branch and sends what it lacks, so a repeat or a crash sends nothing twice.

pub mod authors;
mod counts;
pub mod decision;
pub mod exemptions;
pub mod policy;
pub mod proposal;
pub mod read;
pub mod tracking;
pub mod turns;

use reflex_schema::{Repository, Role, RolloutStage};
use serde::Deserialize;

use crate::access::{Action, Principal};
use crate::db::sql;
use crate::{App, Error, Result};

const NO_TARGET: Error = Error::NotFound("repository in this rollout. Its maintainer can `join`");

/// SQL: the [`RolloutStage`] of the rollout `item`.
const STAGE: &str = "iif(item.stage != 'proposed' OR item.lesson IS NOT NULL, item.stage,
    iif((SELECT status FROM sessions WHERE id = item.read_by) IN ('queued', 'running'),
        'reading', 'unread'))";

/// SQL: whether the rollout `item` is one that repositories can still join.
const IS_OPEN: &str = "item.stage IN ('proposed', 'warn', 'block')";

/// SQL: whether a reader sees the rollout `item`. A rule holds code of its source, so until it is
/// promoted only those who see the source do. `seen` is the parameter that holds [`seen_by`].
fn is_visible(seen: &str) -> String {
    format!(
        "({} OR item.promoted_at IS NOT NULL AND {seen} != '[]')",
        is_among("item.source_id", seen)
    )
}

/// SQL: whether `column` is in the JSON list of the parameter `ids`, where null means all.
fn is_among(column: &str, ids: &str) -> String {
    format!("({ids} IS NULL OR {column} IN (SELECT value FROM json_each({ids})))")
}

fn seen_by(reader: &Principal) -> Option<String> {
    reader.repositories_as(Role::Viewer)
}

/// What decisions on a rollout depend on.
#[derive(Deserialize)]
struct Rollout {
    id: String,
    rule: String,
    source_id: String,
    stage: RolloutStage,
    proposed_by: String,
    authors: Vec<String>,
    runs_commands: bool,
}

impl Rollout {
    async fn find(app: &App, reader: &Principal, id: &str) -> Result<Self> {
        let query = format!(
            r#"SELECT id, rule, source_id, {STAGE} AS stage, proposed_by, authors AS "authors:json",
                      runs_commands AS "runs_commands:bool"
               FROM rollouts AS item WHERE workspace_id = ?1 AND id = ?2 AND {}"#,
            is_visible("?3"),
        );
        let found = app.first(sql!(query, reader.workspace, id, seen_by(reader))).await?;
        found.ok_or(Error::NotFound("rollout"))
    }

    /// One of its repositories, which `member` maintains.
    async fn target(&self, app: &App, member: &Principal, id_or_name: &str) -> Result<Repository> {
        let place = app.repository_for(member, Action::DecideOnRollouts, id_or_name).await?;
        let query = "SELECT 1 FROM rollout_targets WHERE rollout_id = ?1 AND repository_id = ?2";
        app.any(sql!(query, self.id, place.id)).await?.then_some(place).ok_or(NO_TARGET)
    }

    fn check_open(&self) -> Result<()> {
        use RolloutStage::*;
        match self.stage {
            Reading | Proposed | Warn | Block => Ok(()),
            Unread | Rejected | Ended | Replaced => {
                Err(Error::Conflict("This rollout is over. Promote the rule again.".into()))
            }
        }
    }
}
