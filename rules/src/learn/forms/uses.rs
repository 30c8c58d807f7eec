//! Forms that depend on how a name is used in the code around it.

use ast_grep_language::SupportLang;
use serde_json::json;

use super::Form;
use super::circumstances::{self, Circumstance};
use crate::learn::code::{Binding, Node};
use crate::learn::diff::Edit;
use crate::learn::matching::exactly;
use crate::learn::wording::{quoted, split_words};

pub(super) fn changed<'t>(edit: &Edit<'t>) -> Option<Form<'t>> {
    [unused_name, expected_name, opening_call, own_type, types_only]
        .iter()
        .find_map(|read| read(edit))
}

/// A parameter or a caught error that nothing read, and that was dropped or named `_`.
fn unused_name<'t>(edit: &Edit<'t>) -> Option<Form<'t>> {
    let mut names = edit.before.iter().flat_map(|node| node.atoms()).filter(|own| own.is_name());
    let name = names.next().filter(|name| name.binds() && !name.is_self())?;
    let is_blanked = edit
        .pair()
        .is_some_and(|(old, new)| old == name && new.text().trim_end_matches(name.text()) == "_");
    let is_dropped = edit.after.is_empty() && names.next().is_none();
    let (depth, owner) =
        name.lineage().take(4).enumerate().find(|(_, own)| own.child("body").is_some())?;
    let body = owner.child("body").filter(|body| !body.contains(name))?;
    let is_unread = body.subtree().all(|node| !node.is_leaf() || node.text() != name.text());
    let takes_it =
        owner.is_handler() || owner.is_function() && (is_blanked || !owner.is_definition());
    ((is_blanked || is_dropped) && is_unread && takes_it).then_some(())?;

    let read = json!({ "field": "body", "any": [{ "pattern": "$NAME" }, { "has": { "pattern": "$NAME", "stopBy": "end" } }] });
    let mut around = json!({ "has": { "field": "body", "regex": "." }, "not": { "has": read } });
    if owner.is_handler() || is_dropped {
        around["kind"] = owner.kind().into();
    }
    let steps: Vec<_> = name.lineage().take(depth).collect();
    for (index, step) in steps.iter().enumerate().rev() {
        if !step.field().is_empty() {
            around["field"] = step.field().into();
        }
        around = json!({ "inside": around });
        if index > 0 {
            around["kind"] = step.kind().into();
        }
        // To drop any but the last would shift the others.
        if is_dropped && step.is_parameter() {
            around["nthChild"] = json!({ "position": 1, "reverse": true });
        }
    }
    let own =
        json!({ "kind": name.kind(), "pattern": "$NAME", "not": { "regex": "^(_|self$|cls$)" } });
    let what = if owner.is_handler() { "caught error" } else { "parameter" };
    let advice = match is_blanked {
        true => format!("Start the name of a {what} that is not used with `_`"),
        false => format!("Leave out a {what} that is not used"),
    };
    let new = edit.after.first().copied().unwrap_or(edit.parents.1);
    let form = Form::new(
        (name, new),
        json!({ "all": [own, around] }),
        format!("no unused {what}"),
        advice,
    );
    Some(Form { names: vec!["unused"], ..form })
}

/// A method or parameter that got another name, where code outside the file must expect that name.
fn expected_name<'t>(edit: &Edit<'t>) -> Option<Form<'t>> {
    let (old, new) = edit.pair().filter(|(old, new)| old.is_name() && new.is_name())?;
    let function = old.lineage().take(4).find(|own| own.is_function() && own.is_definition())?;
    let is_same_words = split_words(old.text()).eq(split_words(new.text()));
    let is_test = function.child("name")?.text().to_lowercase().starts_with("test");
    (!is_same_words && !new.code.mentions(old.text()) && !old.code.mentions(new.text()))
        .then_some(())?;
    let what = if function.child("name") == Some(old) {
        let class = function.lineage().skip(1).find(|own| own.is_definition())?;
        let inherits = class
            .children()
            .any(|own| own.field().starts_with("superclass") || own.kind() == "class_heritage");
        let is_called_here = old
            .code
            .mentions_of(old.text())
            .any(|own| own != old && own.statement().parent() != function.child("body"));
        (old.text().ends_with("__")
            || inherits && !is_test && !is_called_here && !old.text().starts_with('_'))
        .then_some("method")?
    } else {
        // Nothing calls a test but a framework, which passes what the parameter's name asks for.
        (is_test
            && old.code.language == SupportLang::Python
            && old.binds()
            && !function.child("body")?.contains(old))
        .then_some("parameter")?
    };
    let mut inside = json!({ "kind": old.parent()?.kind() });
    if !old.field().is_empty() {
        inside["field"] = old.field().into();
    }
    let rule = json!({ "kind": old.kind(), "regex": exactly(old.text()), "inside": inside });
    let advice = format!(
        "Use {} instead of {} as the name of a {what}",
        quoted(new.text()),
        quoted(old.text())
    );
    let form = Form::new((old, new), rule, format!("no {} {what}", old.text()), advice);
    Some(Form { extent: Some(function.lines()), names: vec![old.text(), new.text()], ..form })
}

