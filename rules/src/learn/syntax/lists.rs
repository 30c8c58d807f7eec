//! The part of a template that stands for arguments and named fields.

use serde_json::json;

use super::particulars::{Placeholder, is_key};
use super::template::{Arguments, Template};
use crate::learn::code::Node;
use crate::learn::matching::exactly;
use crate::learn::wording::split_words;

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
            let added = self.rewrite.edit.after[0];
            let is_in_front =
                added.previous().is_some_and(|own| own.text() == "(") && !added.is_string();
            // A message takes any number of values, so its place tells, and not their count.
            if let Some(first) = items.first().filter(|own| {
                is_in_front && own[0].is_prose() && self.generality.arguments == Arguments::Any
            }) {
                self.conditions.push(starts_with(list, first[0]));
                return self.any(list, items);
            }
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
        if let ([_, _, ..], &[record]) = (&edit.before[..], &edit.after[..])
            && record.is_record()
            && edit.before[0] == items[0][0]
        {
            // The arguments became the fields of one record.
            self.constrained(items[0][0], json!({ "not": { "kind": record.kind() } }));
            return self.rest(&items[1..]);
        }
        // Without a number before them, the later arguments mean the same only at this length.
        let shifts = edit.after.is_empty() && items[last][0].is_number();
        let open_end =
            self.generality.arguments == Arguments::Any && last + 1 < items.len() && !shifts;
        for item in &items[..if open_end { last + 1 } else { items.len() }] {
            if self.rewrite.splits_message() && *item == items[0] && !item[0].is_string() {
                self.constrained(item[0], json!({ "kind": item[0].kind(), "regex": "[\"']" }));
            } else if let Some((old, new)) = edit.pair().filter(|(old, new)| {
                item[..] == [*old]
                    && new.holds(*old)
                    && (old.is_literal()
                        || new.is_function()
                        || new.is_record()
                        || new.kind() == "keyword_argument")
                    && old.kind() != new.kind()
            }) {
                // It was wrapped, so what is wrong is any argument that is not.
                let is_bare = json!({ "not": { "kind": new.kind() } });
                self.constrained(
                    old,
                    if old.is_literal() { json!({ "kind": old.kind() }) } else { is_bare },
                );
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
            value.iter().all(|atom| !atom.is_name() && !atom.is_self() && !atom.is_prose());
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
            let is_like =
                |part: Node| part.kind() == node.kind() || part.is_block() && node.has_block();
            node.is_function() && rewrite.after.iter().any(|new| new.subtree().any(is_like))
        };
        // A record or a named argument whose content was spread into the new code.
        let is_dissolved = |item: &Vec<Node>| {
            let mut words = item[0].atoms().filter(|atom| atom.is_named());
            let is_there = |atom: Node| {
                rewrite.keeps(atom)
                    || rewrite
                        .after
                        .iter()
                        .flat_map(|new| new.atoms())
                        .any(|new| new.is_string() && new.unquoted() == atom.text())
            };
            (item[0].is_record() || item[0].kind() == "keyword_argument")
                && !rewrite.keeps(item[0])
                && rewrite.after.iter().any(|new| new.subtree().take(3).any(Node::is_record))
                && words.all(is_there)
        };
        let same_function =
            list.parent().and_then(Node::head).is_some_and(|head| rewrite.keeps(head));
        // Another function has other names for its arguments. Only a switch tells calls apart.
        let is_relabelled = |item: Node| {
            item.kind() == "keyword_argument"
                && !same_function
                && item.child("value").is_some_and(|value| !value.is_literal() || value.is_prose())
        };
        let is_kept = |item: &Vec<Node>| {
            rewrite.keeps_run(item) && !rewrite.drops_literal(item[0])
                || is_callback(item[0])
                || is_relabelled(item[0])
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
        let is_dropped = rewrite.after.is_empty()
            || list.parent().is_some_and(|call| {
                call.statement() != rewrite.root().statement()
                    && call.statement().unwrapped() == call
            });
        let is_open = self.generality.arguments == Arguments::Any;
        if items.is_empty() {
            if is_open
                && (is_dropped && !rewrite.after.is_empty() && !same_function
                    || self.is_renamed(list))
            {
                self.any(list, items);
            }
        } else if is_open && rewrite.is_retired_call() && list.parent() == Some(rewrite.root()) {
            self.any(list, items);
        } else if let Some(left) =
            rewrite.arguments_left().filter(|_| is_open && list.parent() == Some(rewrite.root()))
        {
            let further = json!({ "nthChild": left + 1, "not": { "regex": r"^(\w+\s*=[^=>]|#)" } });
            self.conditions.push(json!({ "has": { "kind": list.kind(), "has": further } }));
            self.any(list, items);
        } else if is_open && is_dissolved(&items[0]) {
            self.conditions.push(starts_with(list, items[0][0]));
            self.any(list, items);
        } else if items[0][0].kind() == "regex" {
            self.with_same_flags(items[0][0]);
            if is_open { self.rest(&items[1..]) } else { self.counted(&items[1..]) }
        } else if is_open && self.formats_nothing(list) {
            self.constrained(items[0][0], json!({ "kind": items[0][0].kind() }));
        } else if is_open
            && !same_function
            && is_key(items[0][0])
            && !rewrite.after.iter().any(|new| new.unwrapped().is_call())
        {
            self.any(list, items);
        } else if items.iter().all(is_kept) {
            self.conditions.extend(self.subject_of_new_name(list));
            if is_open && !self.has_twin(list) || list.kind() == "token_tree" && items.len() == 1 {
                self.any(list, items)
            } else {
                self.counted(items)
            }
        } else if let [only] = items.iter().filter(|item| !is_kept(item)).collect::<Vec<_>>()[..]
            && let Some(key) = key_of(only).filter(|_| {
                is_open
                    && !is_dropped
                    && list.parent() == Some(rewrite.root())
                    && only[0].kind() == "keyword_argument"
            })
            && !rewrite.keeps(only[0].children().next().unwrap_or(only[0]))
            && only[0]
                .child("value")
                .is_some_and(|value| value.is_literal() && !rewrite.keeps(value))
        {
            self.keyed(list, items, key, only);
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

    /// Whether the old code gives the same function the same first argument once more.
    fn has_twin(&self, list: Node<'t>) -> bool {
        let start =
            |list: Node| Some((list.previous()?.hash(), list.named_children().next()?.hash()));
        let mut nodes = self.rewrite.root().subtree();
        nodes.any(|other| {
            other != list
                && other.is_argument_list()
                && !other.has_block()
                && start(other) == start(list)
                && !self.rewrite.keeps(other)
        })
    }

    /// A function that is named after its last argument, as `NoError(t, err)` is, takes no other.
    fn subject_of_new_name(&self, list: Node<'t>) -> Option<serde_json::Value> {
        let subject = list
            .named_children()
            .last()
            .filter(|last| last.is_variable() && last.text().len() == 3)?
            .text();
        let speaks_of = |call: Node| {
            call.head().is_some_and(|name| {
                split_words(name.text())
                    .skip(1)
                    .any(|word| word.starts_with(subject) && word != subject)
            })
        };
        let (old, &[new]) = (self.rewrite.root(), &self.rewrite.after[..]) else { return None };
        (old.arguments() == Some(list) && speaks_of(new.unwrapped()) && !speaks_of(old))
            .then(|| json!({ "regex": format!(r"(?i){}\w*[\s,]*\)$", regex::escape(subject)) }))
    }

    /// Whether a call without arguments only got another name, and the old one is distinctive.
    fn is_renamed(&self, list: Node<'t>) -> bool {
        let (old, &[new]) = (self.rewrite.root(), &self.rewrite.after[..]) else { return false };
        let is_distinctive =
            self.anchor_names().flat_map(|name| split_words(name.text())).count() > 1;
        old.arguments() == Some(list)
            && new.unwrapped().arguments().is_some_and(Node::is_bare)
            && !self.rewrite.is_wrapped()
            && !self.rewrite.is_unwrapped()
            && old
                .target()
                .is_none_or(|(receiver, _)| !receiver.is_call() || self.rewrite.keeps(receiver))
            && is_distinctive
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
            _ if let Some(at) =
                item.iter().position(|&token| !token.is_named() && !self.rewrite.keeps(token))
                && self.rewrite.keeps_run(&item[..at])
                && self.rewrite.keeps_run(&item[at + 1..]) =>
            {
                // A pattern does not look for a sign that follows `$$$`.
                let sign = json!({ "regex": exactly(item[at].text()) });
                self.conditions.push(json!({ "has": { "kind": "token_tree", "has": sign } }));
                self.hole(&item[..at], true);
                self.hole(&item[at + 1..], true);
            }
            _ => {
                // What a chain of members starts with was kept, and may be anything.
                let starts =
                    |at: &usize| item[*at].text() == "." && self.rewrite.keeps_run(&item[..*at]);
                let at = (1..item.len())
                    .rfind(starts)
                    .filter(|_| self.generality.arguments == Arguments::Any)
                    .unwrap_or(0);
                self.rest(&item[..at].iter().map(|&token| vec![token]).collect::<Vec<_>>());
                item[at..].iter().for_each(|&token| match token {
                    _ if token.is_name() && !token.is_variable() || at > 0 && token.is_bare() => {
                        self.expand(token)
                    }
                    _ => self.part(token),
                })
            }
        }
    }

    fn counted(&mut self, items: &[Vec<Node<'t>>]) {
        for item in items {
            let is_fixed = item[0].is_literal() && !item[0].is_prose();
            if is_fixed && self.generality.arguments == Arguments::Literal {
                self.expand(item[0]);
            } else if item[0].is_string() && self.generality.arguments == Arguments::Strings {
                self.constrained(item[0], json!({ "kind": item[0].kind() }));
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

/// Matches a call whose first argument is of the kind that `first` is.
fn starts_with(list: Node, first: Node) -> serde_json::Value {
    json!({ "has": { "kind": list.kind(), "has": { "kind": first.kind(), "nthChild": 1 } } })
}

/// The `key` of `key=value` or `key: value`.
pub fn key_of<'t>(item: &[Node<'t>]) -> Option<&'t str> {
    let mut atoms = item.iter().flat_map(|node| node.atoms());
    let (key, sign) = (atoms.next()?, atoms.next()?);
    ((key.is_name() || key.is_string()) && matches!(sign.text(), "=" | ":"))
        .then(|| if key.is_string() { key.unquoted() } else { key.text() })
}
