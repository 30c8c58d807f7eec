//! Sessions that work on a pull request, and the branch on which lessons gather.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Rule, Timestamp};

/// How the name of every [`LessonBranch`] starts.
pub const LESSONS_PREFIX: &str = "reflex/lessons-";

/// A pull request as it was when a session was started on it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PullHead {
    pub number: i64,
    pub url: String,
    pub title: String,
    pub commit: String,
    /// Its own branch, which for a foreign one may be in another repository.
    pub branch: String,
    /// The branch that it is to be merged into.
    pub base: String,
    /// Whether it is from a fork, or from an author who may not write. It then shares no cache.
    pub is_foreign: bool,
}

/// What the server asks of a runner when a pull request has moved.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PullCheck {
    /// The title, a blank line, then the description.
    pub text: String,
    /// If not, its files are only parsed, and nothing is learned from it.
    pub may_run: bool,
    /// A commit of the base from before any merge of the pull request.
    pub base_was: String,
    /// The head up to which corrections have been looked for.
    pub examined: Option<String>,
    /// The heads that it has had since, oldest first and without the present one.
    pub passed_over: Vec<String>,
}

/// A change to lines that an agent wrote in the same pull request.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Amendment {
    /// Where `after` left the base branch.
    pub base: String,
    pub before: String,
    pub after: String,
    /// When each was committed.
    pub before_at: Timestamp,
    pub after_at: Timestamp,
    pub paths: Vec<String>,
    /// If so, it is a correction only where a person asked for it.
    pub by_agent: bool,
}

/// Where a repository on a forge gathers its lessons, for one pull request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LessonBranch {
    pub name: String,
    /// For a lesson from a pull request, the rules on which people have had their say.
    pub settled: Vec<Rule>,
}
