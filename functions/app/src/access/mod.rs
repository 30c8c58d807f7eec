//! Who is calling, and what they may do.
//!
//! A request becomes a [`Caller`], who becomes a [`Principal`] by naming an [`Action`]. `policy`
//! decides, and `reach` applies its decision to a repository, a session or a list.

pub mod accounts;
pub mod audit;
mod caller;
pub mod credentials;
pub mod github;
mod grants;
pub mod invitations;
pub mod members;
mod policy;
mod principal;
mod rate;
pub mod reach;
pub mod runners;
pub mod sign_in;
pub mod tokens;

pub use accounts::Account;
pub use caller::Caller;
pub use credentials::hash;
pub use policy::Action;
pub use principal::Principal;
pub use reach::restrict;

/// The workspace and the admin that the first migration makes. `REFLEX_ADMIN_TOKEN` acts as them.
pub const DEFAULT_WORKSPACE: &str = "default";
const OWNER: &str = "owner";
