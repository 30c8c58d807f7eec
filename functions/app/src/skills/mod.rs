//! The skill library. A proposal is text in this database and nowhere else: no job carries it until
//! it is approved, and agents load skills from git alone.

pub mod decision;
pub mod inventory;
pub mod library;
pub mod measurements;
pub mod proposals;
pub mod publishing;
pub mod replays;
mod statistics;
pub mod trials;

use reflex_schema::EventBody;

use crate::metrics::Account;
use crate::ports::Statement;
use crate::{App, Result};

/// SQL: whether the skill `item` is the one of its name in `repository`. A repository's own skill
/// comes before the organization's.
fn covers(repository: &str) -> String {
    format!(
        "(item.repository_id IS {repository} OR item.repository_id IS NULL AND NOT EXISTS (
             SELECT 1 FROM skills AS own
             WHERE own.workspace_id = item.workspace_id AND own.name = item.name
               AND own.repository_id = {repository} AND own.description IS NOT NULL
               AND (own.retired IS NULL AND own.digest IS NOT NULL OR EXISTS (
                   SELECT 1 FROM skill_files AS kept
                   WHERE kept.repository_id = own.repository_id AND kept.name = own.name
                     AND kept.digest NOT IN (
                         SELECT digest FROM skill_versions
                         WHERE skill_id = item.id AND state = 'approved')))))"
    )
}

/// SQL that selects the `id`, `name` and `read_at` of each skill that `repository`'s default branch
/// holds and that has not been retired.
pub fn in_force(repository: &str) -> String {
    format!(
        "SELECT item.id, item.name, file.read_at
         FROM skill_files AS file
         JOIN skills AS item ON item.workspace_id = file.workspace_id AND item.name = file.name
         WHERE file.repository_id = {repository} AND item.description IS NOT NULL
           AND item.retired IS NULL AND {}",
        covers(repository),
    )
}

/// What a runner's events mean for the library. These join the events' own batch.
pub async fn record(
    app: &App,
    account: &Account<'_>,
    events: &[EventBody],
) -> Result<Vec<Statement>> {
    let mut statements = trials::record(account, events);
    for event in events {
        if let EventBody::SkillProposed { repository, skill } = event {
            statements.extend(proposals::of_agent(app, account, repository, skill).await?);
        }
    }
    Ok(statements)
}
