//! GitHub and Gitea: from a mention to a pull request that is watched.
//!
//! [`Remote`] is the one interface to both. `comments`, `pulls` and `checks` hold its calls, and
//! all that differs between the two.

mod app_auth;
mod checks;
mod client;
mod comments;
mod connection;
mod conversation;
mod delivery;
mod markup;
mod mention;
mod monitor;
mod payload;
mod pulls;
mod redelivery;
pub mod settings;
pub mod webhook;

pub use client::GITHUB_API_VERSION;
use client::Remote;
pub use connection::Connection;
pub use conversation::Conversation;
pub use delivery::{PullStatus, look_at_pulls_of, tend_pull};
pub use mention::Mention;
pub use redelivery::redeliver;

use reflex_schema::Timestamp;

/// A forge's time, in RFC 3339.
fn time(text: &str) -> Option<Timestamp> {
    text.parse::<jiff::Timestamp>().ok().map(jiff::Timestamp::as_millisecond)
}
