//! A construct that gained or lost a part.

use serde_json::{Value, json};

use super::Form;
use crate::learn::code::Node;
use crate::learn::diff::Edit;
use crate::learn::matching::all_of;

/// Two versions of a construct, and the parts that only one of them has.
pub(super) struct Parts<'t> {
    pub old: Node<'t>,
    pub new: Node<'t>,
    pub lost: Vec<Node<'t>>,
    pub gained: Vec<Node<'t>>,
}

pub(super) fn changed<'t>(edit: &Edit<'t>) -> Option<Form<'t>> {
    let parts = Parts::of(edit).filter(|_| !edit.is_of_imports())?;
    match (&parts.lost[..], &parts.gained[..]) {
        ([], []) => parts.reordered_modifiers(),
        (&[lost], []) if lost.is_marker() => parts.lost_modifier(lost),
        ([], &[gained]) if gained.is_marker() => parts.gained_modifier(gained),
        (&[.., last], []) => parts.lost_clause(last),
        ([], &[.., last]) => parts.gained_clause(last),
        _ => None,
    }
}

impl<'t> Parts<'t> {
    fn of(edit: &Edit<'t>) -> Option<Self> {
        let opened = |run: &[Node<'t>]| run.iter().flat_map(|node| node.opened()).collect();
        let is_whole = |(old, new): &(Node, Node)| {
            old.kind() == new.kind() && !old.is_marker() && !old.is_modifier_list()
        };
        let (mut old, mut new) = edit.pair().filter(is_whole).unwrap_or(edit.parents);
        let (before, after): (Vec<_>, Vec<_>) = if old.is_modifier_list() || old != edit.parents.0 {
            (old.parts(), new.parts())
        } else {
            (opened(&edit.before), opened(&edit.after))
        };
        if old.is_modifier_list() {
            (old, new) = (old.parent()?, new.parent()?);
        }
        let is_list = old.is_block()
            || old.is_argument_list()
            || old.is_parameter_list()
            || old.is_record()
            || old.is_sequence();
        if is_list || old.is_leaf() || old.is_string() || old.is_error() {
            return None;
        }
        let only_in = |here: &[Node<'t>], there: &[Node<'t>]| {
            let is_own = |part: &Node| there.iter().all(|other| other.hash() != part.hash());
            here.iter().copied().filter(is_own).collect()
        };
        Some(Self { old, new, lost: only_in(&before, &after), gained: only_in(&after, &before) })
    }

    /// The form of this construct in which `rule` holds.
    pub fn form(&self, rule: Value, title: impl Into<String>, advice: String) -> Form<'t> {
        let rule = all_of(vec![json!({ "kind": self.old.kind() }), rule]);
        let names = self.lost.iter().chain(&self.gained).flat_map(|part| part.atoms());
        let names = names.filter(|atom| !atom.is_variable()).map(Node::text).collect();
        Form { names, ..Form::new((self.old, self.new), rule, title.into(), advice) }
    }
}
