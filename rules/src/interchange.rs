//! Rules to and from ast-grep's rule files.

use std::collections::HashMap;

use ast_grep_config::Severity;
use reflex_schema::{Check, Level, MAX_STATEMENT_CHARS, Rule, Scope, SyntaxCheck};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use crate::check::fix::variables;
use crate::check::scope::spell_out;
use crate::check::syntax::ast_grep_fields;
use crate::format::to_yaml;
use crate::memory::unused_id;
use crate::{Checker, Error, Result};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct AstGrepRule {
    #[serde(default = "unnamed")]
    id: String,
    language: String,
    rule: Value,
    constraints: Option<Value>,
    utils: Option<Value>,
    transform: Option<Value>,
    fix: Option<Value>,
    rewriters: Option<Value>,
    #[serde(default)]
    message: String,
    note: Option<String>,
    url: Option<String>,
    severity: Option<Severity>,
    #[serde(default)]
    files: Vec<String>,
    #[serde(default)]
    ignores: Vec<String>,
    #[serde(rename = "labels")]
    _labels: Option<IgnoredAny>,
    #[serde(rename = "metadata")]
    _metadata: Option<IgnoredAny>,
}

fn unnamed() -> String {
    "imported".to_owned()
}

/// The rules of an ast-grep file of one or more documents. They are unproven.
pub fn import_ast_grep(yaml: &str) -> Result<Vec<Rule>> {
    let documents: Vec<AstGrepRule> = ast_grep_config::from_multiple(yaml)
        .map_err(|error| Error::Malformed(error.to_string()))?;
    let mut rules: Vec<Rule> = Vec::new();
    let mut positions: HashMap<String, usize> = HashMap::new();
    for mut rule in documents.into_iter().map(adopt) {
        Checker::new(std::slice::from_ref(&rule))?;
        // One convention is often written once per language, under one id.
        let without_checks = |rule: &Rule| Rule { checks: Vec::new(), ..rule.clone() };
        match positions.get(&rule.id).map(|&at| &mut rules[at]) {
            Some(first) if without_checks(first) == without_checks(&rule) => {
                first.checks.extend(rule.checks)
            }
            _ => {
                rule.id = unused_id(&rule.id, |id| positions.contains_key(id));
                positions.insert(rule.id.clone(), rules.len());
                rules.push(rule);
            }
        }
    }
    Ok(rules)
}

fn adopt(theirs: AstGrepRule) -> Rule {
    let AstGrepRule { language, rule, constraints, utils, transform, fix, rewriters, .. } = theirs;
    let check = SyntaxCheck {
        language,
        rule,
        constraints,
        utils,
        transform,
        fix,
        rewriters,
        fix_needs: Vec::new(),
    };
    let message =
        Some(theirs.message.trim()).filter(|message| !message.is_empty()).unwrap_or(&theirs.id);
    let statement: String = message.chars().take(MAX_STATEMENT_CHARS).collect();
    let overflow = (statement != message).then(|| message.to_owned());
    let reasons: Vec<_> = [overflow, theirs.note, theirs.url].into_iter().flatten().collect();
    let globs = |globs: &[String]| globs.iter().map(|glob| adopt_glob(glob)).collect();
    Rule {
        rationale: reasons.iter().map(|reason| reason.trim()).collect::<Vec<_>>().join("\n\n"),
        level: match theirs.severity {
            Some(Severity::Error) | None => Level::Block,
            Some(_) => Level::Warn,
        },
        scope: Scope { include: globs(&theirs.files), exclude: globs(&theirs.ignores) },
        retired: (theirs.severity == Some(Severity::Off))
            .then(|| "Its severity was `off`.".to_owned()),
        ..Rule::new(
            unused_id(&theirs.id, |_| false),
            statement,
            vec![Check::ForbiddenSyntax(check)],
        )
    }
}

/// In ast-grep's globs `*` crosses folders, so its `src/*.py` is our `src/**/*.py`.
fn adopt_glob(glob: &str) -> String {
    let mut parts: Vec<&str> = Vec::new();
    for part in glob.split('/') {
        if part.starts_with('*')
            && part != "**"
            && glob.contains('/')
            && parts.last() != Some(&"**")
        {
            parts.push("**");
        }
        parts.push(part);
    }
    parts.join("/")
}

/// An ast-grep file with a document for each check of forbidden syntax. It has no form for others.
pub fn export_ast_grep(rules: &[&Rule]) -> String {
    let mut documents = Vec::new();
    let mut taken: Vec<_> = rules.iter().map(|rule| rule.id.clone()).collect();
    for rule in rules {
        let checks =
            rule.checks.iter().filter(|check| check.points_at_text()).filter_map(Check::syntax);
        for (position, check) in checks.enumerate() {
            let id =
                unused_id(&rule.id, |id| position > 0 && taken.iter().any(|other| other == id));
            let severity = if rule.level == Level::Block { "error" } else { "warning" };
            let mut document = json!({ "id": id, "severity": severity, "message": rule.statement });
            taken.push(id);
            if !rule.rationale.is_empty() {
                document["note"] = rule.rationale.as_str().into();
            }
            for (key, globs) in [("files", &rule.scope.include), ("ignores", &rule.scope.exclude)] {
                if !globs.is_empty() {
                    document[key] = globs.iter().flat_map(|glob| spell_out(glob)).collect();
                }
            }
            let mut fields = ast_grep_fields(check);
            // ast-grep would apply the fix without its import, or with a hole in it.
            if !check.fix_needs.is_empty() || !variables::bound_by_every_branch(check) {
                fields.shift_remove("fix");
            }
            for (key, value) in fields {
                document[key] = value;
            }
            documents.push(to_yaml(&document));
        }
    }
    documents.join("---\n")
}
