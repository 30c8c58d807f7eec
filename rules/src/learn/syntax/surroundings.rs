//! What must hold around a match, for the new form to be wanted and allowed there.

use ast_grep_language::SupportLang;
use serde_json::{Value, json};

use super::lists::key_of;
use super::rewrite::Rewrite;
use super::template::Template;
use crate::learn::code::Node;
use crate::learn::matching::{all_of, any_of, exactly, never_reassigned};
use crate::learn::wording::split_words;

impl Template<'_, '_> {
    pub(super) fn surroundings(&self) -> Vec<Value> {
        let (rewrite, root) = (self.rewrite, self.rewrite.root());
        let mut rules = Vec::new();
        if let Some(list) = root.lineage().nth(2).filter(|_| rewrite.is_of_default_value()) {
            rules.push(
                json!({ "inside": { "field": root.field(), "inside": { "kind": list.kind() } } }),
            );
        }
        let edit = &rewrite.edit;
        if edit.before.is_empty() && edit.parents.0 == root && key_of(&edit.after).is_none() {
            let added = edit.after.iter().find(|node| !node.is_named()).or(edit.after.first());
            rules.extend(added.map(|added| match added.is_named() {
                true => json!({ "not": { "has": { "kind": added.kind() } } }),
                false => json!({ "not": { "has": { "regex": exactly(added.text()) } } }),
            }));
        }
        if let (true, [wrapper]) = (rewrite.is_wrapped(), &rewrite.after[..]) {
            let inner =
                wrapper.subtree().find(|node| node.hash() == root.hash()).unwrap_or(*wrapper);
            let mut around = json!({ "kind": wrapper.kind() });
            if let Some(head) = wrapper.head() {
                around["regex"] = format!(r"\b{}\b", regex::escape(head.text())).into();
            }
            for _ in inner.lineage().skip(1).take_while(|node| node != wrapper) {
                around = json!({ "inside": around });
            }
            rules.push(json!({ "not": { "inside": around } }));
        }
        if root.is_tag() {
            let tags = [
                json!({ "kind": "jsx_opening_element" }),
                json!({ "kind": "jsx_self_closing_element" }),
            ];
            rules.push(json!({ "inside": { "any": tags, "field": "name" } }));
        } else if let Some(clause) = rewrite.handler() {
            let body = clause.named_children().last().map_or("block", Node::kind);
            rules.push(json!({ "inside": { "kind": clause.kind(), "stopBy": { "kind": body } } }));
        } else if rewrite.iteration().is_some() {
            rules.push(json!({ "follows": { "regex": r"^(not )?(in|of)$" } }));
        } else if root.is_name() {
            let imports =
                root.code.imports().iter().map(|import| root.code.node(import.node).kind());
            let kinds: std::collections::BTreeSet<_> = imports.collect();
            let kinds: Vec<_> = kinds
                .into_iter()
                .map(|kind| match kind {
                    "variable_declarator" => {
                        json!({ "kind": kind, "regex": r"^[^=]*=\s*require\(" })
                    }
                    _ => json!({ "kind": kind }),
                })
                .collect();
            rules.extend(
                (!kinds.is_empty())
                    .then(|| json!({ "not": { "inside": { "any": kinds, "stopBy": "end" } } })),
            );
        }
        if rewrite.is_only_tested()
            && self.anchor_names().flat_map(|name| split_words(name.text())).count() == 1
        {
            rules.push(json!({ "not": { "follows": { "regex": "^:?=$" } } }));
        }
        rules.extend(self.no_other_meaning());
        rules.extend(self.same_concurrency());
        rules.extend(self.never_reassigned());
        rules
    }

    /// Leaves out the code that has the pattern's shape, and for which the new form would not do.
    fn no_other_meaning(&self) -> Option<Value> {
        let (root, new) = (self.rewrite.root(), *self.rewrite.after.first()?);
        let sign = |node: Node<'_>| node.child("operator").map(|own| own.text().to_owned());
        let (kind, is_about) = match root.kind() {
            // Only a loose comparison with `null` finds `undefined` too.
            "binary_expression" => {
                ("null", matches!(&*sign(root)?, "==" | "!=") && sign(root)? + "=" == sign(new)?)
            }
            // A body after `new` makes a class of its own.
            "object_creation_expression" if root.code.language == SupportLang::Java => {
                ("class_body", self.rewrite.keeps(root.child("type")?.atoms().next()?))
            }
            _ => return None,
        };
        (is_about && root.children().all(|child| child.kind() != kind))
            .then(|| json!({ "not": { "has": { "kind": kind } } }))
    }

    /// Code that suspends is valid only in the sort of function in which it was written.
    fn same_concurrency(&self) -> Option<Value> {
        let mut tokens = self.rewrite.after.iter().flat_map(|node| node.atoms());
        tokens.find(|token| !token.is_named() && matches!(token.text(), "yield" | "await"))?;
        let function = self.rewrite.root().lineage().skip(1).find(|node| node.is_function())?;
        let kinds: &[&str] = match function.code.is_script() {
            true => &[
                "arrow_function",
                "function_declaration",
                "function_expression",
                "method_definition",
            ],
            false => &[function.kind()],
        };
        let any = any_of(kinds.iter().map(|kind| json!({ "kind": kind })).collect());
        let nearest = json!({ "regex": r"^[\w\s]*\basync\b", "stopBy": any });
        let in_async = json!({ "inside": all_of(vec![any, nearest]) });
        let is_async = function.children().any(|child| child.text() == "async");
        Some(if is_async { in_async } else { json!({ "not": in_async }) })
    }

    /// `let` is right for a variable that is given another value later, or none at first.
    fn never_reassigned(&self) -> Option<Value> {
        let (root, new) = (self.rewrite.root(), *self.rewrite.after.first()?);
        (root.kind() == "lexical_declaration"
            && new.child("kind")?.text() == "const"
            && root.child("kind")?.text() == "let")
            .then_some(())?;
        let parts = [
            json!({ "has": { "field": "name", "kind": "identifier", "pattern": "$NAME" } }),
            json!({ "has": { "field": "value", "regex": "." } }),
        ];
        Some(json!({ "all": [{ "has": { "all": parts } }, never_reassigned(root)] }))
    }
}

impl<'t> Rewrite<'t> {
    /// The `catch` clause whose class of errors was changed.
    pub fn handler(&self) -> Option<Node<'t>> {
        let mut heading = self.root().lineage().skip(1).take_while(|node| !node.is_block());
        heading.find(|node| node.is_handler()).filter(|_| self.root().path_root().is_some())
    }

    /// Whether a method whose result was only tested gave way to another, which may give no more.
    fn is_only_tested(&self) -> bool {
        let root = self.root();
        let is_test = |node: Node| {
            node.field() == "condition"
                || node.previous().is_some_and(|sign| matches!(sign.text(), "!" | "not"))
        };
        root.is_call()
            && root.target().is_some()
            && root.head().is_some_and(|name| !self.keeps(name))
            && root.lineage().take(2).any(is_test)
    }

    /// The loop or `in` test that now takes a collection as it is, which other places would not.
    pub fn iteration(&self) -> Option<Node<'t>> {
        let root = self.root();
        let mut new_names =
            self.after.iter().flat_map(|new| new.atoms()).filter(|atom| atom.is_name());
        let is_bare = root.is_call()
            && root.head().is_some_and(|name| !self.keeps(name))
            && new_names.all(|name| root.holds(name));
        root.parent().filter(|parent| {
            is_bare && parent.children().any(|token| matches!(token.text(), "in" | "of" | "not in"))
        })
    }
}
