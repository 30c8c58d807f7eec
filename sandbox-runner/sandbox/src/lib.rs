//! Runs commands in isolation, and hands back output and a patch.
//!
//! A [`Workspace`] is a throwaway view of one or more repositories, each with its [`Toolchains`]:
//! the programs and dependencies that it may read. A [`Sandbox`] starts a [`Session`] on it, which
//! runs [`Task`]s and [`Service`]s until it is dropped. What a session may reach and use comes
//! from the user's or operator's [`Settings`], never from a repository.

mod backend;
mod error;
mod halt;
mod limits;
mod link;
mod mount;
mod network;
mod platform;
mod sandbox;
mod scratch;
mod secrets;
mod session;
mod settings;
mod setup;
mod task;
mod toolchain;
mod walk;
mod workspace;

pub use backend::Image;
pub use error::{Error, Result};
pub use halt::Halt;
pub use limits::{Enforcement, Limits};
pub use link::Connection;
pub use link::message::Limit;
pub use network::{Credential, HostPattern, Network, Refusal, Registry};
pub use sandbox::{Access, Sandbox};
pub use scratch::{Scratch, free_bytes};
pub use secrets::Secrets;
pub use session::{Forward, Piped, Port, RunningService, Service, Session};
pub use settings::{Engine, Isolation, Settings};
pub use setup::{SetUp, Step};
pub use task::{CACHE_DIR, Exit, KEPT_OUTPUT_BYTES, Outcome, REPORTS_DIR, Task};
pub use toolchain::{BROWSERS, Place, Toolchains};
pub use workspace::{Checkout, Patch, SeenFile, Workspace};
