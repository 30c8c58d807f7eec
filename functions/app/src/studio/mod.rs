//! Studio and Prototype sessions. Their runner keeps the workspace; the server passes orders on,
//! and reads from the checkpoint what must be there while they sleep.

mod files;
mod handover;
mod orders;

use reflex_schema::{Session, SessionKind};

use crate::{Error, Result};
pub use files::{download, files};
pub use handover::{open_pull_request, promote};
pub use orders::{send_order, wake};

/// That of a Studio which was started with no request, until its first.
pub const UNTITLED: &str = "A new Studio";

fn check_kind(session: &Session, only: Option<SessionKind>) -> Result<()> {
    let fits = only.map_or(session.kind.is_studio(), |kind| kind == session.kind);
    let refusal = match only {
        None => "This is for `studio` and `prototype` sessions.",
        Some(SessionKind::Studio) => "This is for `studio` sessions. Promote a prototype first.",
        Some(_) => "This is for `prototype` sessions.",
    };
    fits.then_some(()).ok_or_else(|| Error::Conflict(refusal.into()))
}
