//! An annotation or decorator that went, or lost its arguments.

use serde_json::json;

use super::Form;
use super::circumstances::marker_text;
use crate::learn::code::Node;
use crate::learn::diff::Edit;
use crate::learn::wording::quoted;

pub(super) fn changed<'t>(edit: &Edit<'t>) -> Option<Form<'t>> {
    let (before, after) = (annotations(&edit.before), annotations(&edit.after));
    let lacks = |run: &[Node], own: &Node| run.iter().all(|other| other.hash() != own.hash());
    let old = *before.iter().find(|own| lacks(&after, own))?;
    let name = marker_text(old);
    let (rest, advice) = match after.iter().find(|new| new.text() == name) {
        Some(_) => emptied(&name, old)?,
        None if after.iter().any(|new| lacks(&before, new)) || is_removed(old, edit) => {
            return None;
        }
        None => (r"(\(|$)".to_owned(), format!("Do not write {}", quoted(&name))),
    };
    let rule = json!({ "kind": old.kind(), "regex": format!("^{}{rest}", regex::escape(&name)) });
    let new = edit.after.first().copied().unwrap_or(edit.parents.1);
    let form = Form::new((old, new), rule, format!("no {name}"), advice);
    // What it did may now be done in the body.
    let extent = old.lineage().find(|own| own.is_statement()).map(Node::lines);
    Some(Form { extent, names: old.atoms().map(Node::text).collect(), ..form })
}

/// The annotations that `run` is made of, or lies directly in.
fn annotations<'t>(run: &[Node<'t>]) -> Vec<Node<'t>> {
    let near = |node: &Node<'t>| match node.kind() {
        "modifiers" | "decorated_definition" => node.children().collect(),
        _ => node.lineage().take(2).collect::<Vec<_>>(),
    };
    run.iter().flat_map(near).filter(|own| own.is_annotation()).collect()
}

/// Whether what the annotation marked went with it.
fn is_removed(annotation: Node, edit: &Edit) -> bool {
    let marked = annotation.parent().and_then(|own| own.child("definition")?.child("name"));
    let is_whole = edit.before.iter().any(|own| Some(*own) == annotation.parent());
    let stays = |name: Node| matches!(edit.after[..], [new] if new.child("name").is_some_and(|own| own.text() == name.text()));
    is_whole && marked.is_some_and(|name| !stays(name))
        || !is_whole && !edit.before.contains(&annotation)
}

/// The rest of the old annotation as a regular expression, if it had no more than one named argument.
fn emptied(name: &str, old: Node) -> Option<(String, String)> {
    let (_, arguments) = old.text().split_once('(')?;
    match arguments.split_once('=').map(|(key, _)| key.trim()) {
        Some(key) if !arguments.contains(',') => Some((
            format!(r"\([^)]*\b{}\s*=", regex::escape(key)),
            format!("Do not pass {} to {}", quoted(key), quoted(name)),
        )),
        None if arguments.trim() == ")" => {
            Some((r"\(\s*\)".to_owned(), format!("Write {} without empty brackets", quoted(name))))
        }
        _ => None,
    }
}
