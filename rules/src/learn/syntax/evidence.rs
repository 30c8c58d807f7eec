//! Tells a change of form, which may be a convention, from a change of behaviour.

use ast_grep_language::SupportLang;

use super::lists::key_of;
use super::particulars::Placeholder;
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

/// Operators that differ only in how strictly they compare.
const EQUALITIES: [&[&str]; 3] =
    [&["==", "===", "is"], &["!=", "!==", "is not", "<>"], &["...", "..="]];

pub fn strength(rewrite: &Rewrite) -> Result<Strength, Refusal> {
    let template = Template::new(rewrite, Generality::default());
    let change = Change::of(rewrite);
    let is_unparsed = |node: Node| node.is_error() && !template.is_in_hole(node);
    if rewrite.before.iter().flat_map(|node| node.subtree()).any(is_unparsed) {
        return Err(Refusal::NothingToRecognize);
    }
    if !template.has_substance()
        && !rewrite.root().is_untyped()
        && !rewrite.is_of_default_value()
        && !rewrite.root().has_block()
    {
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
    if rewrite.gives_default()
        || rewrite.is_simplified()
        || rewrite.arguments_left().is_some()
        || is_idiom(rewrite, &template, &change)
        || Placeholder::of(rewrite).is_some() && template.anchor_names().any(is_api)
    {
        return Ok(Strength::Plain);
    }
    if (rewrite.splits_message() || rewrite.makes_template()) && template.is_specific() {
        let has_same_data =
            rewrite.gained_variables().is_empty() && rewrite.lost_variables().is_empty();
        return if has_same_data { Ok(Strength::Plain) } else { Err(Refusal::Value) };
    }
    let is_named =
        matches!(change.added[..], [name] if name.is_name() && name.binding() != Binding::Local);
    if matches!(change.removed[..], [message] if message.is_prose()) && !is_named {
        return Err(Refusal::Value);
    }
    if matches!(change.added[..], [blank] if blank.text() == "_") && !rewrite.root().is_call() {
        return Err(Refusal::Logic);
    }
    if rewrite.sets_other_variables() {
        return Err(Refusal::Variable);
    }
    if change.is_of_values() {
        let has_function = template.anchor_names().next().is_some();
        let is_wording = change.removed.iter().any(|atom| atom.is_prose());
        return if has_function && !is_wording { Ok(Strength::Faint) } else { Err(Refusal::Value) };
    }
    if change.removed.iter().all(|atom| atom.is_variable()) && !change.removed.is_empty() {
        return Err(Refusal::Variable);
    }
    // A loop in place of a callback branches no more than the call did.
    let had_callback = rewrite.root().subtree().any(Node::is_function);
    let adds_branch = change
        .added
        .iter()
        .any(|&atom| atom.is_branch() && !(had_callback && atom.text() == "for"));
    if change.removed.is_empty() {
        return if adds_branch {
            Err(Refusal::Logic)
        } else {
            addition(rewrite, &template, &change)
        };
    }
    Ok(replacement(rewrite, &template, &change).lowered(doubts(rewrite, &change, adds_branch)))
}

/// Whether several operators, or code that said something twice, became one construct on the same data.
fn is_idiom(rewrite: &Rewrite, template: &Template, change: &Change) -> bool {
    let (root, &[new]) = (rewrite.root(), &rewrite.after[..]) else { return false };
    if rewrite.before.len() > 1
        || root.has_block()
        || rewrite.is_wrapped()
        || rewrite.is_unwrapped()
    {
        return false;
    }
    let operators = change.removed.iter().filter(|atom| atom.field() == "operator").count();
    let is_lost = |atom: &Node| atom.is_named() && !rewrite.keeps(*atom);
    let is_other = root.kind() != new.unwrapped().kind();
    is_other
        && !change.removed.iter().any(is_lost)
        && rewrite.gained_variables().is_empty()
        && (operators > 1 || template.repeats_a_hole && new.size() < root.size())
}

/// How many signs there are that the code does something else now.
fn doubts(rewrite: &Rewrite, change: &Change, adds_branch: bool) -> usize {
    let drops_keyword = rewrite.edit.after.is_empty() && key_of(&rewrite.edit.before).is_some();
    // A library call often gives way to one that needs something at hand, such as a context.
    let retires_library = change.removed.iter().any(|&atom| is_from_library(atom));
    let data_doubts = if !(drops_keyword || rewrite.lost_variables().is_empty()) {
        2
    } else {
        rewrite.gained_variables().len().min(2) * if retires_library { 1 } else { 2 }
    };
    let had_branch = rewrite.root().atoms().any(Node::is_branch);
    let names = |atoms: &[Node]| atoms.iter().filter(|atom| atom.is_named()).count();
    let grows = names(&change.added) > names(&change.removed) + 2;
    usize::from(adds_branch) * if had_branch { 1 } else { 2 }
        + usize::from(grows && !adds_branch)
        + data_doubts
}

/// Something went, and something else took its place.
fn replacement(rewrite: &Rewrite, template: &Template, change: &Change) -> Strength {
    let retires_api = change.removed.iter().any(|&atom| is_api(atom));
    let adopts_api = change.added.iter().any(|&atom| is_api(atom));
    let is_bare =
        |atoms: &[Node]| atoms.iter().all(|&atom| !atom.is_named() && !is_primitive(atom));
    let is_syntax = !(template.is_specific() || rewrite.root().has_block() && adopts_api)
        || is_bare(&change.removed) && is_bare(&change.added);
    let drops_operand =
        change.added.is_empty() && change.removed.iter().any(|&atom| is_operator(atom));
    let old_file = rewrite.root().code;
    let is_new_helper = |atom: &Node| {
        atom.is_name() && atom.code.defines(atom.text()) && !old_file.mentions(atom.text())
    };
    let is_untyped = |node: Node| node.is_untyped() && !rewrite.keeps(node);
    let root = rewrite.root();
    // Which number or string type a value needs depends on that value.
    let retypes = root.kind().contains("type")
        && root.atoms().filter(|atom| is_primitive(*atom)).count() == 1
        && root.atoms().all(|atom| is_primitive(atom) || !atom.is_named() && !atom.is_keyword());
    if root.subtree().take(40).any(is_untyped) && !root.is_call() {
        Strength::Plain
    } else if retypes {
        Strength::Faint
    } else if is_syntax && adopts_api && root.kind().ends_with("_type") {
        Strength::Plain
    } else if drops_operand || change.added.iter().any(is_new_helper) {
        Strength::Faint
    } else if template.anchor_names().chain(change.added.iter().copied()).any(is_defined_here) {
        Strength::Weak
    } else if is_syntax && !template.repeats_a_hole {
        change.of_syntax_alone()
    } else if retires_api || adopts_api {
        Strength::Strong
    } else {
        Strength::Plain
    }
}

/// The name of a type that the language has built in.
fn is_primitive(atom: Node) -> bool {
    let holder = atom.parent().filter(|own| own.size() == 2).map_or("", Node::kind);
    atom.text().starts_with(char::is_lowercase)
        && match atom.kind() {
            "type_identifier" => {
                atom.binding() == Binding::Free && atom.text() == atom.text().to_lowercase()
            }
            kind => kind.ends_with("_type") || holder.ends_with("_type"),
        }
}

fn is_operator(token: Node) -> bool {
    let is_infix = token.parent().is_some_and(|parent| parent.child("left").is_some());
    is_infix
        && matches!(token.text(), "&&" | "||" | "and" | "or" | "+" | "-" | "*" | "/" | "|" | "&")
}

impl Strength {
    fn lowered(self, steps: usize) -> Self {
        [Self::Faint, Self::Weak, Self::Plain, Self::Strong][(self as usize).saturating_sub(steps)]
    }
}

fn removal(rewrite: &Rewrite, template: &Template) -> Result<Strength, Refusal> {
    let (root, new_file) = (rewrite.root(), rewrite.edit.parents.1.code);
    if let [target, _, value] = root.atoms().collect::<Vec<_>>()[..]
        && target.binds()
        && target.text() == value.text()
    {
        return Ok(Strength::Plain);
    }
    let is_call = root.is_call() || root.kind() == "debugger_statement";
    if !is_call || root.has_block() || new_file.holds(root) && !root.is_leaf() {
        return Err(Refusal::Logic);
    }
    let on_self =
        root.target().is_some_and(|(receiver, _)| receiver.path_root().is_none_or(Node::is_self));
    let calls_own = template.anchor_names().any(is_defined_here);
    Ok(if on_self || calls_own { Strength::Faint } else { Strength::Plain })
}

/// Nothing went; something was put in or around.
fn addition(rewrite: &Rewrite, template: &Template, change: &Change) -> Result<Strength, Refusal> {
    let (edit, root) = (&rewrite.edit, rewrite.root());
    let is_closed = rewrite.gained_variables().is_empty();
    let into_list =
        edit.before.is_empty() && (edit.parents.0.is_argument_list() || edit.parents.0.is_record());
    let is_keyword = matches!(change.added[..], [word] if word.is_keyword()) && root.is_call();
    if edit.is_of_statements() && !is_keyword || edit.parents.0.is_parameter_list() {
        return Err(Refusal::Logic);
    }
    let is_variable =
        |added: Node| added.is_variable() && added.text().contains(char::is_lowercase);
    if change.added.iter().any(|name| name.binds()) && !into_list {
        return Err(Refusal::Variable);
    }
    // Handing a variable on is the commonest of bug fixes.
    let hands_on =
        !is_closed || into_list && matches!(edit.after[..], [added] if is_variable(added));
    if template.is_pinned && is_closed {
        let is_thrown_text =
            edit.before.iter().any(|old| old.is_string()) && !root.kind().starts_with("return");
        return Ok(if is_thrown_text { Strength::Plain } else { Strength::Weak });
    }
    if template.anchor_names().next().is_none() {
        return if is_closed && edit.before.is_empty() && edit.parents.0 == root {
            // A clause that named nothing, as a bare `except:` does, now says what it is for.
            let was_bare = root.named_children().all(Node::is_block);
            Ok(if was_bare { Strength::Plain } else { Strength::Faint })
        } else {
            Err(Refusal::NothingToRecognize)
        };
    }
    let own = if template.anchor_names().chain(change.added.iter().copied()).any(is_defined_here) {
        Strength::Faint
    } else if into_list && edit.after.iter().all(|added| added.is_string()) {
        Strength::Weak
    } else if into_list
        || change.added.iter().any(|atom| atom.parent().is_some_and(|own| own.text() == "'_"))
        || !rewrite.is_wrapped() && change.added.iter().all(|atom| atom.text() != "(")
    {
        Strength::Plain
    } else {
        Strength::Weak
    };
    let is_library = into_list && template.anchor_names().any(is_from_library);
    Ok(own.lowered(usize::from(hands_on) * if is_library { 1 } else { 2 }))
}

/// The atoms that only one side of a rewrite has, or has more often.
pub struct Change<'t> {
    pub removed: Vec<Node<'t>>,
    pub added: Vec<Node<'t>>,
}

