//! Repository memory: the rules, their evals, and what agents read of them.

pub(crate) mod block;
mod draft;
mod edit;
pub(crate) mod files;
mod markdown;
pub(crate) mod plan;

use std::collections::BTreeMap;
use std::path::Path;

use rayon::prelude::*;
use reflex_git::{Oid, Repo};
use reflex_schema::{Eval, Lesson, Rule};

use self::draft::{Draft, reference_path};
pub use self::edit::TextEdits;
use self::files::Files;
pub use self::markdown::line_as_statement;
pub use self::plan::Plan;
use crate::format::{self, MAX_ID_BYTES};
use crate::{Checker, Error, Result, parse_rule};

pub const RULES_DIR: &str = ".reflex/rules";
pub const EVALS_DIR: &str = ".reflex/evals";
const SKILL_DIR: &str = ".agents/skills/repository-conventions";
const SKILL_LINKS: [&str; 2] =
    [".claude/skills/repository-conventions", ".codex/skills/repository-conventions"];
const AGENTS_FILE: &str = "AGENTS.md";
const CLAUDE_FILE: &str = "CLAUDE.md";
const ATTRIBUTES_FILE: &str = ".gitattributes";

/// Whether Reflex writes to the file at `path`, in whole or in part.
pub fn is_memory_path(path: &str) -> bool {
    is_generated(path) || may_hold_block(path) || path == ATTRIBUTES_FILE
}

