//! A declaration whose modifiers changed.

use serde_json::json;

use super::circumstances::{self, has_marker, marker_text};
use super::parts::Parts;
use super::{Form, HABIT};
use crate::learn::code::Node;
use crate::learn::wording::{a_kind, kind_words, quoted};

/// To add one of these only forbids something, so no bug fix needs it.
const RESTRICTING: &[&str] = &["const", "final", "readonly"];
/// These are often what the language would assume anyway. To drop any other changes the code.
const IMPLIED: &[&str] = &["abstract", "public"];

impl<'t> Parts<'t> {
    pub fn reordered_modifiers(&self) -> Option<Form<'t>> {
        let keywords = |node: Node<'t>| {
            let is_modifier = |part: &Node| part.is_keyword() && part.parent() != Some(node);
            node.parts().into_iter().filter(is_modifier).map(Node::text).collect::<Vec<_>>()
        };
        let (old, new) = (keywords(self.old), keywords(self.new));
        let (late, early) = old.iter().zip(&new).find(|(a, b)| a != b)?;
        let regex = format!(r"\b{late}\s+(\w+\s+)*{early}\b");
        let advice = format!("Write `{early}` before `{late}` in {}", a_kind(self.old.kind()));
        let rule = json!({ "has": { "kind": "modifiers", "regex": regex } });
        Some(self.form(rule, format!("{early} before {late}"), advice))
    }

    pub fn lost_modifier(&self, modifier: Node<'t>) -> Option<Form<'t>> {
        (self.is_declaration() && !modifier.is_annotation()).then_some(())?;
        let text = modifier.text();
        let advice = format!("Leave out {} in {}", quoted(text), a_kind(self.old.kind()));
        let mut form = self.form(has_marker(modifier), format!("no {text}"), advice);
        form.assumed = circumstances::markers(self.old, |own| own.is_annotation());
        if form.assumed.is_empty() {
            form.assumed.extend(circumstances::class_that_implies(self.old, modifier));
        }
        // What a member needs depends on what it belongs to.
        let is_member = self.old.is_function() || self.old.child("body").is_none();
        form.assumed.extend(circumstances::parent(self.old).filter(|_| is_member));
        let is_implied = IMPLIED.contains(&text) || text == "static" && !is_member;
        form.sites_needed = if is_implied { 1 } else { HABIT };
        Some(form)
    }

    pub fn gained_modifier(&self, modifier: Node<'t>) -> Option<Form<'t>> {
        self.is_declaration().then_some(())?;
        let (text, kind) = (marker_text(modifier), self.old.kind());
        let advice = format!("Put {} on every {}", quoted(&text), kind_words(kind));
        let rule = json!({ "not": has_marker(modifier) });
        let mut form = self.form(rule, format!("{text} {kind}"), advice);
        form.assumed.extend(circumstances::parent(self.old));
        form.assumed.extend(circumstances::markers(self.old, |own| own.text() == "private"));
        if RESTRICTING.contains(&&*text) {
            form.assumed.push(circumstances::constant(self.old)?);
            return Some(form);
        }
        // Nothing in a definition says that it needs another modifier, unless it is its name.
        Some(Form { sites_needed: HABIT, ..form.only(circumstances::first_word(self.old)?) })
    }

    fn is_declaration(&self) -> bool {
        let name = self.old.child("declarator").or(self.old.child("name"));
        self.old.is_parameter() || name.is_some() && !self.old.is_call()
    }
}
