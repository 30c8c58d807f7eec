//! GitHub and Gitea: from a mention to a pull request that is watched, and from anyone's pull
//! request to its check and its lessons.
//!
//! [`Remote`] is the one interface to both. `comments`, `pulls` and `checks` hold its calls, and
//! all that differs between the two.

mod addressee;
mod app_auth;
mod checking;
mod checks;
mod client;
mod comments;
mod connection;
mod conversation;
mod corrections;
mod delivery;
mod heads;
mod issues;
pub mod lessons;
mod markup;
mod mention;
mod monitor;
pub mod offers;
mod orders;
mod payload;
mod pulls;
pub mod records;
mod redelivery;
pub mod review;
mod said;
pub mod settings;
mod sweep;
mod verdict;
pub mod webhook;

pub use client::GITHUB_API_VERSION;
use client::Remote;
pub use connection::Connection;
pub use conversation::Conversation;
pub use corrections::Amended;
pub use delivery::{PullStatus, look_at_pulls_of, tend_pull};
pub use heads::{attach, look_at_head_of, tend_head};
pub use issues::file_issue;
pub use markup::quoted;
pub use mention::Mention;
pub use redelivery::redeliver;
pub use sweep::{Unheard, sweep, sweep_all};
pub use verdict::Verdict;

use reflex_schema::Timestamp;

/// A forge's time, in RFC 3339.
fn time(text: &str) -> Option<Timestamp> {
    text.parse::<jiff::Timestamp>().ok().map(jiff::Timestamp::as_millisecond)
}
