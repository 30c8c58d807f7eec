//! Widens an edit to the smallest piece of code that makes sense alone.

use std::collections::HashSet;

use super::template::{Generality, Template};
use crate::learn::code::{Binding, Node};
use crate::learn::diff::{Edit, lines_of};
use crate::learn::wording::split_words;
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
        // Such a macro holds a list or a passage, which is weighed once it is read as code.
        let is_container = |list: Node| list.is_macro_body() && !list.text().starts_with('(');
        if edit.parents.0.lineage().any(is_container) {
            return Err(Refusal::NothingToRecognize);
        }
        if let (&[item], []) = (&edit.before[..], &edit.after[..])
            && item.is_call()
            && edit.parents.0.is_sequence()
        {
            return Ok(around(&[item], &[]));
        }
        if edit.is_of_statements() {
            let is_large = !is_small(edit.before.iter().chain(&edit.after).copied());
            return match edit.before[..] {
                [] => Err(Refusal::NewCode),
                _ if is_large || edit.before.len() > MAX_STATEMENTS => Err(Refusal::Logic),
                _ if let Some(call) = retired_call(edit) => Ok(around(&[call], &edit.after)),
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
            || self.edit.parents.0.is_record()
                && root.contains(self.edit.parents.0)
                && !self.is_given_record()
            || root.unwrapped() != root
            || self.only_lost_a_sign()
            || self.after.iter().any(|new| is_unsized(*new))
            || root.is_name() && root.parent().is_some_and(has_sigil)
            || (root.is_record() && root.parent().is_some_and(|parent| !parent.is_statement()))
            || root.parent().is_some_and(Node::is_record)
                && !self.drops_repetition()
                && !self.renames_key()
            || matches!(
                root.kind(),
                "keyword_argument"
                    | "expression_list"
                    | "modifiers"
                    | "literal_element"
                    | "type_arguments"
                    | "type_parameter"
            )
            || (self.is_wrapped()
                && (root.is_receiver() || !root.is_call())
                && !self.marks_a_type());
        !is_part && Template::new(self, Generality::default()).has_substance()
    }

    /// Whether `*x`, `&x` or the like went. That is right for some `x` in some place, never for all.
    fn only_lost_a_sign(&self) -> bool {
        let mut children = self.root().children();
        matches!((children.next(), children.next(), children.next()), (Some(sign), Some(operand), None)
            if matches!(sign.text(), "*" | "&" | "!" | "-") && self.keeps(operand) && !operand.kind().contains("type"))
    }

    /// Whether a named type, or a literal of it, only gained signs such as `*` or `<'_>`.
    fn marks_a_type(&self) -> bool {
        let (old, &[new]) = (self.root(), &self.after[..]) else { return false };
        let named = old
            .child("type")
            .filter(|_| old.child("body").is_some_and(Node::is_record))
            .unwrap_or(old);
        let signs = new.text().replacen(old.text(), "", 1);
        named.path_root().is_some()
            && named.kind().contains("type")
            && matches!(&*signs, "*" | "&" | "<'_>")
    }

    /// Whether the record that changed is an argument of the root, or has the root's type.
    fn is_given_record(&self) -> bool {
        let (root, record) = (self.root(), self.edit.parents.0);
        let mut between = record.lineage().take_while(|&node| node != root);
        root.child("body") == Some(record) || root.is_call() && !between.any(Node::is_function)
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

    /// Whether a key that says enough by itself, wherever its record goes, got another name.
    fn renames_key(&self) -> bool {
        let is_distinctive =
            |key: Node| split_words(key.text()).count() > 1 || key.text().starts_with('$');
        self.root().kind() == "pair"
            && self.edit.pair().is_some_and(|(key, _)| {
                key.field() == "key" && key.is_name() && is_distinctive(key)
            })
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
        let in_macro = |new: &Node| new.subtree().take(40).any(|own| own.kind() == "token_tree");
        self.after.iter().any(|after| after.holds(node))
            || !node.is_leaf() && self.after.iter().any(in_macro) && self.keeps_atoms(&[node])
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

    /// Whether a compound construct became a shorter one that works on all the same names.
    pub fn is_simplified(&self) -> bool {
        let (root, &[first, ..]) = (self.root(), &self.after[..]) else { return false };
        if !root.has_block() || root.is_definition() || root.is_call() {
            return false;
        }
        let sides = [&self.before, &self.after];
        let [old, new] =
            sides.map(|run| run.iter().flat_map(|own| own.atoms()).collect::<Vec<_>>());
        let [old_size, new_size] = sides.map(|run| run.iter().map(|own| own.size()).sum::<usize>());
        let only_in = |here: &[Node<'t>], there: &[Node<'t>]| {
            let theirs: HashSet<_> = there.iter().map(|atom| atom.text()).collect();
            here.iter().copied().filter(|atom| !theirs.contains(atom.text())).collect::<Vec<_>>()
        };
        let (lost, gained) = (only_in(&old, &new), only_in(&new, &old));
        let is_data = |atom: &&Node| {
            atom.is_string() || atom.is_name() && !atom.binds() && !atom.is_literal()
        };
        (root.kind() != first.unwrapped().kind() || new_size < old_size)
            && new.len() <= old.len() + 1
            && !gained.is_empty()
            && lost.iter().filter(is_data).count() == 0
            && gained.iter().filter(is_data).count() <= usize::from(first.unwrapped().is_call())
    }

    /// How many arguments a call still has, if the others became the block that it now opens.
    pub fn arguments_left(&self) -> Option<usize> {
        let (root, &[new]) = (self.root(), &self.after[..]) else { return None };
        let call = new.subtree().find(|own| own.is_call()).filter(|_| new.has_block())?;
        let [old, new] = [root, call].map(|own| own.arguments().map(|list| list.items().len()));
        let is_same = root.head()?.text() == call.head()?.text() && !call.has_block();
        new.filter(|_| is_same && new < old)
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

    /// Whether the old code is one call out of the statements that were rewritten.
    pub fn is_retired_call(&self) -> bool {
        self.edit.is_of_statements()
            && self.root().is_call()
            && (self.root().statement().unwrapped() != self.root()
                || self.edit.before.len() > self.before.len())
    }

    /// As `keeps`, but also for a macro's bare tokens, which may have become an expression.
    pub fn keeps_run(&self, run: &[Node]) -> bool {
        matches!(run, [only] if !only.is_leaf() && self.keeps(*only)) || self.keeps_atoms(run)
    }

    fn keeps_atoms(&self, run: &[Node]) -> bool {
        let [wanted, atoms] = [run, &self.after].map(|own| {
            own.iter().flat_map(|node| node.atoms()).map(Node::hash).collect::<Vec<_>>()
        });
        !wanted.is_empty() && atoms.windows(wanted.len()).any(|window| window == wanted)
    }

    pub fn site(&self) -> Site {
        Site {
            path: self.path.to_owned(),
            before: lines_of(&self.before).unwrap_or_else(|| self.edit.lines_before()),
            after: lines_of(&self.after).unwrap_or_else(|| self.edit.lines_after()),
        }
    }
}

/// The one call that a passage was rewritten to do without. The rest only served it.
fn retired_call<'t>(edit: &Edit<'t>) -> Option<Node<'t>> {
    let (first, new_file) = (*edit.before.first()?, edit.parents.1.code);
    let is_one_for_one =
        edit.before.len() == 1 && edit.after.len() == 1 && !edit.after[0].has_block();
    let is_simple = first.children().all(|child| !child.is_block()) && !first.is_definition();
    let is_gone = |call: &Node| {
        let is_own = |node: Node| !node.is_block() && !node.is_function();
        let has_left_its_module = |(module, name): (Node, Node)| {
            module.is_name()
                && module.binding() == Binding::Imported
                && name.parent().is_some_and(|path| !path.is_call() && !new_file.holds(path))
        };
        call.is_call()
            && call.lineage().take_while(|node| *node != first).all(is_own)
            && (call.head().is_some_and(|name| !new_file.mentions(name.text()))
                || edit.before.len() > 1 && call.target().is_some_and(has_left_its_module))
    };
    first.subtree().find(is_gone).filter(|_| is_simple && !is_one_for_one && !edit.after.is_empty())
}

fn is_small<'t>(nodes: impl Iterator<Item = Node<'t>> + Clone) -> bool {
    nodes.clone().map(Node::size).sum::<usize>() <= MAX_NODES
        && nodes.clone().map(|node| node.range().len()).sum::<usize>() <= MAX_BYTES
        && !nodes.flat_map(Node::subtree).any(Node::is_cut)
}

/// A Rust type such as `[T]`, which can take another's place only behind a pointer.
fn is_unsized(node: Node) -> bool {
    let is_slice =
        node.kind() == "array_type" && node.text().starts_with('[') && node.text().ends_with(']');
    is_slice && node.child("length").is_none() && node.code.is_compiled()
        || node.kind() == "primitive_type" && node.text() == "str"
}

/// A sign such as `@` or `&` and the name that it marks.
fn has_sigil(node: Node) -> bool {
    matches!(
        node.kind(),
        "attribute_item"
            | "attribute"
            | "decorator"
            | "marker_annotation"
            | "pointer_type"
            | "reference_type"
    )
}
