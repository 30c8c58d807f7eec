//! Tells a change of form, which may be a convention, from a change of behaviour.

use super::lists::key_of;
use super::rewrite::Rewrite;
use super::template::{Generality, Template};
use crate::learn::Refusal;
use crate::learn::code::{Binding, Node};

/// How much one rewrite says, before anything else is known of the correction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Strength {
    /// It looks like a bug fix, so it needs repetition and more, or the human's words.
    Faint = 0,
    /// It needs repetition or words.
    Weak = 1,
    /// It is enough if nothing speaks against it.
    Plain = 2,
    /// It is enough among other changes too.
    Strong = 3,
}

const BRANCHING: &[&str] = &[
    "&&", "||", "and", "or", "if", "else", "try", "catch", "except", "while", "loop", "match",
    "switch", "for",
];
/// Operators that differ only in how strictly they compare.
const EQUALITIES: [&[&str]; 2] = [&["==", "===", "is"], &["!=", "!==", "is not", "<>"]];

pub fn strength(rewrite: &Rewrite) -> Result<Strength, Refusal> {
    let template = Template::new(rewrite, Generality::default());
    let change = Change::of(rewrite);
    if !template.has_substance() && !rewrite.is_of_default_value() && !rewrite.root().has_block() {
        return Err(Refusal::NothingToRecognize);
    }
    if rewrite.after.is_empty() {
        return removal(rewrite, &template);
    }
    if rewrite.is_of_default_value() || rewrite.drops_repetition() {
        return Ok(Strength::Strong);
    }
    if change.removed.is_empty() && change.added.is_empty() && rewrite.before.len() > 1 {
        return Err(Refusal::Logic);
    }
    if change.is_of_values() {
        let has_function = template.anchor_names().next().is_some();
        let is_wording = change.removed.iter().any(|atom| atom.is_prose());
        return if has_function && !is_wording { Ok(Strength::Faint) } else { Err(Refusal::Value) };
    }
    if change.removed.iter().all(|atom| atom.is_variable()) && !change.removed.is_empty() {
        return Err(Refusal::Variable);
    }
    let adds_branch =
        change.added.iter().any(|atom| !atom.is_named() && BRANCHING.contains(&atom.text()));
    if change.removed.is_empty() {
        return if adds_branch {
            Err(Refusal::Logic)
        } else {
            addition(rewrite, &template, &change)
        };
    }
    let drops_keyword = rewrite.edit.after.is_empty() && key_of(&rewrite.edit.before).is_some();
    let same_data = rewrite.gained_variables().is_empty()
        && (drops_keyword || rewrite.lost_variables().is_empty());
    let retires_api = change.removed.iter().any(|&atom| is_api(atom));
    let adopts_api = change.added.iter().any(|&atom| is_api(atom));
    let own = if change.added.iter().any(|&atom| is_defined_here(atom)) {
        Strength::Weak
    } else if template.anchors.is_empty() && !template.repeats_a_hole {
        change.of_syntax_alone()
    } else if change.removed.iter().all(|atom| !atom.is_named())
        && change.added.iter().all(|atom| !atom.is_named())
        && !template.repeats_a_hole
    {
        change.of_syntax_alone()
    } else if retires_api || adopts_api {
        Strength::Strong
    } else {
        Strength::Plain
    };
    let doubts =
        usize::from(adds_branch && !rewrite.root().has_block()) + 2 * usize::from(!same_data);
    Ok(own.lowered(doubts))
}

impl Strength {
    fn lowered(self, steps: usize) -> Self {
        [Self::Faint, Self::Weak, Self::Plain, Self::Strong][(self as usize).saturating_sub(steps)]
    }
}

fn removal(rewrite: &Rewrite, template: &Template) -> Result<Strength, Refusal> {
    let (root, new_file) = (rewrite.root(), rewrite.edit.parents.1.code);
    let is_call = root.is_call() || root.kind() == "debugger_statement";
    if !is_call || root.has_block() || new_file.holds(root) && !root.is_leaf() {
        return Err(Refusal::Logic);
    }
    let on_local = root.target().is_some_and(|(receiver, _)| {
        receiver.path_root().is_none_or(|name| name.is_self() || name.binding() == Binding::Local)
    });
    let calls_own = template.anchor_names().any(is_defined_here);
    Ok(if on_local || calls_own { Strength::Faint } else { Strength::Plain })
}

