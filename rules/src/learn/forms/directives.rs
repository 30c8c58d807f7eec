//! A statement that spoke to the compiler, and is no longer wanted.

use serde_json::json;

use super::Form;
use crate::learn::code::Node;
use crate::learn::diff::Edit;
use crate::learn::wording::quoted;

pub(super) fn dropped<'t>(edit: &Edit<'t>) -> Option<Form<'t>> {
    let ([old, ..], []) = (&edit.before[..], &edit.after[..]) else { return None };
    let (old, inner) = (*old, old.unwrapped());
    let (shown, regex) = match old.kind() {
        "extern_crate_declaration" => ("extern crate".to_owned(), ".".to_owned()),
        "future_import_statement" => {
            let name = old.child("name")?.text();
            (format!("from __future__ import {name}"), format!(r"\b{name}\b"))
        }
        // What a `cfg` marks comes and goes with it, which is a change of behaviour.
        "attribute_item" | "inner_attribute_item"
            if !old.text().contains("cfg") && marks_what_stays(old, edit) =>
        {
            (old.text().to_owned(), format!("^{}", regex::escape(old.text())))
        }
        _ if old.is_statement() && old.code.is_script() && inner.is_string() => {
            (inner.text().to_owned(), format!(r#"^['"]{}['"]"#, regex::escape(inner.unquoted())))
        }
        _ => return None,
    };
    let rule = json!({ "kind": old.kind(), "regex": regex });
    let advice = format!("Do not write {}", quoted(&shown));
    let form = Form::new((old, edit.parents.1), rule, format!("no {shown}"), advice);
    let (first, last) = old.lines().into_inner();
    let extent = Some(first.saturating_sub(2)..=last);
    Some(Form { extent, names: old.atoms().map(Node::text).collect(), ..form })
}

fn marks_what_stays(attribute: Node, edit: &Edit) -> bool {
    let mut later = edit.parents.0.named_children().skip_while(|own| *own != attribute);
    let marked =
        later.find(|own| !own.kind().ends_with("attribute_item")).and_then(|own| own.child("name"));
    marked.is_some_and(|name| {
        edit.parents
            .1
            .named_children()
            .any(|own| own.child("name").is_some_and(|new| new.text() == name.text()))
    })
}
