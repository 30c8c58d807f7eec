//! Counters that are kept in the database, each in the batch of what it counts. A host may have no
//! memory between requests, and many instances.

use reflex_schema::Timestamp;

use crate::db::{list, sql};
use crate::ports::Statement;

/// By a session's status. A trigger keeps it.
pub(super) const ENDED: &str = "ended";
/// By the first bucket that the wait fits in, with the milliseconds as its sum.
pub(super) const WAITED: &str = "waited";
pub(super) const INTERRUPTED: &str = "interrupted";

pub(super) const WAIT_BUCKETS_SECONDS: [u32; 8] = [1, 5, 15, 60, 300, 900, 3600, 14_400];
pub(super) const INTERRUPTIONS: [&str; 2] = [LEASE_EXPIRED, HANDED_BACK];
pub const LEASE_EXPIRED: &str = "lease_expired";
pub const HANDED_BACK: &str = "handed_back";

const ADD: &str = "ON CONFLICT DO UPDATE SET count = count + 1, sum = sum + excluded.sum";

pub fn interrupted(workspace: &str, cause: &str) -> Statement {
    sql!(
        format!("INSERT INTO tallies VALUES (?1, ?2, ?3, 1, 0) {ADD}"),
        workspace,
        INTERRUPTED,
        cause
    )
}

pub fn claimed(job: &str, now: Timestamp) -> Statement {
    let insert = format!(
        "INSERT INTO tallies
         SELECT workspace_id, ?3, coalesce((SELECT CAST(min(value) AS TEXT) FROM json_each(?4)
                                            WHERE waited <= value * 1000), '+Inf'), 1, waited
         FROM (SELECT workspace_id, max(?2 - coalesce(queued_at, created_at), 0) AS waited
               FROM jobs WHERE id = ?1)
         WHERE true {ADD}"
    );
    sql!(insert, job, now, WAITED, list(&WAIT_BUCKETS_SECONDS))
}
