//! Sessions: starting, reading and steering them.

mod create;
mod decision;
pub mod log;
pub mod messages;
mod read;
pub mod receipt;
pub mod report;
pub mod search;
pub mod search_index;
mod steer;
mod stream;
pub mod task;

pub use create::{assign, create, start};
pub use decision::{answer, decide};
pub use messages::{say, send_message};
pub use read::{get, query, work};
pub use search::{enlist, list, unlist};
pub use steer::{cancel, retry, stop, take_up};
pub use stream::stream;

/// Of a request or a follow-up, images included.
pub const MAX_BODY_BYTES: usize = 16 << 20;
