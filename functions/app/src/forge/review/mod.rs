//! Reviews on a pull request: when one starts, what is posted, and what a reply to a finding does.

mod calls;
mod fixes;
mod post;
mod replies;
mod start;
mod wording;

pub use fixes::fix;
pub use post::tend;
pub(super) use replies::answer;
pub use start::Asked;

use super::heads::Head;
use crate::Result;
use crate::outbox::Attempt;

/// It runs whenever the pull request may have changed.
pub(super) async fn look(head: &Head<'_>, attempt: &Attempt) -> Result<()> {
    if head.pull.merged {
        fixes::accept(head, attempt).await
    } else {
        start::unasked(head, attempt).await
    }
}
