//! The part of a template that stands for arguments and named fields.

use serde_json::json;

use super::particulars::{Placeholder, is_key};
use super::template::{Arguments, Template};
use crate::learn::code::Node;

impl<'t> Template<'_, 't> {
    pub(super) fn list(&mut self, list: Node<'t>) {
        let items = list.items();
        if let Some(placeholder) =
            Placeholder::of(self.rewrite).filter(|_| self.rewrite.edit.parents.0 == list)
        {
            self.conditions.push(json!({ "regex": placeholder.regex() }));
            self.any(list, &items);
        } else if self.rewrite.edit.parents.0 == list && self.rewrite.edit.before.is_empty() {
            self.list_with_addition(list, &items);
        } else if self.rewrite.edit.parents.0.kind() == "type_arguments"
            && !self.generality.exact
            && !self.is_changed(list)
        {
            self.any(list, &items);
        } else if self.is_changed(list) {
            self.changed_list(list, &items);
        } else {
            self.list_of_replaced_call(list, &items);
        }
    }

    fn list_with_addition(&mut self, list: Node<'t>, items: &[Vec<Node<'t>>]) {
        let Some(key) = key_of(&self.rewrite.edit.after) else {
            return self.counted(items);
        };
        // What is spread into a call may well hold the key.
        let given =
            format!(r"\b{}\b['\x22]?\s*[:=,}}]|[(,{{]\s*(\*\*|\.\.\.)\w", regex::escape(key));
        self.conditions.push(json!({ "not": { "regex": given } }));
        if self.generality.arguments == Arguments::Any || list.is_record() {
            self.any(list, items);
        } else if list.kind() == "token_tree" {
            let literals = items.iter().take_while(|item| item[0].is_literal()).count();
            items[..literals].iter().for_each(|item| self.expand(item[0]));
            self.rest(&items[literals..]);
        } else {
            self.counted(items);
        }
    }

    /// The same function is called, and one of its arguments changed or went.
    fn changed_list(&mut self, list: Node<'t>, items: &[Vec<Node<'t>>]) {
        let edit = &self.rewrite.edit;
        let is_changed = |item: &Vec<Node>| {
            item.iter().any(|&node| node.contains(edit.parents.0) || edit.before.contains(&node))
        };
        let Some(last) = items.iter().rposition(is_changed) else { return self.any(list, items) };
        if let Some(key) = key_of(&items[last]) {
            return self.keyed(list, items, key, &items[last]);
        }
        let open_end = self.generality.arguments == Arguments::Any && last + 1 < items.len();
        for item in &items[..if open_end { last + 1 } else { items.len() }] {
            if self.rewrite.splits_message() && *item == items[0] && !item[0].is_string() {
                self.constrained(item[0], json!({ "kind": item[0].kind(), "regex": "[\"']" }));
            } else if is_changed(item) {
                item.iter().for_each(|&node| self.part(node));
            } else {
                self.counted(std::slice::from_ref(item));
            }
        }
        if open_end {
            self.rest(&items[last + 1..]);
        }
    }

    /// A named item may stand anywhere in its list.
    fn keyed(&mut self, list: Node<'t>, items: &[Vec<Node<'t>>], key: &str, item: &[Node<'t>]) {
        let atoms: Vec<_> = item.iter().flat_map(|node| node.atoms()).collect();
        let is_renamed = !self.rewrite.keeps(atoms[0]);
        let value = &atoms[2.min(atoms.len())..];
        let is_constant =
            value.iter().all(|atom| !atom.is_variable() && !atom.is_self() && !atom.is_prose());
        let is_carried = value.iter().all(|&atom| self.rewrite.keeps(atom));
        let mut text = format!(r"['\x22]?{}['\x22]?\s*[:=]", regex::escape(key));
        if !is_renamed || is_constant && !is_carried {
            let spell = |atom: &Node| regex::escape(atom.text()).replace(['\'', '"'], r"['\x22]");
            text.extend(value.iter().map(|atom| format!(r"\s*{}", spell(atom))));
            text.push_str(r"\s*([,)}]|$)");
        }
        self.anchors.push(atoms[0]);
        self.conditions.push(if list.kind() == "token_tree" {
            json!({ "regex": format!(r"\W{text}") })
        } else {
            let mut within = json!({ "regex": format!("^{text}") });
            for holder in list.lineage().take_while(|&node| node != self.rewrite.root()) {
                within = json!({ "kind": holder.kind(), "has": within });
            }
            json!({ "has": within })
        });
        self.any(list, items);
    }

    /// The call itself was replaced or removed.
    fn list_of_replaced_call(&mut self, list: Node<'t>, items: &[Vec<Node<'t>>]) {
        let rewrite = self.rewrite;
        // A callback's body may have had edits of its own.
        let is_callback = |node: Node| {
            node.is_function()
                && rewrite
                    .after
                    .iter()
                    .any(|new| new.subtree().any(|part| part.kind() == node.kind()))
        };
        let is_kept = |item: &Vec<Node>| {
            rewrite.keeps_run(item) && !rewrite.drops_literal(item[0]) || is_callback(item[0])
        };
        let drops_switch =
            |item: &Vec<Node>| !item[0].is_string() && rewrite.drops_literal(item[0]);
        let is_reworded = |node: Node| {
            let is_new = |new: Node| new.is_string() && !rewrite.root().holds(new);
            let reworded =
                node.is_string() && rewrite.after.iter().any(|a| a.subtree().any(is_new));
            !rewrite.keeps(node) && (node.is_prose() || reworded)
        };
        let is_built = |item: &Vec<Node>| {
            item.iter().any(|node| {
                !node.is_string()
                    && node.subtree().any(|part| {
                        !part.is_literal()
                            && part.is_named()
                            && part != *node
                            && !part.is_leaf()
                            && rewrite.keeps(part)
                            || part.is_string() && rewrite.keeps(part)
                    })
            })
        };
        let is_message = |item: &Vec<Node>| item.iter().any(|node| node.subtree().any(is_reworded));
        let same_function =
            list.parent().and_then(Node::head).is_some_and(|head| rewrite.keeps(head));
        let is_dropped = rewrite.after.is_empty()
            || list.parent().is_some_and(|call| {
                call.statement() != rewrite.root().statement()
                    && call.statement().unwrapped() == call
            });
        let is_open = self.generality.arguments == Arguments::Any;
        if items.is_empty() {
            if is_open && is_dropped && !rewrite.after.is_empty() && !same_function {
                self.any(list, items);
            }
        } else if is_open && self.formats_nothing(list) {
            self.constrained(items[0][0], json!({ "kind": items[0][0].kind() }));
        } else if is_open
            && !same_function
            && is_key(items[0][0])
            && !rewrite.after.iter().any(|new| new.unwrapped().is_call())
        {
            self.any(list, items);
        } else if items.iter().all(is_kept) {
            if is_open || list.kind() == "token_tree" && items.len() == 1 {
                self.any(list, items)
            } else {
                self.counted(items)
            }
        } else if items.iter().any(is_message)
            && !items.iter().any(drops_switch)
            && !(same_function && items.iter().any(is_built))
            || is_dropped && is_open && !items.iter().any(is_kept)
        {
            self.any(list, items);
        } else {
            let last_changed = items.iter().rposition(|item| !is_kept(item)).unwrap_or_default();
            // Dropping one argument is a lesson about calls of that length alone.
            let end = if is_open && !same_function { last_changed + 1 } else { items.len() };
            for item in &items[..end] {
                if is_kept(item) {
                    self.counted(std::slice::from_ref(item));
                } else {
                    self.changed_item(item);
                }
            }
            self.rest(&items[end..]);
        }
    }

    /// Whether a formatting function went because it was given a string and no values.
    fn formats_nothing(&self, list: Node<'t>) -> bool {
        let formats = |call: Node| {
            call.head().is_some_and(|name| name.text().ends_with('f') || name.text() == "format")
        };
        matches!(&list.items().concat()[..], &[only] if only.is_string() && self.rewrite.keeps(only))
            && list.parent().is_some_and(formats)
            && matches!(self.rewrite.after[..], [new] if !formats(new.unwrapped()))
    }

    fn changed_item(&mut self, item: &[Node<'t>]) {
        match item {
            [only] if self.rewrite.drops_literal(*only) && only.is_leaf() => self.expand(*only),
            [only] => self.part(*only),
            _ => item.iter().for_each(|&token| match token {
                _ if token.is_name() && !token.is_variable() => self.expand(token),
                _ => self.part(token),
            }),
        }
    }

    fn counted(&mut self, items: &[Vec<Node<'t>>]) {
        for item in items {
            let is_fixed = item[0].is_literal() && !item[0].is_prose();
            if is_fixed && self.generality.arguments == Arguments::Literal {
                self.expand(item[0]);
            } else {
                // Arguments that happen to be equal here need not be elsewhere.
                self.distinct_hole(item);
            }
        }
    }

    fn distinct_hole(&mut self, item: &[Node<'t>]) {
        let is_twin = |hole: &super::template::Hole| {
            hole.run[0].hash() == item[0].hash() && hole.run[0].parent() == item[0].parent()
        };
        self.hole(item, item.len() > 1 || self.holes.iter().any(is_twin));
    }

    fn rest(&mut self, items: &[Vec<Node<'t>>]) {
        if !items.is_empty() {
            self.hole(&items.concat(), true);
        }
    }

    fn any(&mut self, list: Node<'t>, items: &[Vec<Node<'t>>]) {
        self.rest(items);
        if let (true, Some(close)) = (items.is_empty(), list.children().last()) {
            self.replaced.insert(close.id, format!("$$${}", close.text()));
        }
    }
}

/// The `key` of `key=value` or `key: value`.
pub fn key_of<'t>(item: &[Node<'t>]) -> Option<&'t str> {
    let mut atoms = item.iter().flat_map(|node| node.atoms());
    let (key, sign) = (atoms.next()?, atoms.next()?);
    ((key.is_name() || key.is_string()) && matches!(sign.text(), "=" | ":"))
        .then(|| if key.is_string() { key.unquoted() } else { key.text() })
}
