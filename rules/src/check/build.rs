//! Turns rules into a [`Checker`].

use std::collections::HashMap;

use ast_grep_language::SupportLang;
use reflex_schema::{Check, Rule};
use regex::RegexBuilder;
use serde::{Deserialize, Serialize};

use super::needs::Needs;
use super::scope::{self, PathFilter};
use super::{CheckId, Checker, syntax};
use crate::{Error, Result};

/// A rule whose structural checks are known to compile, with the text that each one needs.
/// This is the slow part of loading a rule, so scans keep it.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Prepared {
    rule: Rule,
    needs: Vec<(u32, SupportLang, Needs)>,
}

impl Prepared {
    pub fn new(rule: Rule) -> Result<Self> {
        let mut needs = Vec::new();
        for (position, check) in (0..).zip(&rule.checks) {
            let Some(check) = check.syntax() else { continue };
            let language = syntax::language_of(check).map_err(|problem| invalid(&rule, problem))?;
            syntax::compile(check, language).map_err(|problem| invalid(&rule, problem))?;
            let also = (language == SupportLang::TypeScript).then_some(SupportLang::Tsx);
            for language in [language].into_iter().chain(also) {
                needs.push((position, language, Needs::of(check, language)));
            }
        }
        Ok(Self { rule, needs })
    }
}

impl Checker {
    pub fn new(rules: &[Rule]) -> Result<Self> {
        let in_force = rules.iter().filter(|rule| rule.retired.is_none());
        Self::assemble(in_force.cloned().map(Prepared::new).collect::<Result<_>>()?)
    }

    pub(crate) fn assemble(rules: Vec<Prepared>) -> Result<Self> {
        let mut checker = Self::default();
        let mut scopes = HashMap::new();
        for (number, Prepared { rule, needs }) in (0..).zip(rules) {
            let scope = (rule.scope.include.clone(), rule.scope.exclude.clone());
            let filter = *scopes.entry(scope).or_insert(checker.filters.len());
            if filter == checker.filters.len() {
                checker
                    .filters
                    .push(PathFilter::new(&rule.scope).map_err(|problem| invalid(&rule, problem))?);
            }
            checker.filter_of_rule.push(filter);
            for (check, language, needs) in needs {
                let required = rule.checks[check as usize].is_requirement();
                checker.syntax.entry(language).or_default().add(
                    CheckId { rule: number, check },
                    required,
                    &needs,
                );
            }
            for (position, check) in (0..).zip(&rule.checks) {
                let id = CheckId { rule: number, check: position };
                checker.add(id, check).map_err(|problem| invalid(&rule, problem))?;
            }
            checker.rules.push(rule);
        }
        Ok(checker)
    }

    fn add(&mut self, id: CheckId, check: &Check) -> std::result::Result<(), String> {
        let (list, regex) = match check {
            Check::ForbiddenSyntax(_) | Check::RequiredSyntax(_) => return Ok(()),
            Check::ForbiddenText { regex } | Check::RequiredText { regex } => {
                (&mut self.text_checks, Some(regex))
            }
            Check::ForbiddenPath { regex } | Check::RequiredPath { regex } => {
                (&mut self.path_checks, Some(regex))
            }
            Check::ForbiddenMessage { regex, .. } | Check::RequiredMessage { regex, .. } => {
                (&mut self.change_checks, Some(regex))
            }
            Check::Protected {} => (&mut self.change_checks, None),
            Check::ChangeTogether { with } if with.is_empty() => {
                return Err("`with` lists no paths".to_owned());
            }
            Check::ChangeTogether { with } => {
                self.companions.insert(id, scope::glob_set(with)?);
                (&mut self.change_checks, None)
            }
            Check::Command { .. } => (&mut self.command_checks, None),
        };
        list.push(id);
        if let Some(written) = regex {
            let regex = RegexBuilder::new(written).multi_line(true).build();
            let regex = regex.map_err(|error| error.to_string())?;
            if regex.find_at("\0\0", 1).is_some_and(|found| found.range() == (1..1)) {
                return Err(format!("`{written}` matches empty text, and so matches everywhere"));
            }
            self.regexes.insert(id, regex);
        }
        Ok(())
    }
}

fn invalid(rule: &Rule, problem: String) -> Error {
    Error::InvalidRule { rule: rule.id.clone(), problem }
}
