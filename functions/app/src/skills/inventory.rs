//! Which skills each default branch holds. One that people wrote there joins the library.

use reflex_schema::{FoundSkill, MAX_SKILL_DESCRIPTION_CHARS, is_skill_name};
use serde_json::json;

use super::covers;
use crate::db::{list, sql};
use crate::ports::Statement;
use crate::{App, text};

/// As many as an agent is told of.
const MAX_SKILLS: usize = 200;

/// These follow [`crate::rules::reconcile`], which notes whether a newer job has reported.
pub fn reconcile(app: &App, repository: &str, found: &[FoundSkill], lease: &str) -> [Statement; 3] {
    let found = found.iter().filter(|it| is_skill_name(&it.name)).take(MAX_SKILLS).map(|it| {
        let description = text::shorten(&it.description, MAX_SKILL_DESCRIPTION_CHARS);
        json!([it.name, text::shorten(&it.digest, 64), description, app.new_id("skill")])
    });
    let found = list(&Vec::from_iter(found));
    let is_newest = "(SELECT rules_read_by FROM repositories WHERE id = ?1)
                     = (SELECT number FROM jobs WHERE lease = ?2)";
    let each =
        format!("FROM repositories AS place, json_each(?3) WHERE place.id = ?1 AND {is_newest}");
    let gone = format!(
        "DELETE FROM skill_files WHERE repository_id = ?1 AND {is_newest}
           AND name NOT IN (SELECT value ->> 0 FROM json_each(?3))"
    );
    // A text that the organization has not approved is the repository's own.
    let adopted = format!(
        "INSERT INTO skills (id, workspace_id, repository_id, name, description, created_at)
         SELECT value ->> 3, place.workspace_id, ?1, value ->> 0, value ->> 2, ?4 {each}
           AND NOT EXISTS (
               SELECT 1 FROM skills AS item JOIN skill_versions AS v ON v.skill_id = item.id
               WHERE item.workspace_id = place.workspace_id AND item.name = value ->> 0
                 AND item.repository_id IS NULL AND v.state = 'approved' AND v.digest = value ->> 1
                 AND {})
         ON CONFLICT (workspace_id, name, coalesce(repository_id, '')) DO UPDATE
         SET description = excluded.description
         WHERE digest IS NULL AND description IS NOT excluded.description",
        covers("place.id"),
    );
    let held = format!(
        "INSERT INTO skill_files (repository_id, name, workspace_id, digest)
         SELECT ?1, value ->> 0, place.workspace_id, value ->> 1 {each}
         ON CONFLICT DO UPDATE SET digest = excluded.digest WHERE digest != excluded.digest"
    );
    [
        sql!(gone, repository, lease, found),
        sql!(held, repository, lease, found),
        sql!(adopted, repository, lease, found, app.now()),
    ]
}
