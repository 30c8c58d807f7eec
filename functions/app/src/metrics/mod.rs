//! Numbers about a workspace. Each is summed from rows that are written with the events behind
//! them, and that can be listed.

pub mod branches;
pub mod budgets;
pub mod catches;
pub mod counts;
pub mod spending;
pub mod trends;

use reflex_schema::Timestamp;

use crate::DAY_MS;
use crate::page::Page;

/// The session, person and time that a runner's events are counted for.
pub struct Account<'a> {
    pub workspace: &'a str,
    pub session: &'a str,
    pub person: &'a str,
    pub at: Timestamp,
}

/// The start of the day, in UTC. Times that no calendar has are brought within what SQL can hold.
fn day_of(time: Timestamp) -> Timestamp {
    time.clamp(0, 1 << 52) / DAY_MS * DAY_MS
}

/// SQL for the id of the session's repository that is called `name`. If it has been renamed since
/// the job was leased, the session's first.
pub fn repository_called(name: &str) -> String {
    format!(
        "coalesce((SELECT id FROM session_repositories JOIN repositories ON id = repository_id
                   WHERE session_number = sessions.number AND name = {name}),
                  sessions.repository_id)"
    )
}

impl Page {
    fn within_days(self, table: &str, from: Option<Timestamp>, to: Option<Timestamp>) -> Self {
        let (from, to) = (from.map(day_of), to.map(day_of));
        self.ordered_by_day(table).filter("item.day >= ?", from).filter("item.day <= ?", to)
    }
}
