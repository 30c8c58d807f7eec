//! Checks and fixes, run on text.

mod fixes;
mod fuzz;
mod gate;
mod kinds;
mod skipping;
mod suppression;

use reflex_rules::{Checker, parse_rule};
use reflex_schema::Rule;
use serde_json::{Value, json};

/// The rule `r`, with one check.
fn rule(check: Value) -> Rule {
    parse_rule(
        &json!({ "version": 1, "id": "r", "statement": "R.", "checks": [check] }).to_string(),
    )
    .unwrap()
}

fn checker(check: Value) -> Checker {
    Checker::new(&[rule(check)]).unwrap()
}

fn forbidding(language: &str, pattern: &str) -> Value {
    json!({ "kind": "forbidden_syntax", "language": language, "rule": { "pattern": pattern } })
}

fn lines(checker: &Checker, path: &str, text: &str) -> Vec<u32> {
    checker.check_file(path, text).iter().map(|violation| violation.start_line).collect()
}
