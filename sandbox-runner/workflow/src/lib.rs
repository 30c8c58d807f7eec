//! Session kinds, the proof and the job loop.

pub mod application;
pub mod baseline;
pub mod browser;
pub mod build;
mod changes;
pub mod config;
pub mod context;
pub mod environment;
pub mod fresh;
mod host;
pub mod insights;
pub mod investigate;
pub mod learn;
pub mod preview;
mod pull_check;
pub mod qa;
mod read;
pub mod review;
mod revise;
mod rollout;
pub mod route;
pub mod runner;
mod sighting;
mod skills;
pub mod studio;
mod teach;
mod timeline;
pub mod triage;
pub mod turns;
mod workspace;

pub use host::{Host, Push, Written};
pub use sighting::sighting;
pub use timeline::count;
pub use workspace::{Authority, Workspace, run_due_commands};
