//! Generalizes a rewrite: what the human kept becomes a hole, and what they changed stays.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::rewrite::Rewrite;
use crate::learn::code::{Binding, JUMPS, Node, print};

/// A pattern with more functions and members than this is a passage, not a habit.
const MAX_NAMES: usize = 4;
/// So is one with more holes.
const MAX_HOLES: usize = 7;

/// One point in the lattice of templates. The default is a middling one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Generality {
    pub receiver: Receiver,
    pub arguments: Arguments,
    /// The method that takes a changed argument may be any.
    pub any_method: bool,
    /// A number that got a name may be any number of that length.
    pub any_number: bool,
    /// Whatever else the receiver is given a message with is meant too.
    pub siblings: bool,
    /// Only the spelling that was seen will do, as a fix needs. The holes have names of their own.
    pub exact: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Receiver {
    #[default]
    Any,
    /// A bare variable, or else one of the kind that was seen.
    Plain,
    /// Whatever ends in the same name.
    Named,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Arguments {
    /// Any number, where the arguments were not what changed.
    #[default]
    Any,
    Counted,
    /// Counted, and a string where there was one.
    Strings,
    /// Counted, and the literals among them as they were.
    Literal,
}

pub struct Hole<'t> {
    /// With its dollar signs.
    pub name: String,
    pub run: Vec<Node<'t>>,
}

impl Hole<'_> {
    pub fn is_variadic(&self) -> bool {
        self.name.starts_with("$$")
    }

    /// Whether `node`, of the new code, is what the hole held.
    pub fn stands_for(&self, node: Node) -> bool {
        let own = self.run.iter().flat_map(|own| own.atoms()).map(Node::hash);
        let is_same_sort = !node.is_label() || self.run[0].is_label();
        is_same_sort && !node.is_block() && own.eq(node.atoms().map(Node::hash))
    }
}

pub struct Template<'r, 't> {
    pub rewrite: &'r Rewrite<'t>,
    pub(super) generality: Generality,
    pub holes: Vec<Hole<'t>>,
    /// What stands for each replaced node, by the node's id.
    pub replaced: BTreeMap<usize, String>,
    pub constraints: Map<String, Value>,
    /// Further ast-grep rules that a match must meet.
    pub conditions: Vec<Value>,
    /// The names and literals that a match must have.
    pub anchors: Vec<Node<'t>>,
    pub repeats_a_hole: bool,
    /// Whether code that was kept must look as it did, for want of anything else to go by.
    pub is_pinned: bool,
}

impl<'r, 't> Template<'r, 't> {
    pub fn new(rewrite: &'r Rewrite<'t>, generality: Generality) -> Self {
        let mut template = Self {
            rewrite,
            generality,
            holes: Vec::new(),
            replaced: BTreeMap::new(),
            constraints: Map::new(),
            conditions: Vec::new(),
            anchors: Vec::new(),
            repeats_a_hole: false,
            is_pinned: false,
        };
        for &node in &rewrite.before {
            if node.is_variable() {
                template.hole(&[node], false);
            } else {
                template.expand(node.unwrapped());
            }
        }
        template.pin_operands();
        template.pin_result();
        template.pin_default();
        template.pin_identity();
        template.pin_tested();
        template.pin_taker_of_word();
        template
    }

    /// The pattern for one of the rewrite's nodes, or for a part of one.
    pub fn text(&self, node: Node<'t>) -> String {
        print(&[node], &|part| self.replaced.get(&part.id).cloned())
    }

    /// Equal for templates that match the same code.
    pub fn key(&self) -> String {
        let texts: Vec<_> = self.rewrite.before.iter().map(|&node| self.text(node)).collect();
        json!([texts, self.constraints, self.conditions, self.generality.siblings]).to_string()
    }

    /// Whether the template says more than "some expression".
    pub fn has_substance(&self) -> bool {
        let root = self.rewrite.root();
        let is_changed = |token: Node| !token.is_named() && !self.rewrite.keeps(token);
        !self.replaced.contains_key(&root.id)
            && (self.is_specific()
                || root.children().any(is_changed)
                || self.rewrite.edit.parents.0 == root && !root.is_leaf())
    }

