//! The same names and values, standing in another construct.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::Form;
use super::circumstances::{self, Circumstance};
use crate::learn::code::{Node, print};
use crate::learn::diff::Edit;
use crate::learn::matching::{all_of, exactly};
use crate::learn::wording::{STAND_INS, a_kind, on_one_line, outline, quoted};

const MAX_NODES: usize = 2000;
/// Keywords and signs that decide what is computed, besides branches and operators.
const ACTING: &[&str] = &[
    "&", "*", "**", "..", "...", "?", "?.", "async", "await", "break", "continue", "defer", "go",
    "mut", "new", "raise", "return", "throw", "yield",
];
const OPERATIONS: &[&str] =
    &["assignment", "binary", "operator", "parenthesized", "unary", "update"];

#[derive(Clone, Copy)]
struct Swap<'t> {
    old: Node<'t>,
    new: Node<'t>,
}

pub(super) fn swapped<'t>(edit: &Edit<'t>) -> Option<Form<'t>> {
    let swap @ Swap { old, new } = Swap::of(edit)?;
    if new.is_block() {
        return swap.braces();
    }
    let is_wrapped = new.holds(old) && old.hash() != new.hash();
    // Which keyword may declare a variable depends on what is done with it.
    let redeclares = old.child("kind").or(new.child("kind")).is_some();
    if old.is_leaf() || is_wrapped || redeclares {
        return None;
    }
    let (lost, gained) = (only_in(old, new), only_in(new, old));
    let keyword = lost.iter().find(|token| token.is_keyword()).map(|token| token.text());
    let title = format!("no {}", keyword.unwrap_or(old.kind()));
    let advice = format!("Use {} instead of {}", swap.shown(new), swap.shown(old));
    let mut form = Form::new((old, new), swap.skeleton(old), title, advice);
    form.names = lost.iter().chain(&gained).map(|own| own.text()).collect();

    let is_collection =
        old.is_sequence() || old.is_argument_list() || old.kind().ends_with("comprehension");
    if old.is_block() {
        let is_body = old.parent()?.is_function() && old.statements().len() == 1;
        Some(form.only(circumstances::parent(old).filter(|_| is_body)?))
    } else if old.is_call() || new.is_call() || lost.iter().chain(&gained).any(|&own| acts(own)) {
        Some(form.only(swap.needless_place()?))
    } else if is_collection {
        Some(
            form.only(
                circumstances::taker(old).filter(|_| !old.parent().is_some_and(Node::is_jump))?,
            ),
        )
    } else if old.is_function() && new.kind() == "arrow_function" {
        form.assumed.extend(circumstances::parent(old).filter(|_| !old.is_definition()));
        Some(form.only(circumstances::without_this()))
    } else {
        Some(form)
    }
}

