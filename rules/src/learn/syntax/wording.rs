//! Says a rewrite the way a colleague would.

use super::lists::key_of;
use super::particulars::Placeholder;
use super::template::{Arguments, Generality, Hole, Template};
use crate::learn::code::{Binding, Node, print};
use crate::learn::wording::{STAND_INS, Wording, last_word, on_one_line, outline, quoted};

/// Longer code is shown in outline.
const MAX_SHOWN_CHARS: usize = 80;

impl<'t> Template<'_, 't> {
    pub fn wording(&self) -> Wording {
        let hides_a_switch =
            self.rewrite.root().head().is_some_and(|name| !self.rewrite.keeps(name))
                && self.anchor_names().any(|key| {
                    key.parent().is_some_and(|own| own.kind() == "keyword_argument")
                        && self.is_in_hole(key)
                });
        if self.generality.arguments == Arguments::Any
            && (hides_a_switch || self.holes.iter().any(|hole| self.is_scattered(hole)))
        {
            let counted = Generality { arguments: Arguments::Counted, ..self.generality };
            return Template::new(self.rewrite, counted).wording();
        }
        let (rewrite, edit, root) = (self.rewrite, &self.rewrite.edit, self.rewrite.root());
        let (old, new) = (quoted(&self.show(&rewrite.before)), quoted(&self.show(&rewrite.after)));
        let names: Vec<_> = self.anchors.iter().map(|anchor| anchor.text()).collect();
        let subject = if names.is_empty() { self.own_words() } else { names.join(" ") };
        let in_list = edit.parents.0.is_argument_list() || edit.parents.0.is_record();
        let function = (root.is_call() && in_list).then(|| self.show_function());
        let statement = match (function, self.dropped_base()) {
            _ if rewrite.after.is_empty() => format!("Do not write {old}."),
            (Some(function), _) if edit.before.is_empty() => {
                let added = self.show(&edit.after);
                let id = format!("{subject} needs {}", key_of(&edit.after).unwrap_or(&added));
                return Wording::new(id, format!("Pass {} to {function}.", quoted(&added)));
            }
            (Some(function), _) if edit.after.is_empty() && edit.before.len() == 1 => {
                let removed = match key_of(&edit.before) {
                    Some(key) if edit.before[0].atoms().any(Node::is_variable) => key.to_owned(),
                    _ => print(&edit.before, &outline),
                };
                format!("Do not pass {} to {function}.", quoted(&removed))
            }
            (Some(function), _)
                if let Some(Placeholder { old, new, value }) = Placeholder::of(rewrite) =>
            {
                let name = last_word(value.text()).unwrap_or(value.text().to_owned());
                let [old, new, value] = [old, new, &name].map(quoted);
                let statement =
                    format!("In {function}, format {value} with {new} instead of {old}.");
                return Wording::new(format!("{subject} formats {value} with {new}"), statement);
            }
            (Some(function), _) if let Some(sort) = self.named_literal() => {
                let name = quoted(&print(&edit.after, &|_| None));
                format!("Pass a named constant such as {name} to {function} instead of a {sort}.")
            }
            _ if edit.parents.0.kind() == "type_arguments" && edit.after.is_empty() => {
                return Wording::new(
                    "infer type arguments",
                    format!("Leave out type arguments, as in {new}."),
                );
            }
            _ if rewrite.handler().is_some() => format!("Catch {new} instead of {old}."),
            _ if edit.before.is_empty()
                && edit.parents.0.is_record()
                && let Some(name) = root
                    .named_children()
                    .next()
                    .filter(|_| root.child("body") == Some(edit.parents.0)) =>
            {
                format!("Set {} in every {}.", quoted(&self.show(&edit.after)), quoted(name.text()))
            }
            _ if rewrite.iteration().is_some() => format!("Use {new} instead of {old} after `in`."),
            _ if self.is_pinned && root.kind().starts_with("return") => {
                let kept = quoted(&print(&edit.before, &|_| None));
                let wrapped =
                    quoted(&print(&edit.after, &|node| node.is_prose().then(|| elided(node))));
                return Wording::new(
                    format!("wrap {kept}"),
                    format!("Use {wrapped} instead of {kept} as a result."),
                );
            }
            _ if rewrite.gives_default() => {
                format!("Use {new} instead of {old} to give a default.")
            }
            _ if root.is_tag() => {
                let [old, new] =
                    [root, rewrite.after[0]].map(|name| quoted(&format!("<{}>", name.text())));
                format!("Use {new} instead of {old}.")
            }
            _ if root.is_untyped()
                && !rewrite.after[0].is_untyped()
                && rewrite.after[0].kind() != root.kind() =>
            {
                format!("Use a precise type instead of {old}.")
            }
            (_, Some(base)) => {
                format!("Write plain functions instead of subclassing {}.", quoted(&base))
            }
            _ if rewrite.is_of_default_value() => {
                let statement = format!("Use {new} instead of {old} as a parameter's default.");
                return Wording::new(format!("no {} default", root.kind()), statement);
            }
            _ if let Some(receiver) = self.messenger().filter(|_| self.generality.siblings) => {
                let receiver = quoted(&self.show(&[receiver]));
                format!(
                    "Use {new} instead of {old}, and likewise for other messages through {receiver}."
                )
            }
            _ => format!("Use {new} instead of {old}."),
        };
        Wording::new(format!("no {subject}"), statement)
    }

    /// Whether the old and the new code read the same once their particulars are left out.
    pub(super) fn says_nothing(&self) -> bool {
        let wording = self.wording().statement;
        let sides = wording
            .strip_prefix("Use ")
            .and_then(|rest| rest.trim_end_matches('.').split_once(" instead of "));
        sides.is_some_and(|(new, old)| new == old)
    }

    /// Whether the items of a list went to separate places, so that "…" cannot stand for them.
    fn is_scattered(&self, hole: &Hole) -> bool {
        let is_loose = |item: &Node| {
            let mut nodes = self.rewrite.after.iter().flat_map(|new| new.subtree());
            nodes
                .find(|new| new.is_named() && new.hash() == item.hash())
                .is_some_and(|new| !is_item(new))
        };
        let is_spread = |new: &Node| {
            new.subtree().take(3).any(Node::is_record)
                && self.rewrite.root().is_call()
                && !new.is_call()
        };
        hole.is_variadic()
            && !hole.run[0].is_statement()
            && (hole.run.iter().any(is_loose)
                || self.rewrite.after.iter().any(is_spread)
                || self.rewrite.is_unwrapped()
                    && hole.run[0].hash() == self.rewrite.after[0].hash())
    }

    /// The sort of literal that got a name, if any of its sort is meant.
    fn named_literal(&self) -> Option<&'static str> {
        let (&[old], &[new]) = (&self.rewrite.edit.before[..], &self.rewrite.edit.after[..]) else {
            return None;
        };
        let is_named = old.is_literal() && self.is_in_hole(old) && new.path_root().is_some();
        is_named.then(|| if old.is_number() { "number" } else { "string" })
    }

    /// A name for code that has none: the keyword that went, or else its kind.
    fn own_words(&self) -> String {
        let root = self.rewrite.root();
        let is_lost_keyword = |token: &Node| {
            !token.is_named()
                && token.text().starts_with(char::is_alphabetic)
                && !self.rewrite.keeps(*token)
        };
        let keyword = root.children().find(is_lost_keyword).filter(|_| !root.has_block());
        let operator = root.children().nth(1).and_then(|token| match token.text() {
            "==" => Some("double equals"),
            "!=" => Some("not equals operator"),
            "+" => Some("string concatenation"),
            "%" => Some("percent formatting"),
            "||" => Some("or for defaults"),
            _ => None,
        });
        let is_bare = root.kind().ends_with("clause") && self.rewrite.edit.before.is_empty();
        let words = keyword.map(Node::text).or(operator).unwrap_or(root.kind());
        if is_bare { format!("bare {words}") } else { words.to_owned() }
    }

    /// The base of a class that became functions.
    fn dropped_base(&self) -> Option<String> {
        let (root, after) = (self.rewrite.root(), &self.rewrite.after);
        let has_functions = after.iter().all(|new| new.subtree().take(20).any(Node::is_function));
        let is_gone = after.iter().all(|new| new.kind() != root.kind());
        let bases = root.child("superclasses").filter(|_| has_functions && is_gone)?;
        Some(print(&[bases.named_children().next()?], &|_| None))
    }

    fn show_function(&self) -> String {
        let root = self.rewrite.root();
        let has_any_receiver =
            root.target().is_some_and(|(receiver, _)| self.replaced.contains_key(&receiver.id));
        match root.head().filter(|_| has_any_receiver) {
            Some(method) if self.generality.any_method => {
                format!("methods like `.{}()`", method.text())
            }
            Some(method) => quoted(&format!(".{}()", method.text())),
            None => quoted(&print(&[root], &|node| node.is_argument_list().then(|| "()".into()))),
        }
    }

    /// The code on one line, with what any instance may vary left out or given a short name.
    fn show(&self, run: &[Node<'t>]) -> String {
        let whole = on_one_line(&print(run, &|node| self.stand_in(node)));
        if whole.chars().count() <= MAX_SHOWN_CHARS {
            return whole;
        }
        on_one_line(&print(run, &|node| outline(node).or_else(|| self.stand_in(node))))
    }

    fn stand_in(&self, node: Node<'t>) -> Option<String> {
        let is_old = std::ptr::eq(node.code, self.rewrite.root().code);
        if node.parent().is_some_and(Node::is_definition) {
            match node.field() {
                "name" => {
                    return Some(
                        if node.text().starts_with(char::is_uppercase) { "X" } else { "f" }.into(),
                    );
                }
                "body" => return outline(node),
                _ => {}
            }
        }
        if !is_old {
            return self.new_stand_in(node);
        }
        let name = self
            .replaced
            .get(&node.id)
            .filter(|name| node.is_named() || !name.ends_with(node.text()))?;
        let hole = self.holes.iter().find(|hole| hole.name == *name);
        Some(hole.map_or(String::new(), |hole| self.spelt(hole)))
    }

    fn new_stand_in(&self, node: Node<'t>) -> Option<String> {
        let is_bare_token = node.parent().is_some_and(|list| list.kind() == "token_tree")
            && !node.is_separator()
            && !"()[]{}".contains(node.text());
        let leads_to_new_name = node.text() == "."
            && is_bare_token
            && !self.rewrite.root().holds(node.code.node(node.id + 1));
        if !(node.is_named() || is_bare_token) || node.is_block() || leads_to_new_name {
            return None;
        }
        if let Some(hole) = self.holes.iter().find(|hole| hole.stands_for(node)) {
            return Some(self.spelt(hole));
        }
        let root = self.rewrite.root();
        if root.is_function() && node.is_receiver() && node.is_name() && !root.holds(node) {
            return Some("T".to_owned());
        }
        if self.holes.iter().any(|hole| self.is_value_of_retired_key(hole.run[0]))
            && node.field() == "value"
        {
            return Some(STAND_INS[0].to_owned());
        }
        let is_part_of_run = |hole: &Hole| {
            (hole.is_variadic() || hole.run[0].is_string() || self.rewrite.splits_message())
                && hole.run.iter().any(|own| own.holds(node))
        };
        let is_particular = |part: Node| {
            let is_local = part.is_variable() && part.binding() == Binding::Local && !part.binds();
            self.is_reworded(part)
                || is_local && !self.holes.iter().any(|hole| hole.stands_for(part))
        };
        if self.is_reworded(node) {
            Some(elided(node))
        } else if is_item(node) && self.holes.iter().any(is_part_of_run) {
            Some("…".to_owned())
        } else if node.is_argument_list()
            && node.subtree().any(is_particular)
            && self.has_message()
            && !self.rewrite.root().head().is_some_and(|head| self.rewrite.keeps(head))
        {
            outline(node)
        } else {
            None
        }
    }

    fn spelt(&self, hole: &Hole) -> String {
        let node = hole.run[0];
        let is_named =
            self.constraints.get(&hole.name[1..]).is_some_and(|own| own.get("regex").is_some());
        let earlier = self.holes.iter().take_while(|other| other.name != hole.name);
        let has_no_letter = |other: &Hole| {
            let constraint = self.constraints.get(&other.name[1..]);
            let is_spelt = other.run[0].is_self()
                || constraint.is_some_and(|own| {
                    other.run[0].is_literal() || own.get("regex").is_some() && !self.is_pinned
                });
            is_spelt || other.is_variadic() || other.run[0].kind().contains("type")
        };
        let position = earlier.filter(|other| !has_no_letter(other)).count();
        match node.head() {
            _ if hole.is_variadic() => "…",
            _ if node.kind() == "for_in_clause" => "for …",
            _ if node.is_string() && self.constraints.contains_key(&hole.name[1..]) => {
                return elided(node);
            }
            _ if self.rewrite.splits_message() && self.rewrite.edit.before[0] == node => {
                "\"…\" + …"
            }
            _ if node.is_self() || is_named && (node.is_number() || node.is_label()) => node.text(),

            _ if node.is_label() && self.generality.any_method => node.text(),
            Some(_)
                if is_named
                    && self.rewrite.edit.pair().is_some_and(|(_, new)| new.is_keyword()) =>
            {
                node.text()
            }
            Some(name)
                if is_named
                    && node.kind() == "scoped_identifier"
                    && name.text().starts_with(char::is_lowercase) =>
            {
                node.text()
            }
            Some(name) if is_named => name.text(),
            _ if node.kind().contains("type") => "T",
            _ => STAND_INS[position % STAND_INS.len()],
        }
        .to_owned()
    }

    /// Whether the old code had a text for people that the new code words differently.
    fn has_message(&self) -> bool {
        let mut held = self.holes.iter().flat_map(|hole| &hole.run).flat_map(|old| old.subtree());
        held.any(|old| old.is_string() && !self.rewrite.keeps(old))
    }

    /// A string of the new code that was written for this one place.
    fn is_reworded(&self, node: Node) -> bool {
        node.is_string()
            && !self.rewrite.root().holds(node)
            && (node.is_prose() || self.has_message())
    }
}

fn is_item(node: Node) -> bool {
    node.parent()
        .is_some_and(|list| list.is_argument_list() || list.is_sequence() || list.is_block())
}

/// A string's quotes and prefix, without its text.
fn elided(string: Node) -> String {
    let text = string.text();
    let quote = text.find(['"', '\'', '`', '/']).unwrap_or_default();
    format!(
        "{}…{}",
        &text[..text.ceil_char_boundary(quote + 1)],
        &text[quote..text.ceil_char_boundary(quote + 1)]
    )
}
