//! Mistakes prevented. A catch names its rule by id alone, so a target counts catches only while the
//! rule of that id is known to be the rollout's.

use reflex_schema::{Holding, Timestamp};

use crate::db::sql;
use crate::ports::Statement;

/// SQL: all that the target `own` has counted.
const COUNTED: &str = "own.counted + iif(own.is_counting, (
    SELECT count(*) FROM catches
    WHERE catches.repository_id = own.repository_id AND catches.at > own.counts_from
      AND catches.rule = (SELECT rule FROM rollouts WHERE id = own.rollout_id)), 0)";

/// SQL: the mistakes that the rollout `item` has prevented in `target`, its earlier versions' included.
pub(super) fn prevented() -> String {
    format!(
        "(SELECT coalesce(sum({COUNTED}), 0)
          FROM rollouts AS same CROSS JOIN rollout_targets AS own
              ON own.rollout_id = same.id AND own.repository_id = target.repository_id
          WHERE same.workspace_id = item.workspace_id AND same.rule = item.rule
            AND same.source_id = item.source_id AND same.promoted_at <= item.promoted_at)"
    )
}

/// For what a session's turn has found, before that is stored.
pub(super) fn follow(session: &str, holds: Holding, at: Timestamp) -> Option<Statement> {
    // It was merged some time after the last look. If another rule had the id then, it may have caught since.
    let start = "UPDATE rollout_targets SET is_counting = 1,
            counts_from = iif(standing ->> 'holds' IN ('clash', 'earlier'), ?2, counts_from)
        WHERE session_id = ?1 AND NOT is_counting
          AND (SELECT stage FROM rollouts WHERE id = rollout_id) IN ('warn', 'block')";
    match holds {
        Holding::Warn | Holding::Block => Some(sql!(start, session, at)),
        Holding::Earlier => None,
        Holding::Nothing | Holding::Retired | Holding::Twin | Holding::Clash => {
            Some(sql!(stop("session_id = ?1"), session, at))
        }
    }
}

pub(super) fn end(rollout: &str, at: Timestamp) -> Statement {
    sql!(stop("rollout_id = ?1"), rollout, at)
}

/// Has a rollout that is being promoted count on from where the one in force stops.
pub(super) fn take_over(rollout: &str, at: Timestamp) -> [Statement; 2] {
    const IN_FORCE: &str = "rollout_id IN (
        SELECT id FROM rollouts WHERE stage IN ('warn', 'block')
           AND (workspace_id, rule) = (SELECT workspace_id, rule FROM rollouts WHERE id = ?1))";
    let start = format!(
        "UPDATE rollout_targets SET counts_from = ?2, is_counting = repository_id IN (
             SELECT repository_id FROM rollout_targets WHERE is_counting AND {IN_FORCE})
         WHERE rollout_id = ?1"
    );
    [sql!(start, rollout, at), sql!(stop(IN_FORCE), rollout, at)]
}

/// `?2` is the time.
fn stop(condition: &str) -> String {
    format!(
        "UPDATE rollout_targets AS own SET counted = {COUNTED}, is_counting = 0, counts_from = ?2
         WHERE {condition}"
    )
}
