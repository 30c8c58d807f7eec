//! The checkable part of a rule, as a model writes it.

use reflex_rules::{Checker, parse_rule};
use reflex_schema::{Check, Evidence, Example, Examples, FORMAT_VERSION, Rule, Scope};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::learn::written::MAX_EXAMPLE_BYTES;
use crate::timeline::Finding;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Assertions {
    #[schemars(length(max = 20))]
    include: Vec<String>,
    #[schemars(length(max = 20))]
    exclude: Vec<String>,
    // Text, because ast-grep's rules are recursive and a strict schema cannot be.
    /// A YAML list of checks.
    #[schemars(length(max = 8_000))]
    checks: String,
    #[schemars(length(max = 8))]
    bad: Vec<Example>,
    #[schemars(length(max = 8))]
    good: Vec<Example>,
}

impl Assertions {
    /// `wording` with these assertions, or the objection to them. A scope that it has stays.
    pub fn into_rule(self, wording: &Rule) -> Result<Rule, String> {
        if self.bad.iter().chain(&self.good).any(|it| it.code.len() > MAX_EXAMPLE_BYTES) {
            return Err(format!("An example is longer than {MAX_EXAMPLE_BYTES} bytes"));
        }
        let indented: String = self.checks.lines().map(|line| format!("  {line}\n")).collect();
        let file = format!("checks:\n{indented}\nversion: {FORMAT_VERSION}\nid: a\nstatement: a\n");
        let parsed =
            parse_rule(&file).map_err(|fault| format!("Its checks cannot be read: {fault}"));
        let mut checks = parsed?.checks;
        for check in &mut checks {
            match check {
                Check::Command { .. } => return Err("A model may not write a command".to_owned()),
                // No stage proves a fix, and `check --fix` would write it into people's code.
                Check::ForbiddenSyntax(syntax) | Check::RequiredSyntax(syntax) => {
                    (syntax.fix, syntax.fix_needs) = (None, Vec::new());
                }
                _ => {}
            }
        }
        let Scope { include, exclude } = wording.scope.clone();
        let scope = Scope {
            include: if include.is_empty() { self.include } else { include },
            exclude: [exclude, self.exclude].concat(),
        };
        let examples = Examples { bad: self.bad, good: self.good };
        let rule = Rule { scope, checks, examples, ..wording.clone() };
        Checker::new(std::slice::from_ref(&rule)).map_err(|fault| fault.to_string())?;
        Ok(rule)
    }
}

/// Why a stage refused a lesson, with the case that it got wrong.
pub(super) fn objection(finding: &Finding) -> String {
    let missed = finding.evidence.iter().find_map(|evidence| match evidence {
        Evidence::Cases { results, .. } => results.iter().find(|result| !result.held),
        _ => None,
    });
    match missed.map(|result| &result.case.example) {
        Some(Example { path, code, .. }) => format!("{}\nIn {path}:\n{code}", finding.summary),
        None => finding.summary.clone(),
    }
}
