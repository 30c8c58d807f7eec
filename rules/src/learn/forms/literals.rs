//! A literal that kept its value and is spelt another way.

use serde_json::json;

use super::{Form, circumstances};
use crate::learn::code::Node;
use crate::learn::diff::Edit;
use crate::learn::matching::exactly;
use crate::learn::wording::quoted;

/// Shorter numbers read well without separators, so one of them sets no limit.
const LONG_NUMBER_DIGITS: usize = 5;

/// A shorter string may mean something else in another place.
const LONG_STRING_BYTES: usize = 16;

pub(super) fn respelt<'t>(edit: &Edit<'t>) -> Option<Form<'t>> {
    let (old, new) = edit.pair().map(|pair| if pair.0.is_named() { pair } else { edit.parents })?;
    match () {
        _ if old.is_number() && new.is_number() => number(old, new),
        _ if old.kind() == "regex" && new.kind() == "regex" => flag(old, new),
        _ if old.is_string() && new.is_character() => character(old, new),
        _ if old.is_string() && new.is_string() => prefix(old, new),
        _ if old.kind() == "null" && new.kind() == "null" => Some(null(old, new)),
        _ if old.is_string() && new.path_root().is_some() => constant(old, new),
        _ => None,
    }
}

/// A long identifier in quotes, which has a constant that the file did not have to define.
fn constant<'t>(old: Node<'t>, new: Node<'t>) -> Option<Form<'t>> {
    let name = new.head().filter(|name| name.text().starts_with(char::is_uppercase))?;
    let is_shared = !new.path_root()?.is_variable() && !new.path_root()?.is_self();
    (is_shared
        && old.unquoted().len() >= LONG_STRING_BYTES
        && !old.is_prose()
        && !new.code.holds(old))
    .then_some(())?;
    let rule =
        json!({ "kind": old.kind(), "regex": format!("^.{}.$", regex::escape(old.unquoted())) });
    let advice = format!("Use {} instead of {}", quoted(new.text()), quoted(old.text()));
    Some(Form {
        names: vec![name.text()],
        ..Form::new((old, new), rule, format!("use {}", name.text()), advice)
    })
}

fn number<'t>(old: Node<'t>, new: Node<'t>) -> Option<Form<'t>> {
    let (from, to) = (old.text(), new.text());
    let (title, regex) = if to.replace('_', "") == from {
        let digits = from.len().max(LONG_NUMBER_DIGITS);
        ("digit separators", format!(r"^\d{{{digits},}}\D?$"))
    } else if to.replacen('o', "", 1) == from {
        ("octal prefix", r"^0\d+$".to_owned())
    } else if to.eq_ignore_ascii_case(from) {
        let letter = from.chars().zip(to.chars()).find(|(a, b)| a != b)?.0;
        let is_digit = from.starts_with("0x") && letter.is_ascii_hexdigit();
        let digits = if letter.is_lowercase() { "^0x.*[a-f]" } else { "^0x.*[A-F]" };
        ("case of numbers", if is_digit { digits.to_owned() } else { format!(r"^[\d_.]+{letter}") })
    } else {
        return None;
    };
    let advice = format!("Write numbers like {} instead of {}", quoted(to), quoted(from));
    Some(Form::new((old, new), json!({ "kind": old.kind(), "regex": regex }), title.into(), advice))
}

fn null<'t>(old: Node<'t>, new: Node<'t>) -> Form<'t> {
    let rule = json!({ "kind": old.kind(), "regex": exactly(old.text()) });
    let advice = format!("Write {} instead of {}", quoted(new.text()), quoted(old.text()));
    Form::new((old, new), rule, format!("use {}", new.text()), advice)
}

fn flag<'t>(old: Node<'t>, new: Node<'t>) -> Option<Form<'t>> {
    // The other flags change what an expression finds.
    let flag = new.text().strip_prefix(old.text()).filter(|flag| matches!(*flag, "u" | "v"))?;
    let rule = json!({ "kind": old.kind(), "not": { "regex": "/[a-z]*[uv][a-z]*$" } });
    let advice = format!("Give every regular expression the flag `{flag}`");
    Some(Form::new((old, new), rule, "unicode flag".into(), advice))
}

fn character<'t>(old: Node<'t>, new: Node<'t>) -> Option<Form<'t>> {
    (old.unquoted() == new.unquoted()).then_some(())?;
    let rule = json!({ "kind": old.kind(), "regex": r#"^"\\?."$"#, "nthChild": old.parent()?.named_children().position(|own| own == old)? + 1 });
    let advice = "Use a character instead of a string of one".to_owned();
    let form = Form::new((old, new), rule, "no string of one character".into(), advice);
    Some(form.only(circumstances::taker(old)?))
}

fn prefix<'t>(old: Node<'t>, new: Node<'t>) -> Option<Form<'t>> {
    (old.unquoted() == new.unquoted() && old.slot().is_none() && new.slot().is_none())
        .then_some(())?;
    let start = |string: Node<'t>| {
        let text = string.text();
        let quote = text.find(['"', '\'', '`']).unwrap_or_default();
        &text[..quote + usize::from(text[quote..].starts_with('`') && string.code.is_script())]
    };
    let (title, regex, advice) = match (start(old), start(new)) {
        ("u" | "U", "") => ("no u prefix", "^[uU]", "Leave out the `u` before a string"),
        ("f", "") => (
            "no plain f string",
            "^f[^{]*$",
            "Leave out the `f` before a string that takes no values",
        ),
        ("`", "") => (
            "no plain template",
            r#"^`[^$\n'"]*`$"#,
            "Use quotes for a string that takes no values",
        ),
        ("", "r") if old.text().contains('\\') => (
            "raw strings",
            r#"^['"]([^\\]|\\.)*?\\[^\n\\'"abfnrtvxuUN0-7]"#,
            "Use a raw string where a backslash stands for itself",
        ),
        _ => return None,
    };
    let mut rule = json!({ "kind": old.kind(), "regex": regex });
    // A tag needs its backticks, and one piece of a joined string may well have no values.
    if let Some(holder) = match start(old) {
        "`" => Some("call_expression"),
        "f" => Some("concatenated_string"),
        _ => None,
    } {
        rule["not"] = json!({ "inside": { "kind": holder } });
    }
    Some(Form::new((old, new), rule, title.into(), advice.into()))
}
