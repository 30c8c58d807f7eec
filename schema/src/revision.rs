//! What a person asks to have changed about a rule.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Level, Scope};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "action", rename_all = "snake_case", deny_unknown_fields)]
pub enum RuleChange {
    /// What is absent stays as it is.
    Edit {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        statement: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        rationale: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        level: Option<Level>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        scope: Option<Scope>,
    },
    Retire {
        reason: String,
    },
}

/// A line that is right, and on which a rule fires.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FalseAlarm {
    pub path: String,
    /// Lines count from 1.
    pub line: u32,
    /// The revision that holds the file. The one that holds the rule, if absent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revision: Option<String>,
    /// The file's text, if no revision holds it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub code: Option<String>,
    /// Why the line is right.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub words: Option<String>,
}
