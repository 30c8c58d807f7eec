//! The metavariables that a fix is built from. ast-grep writes nothing for one that a match left
//! unbound, which would drop code.

use std::collections::HashSet;
use std::sync::LazyLock;

use ast_grep_core::meta_var::{MetaVarEnv, MetaVariable};
use ast_grep_core::tree_sitter::StrDoc;
use ast_grep_language::SupportLang;
use reflex_schema::SyntaxCheck;
use regex::Regex;
use serde_json::Value;

static VARIABLE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$[A-Z_][A-Z0-9_]*").expect("the pattern is fixed"));

/// The code of each compound node that the fix carries over. `None` if a variable is unbound.
pub(super) fn carried_over(
    check: &SyntaxCheck,
    matched: &MetaVarEnv<StrDoc<SupportLang>>,
) -> Option<Vec<String>> {
    let (mut missing, mut carried) = (used_by_fix(check), Vec::new());
    for variable in matched.get_matched_variables() {
        if let MetaVariable::Capture(name, _) | MetaVariable::MultiCapture(name) = variable
            && missing.remove(&name)
        {
            let compound = matched.get_match(&name).filter(|node| !node.is_leaf());
            carried.extend(compound.map(|node| node.text().into_owned()));
        }
    }
    missing.is_empty().then_some(carried)
}

/// Whether each branch of a top-level `any` binds as much of the fix as the others do.
pub(crate) fn bound_by_every_branch(check: &SyntaxCheck) -> bool {
    let used = used_by_fix(check);
    let branches = check.rule["any"].as_array().into_iter().flatten();
    let bound: Vec<_> = branches.map(|branch| &named_in(branch) & &used).collect();
    bound.windows(2).all(|pair| pair[0] == pair[1])
}

/// The variables in the fix, and those that its transformations start from.
fn used_by_fix(check: &SyntaxCheck) -> HashSet<String> {
    let mut used = HashSet::new();
    let mut pending = Vec::from_iter(check.fix.iter().flat_map(named_in));
    while let Some(name) = pending.pop() {
        let transformation = check.transform.as_ref().and_then(|all| all.get(&name));
        if used.insert(name) {
            pending.extend(transformation.into_iter().flat_map(named_in));
        }
    }
    used
}

fn named_in(value: &Value) -> HashSet<String> {
    names_in(&value.to_string()).collect()
}

pub(in crate::check) fn names_in(code: &str) -> impl Iterator<Item = String> {
    VARIABLE.find_iter(code).map(|found| found.as_str()[1..].to_owned())
}
