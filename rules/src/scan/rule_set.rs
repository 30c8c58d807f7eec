//! Loads the rules that a scan enforces.

use rayon::prelude::*;
use reflex_schema::Rule;

use super::Scan;
use super::cache::Slot;
use crate::check::Prepared;
use crate::memory::files::Files;
use crate::memory::{RULES_DIR, parse_rule_file, rule_path};
use crate::{Checker, Error, Result};

pub struct RuleSet {
    pub checker: Checker,
    /// Why some of the base's rules are left out. A patch that repairs one must be able to pass.
    pub broken_in_base: Vec<Error>,
}

impl Scan<'_> {
    /// The rules of what is scanned.
    pub fn own_rules(&self) -> Result<RuleSet> {
        self.load(self.own_rule_files()?, Vec::new())
    }

    /// Those, and the base's too, so that a change cannot weaken its own gate.
    pub fn own_and_base_rules(&self) -> Result<RuleSet> {
        let (own, inherited) = rayon::join(|| self.own_rule_files(), || self.base_rule_files());
        let (own, mut inherited) = (own?, inherited?);
        inherited.retain(|file| own.binary_search(file).is_err());
        self.load(own, inherited)
    }

    /// The base's alone, so that a change can neither weaken its gate nor add a command to it.
    pub fn base_rules(&self) -> Result<RuleSet> {
        self.load(Vec::new(), self.base_rule_files()?)
    }

    fn base_rule_files(&self) -> Result<Vec<(String, String)>> {
        let in_base = |base| Files::in_tree(self.repo, base).yaml_in(RULES_DIR);
        self.base.as_ref().map_or(Ok(Vec::new()), in_base)
    }

    fn own_rule_files(&self) -> Result<Vec<(String, String)>> {
        match &self.tree {
            Some(tree) => Files::in_tree(self.repo, tree).yaml_in(RULES_DIR),
            None => Files::Disk(self.repo.root().to_owned()).yaml_in(RULES_DIR),
        }
    }

    fn load(
        &self,
        own: Vec<(String, String)>,
        inherited: Vec<(String, String)>,
    ) -> Result<RuleSet> {
        let key = own
            .iter()
            .chain(&inherited)
            .flat_map(|(path, text)| [path.as_bytes(), text.as_bytes()]);
        let slot = (self.use_cache && !own.is_empty()).then(|| Slot::new(self.repo, "rules", key));
        let cached = slot.as_ref().and_then(Slot::load);
        if let Some(rules) = cached.and_then(|bytes| serde_json::from_slice(&bytes).ok()) {
            return Ok(RuleSet {
                checker: Checker::assemble(rules).map_err(in_its_file)?,
                broken_in_base: Vec::new(),
            });
        }

        let prepare_all = |files: &[(String, String)]| -> Vec<Result<Option<Prepared>>> {
            files.par_iter().map(|(path, text)| prepare(parse_rule_file(path, text)?)).collect()
        };
        let mut rules = Vec::new();
        for rule in prepare_all(&own) {
            rules.extend(rule?);
        }
        let mut broken_in_base = Vec::new();
        for rule in prepare_all(&inherited) {
            let usable = |rule: Prepared| Checker::assemble(vec![rule.clone()]).map(|_| rule);
            match rule.and_then(|rule| rule.map(usable).transpose()) {
                Ok(rule) => rules.extend(rule),
                Err(error) => broken_in_base.push(error),
            }
        }
        if let Some(slot) = slot.filter(|_| broken_in_base.is_empty()) {
            slot.store(&serde_json::to_vec(&rules).unwrap_or_default());
        }
        Ok(RuleSet { checker: Checker::assemble(rules).map_err(in_its_file)?, broken_in_base })
    }
}

fn prepare(rule: Rule) -> Result<Option<Prepared>> {
    rule.retired.is_none().then(|| Prepared::new(rule)).transpose().map_err(in_its_file)
}

fn in_its_file(error: Error) -> Error {
    match error {
        Error::InvalidRule { rule, problem } => {
            Error::BrokenFile { path: rule_path(&rule), problem }
        }
        other => other,
    }
}
