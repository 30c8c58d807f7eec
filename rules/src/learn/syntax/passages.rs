//! Joins the edits between which code moved: neither makes sense without the other.

use crate::learn::code::Node;
use crate::learn::diff::Edit;

const MAX_STATEMENTS: usize = 3;
const MAX_NODES: usize = 400;

/// `edits`, with one in place of each run that only rearranges a small passage.
pub fn joined<'t>(edits: impl Iterator<Item = &'t Edit<'t>>) -> Vec<Edit<'t>> {
    let mut joined: Vec<Edit> = Vec::new();
    for edit in edits {
        let both = joined
            .last()
            .filter(|last| moves(last, edit) || moves(edit, last))
            .and_then(|last| around(last, edit));
        if joined.last().is_some_and(|last| {
            last.before.iter().any(|old| old.contains(edit.parents.0) && !old.is_definition())
        }) {
            continue;
        }
        if both.is_some() {
            joined.pop();
        }
        joined.push(both.unwrap_or_else(|| edit.clone()));
    }
    joined
}

/// Whether `to` gained a name or value that `from` lost.
fn moves(from: &Edit, to: &Edit) -> bool {
    let holds = |run: &[Node], atom: Node| run.iter().any(|node| node.holds(atom));
    let is_small = [from, to]
        .iter()
        .flat_map(|edit| edit.before.iter().chain(&edit.after))
        .all(|own| own.size() <= MAX_NODES);
    let mut lost = from
        .before
        .iter()
        .flat_map(|node| node.atoms())
        .filter(|atom| atom.is_name() || atom.is_literal());
    is_small
        && lost.any(|atom| {
            !holds(&from.after, atom) && holds(&to.after, atom) && !holds(&to.before, atom)
        })
}

/// The smallest edit that holds both.
fn around<'t>(first: &Edit<'t>, second: &Edit<'t>) -> Option<Edit<'t>> {
    let mut holders = first.parents.0.lineage().zip(first.parents.1.lineage());
    let (old, new) = holders.find(|(old, _)| old.contains(second.parents.0))?;
    if old.is_definition() || !new.contains(second.parents.1) {
        return None;
    }
    if old.is_argument_list() && old.kind() != "token_tree" && new.named_children().count() == 1 {
        return Some(first.of_nodes(
            old.named_children().collect(),
            new.named_children().collect(),
            (old, new),
        ));
    }
    if !old.is_block() {
        let is_own = !old.is_argument_list() && !old.is_parameter_list() && !old.is_record();
        return is_own
            .then(|| Some(first.of_nodes(vec![old], vec![new], (old.parent()?, new.parent()?))))?;
    }
    let touched = |block: Node<'t>, runs: [(&[Node<'t>], Node<'t>); 2]| {
        let statements = block.statements();
        let is_touched = |own: &Node<'t>| {
            runs.iter().any(|(run, parent)| own.contains(*parent) || run.contains(own))
        };
        let span =
            statements.iter().position(is_touched)?..=statements.iter().rposition(is_touched)?;
        let run = &statements[span];
        (run.len() <= MAX_STATEMENTS
            && run.iter().all(|own| is_touched(own) && !own.is_definition()))
        .then(|| run.to_vec())
    };
    let before =
        touched(old, [(&first.before, first.parents.0), (&second.before, second.parents.0)])?;
    let after = touched(new, [(&first.after, first.parents.1), (&second.after, second.parents.1)])?;
    Some(first.of_nodes(before, after, (old, new)))
}