/// Whether the whole of the file at `path` is Reflex's.
pub fn is_generated(path: &str) -> bool {
    let within = |folder: &&str| {
        path.strip_prefix(*folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    path.starts_with('.')
        && [RULES_DIR, EVALS_DIR, SKILL_DIR].iter().chain(&SKILL_LINKS).any(within)
}

pub(crate) fn may_hold_block(path: &str) -> bool {
    matches!(path.rsplit('/').next(), Some(AGENTS_FILE | CLAUDE_FILE))
}

pub fn rule_path(id: &str) -> String {
    format!("{RULES_DIR}/{id}.yml")
}

pub fn eval_path(id: &str) -> String {
    format!("{EVALS_DIR}/{id}.yml")
}

pub struct Memory {
    files: Files,
    rules: Vec<Rule>,
}

impl Memory {
    pub fn in_work_tree(root: &Path) -> Result<Self> {
        Self::load(Files::Disk(root.to_owned()))
    }

    pub fn in_tree(repo: &Repo, tree: &Oid) -> Result<Self> {
        Self::load(Files::in_tree(repo, tree))
    }

    fn load(files: Files) -> Result<Self> {
        let parsed = files.yaml_in(RULES_DIR)?.into_par_iter();
        let parsed: Vec<_> = parsed.map(|(path, text)| parse_rule_file(&path, &text)).collect();
        Ok(Self { files, rules: parsed.into_iter().collect::<Result<_>>()? })
    }

    /// Every rule, retired ones included, in the order of their files' names.
    pub fn rules(&self) -> &[Rule] {
        &self.rules
    }

    pub fn rule(&self, id: &str) -> Result<&Rule> {
        self.rules
            .iter()
            .find(|rule| rule.id == id)
            .ok_or_else(|| Error::UnknownRule(id.to_owned()))
    }

    pub fn eval(&self, id: &str) -> Result<Option<Eval>> {
        if !format::is_id(id) {
            return Ok(None);
        }
        let path = eval_path(id);
        let Some(text) = self.files.text(&path)? else { return Ok(None) };
        let eval: Eval = format::from_yaml(&text).map_err(|error| broken(&path, error))?;
        if eval.rule != id {
            return Err(broken(&path, format!("Its `rule` is `{}`, not `{id}`", eval.rule)));
        }
        Ok(Some(eval))
    }

    /// The rule in force that has the same checks and scope; for guidance, the same statement too.
    pub fn same_as(&self, rule: &Rule) -> Option<&Rule> {
        self.rules.iter().find(|known| {
            known.retired.is_none()
                && (&known.checks, &known.scope) == (&rule.checks, &rule.scope)
                && (!rule.checks.is_empty() || known.statement == rule.statement)
        })
    }

    /// An id made from `wanted`, which may be any text, that no rule has.
    pub fn free_id(&self, wanted: &str) -> String {
        unused_id(wanted, |id| self.rule(id).is_ok())
    }

    /// Adds each lesson, or replaces the rule that has its id.
    pub fn plan(&self, lessons: &[Lesson]) -> Result<Plan> {
        let mut draft = Draft::new(&self.files);
        let added: Vec<_> = lessons.iter().map(|lesson| lesson.rule.clone()).collect();
        added.iter().try_for_each(format::validate)?;
        Checker::new(&added)?;
        for Lesson { rule, eval } in lessons {
            if self.rule(&rule.id).ok() != Some(rule) {
                draft.put(&rule_path(&rule.id), format::to_yaml(rule))?;
            }
            if !eval.cases.is_empty() {
                let eval = Eval { rule: rule.id.clone(), ..eval.clone() };
                draft.put(&eval_path(&rule.id), format::to_yaml(&eval))?;
            }
        }
        self.publish(draft, &added, Vec::new())
    }

    /// Stops enforcing a rule. Its file and its eval stay, as a record.
    pub fn plan_retirement(&self, id: &str, reason: &str) -> Result<Plan> {
        let retired = Rule { retired: Some(reason.to_owned()), ..self.rule(id)?.clone() };
        // Adding a line keeps the comments and layout of a file written by hand.
        let saved = self.files.text(&rule_path(id))?.unwrap_or_default();
        let line = format::to_yaml(&BTreeMap::from([("retired", reason)]));
        let gap = if saved.ends_with('\n') { "" } else { "\n" };
        let amended =
            saved.clone() + &block::with_line_breaks_of(saved.as_bytes(), &format!("{gap}{line}"));
        let intact = parse_rule(&amended).is_ok_and(|rule| rule == retired);
        let mut draft = Draft::new(&self.files);
        draft.put(&rule_path(id), if intact { amended } else { format::to_yaml(&retired) })?;
        self.publish(draft, &[retired], Vec::new())
    }

    /// Brings what agents read up to date after rule files were edited or deleted by hand.
    pub fn plan_sync(&self) -> Result<Plan> {
        Checker::new(&self.rules)?;
        let mut draft = Draft::new(&self.files);
        let mut homes = Vec::new();
        for path in self.files.paths()? {
            if path.starts_with(&format!("{SKILL_DIR}/references/")) && path.ends_with(".md") {
                draft.remove(&path)?;
            } else if path.rsplit('/').next() == Some(AGENTS_FILE) {
                homes.push(path);
            }
        }
        self.publish(draft, &[], homes)
    }

    fn publish(&self, mut draft: Draft, changed: &[Rule], mut homes: Vec<String>) -> Result<Plan> {
        for rule in &self.rules {
            homes.push(draft.home_of(rule)?);
        }
        let by_id: BTreeMap<_, _> =
            self.rules.iter().chain(changed).map(|rule| (&rule.id, rule)).collect();
        let (in_force, retired): (Vec<_>, Vec<_>) =
            by_id.into_values().partition(|rule| rule.retired.is_none());
        for rule in retired {
            draft.remove(&reference_path(&rule.id))?;
        }
        draft.publish(&in_force, homes)?;
        draft.into_plan()
    }
}

pub(crate) fn parse_rule_file(path: &str, text: &str) -> Result<Rule> {
    let rule = parse_rule(text).map_err(|error| broken(path, error))?;
    if path != rule_path(&rule.id) {
        return Err(broken(path, format!("Its id is `{0}`, so its name must be {0}.yml", rule.id)));
    }
    Ok(rule)
}

pub(crate) fn unused_id(wanted: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let lower = wanted.to_lowercase();
    let words = lower.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let slug = words.collect::<Vec<_>>().join("-");
    let slug = if slug.is_empty() { "rule" } else { &slug };
    let numbered = |number: u32| {
        let suffix = if number == 1 { String::new() } else { format!("-{number}") };
        slug[..slug.len().min(MAX_ID_BYTES - suffix.len())].trim_end_matches('-').to_owned()
            + &suffix
    };
    (1..).map(numbered).find(|id| !is_taken(id)).expect("there are fewer rules than numbers")
}

fn broken(path: &str, problem: impl ToString) -> Error {
    Error::BrokenFile { path: path.to_owned(), problem: problem.to_string() }
}
