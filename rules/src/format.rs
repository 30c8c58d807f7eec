//! Rules and evals as YAML.

use std::collections::BTreeSet;

use ast_grep_language::SupportLang;
use reflex_schema::{Check, FORMAT_VERSION, MAX_STATEMENT_CHARS, Rule};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

pub(crate) const MAX_ID_BYTES: usize = 80;

/// Reads a rule file. Its checks are compiled by [`crate::Checker::new`].
pub fn parse_rule(text: &str) -> Result<Rule> {
    let rule = from_yaml(text)?;
    validate(&rule)?;
    Ok(rule)
}

pub fn rule_yaml(rule: &Rule) -> String {
    to_yaml(rule)
}

pub fn checks_yaml(rule: &Rule) -> String {
    to_yaml(&rule.checks)
}

/// Where a rule applies, such as "Python files in src/, except src/cli.py".
pub fn describe_scope(rule: &Rule) -> String {
    let subjects: BTreeSet<_> = rule.checks.iter().map(subject).collect();
    let mut words = if subjects.is_empty() || subjects.contains(ALL_FILES) {
        ALL_FILES.to_owned()
    } else {
        Vec::from_iter(subjects).join(" and ")
    };
    if !rule.scope.include.is_empty() {
        words += &format!(" in {}", rule.scope.include.join(", "));
    }
    if !rule.scope.exclude.is_empty() {
        words += &format!(", except {}", rule.scope.exclude.join(", "));
    }
    words
}

const ALL_FILES: &str = "all files";

fn subject(check: &Check) -> String {
    match check {
        Check::ForbiddenSyntax(syntax) | Check::RequiredSyntax(syntax) => {
            match syntax.language.parse::<SupportLang>() {
                Ok(language) => format!("{language} files"),
                Err(_) => format!("{} files", syntax.language),
            }
        }
        Check::ForbiddenMessage { of, .. } | Check::RequiredMessage { of, .. } => match of {
            reflex_schema::MessageKind::Commit => "commit messages".to_owned(),
            reflex_schema::MessageKind::PullRequest => "pull requests".to_owned(),
        },
        _ => ALL_FILES.to_owned(),
    }
}

/// Checks what the types cannot: an id becomes a file name, and a statement a line of Markdown.
pub(crate) fn validate(rule: &Rule) -> Result<()> {
    let problem = if !is_id(&rule.id) {
        format!("an id has 1 to {MAX_ID_BYTES} lower-case letters, digits and hyphens")
    } else if rule.version != FORMAT_VERSION {
        unknown_version(rule.version)
    } else if rule.statement.trim().is_empty() {
        "its statement is empty".to_owned()
    } else if rule.statement.chars().count() > MAX_STATEMENT_CHARS {
        format!(
            "its statement is over {MAX_STATEMENT_CHARS} characters. Move detail to `rationale`"
        )
    } else {
        return Ok(());
    };
    Err(Error::InvalidRule { rule: rule.id.clone(), problem })
}

pub(crate) fn is_id(id: &str) -> bool {
    (1..=MAX_ID_BYTES).contains(&id.len())
        && !id.starts_with('-')
        && id.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}

fn unknown_version(version: u32) -> String {
    format!(
        "it has format version {version}, and this Reflex reads {FORMAT_VERSION}. Upgrade Reflex"
    )
}

pub(crate) fn from_yaml<T: DeserializeOwned>(text: &str) -> Result<T> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    // ast-grep's reader, so that a check means the same in its files and in ours.
    ast_grep_config::from_str(text).map_err(|error| match ast_grep_config::from_str(text) {
        Ok(Versioned { version }) if version > FORMAT_VERSION => {
            Error::Malformed(unknown_version(version))
        }
        _ => Error::Malformed(error.to_string()),
    })
}

pub(crate) fn to_yaml(value: &impl Serialize) -> String {
    let mut options = serde_saphyr::SerializerOptions::default();
    // A folded pattern or regular expression is hard to read and to edit.
    options.folded_wrap_chars = usize::MAX;
    options.compact_list_indent = false;
    serde_saphyr::to_string_with_options(value, options).expect("rules hold only plain data")
}
