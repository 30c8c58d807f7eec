//! The parts of a template for edits whose subject is smaller than a name: a key, an operator or a
//! placeholder.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::json;

use super::receivers::ending_in;
use super::rewrite::Rewrite;
use super::template::Template;
use crate::learn::code::Node;
use crate::learn::wording::{last_word, split_words};

const CAPITALS: &str = r#"^['"]?[A-Z][A-Z0-9_-]+['"]?$"#;

/// The start of a literal that is no truth value.
const DEFAULT: &str = r#"^(['"`\[{]|-?\d|null$|undefined$)"#;

static KEY: LazyLock<Regex> = LazyLock::new(|| Regex::new(CAPITALS).expect("a valid literal"));
static LAST_PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?s)^(.*)(%[+#]?[a-z])([^%]*)$").expect("a valid literal"));

/// A format string whose last placeholder, and nothing else, became another.
pub struct Placeholder<'t> {
    pub old: &'t str,
    pub new: &'t str,
    /// The variable that it formats.
    pub value: Node<'t>,
}

impl<'t> Placeholder<'t> {
    pub fn of(rewrite: &Rewrite<'t>) -> Option<Self> {
        let edit = &rewrite.edit;
        let (&[old], &[new]) = (&edit.before[..], &edit.after[..]) else { return None };
        let list = old.parent().filter(|list| old.is_string() && list.is_argument_list())?;
        let value = list.named_children().last().filter(|last| last.is_variable())?;
        let parts = |string: Node<'t>| Some(LAST_PLACEHOLDER.captures(string.text())?.extract().1);
        let ([start, old, end], [new_start, new, new_end]) = (parts(old)?, parts(new)?);
        ((start, end) == (new_start, new_end)).then_some(Self { old, new, value })
    }

    /// Matches the text of a call that formats a variable of such a name in any but the new way.
    pub fn regex(&self) -> String {
        let (verb, value) = (&self.new[self.new.len() - 1..], named_like(self.value));
        let other = format!("{}|%[+#]?[a-z--{verb}]", regex::escape(self.old));
        format!(r#"({other})[^%]*["'`][^%]*,\s*{value}[\s,]*\)$"#)
    }
}

/// A regular expression for the variables that hold the same sort of thing, by their names.
fn named_like(variable: Node) -> String {
    last_word(variable.text())
        .map_or(regex::escape(variable.text()), |word| format!(r"[\w.]*(?i:{word})"))
}

impl Rewrite<'_> {
    /// Whether `||` before a literal became `??`.
    pub fn gives_default(&self) -> bool {
        let sign = |node: Node<'_>| node.child("operator").map(|own| own.text().to_owned());
        let is_literal = |own: Node| own.is_literal() || own.is_record() || own.is_sequence();
        sign(self.root()).is_some_and(|own| own == "||")
            && matches!(self.after[..], [new] if sign(new).is_some_and(|own| own == "??"))
            && self
                .root()
                .child("right")
                .is_some_and(|own| is_literal(own) && !matches!(own.text(), "true" | "false"))
    }
}

/// A name in capitals, such as that of an environment variable.
pub fn is_key(node: Node) -> bool {
    (node.is_string() || node.is_label()) && KEY.is_match(node.text())
}

impl<'t> Template<'_, 't> {
    /// Makes a hole of a key such as `API_URL` that the new code spells too, in any style.
    pub(super) fn carried_key(&mut self, node: Node<'t>) -> bool {
        let is_carried = || {
            let atoms = self.rewrite.after.iter().flat_map(|new| new.atoms());
            let mut words =
                atoms.filter(|atom| atom.is_name()).flat_map(|name| split_words(name.text()));
            words.any(|word| split_words(node.text()).any(|own| own == word))
        };
        let applies = is_key(node) && !self.generality.exact && is_carried();
        if applies {
            self.constrained(node, json!({ "kind": node.kind(), "regex": CAPITALS }));
        }
        applies
    }

    /// `||` is a way to give a default only before a literal.
    pub(super) fn pin_default(&mut self) {
        if let Some(default) =
            self.rewrite.root().child("right").filter(|_| self.rewrite.gives_default())
        {
            self.holes.retain(|hole| hole.run[0] != default);
            self.constraints.clear();
            self.constrained(default, json!({ "regex": DEFAULT }));
        }
    }

    /// Identity can stand for equality only beside what exists once, as the members of one enum do.
    pub(super) fn pin_identity(&mut self) {
        let root = self.rewrite.root();
        let is_identity = self
            .rewrite
            .edit
            .pair()
            .is_some_and(|(_, new)| new.is_keyword() && new.text().starts_with("is"));
        let Some(member) =
            root.children().last().filter(|_| is_identity && self.anchors.is_empty())
        else {
            return;
        };
        if let Some(owner) = member.access().and_then(|(owner, _)| owner.head()) {
            let hole = self.replaced.get(&member.id).map(|name| name[1..].to_owned());
            let of_owner =
                json!({ "regex": format!(r"(^|\.){}\.\w+$", regex::escape(owner.text())) });
            self.constraints.extend(hole.map(|name| (name, of_owner)));
        }
    }

    /// A test of a type is too common to ban, unless the new code is named after what is tested.
    pub(super) fn pin_tested(&mut self) {
        let names =
            self.rewrite.after.iter().flat_map(|new| new.atoms()).filter(|own| !own.is_variable());
        let words: Vec<_> = names.flat_map(|name| split_words(name.text())).collect();
        for hole in self.holes.iter().filter(|_| self.anchors.is_empty()) {
            let tested = hole.run[0];
            if tested.is_variable()
                && tested.parent().is_some_and(|test| test.kind().starts_with("type_assertion"))
                && words.iter().any(|word| word.starts_with(tested.text()))
            {
                let regex = format!("^{}$", named_like(tested));
                self.constraints.insert(hole.name[1..].to_owned(), json!({ "regex": regex }));
            }
        }
    }

    /// A word that got a constant stands for any word, where the same thing is given it.
    pub(super) fn pin_taker_of_word(&mut self) {
        let root = self.rewrite.root();
        let Some((word, constant)) = self.rewrite.edit.pair().filter(|_| !self.generality.exact)
        else {
            return;
        };
        let taker =
            root.child("left").filter(|left| *left != word).or(root.target().map(|own| own.0));
        let is_constant = |name: Node| {
            constant.path_root().is_some() && name.text().starts_with(char::is_uppercase)
        };
        let is_spelt = constant.head().filter(|name| is_constant(*name)).is_some_and(|name| {
            let words: Vec<_> = split_words(name.text()).collect();
            split_words(word.text()).all(|own| words.contains(&own))
        });
        let Some((taker, name)) = taker.and_then(|own| Some((own, own.head()?))) else { return };
        if word.is_string()
            && !word.is_prose()
            && !self.is_in_hole(word)
            && is_spelt
            && self.replaced.contains_key(&taker.id)
            && word.text().len() > 4
        {
            self.anchors.retain(|anchor| *anchor != word);
            self.repeats_a_hole = false;
            let hole = self.replaced[&taker.id][1..].to_owned();
            self.constraints.insert(hole, ending_in(name));
            self.constrained(word, json!({ "kind": word.kind(), "regex": r"^.\w" }));
        }
    }

    /// Any regular expression will do that has the first of this one's flags.
    pub(super) fn with_same_flags(&mut self, node: Node<'t>) {
        let flag = node.child("flags").and_then(|own| own.text().get(..1)).unwrap_or_default();
        self.constrained(
            node,
            json!({ "kind": node.kind(), "regex": format!("/[a-z]*{flag}[a-z]*$") }),
        );
    }

    /// Makes a hole of a generic type whose arguments were all dropped.
    pub(super) fn emptied_generic(&mut self, node: Node<'t>) -> bool {
        let (old, new) = self.rewrite.edit.parents;
        let is_emptied = old.kind() == "type_arguments" && new.named_children().next().is_none();
        let applies = is_emptied && old.parent() == Some(node) && !self.generality.exact;
        if applies {
            self.constrained(node, json!({ "has": { "kind": old.kind(), "regex": r"\w" } }));
        }
        applies
    }

    /// An operator that became a call is too common to ban, unless its operands are like these.
    pub(super) fn pin_operands(&mut self) {
        let root = self.rewrite.root();
        let became_call = self
            .rewrite
            .after
            .iter()
            .any(|new| new.child("operand").unwrap_or(*new).unwrapped().is_call());
        let is_constant = |node: Node| {
            (node.access().is_some() || node.text().starts_with(char::is_uppercase))
                && node.path_root().is_some_and(|name| !name.is_variable() && !name.is_self())
        };
        let (Some(variable), Some(constant)) = (root.child("left"), root.child("right")) else {
            return;
        };
        if !self.anchors.is_empty() || !became_call {
            return;
        }
        let mut sort = json!({ "kind": constant.kind() });
        if variable.is_variable() && is_constant(constant) {
            self.constrained(variable, json!({ "regex": format!("^{}$", named_like(variable)) }));
            sort = json!({ "all": [{ "regex": r"^([\w.:]+[.:]\w|[A-Z])\w*$" }, { "not": { "regex": "^None$" } }] });
        } else if !(constant.is_string()
            && root.children().any(|token| matches!(token.text(), "==" | "!=")))
        {
            return;
        }
        self.holes.retain(|hole| hole.run[0] != constant);
        self.constrained(constant, sort);
        (self.is_pinned, self.repeats_a_hole) = (true, false);
    }

    /// What is returned or thrown bare, and was wrapped in a call, is known by its name or kind.
    pub(super) fn pin_result(&mut self) {
        let (root, edit) = (self.rewrite.root(), &self.rewrite.edit);
        let (&[old], &[new]) = (&edit.before[..], &edit.after[..]) else { return };
        let hands_on =
            ["return", "throw", "raise"].iter().any(|word| root.kind().starts_with(word));
        let is_last =
            old.range().end >= root.range().start + root.text().trim_end_matches(';').len();
        let Some(result) = root.named_children().next() else { return };
        if !(hands_on
            && is_last
            && new.is_call()
            && new.holds(old)
            && (old.is_variable() || old.is_string()))
        {
            return;
        }
        self.anchors.clear();
        self.holes.clear();
        self.replaced.clear();
        self.constraints.clear();
        let ending = format!(r"(^|,\s*){}$", regex::escape(old.text()));
        self.constrained(
            result,
            if old.is_string() {
                json!({ "kind": old.kind() })
            } else {
                json!({ "regex": ending })
            },
        );
        self.is_pinned = true;
    }
}
