//! A rule's eval: its examples, variants that must get the same verdict, and look-alikes.
//!
//! What is expected of a case follows from how it was made. The rule is never run here.

use ast_grep_core::Language;
use ast_grep_language::SupportLang;
use reflex_schema::{Check, EvalCase, Example, Expectation, Rule};
use regex::Regex;
use serde_json::Value;

use super::code::{Code, Node, words_in};
use super::wording::last_word;

pub fn cases(rule: &Rule) -> Vec<EvalCase> {
    let written = serde_json::to_value(&rule.checks).unwrap_or_default();
    let mut cases: Vec<EvalCase> = Vec::new();
    let sides =
        [(&rule.examples.bad, Expectation::Violation), (&rule.examples.good, Expectation::Clean)];
    for (examples, expect) in sides {
        for example in examples {
            let mut add = |name: &str, expect, code: Option<String>| {
                let example = code.map(|code| Example { code, ..example.clone() });
                let fresh = example.filter(|new| cases.iter().all(|case| case.example != *new));
                cases.extend(fresh.map(|example| EvalCase {
                    name: name.to_owned(),
                    expect,
                    example,
                }));
            };
            let is_bad = expect == Expectation::Violation;
            add(
                if is_bad { "bad example" } else { "good example" },
                expect,
                Some(example.code.clone()),
            );
            let all = |is_kind: fn(&Check) -> bool| {
                !rule.checks.is_empty() && rule.checks.iter().all(is_kind)
            };
            if all(|check| {
                matches!(
                    check,
                    Check::ForbiddenPath { .. }
                        | Check::RequiredPath { .. }
                        | Check::Protected {}
                        | Check::ChangeTogether { .. }
                )
            }) {
                add(
                    "with other content",
                    expect,
                    Some(format!("{}\nother content\n", example.code)),
                );
            }
            if all(|check| {
                matches!(check, Check::ForbiddenText { .. } | Check::RequiredText { .. })
            }) {
                add(
                    "with CRLF line ends",
                    expect,
                    Some(example.code.replace("\r\n", "\n").replace('\n', "\r\n")),
                );
            }
            let forbids = all(|check| matches!(check, Check::ForbiddenSyntax(_)));
            let requires = all(|check| matches!(check, Check::RequiredSyntax(_)));
            let Some(language) =
                SupportLang::from_path(&example.path).filter(|_| forbids || requires)
            else {
                continue;
            };
            let code = Code::parse(&example.code, language);
            add("renamed", expect, Some(renamed(&code, &written)));
            add("reformatted", expect, Some(reformatted(&code, &written)));
            // Quoted code is no code: it breaks no ban, and meets no requirement.
            if is_bad == forbids {
                let opposite = if is_bad { Expectation::Clean } else { Expectation::Violation };
                add(
                    "in a comment",
                    opposite,
                    in_comment(&code).filter(|_| !looks_into("comment", &written)),
                );
                add(
                    "in a string",
                    opposite,
                    in_string(&code).filter(|_| !looks_into("string", &written)),
                );
            }
        }
    }
    cases
}

/// The strings under `key`, anywhere in the checks.
fn values_of<'a>(key: &str, written: &'a Value) -> Vec<&'a str> {
    match written {
        Value::Array(items) => items.iter().flat_map(|item| values_of(key, item)).collect(),
        Value::Object(fields) => {
            let own = fields.get(key).and_then(Value::as_str);
            own.into_iter().chain(fields.values().flat_map(|value| values_of(key, value))).collect()
        }
        _ => Vec::new(),
    }
}

/// Whether the rule is about comments or strings themselves.
fn looks_into(what: &str, written: &Value) -> bool {
    let has_pattern =
        !values_of("pattern", written).is_empty() || !values_of("context", written).is_empty();
    values_of("kind", written).iter().any(|kind| kind.contains(what))
        && (what == "comment" || !has_pattern)
}

/// Replaces some tokens of the code.
fn edited<'t>(code: &'t Code, replace: impl Fn(Node<'t>) -> Option<String>) -> String {
    let (mut text, mut at) = (String::new(), 0);
    for leaf in code.root().subtree().filter(|node| node.is_leaf()) {
        if let Some(new) = replace(leaf) {
            text.extend([&code.text()[at..leaf.range().start], &new]);
            at = leaf.range().end;
        }
    }
    text + &code.text()[at..]
}

/// The code with other names for the variables of which the rule says nothing.
fn renamed(code: &Code, written: &Value) -> String {
    let spelt = written.to_string().replace(r"\\b", " ").replace(r"\n", " ");
    let regexes: Vec<_> = values_of("regex", written).into_iter().flat_map(Regex::new).collect();
    let is_fixed = |node: Node| {
        let name = node.text();
        node.is_label()
            || node.call_of().is_some()
            || node.is_self()
            || !name.starts_with(char::is_lowercase)
            || node.lineage().any(Node::is_import)
            || words_in(&spelt).any(|word| word == name)
            || last_word(name).is_some_and(|word| spelt.contains(&format!("(?i:{word})")))
            || regexes.iter().any(|regex| regex.is_match(name))
    };
    let names = || code.root().subtree().filter(|node| node.is_name());
    let fixed: Vec<_> = names().filter(|&node| is_fixed(node)).map(Node::text).collect();
    edited(code, |leaf| {
        (leaf.is_name() && !fixed.contains(&leaf.text())).then(|| format!("{}2", leaf.text()))
    })
}

/// The code with its arguments on lines of their own, further down the file.
fn reformatted(code: &Code, written: &Value) -> String {
    let spells_layout = values_of("regex", written).iter().any(|regex| regex.contains(r"\("));
    let opens_arguments = |leaf: Node| {
        let list = leaf.parent().filter(|list| list.is_argument_list() && !list.items().is_empty());
        leaf.text() == "("
            && list.is_some()
            && !leaf.lineage().any(Node::is_string)
            && !spells_layout
    };
    let spread = edited(code, |leaf| opens_arguments(leaf).then(|| "(\n        ".to_owned()));
    if spread.starts_with(['#', '<']) { spread } else { format!("\n\n{spread}") }
}

fn in_comment(code: &Code) -> Option<String> {
    use SupportLang::*;
    let mark = match code.language {
        Bash | Elixir | Hcl | Nix | Python | Ruby | Yaml => "#",
        Haskell | Lua => "--",
        Css | Html | Json | Markdown | Php => return None,
        _ => "//",
    };
    Some(code.text().lines().map(|line| format!("{mark} {line}\n")).collect())
}

fn in_string(code: &Code) -> Option<String> {
    use SupportLang::*;
    let string = Value::from(code.text().trim());
    match code.language {
        Python | JavaScript | TypeScript | Tsx | Lua => Some(format!("notes = {string}\n")),
        Go => Some(format!("const notes = {string}\n")),
        Rust => Some(format!("const NOTES: &str = {string};\n")),
        Java | CSharp => Some(format!("String notes = {string};\n")),
        C | Cpp => Some(format!("char notes[] = {string};\n")),
        _ => None,
    }
}
