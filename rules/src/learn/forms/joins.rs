//! Pieces that were joined with `+`, and now stand in one string or one list.

use serde_json::json;

use super::Form;
use crate::learn::code::{Node, words_in};
use crate::learn::diff::Edit;

pub(super) fn made_one_literal<'t>(edit: &Edit<'t>) -> Option<Form<'t>> {
    let (old, new) = edit.pair()?;
    let is_sum = |node: &Node| node.child("operator").is_some_and(|sign| sign.text() == "+");
    let is_spread = |item: Node| item.text().starts_with(['*', '.']);
    let (is_literal, title, advice): (fn(Node<'t>) -> bool, _, _) = match new {
        _ if !is_sum(&old) => return None,
        _ if new.slot().is_some() => {
            (Node::is_string, "no string concatenation", "Put values into slots of a string")
        }
        _ if new.is_sequence() && new.named_children().any(is_spread) => {
            (Node::is_sequence, "no list concatenation", "Spread values into a list")
        }
        _ => return None,
    };
    let sums = std::iter::successors(Some(old), |sum| sum.child("left").filter(is_sum));
    let literal = sums.flat_map(Node::named_children).find(|own| is_literal(*own))?;
    let variables = |node: Node<'t>| node.subtree().filter(|own| own.is_variable());
    let is_within = |one: Node<'t>, other: Node<'t>| {
        variables(one).all(|name| words_in(other.text()).any(|word| word == name.text()))
    };
    (is_within(old, new) && is_within(new, old)).then_some(())?;

    let sum = json!({ "kind": old.kind(), "has": { "field": "operator", "regex": r"^\+$" } });
    let (end, sort) = (json!({ "not": sum }), json!({ "kind": literal.kind() }));
    let rule = json!({ "all": [
        sum,
        { "not": { "inside": sum } },
        { "has": { "kind": literal.kind(), "stopBy": end } },
        { "has": { "regex": r"^[\w(]", "not": { "any": [sum, sort] }, "stopBy": end } },
    ] });
    let advice = format!("{advice} instead of joining them to it with `+`");
    Some(Form::new((old, new), rule, title.into(), advice))
}
