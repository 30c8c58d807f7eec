//! Widens an edit to the smallest piece of code that makes sense alone.

use std::collections::BTreeSet;

use super::template::{Generality, Template};
use crate::learn::code::{Binding, Node, words_in};
use crate::learn::diff::{Edit, lines_of};
use crate::learn::{Refusal, Site};

/// More code than this is a rewritten passage, not an instance of a convention.
const MAX_NODES: usize = 2000;
const MAX_BYTES: usize = 20_000;
const MAX_STATEMENTS: usize = 3;

#[derive(Clone)]
pub struct Rewrite<'t> {
    pub path: &'t str,
    pub before: Vec<Node<'t>>,
    pub after: Vec<Node<'t>>,
    pub edit: Edit<'t>,
}

impl<'t> Rewrite<'t> {
    pub fn of(path: &'t str, edit: &Edit<'t>) -> Result<Self, Refusal> {
        let around = |before: &[Node<'t>], after: &[Node<'t>]| Self {
            path,
            before: before.to_vec(),
            after: after.to_vec(),
            edit: edit.clone(),
        };
        if edit.is_of_statements() {
            let is_large = !is_small(edit.before.iter().chain(&edit.after).copied());
            return match edit.before[..] {
                [] => Err(Refusal::NewCode),
                _ if is_large || edit.before.len() > MAX_STATEMENTS => Err(Refusal::Logic),
                [only] => Ok(around(&[only.unwrapped()], &edit.after)),
                _ => Ok(around(&edit.before, &edit.after)),
            };
        }
        let (before, after) = match (&edit.before[..], &edit.after[..]) {
            (&[before], &[after]) if before.kind() == "parenthesized_expression" => {
                (before.named_children().next().unwrap_or(before), after)
            }
            (&[before], &[after]) => (before, after),
            _ => edit.parents,
        };
        let outer = edit.parents.0.lineage().zip(edit.parents.1.lineage());
        let own = (before != edit.parents.0).then_some((before, after));
        let pairs = own.into_iter().chain(outer).take_while(|(node, _)| !node.is_block());
        let small = pairs.take(8).take_while(|&(old, new)| is_small([old, new].into_iter()));
        let mut roots = small.map(|(old, new)| around(&[old], &[new])).filter(Self::stands_alone);
        let first = roots.next().ok_or(Refusal::NothingToRecognize)?;
        if first.lost_variables().is_empty() {
            return Ok(first);
        }
        // What seems lost may live on just outside, as `xs` does in `xs.toArray(new T[xs.size()])`.
        let in_call = |wider: &Self| wider.root().is_call() && wider.lost_variables().is_empty();
        Ok(roots.take(3).find(in_call).unwrap_or(first))
    }

