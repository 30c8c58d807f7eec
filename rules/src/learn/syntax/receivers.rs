//! The part of a template that stands for what a member is reached through.

use ast_grep_language::SupportLang;
use serde_json::{Value, json};

use super::template::{Receiver, Template};
use crate::learn::code::{Binding, Node};
use crate::learn::wording::{case_style, split_words};

impl<'t> Template<'_, 't> {
    pub(super) fn receiver(&mut self, node: Node<'t>) {
        let rewrite = self.rewrite;
        let is_constant = |name: Node| {
            let is_built_in = name.code.is_script() && name.binding() == Binding::Free;
            name.text().len() > 3 && !name.text().contains(char::is_lowercase) && !is_built_in
        };
        let is_api = node.path_root().is_some_and(|root| !root.is_variable() && !root.is_self())
            && !node.head().is_some_and(is_constant)
            && !self.starts_with_a_value(node);
        let is_outermost = rewrite.root().unwrapped().target().is_some_and(|(own, _)| own == node);
        let level = if is_outermost { self.generality.receiver } else { Receiver::Any };
        let was_emptied = is_outermost && rewrite.is_unwrapped();
        if node.is_self() && !rewrite.keeps(node) {
        } else if is_outermost && is_api && self.is_handed_on(node) {
            self.hole(&[node], false);
        } else if let Some(name) = self.type_by_any_path(node) {
            self.anchors.push(name);
            self.constrained(node, ending_in(name));
        } else if is_api {
            self.anchors.extend(node.atoms().filter(|atom| atom.is_name()));
        } else if node.is_string() {
            self.prose(node);
        } else if !node.is_leaf() && (self.is_changed(node) || !rewrite.keeps(node))
            || node.is_call() && (was_emptied || level == Receiver::Named)
        {
            self.expand(node);
        } else if let (Receiver::Named, Some(name)) = (level, node.head()) {
            self.constrained(node, ending_in(name));
        } else if level == Receiver::Plain && (node.is_leaf() || was_emptied) {
            self.constrained(node, json!({ "kind": node.kind() }));
        } else {
            self.hole(&[node], false);
        }
    }

    /// The name of a type, or of a Rust module, that other files reach by a longer path, or a shorter.
    fn type_by_any_path(&self, path: Node<'t>) -> Option<Node<'t>> {
        let name = path.head().filter(|_| path.path_root().is_some_and(|root| !root.is_self()))?;
        let is_module = path.parent().is_some_and(|own| {
            own.kind() == "scoped_identifier"
                && own.field() == "function"
                && own.code.language == SupportLang::Rust
        }) && (path != name || name.binding() == Binding::Imported);
        let is_type =
            (is_module || case_style(name.text()) == "PascalCase") && name.text() != "Self";
        let has_paths = match path.code.language {
            SupportLang::Rust | SupportLang::Python => true,
            _ => path.code.is_script() && path != name,
        };
        let is_rerouted = self.rewrite.keeps(name) && !self.rewrite.keeps(path)
            || self
                .rewrite
                .after
                .iter()
                .flat_map(|new| new.atoms())
                .any(|new| new.text() == name.text() && new.is_label() != name.is_label());
        let is_new = self.holes.iter().all(|hole| hole.run[0].hash() != path.hash());
        (is_type && has_paths && !is_rerouted && is_new && !self.generality.exact).then_some(name)
    }

    /// Whether the path starts with what the new code passes on, which no namespace would be.
    fn starts_with_a_value(&self, path: Node<'t>) -> bool {
        let is_passed = |start: Node| {
            let mut nodes = self.rewrite.after.iter().flat_map(|new| new.subtree());
            nodes.any(|new| {
                new.hash() == start.hash()
                    && new
                        .parent()
                        .is_some_and(|list| list.is_argument_list() && list.kind() != "token_tree")
            })
        };
        let mut starts = std::iter::successors(Some(path), |own| Some(own.access()?.0));
        path.path_root().is_some_and(|root| {
            root.binding() == Binding::Free && root.text().starts_with(char::is_lowercase)
        }) && starts.any(is_passed)
    }

    /// Whether the new code calls the receiver or passes it on, as it could any other.
    fn is_handed_on(&self, receiver: Node) -> bool {
        let is_function = !receiver.text().starts_with(char::is_uppercase);
        let method = self.rewrite.root().head();
        let is_distinctive = method.is_some_and(|name| split_words(name.text()).count() > 1);
        let nodes = self.rewrite.after.iter().flat_map(|new| new.subtree());
        nodes.filter(|new| new.hash() == receiver.hash()).any(|new| {
            is_function && new.call_of().is_some() && !new.is_label()
                || is_distinctive && new.parent().is_some_and(Node::is_argument_list)
        })
    }
}

/// The constraint on a hole for whatever ends in `name`.
pub fn ending_in(name: Node) -> Value {
    json!({ "regex": format!(r"(^|\W){}$", regex::escape(name.text())) })
}
