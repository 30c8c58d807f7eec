//! Rule files, checking, learning from a diff and repository memory.

pub mod catches;
mod check;
mod diff;
mod error;
mod format;
mod interchange;
pub mod learn;
pub mod markdown;
pub mod memory;
mod replay;
mod scan;

pub use check::{Checker, Fixed, MAX_FILE_BYTES, Message, Suppression, Violation};
pub use diff::unified_diff;
pub use error::{Error, Result};
pub use format::{checks_yaml, describe_scope, parse_rule, rule_yaml};
pub use interchange::{export_ast_grep, import_ast_grep};
pub use replay::replay;
pub use scan::{Report, RuleSet, Scan, Unread, is_binary, is_merging, staged_tree};
