//! What is particular to HTTP and browsers.

mod assets;
mod extract;
mod site;
mod unread;

pub use assets::{EmbeddedAssets, asset};
pub use extract::{Input, Path, Query, read_body};
pub use site::Site;
pub use unread::Unread;
