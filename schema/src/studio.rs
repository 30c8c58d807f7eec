//! Studio and Prototype: what people ask of a workspace, and what its runner tells of it.
//!
//! A turn is named by the `seq` of the event that asked for it, and a thread by its first turn. The
//! session's own request is turn 0.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Message, SessionKind};

impl SessionKind {
    /// Whether it is a workspace with a running application, which sleeps instead of ending.
    pub fn is_studio(self) -> bool {
        matches!(self, Self::Studio | Self::Prototype)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "action", rename_all = "snake_case", deny_unknown_fields)]
pub enum StudioOrder {
    Say {
        /// If absent, it starts a new one.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        thread: Option<u32>,
        message: Message,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        element: Option<Box<PickedElement>>,
    },
    /// Takes back a turn, which may itself be an undo, and the later ones of its thread.
    Undo {
        turn: u32,
        /// Takes back the later turns of every other thread too.
        #[serde(default)]
        everything: bool,
    },
    /// Ends a turn that is waiting or at work. None of its edits are kept.
    Stop { turn: u32 },
    /// Adds a file's text to the session's `files`.
    Open { path: String },
    /// Starts the application again.
    Restart {},
    /// Sleeps as soon as every turn has ended.
    Sleep {},
}

/// An element of the running application. The page made all of this, so none of it is trusted.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PickedElement {
    /// The path of the page that it is on.
    pub page: String,
    pub selector: String,
    /// The start of its markup.
    pub html: String,
    /// Computed values, by CSS property.
    pub styles: BTreeMap<String, String>,
    /// Such as `src/App.jsx:12`, where the framework tells.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// The components that made it, from the innermost.
    #[serde(default)]
    pub components: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "about", rename_all = "snake_case")]
pub enum StudioNews {
    /// Events of the phase `implement` belong to this turn, until the next such news.
    Working {
        turn: u32,
    },
    /// After a change of runner it may be told twice.
    Ended(EndedTurn),
    Starting,
    /// The application is up, with the files as they now are.
    Showing,
    /// It did not start, or it has ended. `fault` says what to change.
    Down {
        fault: String,
    },
    /// The next piece of what the application prints, redacted.
    Log {
        text: String,
    },
    /// The session's `files` have been saved anew.
    Files,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct EndedTurn {
    pub turn: u32,
    pub outcome: TurnOutcome,
    /// Markdown: the agent's answer, or else what happened.
    pub text: String,
    /// The first of the files that it changed. With none, there is nothing to undo.
    pub paths: Vec<String>,
    /// The requests whose edits the workspace now holds.
    pub applied: Vec<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TurnOutcome {
    Done,
    Failed,
    Stopped,
    /// An undo that was not made, because another thread has since changed the same lines.
    Conflict,
}

/// A workspace's files as of its last turn, awake or asleep.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct StudioFiles {
    pub paths: Vec<String>,
    /// How many more there are.
    pub unlisted: u32,
    /// By path, those that were changed or opened; of a prototype, all. Null for one that is not
    /// text, or too large.
    pub texts: BTreeMap<String, Option<String>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Handover {
    /// For a pull request, its title and then its description. For a Studio, its first request.
    pub text: String,
}