/// Nothing went; something was put in or around.
fn addition(rewrite: &Rewrite, template: &Template, change: &Change) -> Result<Strength, Refusal> {
    let (edit, root) = (&rewrite.edit, rewrite.root());
    let is_closed = rewrite.gained_variables().is_empty();
    let into_list =
        edit.before.is_empty() && (edit.parents.0.is_argument_list() || edit.parents.0.is_record());
    if edit.is_of_statements() || edit.parents.0.is_parameter_list() {
        return Err(Refusal::Logic);
    }
    if template.anchor_names().next().is_none() {
        return if is_closed && edit.before.is_empty() && edit.parents.0 == root {
            Ok(Strength::Faint)
        } else {
            Err(Refusal::NothingToRecognize)
        };
    }
    let own = if template.anchor_names().chain(change.added.iter().copied()).any(is_defined_here) {
        Strength::Faint
    } else if into_list || !rewrite.is_wrapped() {
        Strength::Plain
    } else {
        Strength::Weak
    };
    Ok(own.lowered(if is_closed { 0 } else { 2 }))
}

/// The atoms that only one side of a rewrite has, or has more often.
pub struct Change<'t> {
    pub removed: Vec<Node<'t>>,
    pub added: Vec<Node<'t>>,
}

impl<'t> Change<'t> {
    pub fn of(rewrite: &Rewrite<'t>) -> Self {
        let atoms = |run: &[Node<'t>]| run.iter().flat_map(|node| node.atoms()).collect::<Vec<_>>();
        let (mut removed, mut added) = (Vec::new(), atoms(&rewrite.after));
        for atom in atoms(&rewrite.before) {
            match added.iter().position(|other| other.hash() == atom.hash()) {
                Some(index) => drop(added.remove(index)),
                None => removed.push(atom),
            }
        }
        Self { removed, added }
    }

    /// Whether literals gave way to other literals, or to variables.
    fn is_of_values(&self) -> bool {
        let is_value = |atom: &Node| {
            atom.is_literal()
                || matches!(atom.text(), "-" | "+")
                || atom.is_variable() && atom.binding() == Binding::Local
        };
        self.removed.iter().any(|atom| atom.is_literal())
            && !self.added.is_empty()
            && self.removed.iter().chain(&self.added).all(is_value)
    }

    /// For a change of keywords and operators only.
    fn of_syntax_alone(&self) -> Strength {
        let spell =
            |atoms: &[Node]| atoms.iter().map(|atom| atom.text()).collect::<Vec<_>>().join(" ");
        let (old, new) = (spell(&self.removed), spell(&self.added));
        let is_declaration = |atom: &Node| {
            atom.parent().is_some_and(|parent| parent.kind().ends_with("declaration"))
        };
        if EQUALITIES.iter().any(|family| family.contains(&&*old) && family.contains(&&*new)) {
            Strength::Plain
        } else if self.removed.iter().any(is_declaration)
            || self.removed.len() + self.added.len() > 3
        {
            Strength::Weak
        } else {
            Strength::Faint
        }
    }
}

/// A name from a library or the language, or a member reached through one.
fn is_api(atom: Node) -> bool {
    let path = atom.parent().and_then(Node::access).filter(|(_, member)| *member == atom);
    let root = path.map_or(Some(atom), |(receiver, _)| receiver.path_root());
    root.is_some_and(|name| {
        name.is_name()
            && !name.is_label()
            && !name.is_variable()
            && !name.is_self()
            && name.binding() != Binding::Defined
    })
}

/// A function of this very file, which other files are unlikely to use.
fn is_defined_here(atom: Node) -> bool {
    atom.is_name() && !atom.is_variable() && atom.code.defines(atom.text())
}