impl<'t> Swap<'t> {
    fn of(edit: &Edit<'t>) -> Option<Self> {
        let opened = |node: Node<'t>| {
            if node.is_statement() && !node.has_block() { node.unwrapped() } else { node }
        };
        // A grammar may have one kind of node for two spellings, as for `array(…)` and `[…]`.
        let starts = [edit.parents.0, edit.parents.1].map(|own| own.children().next());
        let is_respelt =
            matches!(starts, [Some(word), Some(sign)] if word.is_keyword() && sign.text() == "[");
        let pair = if is_respelt { Some(edit.parents) } else { edit.pair() };
        let (old, new) = pair.filter(|(old, new)| old.size().max(new.size()) <= MAX_NODES)?;
        let (mut old, mut new) = (opened(old), opened(new));
        // Python gives a generator the brackets of the call that takes it.
        if let (Some(list), Some(other)) = (old.child("arguments"), new.child("arguments"))
            && list.previous()?.hash() == other.previous()?.hash()
        {
            (old, new) = (list, other);
        }
        let is_parsed = !old.lineage().take(2).any(|own| own.kind() == "token_tree")
            && !old.subtree().any(Node::is_error);
        let is_swap = (is_respelt || old.kind() != new.kind()) && data(old, new) == data(new, old);
        (is_parsed && is_swap && !edit.is_of_imports()).then_some(Self { old, new })
    }

    /// A statement that became a block of one.
    fn braces(self) -> Option<Form<'t>> {
        let holder = self.old.lineage().find(|own| own.unwrapped() != self.old.unwrapped())?;
        let (kind, field) = (holder.kind(), self.new.field());
        let is_same = matches!(self.new.statements()[..], [only] if only.hash() == self.old.hash());
        (is_same && !matches!(field, "" | "alternative")).then_some(())?;
        let rule = json!({ "kind": kind, "has": { "field": field, "regex": "^[^{]" } });
        let advice = format!("Put braces around the body of {}", a_kind(kind));
        let form =
            Form::new((holder, self.new.parent()?), rule, format!("braces in {kind}"), advice);
        Some(Form { names: vec!["braces"], ..form })
    }

    /// The place in which an operator that was taken away had nothing to do.
    fn needless_place(self) -> Option<Circumstance> {
        let Self { old, new } = self;
        let statement = old.parent().filter(|_| old.holds(new))?.kind();
        let operand = match old.atoms().next()?.text() {
            "return" => return circumstances::tail(old),
            "await" if statement.starts_with("return") => json!({}),
            "&" if new.is_sequence() => json!({ "has": { "kind": new.kind() } }),
            _ if statement.starts_with("raise") && old.arguments()?.is_bare() => {
                json!({ "regex": r"^[\w.]*\b[A-Z]\w*\(\s*\)$" })
            }
            _ => return None,
        };
        let taker = circumstances::taker(old)?;
        Some(Circumstance::new(all_of(vec![operand, taker.rule]), taker.words))
    }

    /// Whether `node`, of the old code, stands in the new as it was.
    fn keeps(self, node: Node) -> bool {
        let is_same =
            |own: Node| own.hash() == node.hash() && (own.kind() == node.kind() || node.is_leaf());
        node.is_named() && self.new.subtree().any(is_same)
    }

    /// The kinds and keywords of all that was taken apart. What was kept may be anything.
    fn skeleton(self, node: Node) -> Value {
        let mut rules = vec![json!({ "kind": node.kind() })];
        if node.is_string() {
            return json!({ "kind": node.kind(), "regex": r#"^['"][A-Za-z_]\w*['"]$"# });
        }
        if node.is_bare() && node != self.old {
            rules.push(json!({ "regex": r"^\W\s*\W$" }));
        }
        if node.parent() == Some(self.old) && self.old.is_block() {
            rules.push(json!({ "nthChild": 1 }));
        }
        let is_free = |child: Node| {
            let is_body = child.is_block() && self.new.has_block();
            is_body
                || child.is_parameter_list()
                || node.kind().ends_with("pattern")
                || self.keeps(child)
        };
        let has_any_content = node.is_sequence() || self.new.holds(node);
        let mut seen = BTreeSet::new();
        for child in node.children().filter(|_| !has_any_content) {
            let mut part = if child.is_keyword() {
                json!({ "regex": exactly(child.text()) })
            } else if child.is_named() && !is_free(child) {
                self.skeleton(child)
            } else {
                continue;
            };
            if node.child(child.field()) == Some(child) && !child.field().is_empty() {
                part["field"] = child.field().into();
            }
            rules.extend(seen.insert(part.to_string()).then(|| json!({ "has": part })));
        }
        all_of(rules)
    }

    /// One side of the swap, with a letter for each piece that was kept.
    fn shown(self, side: Node<'t>) -> String {
        let Self { old, new } = self;
        let is_piece = |node: Node| {
            node != old
                && !node.kind().ends_with("clause")
                && (node.is_string() || self.keeps(node))
        };
        let is_outermost = |node: &Node| {
            node.lineage().take_while(|own| *own != old).filter(|own| is_piece(*own)).eq([*node])
        };
        let pieces: Vec<_> = old.subtree().filter(is_outermost).collect();
        let stand_in = |node: Node<'t>| {
            let is_shared = node != side && !node.is_leaf() && old.holds(node) && new.holds(node);
            match node.text().chars().next()? {
                '{' if is_shared => return Some("{ … }".to_owned()),
                '(' if is_shared => return Some("(…)".to_owned()),
                _ if node.is_block() && node != side => return outline(node),
                _ => {}
            }
            let is_it = |piece: &Node| {
                piece.hash() == node.hash() || piece.is_string() && piece.unquoted() == node.text()
            };
            let position = pieces.iter().position(is_it).filter(|_| node.is_named())?;
            let letter = STAND_INS[position % STAND_INS.len()];
            let is_quoted = node.is_string() && !new.holds(node);
            Some(if is_quoted { format!("'{letter}'") } else { letter.to_owned() })
        };
        quoted(&on_one_line(&print(&[side], &stand_in)))
    }
}

/// The atoms of `node`, but for a body that `other` has too: that may have edits of its own.
fn atoms<'t>(node: Node<'t>, other: Node) -> Vec<Node<'t>> {
    fn body(own: Node<'_>) -> Option<Node<'_>> {
        own.subtree().find(|part| part.is_block() && part.parent().is_some_and(Node::is_function))
    }
    let shared = body(other).and(body(node));
    node.atoms().filter(|atom| shared.is_none_or(|body| !body.contains(*atom))).collect()
}

/// The names and values, in order.
fn data<'t>(node: Node<'t>, other: Node) -> Vec<&'t str> {
    let text = |atom: Node<'t>| if atom.is_string() { atom.unquoted() } else { atom.text() };
    let is_data = |atom: &Node| {
        let is_built_in_type = atom.kind().ends_with("_type")
            || atom.parent().is_some_and(|own| own.kind() == "predefined_type");
        atom.is_name() || atom.is_literal() || atom.is_self() || is_built_in_type
    };
    let mut data: Vec<_> = atoms(node, other).into_iter().filter(is_data).map(text).collect();
    // A cast names its type before its value or after it.
    if [node, other].iter().any(|own| own.kind() == "type_assertion") {
        data.sort_unstable();
    }
    data
}

/// The keywords and signs that `node` has more often than `other`. `not in` counts as two.
fn only_in<'t>(node: Node<'t>, other: Node) -> Vec<Node<'t>> {
    let mut theirs: Vec<_> =
        atoms(other, node).iter().flat_map(|own| own.text().split(' ')).collect();
    let mut is_theirs = |word: &str| {
        theirs.iter().position(|own| *own == word).map(|at| theirs.swap_remove(at)).is_some()
    };
    let tokens = atoms(node, other).into_iter().filter(|atom| !atom.is_name() && !atom.is_string());
    tokens.filter(|token| !token.text().split(' ').all(&mut is_theirs)).collect()
}

/// Whether the token decides what is computed, as opposed to how that is written.
fn acts(token: Node) -> bool {
    let holder = token.parent().map_or("", Node::kind);
    !holder.ends_with("pattern")
        && (token.is_branch()
            || ACTING.contains(&token.text())
            || OPERATIONS.iter().any(|word| holder.contains(word)))
}
