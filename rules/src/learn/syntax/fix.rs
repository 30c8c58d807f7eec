//! Gives a check the human's rewrite as its fix, where that reproduces what the human wrote.
//!
//! A check may be wider than the evidence, since a person judges each finding. A fix may not, so it
//! belongs to an exact form of the pattern, which stands beside the wide one and binds other names.

use std::collections::BTreeMap;

use ast_grep_language::SupportLang;
use reflex_schema::{NeededName, SyntaxCheck};
use serde_json::{Value, json};

use super::rewrite::Rewrite;
use super::template::{Arguments, Generality, Hole, Template};
use crate::learn::code::{Binding, Node, print};
use crate::learn::matching::{Matcher, all_of, any_of};

/// The two forms take their names from the two halves of the alphabet.
const MAX_HOLES: usize = 10;

/// `wide`'s check with a fix that repeats each of the `rewrites` to which it applies.
pub fn with_fix(wide: &Template, rewrites: &[&Rewrite]) -> Option<SyntaxCheck> {
    let rewrite = wide.rewrite;
    // What was added for one mode or format may be wrong for another.
    let is_literal = rewrite.edit.before.is_empty()
        || matches!(wide.generality.arguments, Arguments::Strings | Arguments::Literal);
    let arguments = if is_literal { Arguments::Literal } else { Arguments::Counted };
    let level =
        Generality { receiver: wide.generality.receiver, arguments, ..Generality::default() };
    let exact = Template::new(rewrite, Generality { exact: true, ..level });
    // With nothing but an operator to go by, a fix would change what unrelated code does.
    if !is_local(rewrite)
        || !wide.is_specific()
        || wide.holes.len().max(exact.holes.len()) > MAX_HOLES
    {
        return None;
    }
    let (fix, fix_needs) = replacement(&exact)?;
    let mut check = SyntaxCheck { fix: Some(fix.into()), fix_needs, ..exact.check() };
    if !reproduces(&check, rewrite, rewrites) {
        return None;
    }
    let is_same =
        exact.holes.len() == wide.holes.len() && Template::new(rewrite, level).key() == wide.key();
    if !is_same || wide.has_other_spellings() {
        let wide = wide.check();
        let constraints = |check: &SyntaxCheck| {
            check.constraints.as_ref().and_then(Value::as_object).cloned().unwrap_or_default()
        };
        let (mut own, theirs) = (constraints(&check), constraints(&wide));
        // ast-grep tests constraints after it has chosen a form, so a stricter one would hide findings.
        if !own.values().all(|constraint| theirs.values().any(|other| other == constraint)) {
            return None;
        }
        own.extend(theirs);
        check.constraints = (!own.is_empty()).then(|| own.into());
        let exact = all_of([check.rule].into_iter().chain(positional(rewrite.root())).collect());
        check.rule = any_of(vec![exact, wide.rule]);
    }
    Some(check)
}

/// Whether the rewrite is right wherever the old code stands, whatever the code around it does.
fn is_local(rewrite: &Rewrite) -> bool {
    let (&[old], &[new]) = (&rewrite.before[..], &rewrite.after[..]) else { return false };
    // `const` for `var` depends on what is done with the variable, and a type on its values.
    let declares = ["declaration", "export"].iter().any(|word| old.kind().contains(word));
    let names_a_type = old.is_untyped() && !new.is_untyped();

    let changes_loop = rewrite.iteration().zip(new.parent()).is_some_and(|(old, new)| {
        old.named_children().next().map(Node::hash) != new.named_children().next().map(Node::hash)
    });
    let returns = new.kind().starts_with("return") && old.kind() != new.kind();
    // `return` and `this` mean something else in another construct.
    let moves_a_body = old.kind() != new.unwrapped().kind() && old.subtree().any(Node::is_function)
        || old.has_block() && new.has_block();
    let outgrows = new.is_statement() && old.statement().unwrapped() != old && !old.is_statement();
    // As in `egrep` for `grep -E`, the new name may need what was put beside it.
    let beside = |name: Node| {
        let around =
            name.lineage().take(3).take_while(|own| !own.is_block()).last().unwrap_or(name);
        around.atoms().count() - name.atoms().count()
    };
    let has_company = old.is_name() && beside(old) != beside(new);
    !(moves_a_body
        || has_company
        || outgrows
        || rewrite.gives_default()
        || changes_loop
        || returns
        || rewrite.handler().is_some()
        || declares
        || names_a_type
        || old.is_tag()
        || old.kind().ends_with("clause"))
}

/// Keeps the holes for a call's plain arguments from taking ones that are named or spread.
fn positional(call: Node) -> Option<Value> {
    let list = call
        .arguments()
        .filter(|_| call.code.is_script() || call.code.language == SupportLang::Python)?;
    let is_plain =
        |item: Node| item.kind() != "keyword_argument" && !item.text().starts_with(['*', '.']);
    let other = json!({ "regex": r"^(\w+\s*=[^=>]|\*|\.\.\.)" });
    (list.named_children().next().is_some() && list.named_children().all(is_plain))
        .then(|| json!({ "not": { "has": { "kind": list.kind(), "has": other } } }))
}

/// The new code with the old code's holes, and the names that it brings in.
fn replacement(exact: &Template) -> Option<(String, Vec<NeededName>)> {
    let (rewrite, root) = (exact.rewrite, exact.rewrite.root());
    let after = if root.is_statement() { rewrite.after[0] } else { rewrite.after[0].unwrapped() };
    let (mut filled, mut needs) = (BTreeMap::new(), BTreeMap::new());
    let mut resume = 0;
    for node in after.subtree().filter(|node| node.is_named()) {
        if node.id < resume {
            continue;
        }
        let mut holes = exact.holes.iter().filter(|hole| hole.stands_for(node));
        if let Some(hole) = holes.next() {
            // Of two equal arguments, nobody can say which went where.
            holes.next().is_none().then_some(())?;
            filled.insert(node.id, hole.name.clone());
            resume = node.id + node.size();
        } else if node.is_prose() || node.is_self() && !root.holds(node) {
            return None;
        } else if node.is_name() && !node.is_label() && !root.holds(node) {
            let import = node.code.import_of(node.text()).map(|own| own.statement.clone());
            match node.binding() {
                Binding::Local => return None,
                // The checker knows which of these the language has built in.
                Binding::Free => {}
                _ => drop(needs.insert(node.text().to_owned(), import)),
            }
        }
    }
    let is_used =
        |hole: &Hole| hole.run[0].binds() || filled.values().any(|name| *name == hole.name);
    let needs = needs.into_iter().map(|(name, import)| NeededName { name, import });
    (exact.holes.iter().all(is_used))
        .then(|| (print(&[after], &|node| filled.get(&node.id).cloned()), needs.collect()))
}

fn reproduces(check: &SyntaxCheck, own: &Rewrite, rewrites: &[&Rewrite]) -> bool {
    let Some(matcher) = Matcher::new(check) else { return false };
    let plain = |code: &str| {
        code.replace(|c: char| c.is_whitespace() || c == ',' || c == ';', "").replace('\'', "\"")
    };
    let verdict = |rewrite: &Rewrite| {
        let written = print(&rewrite.after, &|_| None);
        matcher.fixed(rewrite.root()).map(|fixed| plain(&fixed) == plain(&written))
    };
    verdict(own) == Some(true) && rewrites.iter().all(|other| verdict(other) != Some(false))
}