    pub fn root(&self) -> Node<'t> {
        self.before[0]
    }

    fn stands_alone(&self) -> bool {
        let root = self.root();
        if self.is_of_default_value() || root.is_untyped() {
            return true;
        }
        let is_part = !root.is_named()
            || root.is_literal()
            || root.is_label()
            || root.is_argument_list()
            || root.is_parameter_list()
            || root.call_of().is_some()
            || root.parent().is_some_and(|parent| parent.kind() == "token_tree")
            || root.unwrapped() != root
            || root.is_name() && root.parent().is_some_and(has_sigil)
            || (root.is_record() && root.parent().is_some_and(|parent| !parent.is_statement()))
            || root.parent().is_some_and(Node::is_record) && !self.drops_repetition()
            || matches!(
                root.kind(),
                "keyword_argument"
                    | "expression_list"
                    | "modifiers"
                    | "literal_element"
                    | "type_arguments"
                    | "type_parameter"
            )
            || (self.is_wrapped() && (root.is_receiver() || !root.is_call()));
        !is_part && Template::new(self, Generality::default()).has_substance()
    }

    /// Whether a parameter's default became a different sort of thing.
    pub fn is_of_default_value(&self) -> bool {
        let root = self.root();
        matches!(root.field(), "value" | "right")
            && root.parent().is_some_and(Node::is_parameter)
            && !root.is_name()
            && !root.is_literal()
            && self.after.first().is_some_and(|after| after.kind() != root.kind())
    }

    /// Whether one name stood twice and now stands once, as in `x: x`.
    pub fn drops_repetition(&self) -> bool {
        let names: Vec<_> = self.root().atoms().filter(|atom| atom.is_named()).collect();
        matches!((&names[..], &self.after[..]), ([a, b], [after]) if a.text() == b.text() && a.text() == after.text())
    }

    /// Whether the old code is all still there, with more around it.
    pub fn is_wrapped(&self) -> bool {
        self.before.iter().all(|&node| self.keeps(node))
    }

    /// Whether the new code is a part of the old.
    pub fn is_unwrapped(&self) -> bool {
        matches!(self.after[..], [after] if self.root().holds(after))
    }

    pub fn keeps(&self, node: Node) -> bool {
        self.after.iter().any(|after| after.holds(node))
    }

    /// Whether `node` is a literal that the new code has less often than the old.
    pub fn drops_literal(&self, node: Node) -> bool {
        let times = |run: &[Node]| {
            run.iter().flat_map(|own| own.atoms()).filter(|atom| atom.hash() == node.hash()).count()
        };
        node.is_literal() && times(&self.after) < times(&self.before)
    }

    /// The old and new code, but for a body around which the edit was made: that has its own edits.
    pub fn sides(&self) -> (&[Node<'t>], &[Node<'t>]) {
        if self.edit.is_of_statements() || !self.root().has_block() {
            (&self.before, &self.after)
        } else {
            (&self.edit.before, &self.edit.after)
        }
    }

    /// Whether only keywords and signs came and went.
    pub fn keeps_all_names(&self) -> bool {
        let within = |here: &[Node], there: &[Node]| {
            let mut named = here
                .iter()
                .flat_map(|node| node.atoms())
                .filter(|atom| atom.is_name() || atom.is_literal());
            named.all(|atom| there.iter().any(|node| node.holds(atom)))
        };
        within(&self.before, &self.after) && within(&self.after, &self.before)
    }

    /// Whether the values that a message was built from became arguments of their own.
    pub fn splits_message(&self) -> bool {
        let edit = &self.edit;
        let ([old, ..], [new, _, ..]) = (&edit.before[..], &edit.after[..]) else { return false };
        let is_built =
            old.slot().is_some() || old.child("left").is_some() && old.atoms().any(Node::is_string);
        is_built && edit.parents.0.is_argument_list() && new.is_string() && new.slot().is_none()
    }

    /// Whether an expression became one string with slots.
    pub fn makes_template(&self) -> bool {
        !self.root().is_string()
            && matches!(self.after[..], [new] if new.unwrapped().slot().is_some())
    }

    /// Whether one side gives a value to a variable of which the other knows nothing.
    pub fn sets_other_variables(&self) -> bool {
        sets_unknown(&self.before, &self.after) || sets_unknown(&self.after, &self.before)
    }

    /// As `keeps`, but also for a macro's bare tokens, which may have become an expression.
    pub fn keeps_run(&self, run: &[Node]) -> bool {
        let wanted: Vec<_> = run.iter().flat_map(|node| node.atoms()).map(Node::hash).collect();
        let atoms: Vec<_> =
            self.after.iter().flat_map(|node| node.atoms()).map(Node::hash).collect();
        matches!(run, [only] if !only.is_leaf() && self.keeps(*only))
            || !wanted.is_empty() && atoms.windows(wanted.len()).any(|window| window == wanted)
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

    pub fn site(&self) -> Site {
        Site {
            path: self.path.to_owned(),
            before: lines_of(&self.before).unwrap_or_else(|| self.edit.lines_before()),
            after: lines_of(&self.after).unwrap_or_else(|| self.edit.lines_after()),
        }
    }
}

fn is_small<'t>(nodes: impl Iterator<Item = Node<'t>> + Clone) -> bool {
    nodes.clone().map(Node::size).sum::<usize>() <= MAX_NODES
        && nodes.clone().map(|node| node.range().len()).sum::<usize>() <= MAX_BYTES
        && !nodes.flat_map(Node::subtree).any(Node::is_cut)
}

/// A sign such as `@` or `&` and the name that it marks.
fn has_sigil(node: Node) -> bool {
    matches!(node.kind(), "decorator" | "marker_annotation" | "pointer_type" | "reference_type")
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