    /// Whether a match needs more than keywords and operators.
    pub fn is_specific(&self) -> bool {
        let is_particular = |hole: &Hole| {
            let is_as_it_was = hole.run[0].is_literal() && self.rewrite.keeps(hole.run[0]);
            self.constraints.contains_key(&hole.name[1..]) && !is_as_it_was
        };
        !self.anchors.is_empty()
            || self.repeats_a_hole
            || self.is_pinned
            || self.holes.iter().any(is_particular)
    }

    /// Whether only code that was written for this very place could match.
    pub fn is_particular(&self) -> bool {
        let root = self.rewrite.root();
        let is_pinned_local = |(receiver, _): (Node, Node)| {
            receiver.is_name()
                && !receiver.is_self()
                && receiver.binding() == Binding::Local
                && self.generality.receiver == Receiver::Named
        };
        let names = self.anchor_names().filter(|name| !name.is_receiver()).count();
        names > MAX_NAMES
            || self.holes.iter().filter(|hole| !hole.is_variadic()).count() > MAX_HOLES
            || root.target().is_some_and(is_pinned_local)
                && !root.is_message()
                && !self.generality.any_method
            || self.says_nothing()
    }

    pub fn anchor_names(&self) -> impl Iterator<Item = Node<'t>> {
        self.anchors.iter().copied().filter(|anchor| anchor.is_name())
    }

    pub fn is_in_hole(&self, node: Node) -> bool {
        node.lineage().any(|outer| self.replaced.contains_key(&outer.id))
    }

    /// Whether the node holds the edit itself, and so cannot become a hole.
    pub(super) fn is_changed(&self, node: Node) -> bool {
        let edit = &self.rewrite.edit;
        node.contains(edit.parents.0) || edit.before.iter().any(|&own| own == node && own.is_leaf())
    }

    pub(super) fn part(&mut self, node: Node<'t>) {
        if !node.is_named() {
            return;
        }
        let is_kept =
            self.rewrite.keeps(node) && !self.is_changed(node) && !self.became_a_member(node);
        let is_keyword = node.is_self() || node.is_literal() && node.is_leaf() && !node.is_number();
        if self.carried_key(node) {
        } else if node.is_block() {
            self.block(node);
        } else if node.field() == "body"
            && node.parent().is_some_and(Node::is_definition)
            && !self.rewrite.edit.before.contains(&node)
            && !node.contains(self.rewrite.edit.parents.0)
            && !node.items().is_empty()
            && node.text().starts_with('{')
            && self.rewrite.after.iter().any(|new| new.text().contains('{'))
        {
            self.hole(&node.items().concat(), true);
        } else if node.kind() == "call_suffix" {
            self.expand(node);
        } else if node.is_argument_list() || node.is_record() && self.is_changed(node) {
            self.list(node);
        } else if node.kind() == "modifiers" && !self.is_changed(node) {
            self.replaced.insert(node.id, String::new());
        } else if is_kept && node.is_jump() && !node.is_statement() {
            self.constrained(node, json!({ "regex": format!(r"\b({JUMPS})\b") }));
        } else if node.kind() == "regex" {
            self.with_same_flags(node);
        } else if node.is_prose() || node.is_string() && self.is_any_string(node) {
            self.prose(node);
        } else if is_kept
            && (node.is_character() || node.is_number() && self.became_an_argument(node))
        {
            self.hole(&[node], false);
        } else if self.is_a_length(node) {
            self.constrained(node, json!({ "regex": r"^\d" }));
        } else if node.is_number()
            && (is_kept && !self.rewrite.root().has_block() || self.generality.any_number)
        {
            let digits =
                if is_kept { r"^\d".to_owned() } else { format!(r"^\d{{{}}}$", node.text().len()) };
            self.constrained(node, json!({ "regex": digits }));
        } else if node.is_variable()
            || node.kind() == "match_pattern" && node.unwrapped().is_name()
            || self.is_own_class(node)
            || self.is_value_of_retired_key(node)
            || is_kept && !is_keyword && !is_bracketing(node) && !hands_on_its_name(node)
        {
            self.hole(&[node], false);
        } else if self.only_lost_its_brackets(node) {
            self.hole(&node.items().concat(), true);
        } else {
            self.expand(node);
        }
    }

    /// Whether a name lives on only as a member, as `URL` does in `is.URL(x)`. No other would.
    fn became_a_member(&self, name: Node) -> bool {
        let atoms = self.rewrite.after.iter().flat_map(|new| new.subtree());
        name.is_name()
            && !name.is_label()
            && !name.is_variable()
            && atoms.filter(|new| new.hash() == name.hash()).all(Node::is_label)
    }

    /// Whether an operand within a call is now passed by itself, as any other could be.
    fn became_an_argument(&self, operand: Node) -> bool {
        let is_passed = |own: Node| own.parent().is_some_and(Node::is_argument_list);
        let mut nodes = self.rewrite.after.iter().flat_map(|new| new.subtree());
        self.rewrite.root().is_call()
            && matches!(operand.field(), "left" | "right")
            && nodes.any(|new| new.hash() == operand.hash() && is_passed(new))
    }

    /// Whether a number that went was the length of a string that stayed.
    fn is_a_length(&self, number: Node) -> bool {
        let measures = |own: Node| {
            own.is_string()
                && self.rewrite.keeps(own)
                && number.text().parse() == Ok(own.unquoted().len())
        };
        number.is_number()
            && number.text() > "1"
            && !self.rewrite.keeps(number)
            && self.rewrite.root().atoms().any(measures)
    }

    /// Whether the string's text was carried over, while it matters that it is a string.
    fn is_any_string(&self, string: Node<'t>) -> bool {
        let (rewrite, text) = (self.rewrite, string.unquoted());
        let is_around =
            |new: Node| new.is_string() && new.unquoted() != text && new.text().contains(text);
        let is_choice =
            string.parent().and_then(|own| own.child("operator")).is_some_and(Node::is_branch);
        rewrite.makes_template()
            || is_choice && rewrite.keeps(string)
            || text.len() > 3
                && !rewrite.edit.before.contains(&string)
                && rewrite.after.iter().flat_map(|new| new.atoms()).any(is_around)
    }

    pub(super) fn is_value_of_retired_key(&self, node: Node) -> bool {
        let root = self.rewrite.root();
        let key = root.named_children().next().filter(|key| *key != node);
        matches!(root.kind(), "jsx_attribute" | "pair")
            && node.parent() == Some(root)
            && key.is_some_and(|key| !self.rewrite.keeps(key))
    }

    /// Whether `node` names the class in which it stands, as in `super(Cart, self)`.
    fn is_own_class(&self, node: Node) -> bool {
        let is_titled = |outer: Node| {
            outer.is_definition()
                && outer.child("name").is_some_and(|name| name.text() == node.text())
        };
        node.is_name() && !self.generality.exact && node.lineage().any(is_titled)
    }

    fn only_lost_its_brackets(&self, node: Node<'t>) -> bool {
        let is_open = self.generality.arguments == Arguments::Any && !self.is_changed(node);
        let mut items = node.named_children().peekable();
        let is_list =
            node.is_sequence() || node.kind() == "type_parameter" && items.clone().count() > 1;
        is_open && is_list && items.peek().is_some() && items.all(|item| self.rewrite.keeps(item))
    }

    /// Keeps the node's own shape and names, and generalizes its parts.
    pub(super) fn expand(&mut self, node: Node<'t>) {
        if node.is_leaf() || node.is_string() {
            self.anchors.extend((node.is_named() && !node.is_self()).then_some(node));
            return;
        }
        let access = node.access();
        for child in node.named_children() {
            if access.is_some_and(|(receiver, _)| receiver == child) {
                self.receiver(child);
            } else if self.emptied_generic(child) || child.is_label() && self.carried_key(child) {
            } else if self.is_free_label(child) {
                self.hole(&[child], false);
            } else if child.is_label()
                || child.call_of().is_some() && !self.is_local_function(child)
            {
                self.expand(child);
            } else if child.id == node.id + 1
                && node.child("body").is_some_and(|own| own.is_record() && self.is_changed(own))
            {
                self.anchors.extend(child.atoms().filter(|atom| atom.is_name()));
            } else if child.id == node.id + 1 && is_generic(node) && !child.is_variable() {
                self.expand(child);
            } else {
                self.part(child);
            }
        }
    }

    fn is_local_function(&self, name: Node) -> bool {
        name.is_name() && name.binding() == Binding::Local
            || name.kind() == "type_identifier"
                && self
                    .rewrite
                    .after
                    .iter()
                    .flat_map(|new| new.subtree())
                    .any(|new| new.hash() == name.hash() && new.kind() == name.kind())
                && !self.is_changed(name.parent().unwrap_or(name))
    }

    /// Whether a name in the place of a label could be any name.
    fn is_free_label(&self, name: Node<'t>) -> bool {
        let is_title = name.field() == "name" && name.parent().is_some_and(Node::is_definition);
        let is_method = || self.rewrite.root().head() == Some(name) && self.rewrite.keeps(name);
        let root = self.rewrite.root();
        let is_operand =
            name.is_label() && root.child("left").is_some() && self.rewrite.keeps_all_names();
        let is_repeated = self.holes.iter().any(|hole| hole.run[0].text() == name.text())
            && self.rewrite.keeps_all_names();
        // In `x -> x.name()`, which became a reference to the method, it is the callback that went.
        let is_referred_to = root.is_function()
            && self.rewrite.keeps(name)
            && self.rewrite.after.iter().all(|new| !new.is_function());
        is_title
            || is_repeated
            || is_referred_to
            || is_operand
            || self.rewrite.drops_repetition()
            || self.generality.any_method && is_method()
    }

    /// Any string of the same sort will do.
    pub(super) fn prose(&mut self, node: Node<'t>) {
        let mut constraint = json!({ "kind": node.kind() });
        if let Some(slot) = node.slot().filter(|_| !self.rewrite.keeps(node)) {
            constraint["has"] = json!({ "kind": slot.kind() });
        }
        self.constrained(node, constraint);
    }

    pub(super) fn constrained(&mut self, node: Node<'t>, constraint: Value) {
        self.hole(&[node], false);
        self.constraints.insert(self.replaced[&node.id][1..].to_owned(), constraint);
    }

    /// Replaces `run` by a metavariable. Equal code gets the same one, and so must be equal again.
    pub(super) fn hole(&mut self, run: &[Node<'t>], variadic: bool) {
        let is_same = |hole: &&Hole| {
            variadic == hole.is_variadic()
                && (!variadic || run[0].is_statement())
                && hole.run.iter().map(|own| own.hash()).eq(run.iter().map(|own| own.hash()))
        };
        let shadows = run[0].is_name()
            && run[0].parent().is_some_and(|own| own.kind() == "tuple_struct_pattern");
        let name =
            match self.holes.iter().rfind(is_same).filter(|_| !run[0].is_literal() && !shadows) {
                Some(earlier) => {
                    self.repeats_a_hole = true;
                    earlier.name.clone()
                }
                None => {
                    let letter =
                        letter(self.holes.len() + if self.generality.exact { 15 } else { 0 });
                    let name = format!("{}{letter}", if variadic { "$$$" } else { "$" });
                    self.holes.push(Hole { name: name.clone(), run: run.to_vec() });
                    name
                }
            };
        self.replaced.extend(run[1..].iter().map(|node| (node.id, String::new())));
        self.replaced.insert(run[0].id, name);
    }
}

fn letter(index: usize) -> String {
    let letter = char::from(b'A' + (index % 26) as u8);
    if index < 26 { letter.to_string() } else { format!("{letter}{}", index / 26) }
}

/// The pattern of an arm that yields just what the pattern binds, or a part of that pattern.
fn hands_on_its_name(node: Node) -> bool {
    let arm = node.lineage().take(3).find(|own| own.kind() == "match_arm");
    arm.and_then(|arm| arm.child("value"))
        .is_some_and(|value| value.is_name() && !node.is_leaf() && node.holds(value))
}

/// `List[…]` or `List<…>`.
fn is_generic(node: Node) -> bool {
    matches!(node.kind(), "generic_type" | "subscript")
}

/// A node that a metavariable cannot stand for, because its brackets belong to its parent's syntax.
fn is_bracketing(node: Node) -> bool {
    node.is_parameter_list()
        || node.kind().starts_with("type_") && !node.is_leaf()
        || node.field() == "condition" && node.text().starts_with('(')
        || node.kind() == "dimensions_expr"
}