/// A function that now starts by calling a method of its parameter, as with `t.Helper()`.
fn opening_call<'t>(edit: &Edit<'t>) -> Option<Form<'t>> {
    let ([], &[statement]) = (&edit.before[..], &edit.after[..]) else { return None };
    let call = statement.unwrapped();
    let (receiver, method) =
        call.target().filter(|_| call.arguments().is_some_and(|own| own.is_bare()))?;
    let owner = |block: Node<'t>| block.lineage().find(|node| !node.is_block());
    let (old, new) = (owner(edit.parents.0)?, owner(edit.parents.1)?);
    let parameter = old.child("parameters")?.named_children().find(|own| own.holds(receiver))?;
    let is_first = new.child("body")?.statements().first() == Some(&statement);
    (is_first && receiver.is_name() && receiver.binding() == Binding::Local).then_some(())?;
    let sort = parameter.child("type")?.text().trim_start_matches([':', ' ']);
    let rule = json!({
        "kind": old.kind(),
        "has": { "field": "parameters", "regex": format!(r"{}\s*[,)]", regex::escape(sort)) },
        "not": { "has": { "field": "body", "regex": format!(r"\.{}\(", regex::escape(method.text())) } },
    });
    let advice =
        format!("Call {} in every function that takes {}", quoted(call.text()), quoted(sort));
    let mut form = Form::new((old, new), rule, format!("call {}", method.text()), advice);
    let name = old.child("name")?.text();
    form.assumed.extend(match name.starts_with(char::is_uppercase) {
        true => circumstances::first_word(old)
            .map(|own| Circumstance::new(own.rule, format!(" and is{}", own.words))),
        false => Some(Circumstance::new(
            json!({ "has": { "field": "name", "regex": "^[^A-Z]" } }),
            " and is named in lower case",
        )),
    });
    Some(Form { names: vec![method.text()], ..form })
}

/// The name of the type that is being implemented, which became `Self`.
fn own_type<'t>(edit: &Edit<'t>) -> Option<Form<'t>> {
    let is_self = |(old, new): &(Node, Node)| old.is_name() && new.text() == "Self";
    let (old, new) = edit.pair().filter(is_self).or_else(|| {
        let (old, new) = edit.pair()?;
        old.atoms().zip(new.atoms()).next().filter(is_self)
    })?;
    let owner = old.lineage().find(|own| {
        own.child("type").is_some_and(|of| of.text() == old.text())
            && own.child("body").is_some_and(Node::is_block)
    })?;
    let of_type = json!({ "kind": owner.kind(), "field": "body", "has": { "field": "type", "pattern": "$NAME" } });
    let rule = json!({ "all": [
        { "any": [{ "kind": "type_identifier" }, { "kind": "identifier" }], "regex": "^[A-Z]", "pattern": "$NAME" },
        { "inside": { "inside": of_type, "stopBy": "end" } },
        { "not": { "inside": { "kind": "token_tree" } } },
    ] });
    let advice = "Write `Self` for the type that is being implemented".to_owned();
    Some(Form { names: vec!["Self"], ..Form::new((old, new), rule, "use self".into(), advice) })
}

/// An import that is now marked as bringing in nothing but types.
fn types_only<'t>(edit: &Edit<'t>) -> Option<Form<'t>> {
    let (old, new) = edit.parents;
    let is_marked = edit.before.is_empty()
        && matches!(edit.after[..], [word] if word.is_keyword() && word.text() == "type");
    (is_marked && old.kind() == "import_statement").then_some(())?;
    let outside = json!({ "inside": { "kind": old.kind(), "stopBy": "end" } });
    let kinds = ["identifier", "shorthand_property_identifier"].map(|kind| json!({ "kind": kind }));
    let as_value = json!({ "any": kinds, "pattern": "$NAME", "not": outside, "stopBy": "end" });
    let is_value = json!({ "kind": "identifier", "stopBy": "end", "all": [
        { "pattern": "$NAME" },
        { "inside": { "kind": old.code.root().kind(), "stopBy": "end", "has": as_value } },
    ] });
    let rule =
        json!({ "kind": old.kind(), "regex": r"^import\s*\{\s*[A-Z]", "not": { "has": is_value } });
    let advice = "Use `import type` where an import brings in only types".to_owned();
    Some(Form { names: vec!["type"], ..Form::new((old, new), rule, "import type".into(), advice) })
}
