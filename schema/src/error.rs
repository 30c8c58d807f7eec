//! The body of every failed API response.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ApiError {
    /// A stable name for programs, such as `lease_lost`.
    pub code: String,
    /// The cause and the way out, for people.
    pub message: String,
}