impl<'t> Change<'t> {
    pub fn of(rewrite: &Rewrite<'t>) -> Self {
        let atoms = |run: &[Node<'t>]| run.iter().flat_map(|node| node.atoms()).collect::<Vec<_>>();
        let (before, after) = rewrite.sides();
        let (mut removed, mut added) = (Vec::new(), atoms(after));
        for atom in atoms(before) {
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
        let redeclares = matches!((&self.removed[..], &self.added[..]), ([one], [other])
            if is_declaration(one) && is_declaration(other) && one.text() != "const");
        if redeclares
            || EQUALITIES.iter().any(|family| family.contains(&&*old) && family.contains(&&*new))
        {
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

/// A member of an imported module, or a built-in function of a language that imports all others.
fn is_from_library(atom: Node) -> bool {
    let root = atom.parent().and_then(Node::path_root).filter(|_| atom.is_label()).unwrap_or(atom);
    let imports_all = atom.code.is_script() || atom.code.language == SupportLang::Python;
    is_api(atom)
        && (root.binding() == Binding::Imported && root.is_receiver()
            || root.binding() == Binding::Free && (imports_all || root.is_receiver()))
}

/// A function of this very file, which other files are unlikely to use.
fn is_defined_here(atom: Node) -> bool {
    let of_another = atom
        .parent()
        .and_then(Node::access)
        .is_some_and(|(owner, member)| member == atom && !owner.is_self());
    atom.is_name() && !atom.is_variable() && !of_another && atom.code.defines(atom.text())
}
