//! Joins a second correction of the same kind to the rule that the first one taught.

use ast_grep_core::Language;
use ast_grep_language::SupportLang;
use reflex_schema::{Check, Example, Expectation, MAX_STATEMENT_CHARS, Rule, SyntaxCheck};
use serde_json::{Map, Value};

use super::code::{Code, Node, print};
use super::{Candidate, cases};
use crate::{Checker, replay};

/// `rule` extended to the mistake that `candidate` catches, if the two are one convention.
pub fn widen(rule: &Rule, candidate: &Candidate) -> Option<Rule> {
    let new = &candidate.rule;
    let (earlier, later) = (Subject::of(rule), Subject::of(new));
    if !earlier.iter().any(|one| later.iter().any(|other| one.is_like(other))) {
        return None;
    }
    let mut wider = Rule { proof: None, ..rule.clone() };
    add_missing(&mut wider.examples.bad, &new.examples.bad);
    add_missing(&mut wider.examples.good, &new.examples.good);
    wider.statement = joined(&rule.statement, &new.statement)?;
    if !rule.rationale.contains(&new.rationale) {
        wider.rationale = format!("{}\n\n{}", rule.rationale, new.rationale).trim().to_owned();
    }
    [loosened(&rule.checks, &new.checks), side_by_side(&rule.checks, &new.checks)]
        .into_iter()
        .map(|checks| Rule { checks, ..wider.clone() })
        .find(|wider| wider.checks != rule.checks && holds(wider, [rule, new]))
}

/// Whether `wider` gives the verdicts of both its sources.
fn holds(wider: &Rule, sources: [&Rule; 2]) -> bool {
    let cases: Vec<_> = sources.into_iter().flat_map(cases).collect();
    let catches_something = cases.iter().any(|case| case.expect == Expectation::Violation);
    catches_something && replay(wider, &cases).is_ok_and(|all| all.iter().all(|case| case.held))
}

fn add_missing<T: Clone + PartialEq>(list: &mut Vec<T>, more: &[T]) {
    for item in more {
        if !list.contains(item) {
            list.push(item.clone());
        }
    }
}

fn joined(first: &str, second: &str) -> Option<String> {
    let both = if first.contains(second) { first.to_owned() } else { format!("{first} {second}") };
    (both.chars().count() <= MAX_STATEMENT_CHARS).then_some(both)
}

fn side_by_side(old: &[Check], new: &[Check]) -> Vec<Check> {
    let mut checks = old.to_vec();
    add_missing(&mut checks, new);
    checks
}

/// Where two checks have one pattern, what they demand differently of its holes did not matter.
fn loosened(old: &[Check], new: &[Check]) -> Vec<Check> {
    let mut checks = old.to_vec();
    for check in new {
        let twin = checks.iter_mut().find_map(|held| match (held, check) {
            (Check::ForbiddenSyntax(held), Check::ForbiddenSyntax(check))
                if (&held.language, &held.rule) == (&check.language, &check.rule) =>
            {
                Some((held, check))
            }
            _ => None,
        });
        match twin {
            Some((held, check)) => loosen(held, check),
            None => checks.push(check.clone()),
        }
    }
    checks
}

fn loosen(held: &mut SyntaxCheck, other: &SyntaxCheck) {
    let theirs = other.constraints.clone().unwrap_or_default();
    let own = held.constraints.iter().filter_map(Value::as_object).flatten();
    let shared: Map<_, _> = (own.filter(|(name, constraint)| theirs[name] == **constraint))
        .map(|(name, constraint)| (name.clone(), constraint.clone()))
        .collect();
    held.constraints = (!shared.is_empty()).then(|| shared.into());
    if held.fix != other.fix {
        (held.fix, held.fix_needs) = (None, Vec::new());
    }
}

/// What one of a rule's mistakes is about, read from its examples.
struct Subject {
    language: SupportLang,
    old: Api,
    /// What the good examples use and the bad ones do not.
    new: Vec<Api>,
}

/// A function or member, with the module or class that it is reached through.
#[derive(Clone, PartialEq)]
struct Api {
    owner: Option<String>,
    name: String,
}

impl Api {
    fn of(node: Node) -> Option<Self> {
        let is_fixed = |owner: &Node| owner.path_root().is_some_and(|root| !root.is_self());
        let owner = node.target().map(|(owner, _)| owner).filter(is_fixed);
        let name = node.head()?.text().to_owned();
        Some(Self { owner: owner.map(|owner| print(&[owner], &|_| None)), name })
    }
}

impl Subject {
    fn of(rule: &Rule) -> Vec<Self> {
        let Ok(checker) = Checker::new(std::slice::from_ref(rule)) else { return Vec::new() };
        let parse = |example: &Example| {
            Some(Code::parse(&example.code, SupportLang::from_path(&example.path)?))
        };
        let used = |examples: &[Example]| {
            let mut apis = Vec::new();
            for code in examples.iter().filter_map(parse) {
                let nodes = code.root().subtree();
                let uses = nodes.filter(|node| node.is_call() || node.access().is_some());
                apis.extend(uses.filter_map(Api::of));
            }
            apis
        };
        let (before, mut new) = (used(&rule.examples.bad), used(&rule.examples.good));
        new.retain(|api| !before.contains(api));
        let subject = |example: &Example| {
            let (code, found) = (parse(example)?, checker.check_example(example));
            let old = Api::of(code.node_at(&found.first()?.range)?.unwrapped())?;
            Some(Self { language: code.language, old, new: new.clone() })
        };
        rule.examples.bad.iter().filter_map(subject).collect()
    }

    /// Whether both lead to the same new code, or away from the same old code in one direction.
    fn is_like(&self, other: &Self) -> bool {
        let any_pair = |test: fn(&Api, &Api) -> bool| {
            self.new.iter().any(|one| other.new.iter().any(|other| test(one, other)))
        };
        let same_owner = |one: &Api, other: &Api| one.owner.is_some() && one.owner == other.owner;
        let same_direction = any_pair(|one, other| one.name == other.name)
            || any_pair(same_owner)
            || self.new.is_empty() && other.new.is_empty();
        self.language == other.language
            && (any_pair(Api::eq)
                || self.old.name == other.old.name && same_direction
                || same_owner(&self.old, &other.old) && any_pair(same_owner))
    }
}
