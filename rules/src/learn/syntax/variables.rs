//! Whether the two sides of a rewrite work on the same data.

use std::collections::BTreeSet;

use super::rewrite::Rewrite;
use crate::learn::code::{Binding, Node, words_in};

impl<'t> Rewrite<'t> {
    /// Whether one side gives a value to a variable of which the other knows nothing.
    pub fn sets_other_variables(&self) -> bool {
        !self.is_retired_call()
            && (sets_unknown(&self.before, &self.after) || sets_unknown(&self.after, &self.before))
    }

    /// Variables that the old code read and the new code does not.
    pub fn lost_variables(&self) -> BTreeSet<&'t str> {
        let in_message = |name: &Node| name.lineage().any(is_message);
        only_in(self.sides().0, &self.after, |name| !in_message(name))
    }

    /// Variables that the new code reads and the old code did not.
    pub fn gained_variables(&self) -> BTreeSet<&'t str> {
        let old_file = self.root().code;
        only_in(self.sides().1, &self.before, |name| {
            let is_facility = name.is_receiver() || !name.text().contains(char::is_lowercase);
            match name.binding() {
                _ if name.is_label() => true,
                Binding::Local => true,
                _ => !is_facility && old_file.mentions(name.text()),
            }
        })
    }
}

/// A string for people to read, or an argument list that starts with one.
fn is_message(node: Node) -> bool {
    node.is_prose() || node.is_argument_list() && node.subtree().take(4).any(Node::is_prose)
}

/// The variables that `here` reads from outside itself, and that `there` does not name.
fn only_in<'t>(
    here: &[Node<'t>],
    there: &[Node],
    counts: impl Fn(&Node) -> bool,
) -> BTreeSet<&'t str> {
    let named: BTreeSet<_> = there.iter().flat_map(|node| words_in(node.text())).collect();
    let nodes = || here.iter().flat_map(|node| node.subtree());
    let own: BTreeSet<_> =
        nodes().filter(|node| node.is_name() && node.binds()).map(Node::text).collect();
    let variables = nodes().filter(|node| node.is_variable() || is_own_field(*node));
    let names = variables.filter(counts).map(Node::text);
    names.filter(|name| !named.contains(name) && !own.contains(name)).collect()
}

fn sets_unknown(here: &[Node], there: &[Node]) -> bool {
    let is_simple = |own: &&Node| {
        ["assign", "declaration", "declarator"].iter().any(|word| own.kind().contains(word))
            && !own.is_definition()
    };
    let statements: Vec<_> = here.iter().map(|node| node.unwrapped()).collect();
    let targets = statements.iter().filter(is_simple).flat_map(|statement| {
        statement.atoms().take_while(|atom| !matches!(atom.text(), "=" | ":="))
    });
    let is_known = |name: Node| there.iter().any(|node| node.holds(name));
    !there.is_empty()
        && targets.filter(|name| name.is_name() && name.binds()).any(|name| !is_known(name))
}

/// The `x` of `self.x`, unless it is called.
fn is_own_field(name: Node) -> bool {
    name.parent().is_some_and(|access| {
        let of_self =
            access.access().is_some_and(|(owner, member)| owner.is_self() && member == name);
        of_self && !access.is_call() && access.call_of().is_none()
    })
}
