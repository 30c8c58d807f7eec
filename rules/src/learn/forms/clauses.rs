//! A construct that gained or lost an optional clause.

use serde_json::{Value, json};

use super::Form;
use super::circumstances;
use super::parts::Parts;
use crate::learn::code::{Binding, Node, print};
use crate::learn::matching::{all_of, exactly};
use crate::learn::wording::{a_kind, kind_words, quoted};

/// What a field holds before it is given anything.
const ZERO_VALUES: [&str; 4] = ["0", "0L", "false", "null"];

impl<'t> Parts<'t> {
    /// `last` is the last of the lost parts, which a sign or keyword may have introduced.
    pub fn lost_clause(&self, last: Node<'t>) -> Option<Form<'t>> {
        let (old, place) = (self.old, a_kind(self.old.kind()));
        let shown = quoted(&print(&self.lost, &|_| None));
        let leave_out = |what: &str, title: &str, regex: &str| {
            self.form(has(last, regex), title, format!("Leave out {what} in {place}"))
        };
        match last.field() {
            "type" => {
                Some(leave_out("the type", "infer types", ".").only(circumstances::value(old)?))
            }
            "alternative" if self.outlives(last) => {
                let form =
                    leave_out(&quoted(last.atoms().next()?.text()), "no else after return", ".");
                Some(form.only(circumstances::jumps(old)?))
            }
            "dimensions" if self.new.parent()?.text().contains(last.text()) => {
                let advice = "Put the brackets of an array after its type, not its name".to_owned();
                let form = self.form(has(last, "."), "brackets after type", advice);
                Some(Form { extent: Some(old.lines()), ..form })
            }
            "superclasses" => self.lost_base(last),
            _ if last.text() == "'static" => {
                let form = leave_out(&shown, "no static lifetime", &exactly(last.text()));
                Some(form.only(circumstances::parent(old)?))
            }
            _ if self.lost[0].text() != "=" => None,
            _ if matches!(last.text(), "{true}" | "undefined") => {
                Some(leave_out(&shown, "no implied value", &exactly(last.text())))
            }
            _ if ZERO_VALUES.contains(&last.text())
                && old.parent()?.kind() == "field_declaration" =>
            {
                let rule = has(last, &format!("^({})$", ZERO_VALUES.join("|")));
                let advice = format!("Leave out a zero value such as {shown}");
                Some(self.form(rule, "no implied value", advice).only(circumstances::parent(old)?))
            }
            _ => None,
        }
    }

    /// Whether what a clause held now stands beside the construct.
    fn outlives(&self, clause: Node<'t>) -> bool {
        let block = clause.subtree().find(|node| node.is_block());
        let around = self.new.parent().unwrap_or(self.new);
        block.is_some_and(|block| block.statements().into_iter().all(|own| around.holds(own)))
    }

    fn lost_base(&self, bases: Node<'t>) -> Option<Form<'t>> {
        let [base] = bases.items().concat()[..] else { return None };
        (base.path_root()?.binding() != Binding::Defined).then_some(())?;
        let regex = format!(r"^\(\s*(\w+\.)*{}\s*\)$", regex::escape(base.head()?.text()));
        let advice = format!("Do not subclass {}", quoted(base.text()));
        Some(self.form(has(bases, &regex), format!("no {} base", base.text()), advice))
    }

    pub fn gained_clause(&self, last: Node<'t>) -> Option<Form<'t>> {
        match last.field() {
            "attribute" if last.kind() == "jsx_attribute" => self.gained_attribute(last),
            "return_type" if !self.old.code.is_compiled() => Some(self.gained_result_type(last)),
            "cause" => self.gained_cause(last),
            _ => None,
        }
    }

    fn gained_attribute(&self, attribute: Node<'t>) -> Option<Form<'t>> {
        let (key, tag) = (attribute.named_children().next()?.text(), self.old.child("name")?);
        // What is spread into a tag may well hold the attribute.
        let given = format!(r"^({}(=|$)|\{{\s*\.\.\.)", regex::escape(key));
        let rule = json!({
            "any": [{ "kind": "jsx_opening_element" }, { "kind": "jsx_self_closing_element" }],
            "has": { "field": "name", "regex": exactly(tag.text()) },
            "not": { "has": { "regex": given } },
        });
        let element = quoted(&format!("<{}>", tag.text()));
        let advice = format!("Give every {element} the attribute {}", quoted(key));
        let form = self.form(json!({}), format!("{} needs {key}", tag.text()), advice);
        let is_constant = attribute.atoms().all(|atom| !atom.is_variable() && !atom.is_self());
        Some(Form { rule, sites_needed: if is_constant { 1 } else { 2 }, ..form })
    }

    fn gained_result_type(&self, result: Node<'t>) -> Form<'t> {
        let advice = format!("Give a result type to every {}", kind_words(self.old.kind()));
        let form = self.form(json!({ "not": has(result, ".") }), "result types", advice);
        let is_special = self.old.child("name").is_some_and(|name| name.text().starts_with("__"));
        let exported = circumstances::parent(self.old).filter(|own| !own.words.is_empty());
        let named = circumstances::name(self.old).filter(|_| is_special);
        let assumed = exported.into_iter().chain(named).collect();
        Form { assumed, names: vec!["type", "types"], ..form }
    }

    fn gained_cause(&self, cause: Node<'t>) -> Option<Form<'t>> {
        let shown = quoted(&print(&self.gained, &|_| None));
        let advice = format!("Name the cause, as in {shown}, when you raise an error");
        let is_new_error = json!({ "regex": r"^\w+\s+\w*[A-Z.(]" });
        let rule = all_of(vec![json!({ "not": has(cause, ".") }), is_new_error]);
        let form =
            self.form(rule, "raise from cause", advice).only(circumstances::handler(self.old)?);
        let extent = self.old.lineage().find(|own| own.is_handler()).map(Node::lines);
        Some(Form { extent, ..form })
    }
}

/// Matches what has a text like `regex` in the place of `part`.
fn has(part: Node, regex: &str) -> Value {
    match part.field() {
        "" => json!({ "has": { "regex": regex } }),
        field => json!({ "has": { "field": field, "regex": regex } }),
    }
}
