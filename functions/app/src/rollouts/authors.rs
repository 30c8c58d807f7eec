//! Who has had a hand in a rule, and so may not approve its rollout.

use reflex_schema::{Decision, Lesson};

use crate::db::{list, sql};
use crate::ports::Statement;

/// SQL: the authors of the rollout `item` as of now, as a JSON list.
pub(super) const AUTHORS: &str = "(
    SELECT json_group_array(id) FROM principals WHERE id IN (
        SELECT item.proposed_by
        UNION SELECT created_by FROM sessions
              WHERE repository_id = item.source_id AND rule = item.rule AND status = 'completed'
        UNION SELECT created_by FROM rules JOIN sessions ON sessions.id IN (session_id, origin_id)
              WHERE rules.repository_id = item.source_id AND rules.id = item.rule
        UNION SELECT member_id FROM rewordings
              WHERE repository_id = item.source_id AND rule = item.rule))";

/// Notes the `proposed` lessons that `member` approves in words of their own.
pub fn note_rewordings(
    session: &str,
    member: &str,
    decision: &Decision,
    proposed: &[Lesson],
) -> Option<Statement> {
    let kept = decision.kept(proposed);
    let reworded = kept.iter().filter(|lesson| !proposed.contains(lesson));
    let ids = Vec::from_iter(reworded.map(|lesson| &lesson.rule.id));
    let note = "INSERT OR IGNORE INTO rewordings (repository_id, rule, member_id, workspace_id)
                SELECT repository_id, value, ?2, workspace_id FROM sessions, json_each(?3)
                WHERE sessions.id = ?1";
    (!ids.is_empty()).then(|| sql!(note, session, member, list(&ids)))
}
