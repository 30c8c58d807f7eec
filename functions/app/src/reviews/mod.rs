//! Reviews from round to round. `forge::review` is their side on a pull request.

pub mod findings;
pub mod rounds;
pub mod setting;
