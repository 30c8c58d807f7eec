//! Runs a command in isolation.
//!
//! A [`Workspace`] is a throwaway copy of one version of a repository, [`Toolchains`] are the
//! installed programs and dependencies that it may read, and a [`Task`] is what to run there.

mod bubblewrap;
mod error;
mod mount;
mod process;
mod sandbox;
mod scratch;
mod task;
mod toolchain;
mod workspace;

pub use error::{Error, Result};
pub use sandbox::Sandbox;
pub use task::{CACHE_DIR, Exit, Outcome, REPORTS_DIR, Task};
pub use toolchain::Toolchains;
pub use workspace::Workspace;
