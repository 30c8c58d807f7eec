//! The types that cross a wire or are stored. Each is written once, here; the JSON Schema,
//! OpenAPI and TypeScript forms are generated from them. This crate does no I/O.

mod access;
mod asking;
mod audit;
mod build;
mod context;
mod correction;
mod error;
mod event;
mod evidence;
mod forge;
mod hook;
mod index;
mod job;
mod metrics;
pub mod openapi;
mod pull;
mod qa;
mod report;
mod repository;
mod request;
mod review;
mod revision;
mod rule;
mod session;
mod sign_in;
mod site;
mod slack;
mod test_report;
mod text;
mod usage;

pub use access::*;
pub use audit::*;
pub use build::*;
pub use context::*;
pub use correction::*;
pub use error::*;
pub use event::*;
pub use evidence::*;
pub use forge::*;
pub use hook::*;
pub use index::*;
pub use job::*;
pub use metrics::*;
pub use pull::*;
pub use qa::*;
pub use report::*;
pub use repository::*;
pub use request::*;
pub use review::*;
pub use revision::*;
pub use rule::*;
pub use session::*;
pub use sign_in::*;
pub use site::*;
pub use slack::*;
pub use test_report::*;
pub use text::*;
pub use usage::*;

/// Milliseconds since the Unix epoch.
pub type Timestamp = i64;
