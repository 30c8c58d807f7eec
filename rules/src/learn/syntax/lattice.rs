//! The templates that are worth trying for a rewrite, from general to specific.

use super::evidence::Change;
use super::rewrite::Rewrite;
use super::template::{Arguments, Generality, Receiver, Template};
use crate::learn::code::{Binding, Node};
use crate::learn::wording::split_words;

/// The likeliest come first. `is_repeated` says that the same edit was made more than once.
pub fn lattice(rewrite: &Rewrite, is_repeated: bool) -> Vec<Generality> {
    let root = rewrite.root();
    let template = Template::new(rewrite, Generality::default());
    let receiver = root.target().map(|(receiver, _)| receiver);
    let is_open = receiver.is_some_and(|receiver| template.replaced.contains_key(&receiver.id));
    // A lone word such as `get` or `start` is a member of a great many unrelated things.
    let word_count: usize = template
        .anchors
        .iter()
        .map(|anchor| {
            split_words(anchor.text()).count() + usize::from(anchor.text().starts_with('_'))
        })
        .sum();
    let is_vague = is_open && word_count < 2 && !template.repeats_a_hole;
    let is_local =
        |name: Node| name.is_name() && !name.is_self() && name.binding() == Binding::Local;
    let is_incidental = |own: Node| match own.path_root() {
        // A call that comes before the same mistake every time is part of it.
        _ if own.is_call() => !is_repeated,
        Some(first) => is_local(own) || !root.is_message() && (is_repeated || is_local(first)),
        None => true,
    };
    let is_incidental = receiver.is_some_and(is_incidental) || rewrite.iteration().is_some();
    // Whether a step is needless depends on what it is taken from.
    let is_needless = rewrite.is_unwrapped() && rewrite.iteration().is_none();
    let receivers: &[Receiver] = match (is_vague, is_incidental, root.is_call()) {
        (true, false, _) => &[Receiver::Named, Receiver::Any],
        (true, true, is_call) if !is_call || is_needless => {
            &[Receiver::Plain, Receiver::Any, Receiver::Named]
        }
        _ => &[Receiver::Any, Receiver::Plain, Receiver::Named],
    };
    let change = Change::of(rewrite);
    let names_a_number = matches!(change.removed[..], [number] if number.is_number() && number.text().len() > 1)
        && root.is_call()
        && change.added.iter().any(|atom| atom.is_name());
    let mut points = Vec::new();
    if template.messenger().is_some() {
        points.push(Generality {
            receiver: Receiver::Named,
            siblings: true,
            ..Generality::default()
        });
    }
    if rewrite.splits_message() && root.is_message() && is_open {
        points.push(Generality {
            receiver: Receiver::Named,
            any_method: true,
            ..Generality::default()
        });
    }
    for &receiver in receivers {
        for arguments in
            [Arguments::Any, Arguments::Counted, Arguments::Strings, Arguments::Literal]
        {
            let point = Generality { receiver, arguments, ..Generality::default() };
            points.extend(names_a_number.then_some(Generality { any_number: true, ..point }));
            points.push(point);
        }
    }
    let changes_an_argument =
        is_open && root.arguments().is_some_and(|list| list.contains(rewrite.edit.parents.0));
    if changes_an_argument && !change.removed.is_empty() {
        // With the method gone, something else must tell the call from all others.
        let has_other_anchor = template.anchors.len() > 1 && !names_a_number;
        let receiver = if has_other_anchor { Receiver::Any } else { Receiver::Named };
        points.push(Generality {
            receiver,
            any_method: true,
            any_number: names_a_number,
            ..Generality::default()
        });
    }
    points
}
