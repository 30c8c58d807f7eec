//! Trees, diffs, snapshots and commits through the git CLI.
//!
//! Only ever point this at a repository that no sandbox can write: git runs what its
//! configuration names.

mod command;
mod discovery;
mod error;
pub mod evidence;
mod merge;
mod patch;
mod repo;
mod serialize;
mod snapshot;
mod stamp;
mod tree;
mod working_tree;

pub use command::{Git, joined};
pub use error::{Error, Result};
pub use merge::Conflicted;
pub use repo::{Oid, Repo};
pub use snapshot::{Capture, KEPT_SNAPSHOTS, Snapshot};
pub use stamp::{Stamp, Stamper};
pub use tree::{Entry, EntryKind, TreeChange, TreeEdit, parse_raw_diff};
pub use working_tree::MAX_UNTRACKED_BYTES;
