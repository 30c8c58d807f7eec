//! Builds ast-grep rules, and runs them on files that are already parsed.

use std::collections::BTreeSet;
use std::ops::Range;

use ast_grep_core::matcher::MatcherExt;
use ast_grep_core::tree_sitter::StrDoc;
use ast_grep_core::{Language, NodeMatch, Pattern};
use ast_grep_language::SupportLang;
use reflex_schema::SyntaxCheck;
use serde_json::{Map, Value, json};

use super::code::{Code, Node};
use crate::check::syntax::{Compiled, compile, language_of};

pub fn check_of(language: SupportLang, rule: Value) -> SyntaxCheck {
    // A TypeScript check covers TSX too, so only what needs JSX is kept to it.
    let is_shared = language == SupportLang::Tsx
        && !rule.to_string().contains(['<'])
        && !rule.to_string().contains("jsx");
    let language = if is_shared { SupportLang::TypeScript } else { language };
    SyntaxCheck { language: language.to_string().to_lowercase(), rule, ..SyntaxCheck::default() }
}

/// A rule that needs every one of `rules`, as flat as their keys allow.
pub fn all_of(rules: Vec<Value>) -> Value {
    let (mut fields, mut rest) = (Map::new(), Vec::new());
    for rule in rules {
        match rule {
            Value::Object(own) if own.keys().all(|key| !fields.contains_key(key)) => {
                fields.extend(own)
            }
            rule => rest.push(rule),
        }
    }
    if rest.is_empty() {
        return fields.into();
    }
    rest.insert(0, fields.into());
    json!({ "all": rest })
}

pub fn any_of(mut rules: Vec<Value>) -> Value {
    if rules.len() == 1 { rules.remove(0) } else { json!({ "any": rules }) }
}

/// A regular expression for just this text.
pub fn exactly(text: &str) -> String {
    format!("^{}$", regex::escape(text))
}

/// Holds for a `declaration` whose `$NAME` is given no other value in the code beside it.
pub fn never_reassigned(declaration: Node) -> Value {
    let language = declaration.code.language;
    let name = json!({ "any": [{ "pattern": "$NAME" }, { "regex": r"^this\.", "has": { "pattern": "$NAME" } }] });
    let kinds = ["assignment_expression", "augmented_assignment_expression", "update_expression"];
    let sets = |kind: &str| {
        let target = all_of(vec![name.clone(), json!({ "nthChild": 1 })]);
        json!({ "kind": kind, "has": target })
    };
    let known = kinds.into_iter().filter(|kind| language.kind_to_id(kind) != 0);
    let mut changes = json!({ "any": known.map(sets).collect::<Vec<_>>(), "stopBy": "end" });
    // A field gets its first value in a constructor.
    if declaration.parent().is_some_and(|own| own.kind() == "class_body") {
        let constructor = match declaration.code.is_script() {
            true => json!({ "kind": "method_definition", "regex": r"^(\w+ )?constructor\b" }),
            false => json!({ "kind": "constructor_declaration" }),
        };
        changes["not"] = json!({ "inside": all_of(vec![constructor, json!({ "stopBy": "end" })]) });
    }
    let mut scope = json!({ "inside": { "has": changes } });
    if declaration.is_parameter() {
        scope = json!({ "inside": scope });
    }
    json!({ "not": scope })
}

/// Code that can hold a fragment which is no whole program, with `@` for the fragment.
fn frames(language: SupportLang) -> &'static [&'static str] {
    use SupportLang::*;
    match language {
        Python => &["x: @", "def f(@): pass", "f(@)", "try: pass\n@"],
        JavaScript | TypeScript | Tsx => {
            &["x = @", "x = { @ }", "let x: @", "class C { @ }", "let @"]
        }
        Go => &["func f() { @ }", "var x = @", "var x @"],
        Rust => &["fn f() { @ }", "fn f() { S { @ } }", "type T = @;"],
        Java | CSharp => &[
            "class C { C() { @ } }",
            "class C { C() { @; } }",
            "class C { Object x = @; }",
            "class C { @ }",
            "class C { @ x; }",
        ],
        C | Cpp | Dart => &["void f() { @ }", "void f() { @; }"],
        Php => &["<?php @;"],
        Css => &["a { @ }"],
        Json => &["{ @ }"],
        _ => &[],
    }
}

/// The plainest pattern that is spelt `text` and matches `node`.
pub fn pattern_for(node: Node, text: &str) -> Option<Value> {
    let language = node.code.language;
    let parsed = node.parsed()?;
    let matches = |pattern: Result<Pattern, _>| {
        pattern.is_ok_and(|pattern| {
            !pattern.has_error() && pattern.match_node(parsed.clone()).is_some()
        })
    };
    if matches(Pattern::try_new(text, language)) {
        return Some(json!({ "pattern": text }));
    }
    let mut contexts = ["@"].iter().chain(frames(language)).map(|frame| frame.replace('@', text));
    let context =
        contexts.find(|context| matches(Pattern::contextual(context, node.kind(), language)))?;
    Some(json!({ "pattern": { "context": context, "selector": node.kind() } }))
}

pub struct Matcher {
    compiled: Vec<(SupportLang, Compiled)>,
}

/// A match, with the line on which it starts.
pub struct Match {
    pub range: Range<usize>,
    pub line: u32,
}

impl Matcher {
    pub fn new(check: &SyntaxCheck) -> Option<Self> {
        let language = language_of(check).ok()?;
        let mut compiled = vec![(language, compile(check, language).ok()?)];
        if language == SupportLang::TypeScript {
            compiled.extend(compile(check, SupportLang::Tsx).map(|tsx| (SupportLang::Tsx, tsx)));
        }
        Some(Self { compiled })
    }

    /// What the check's fix writes for `node`, if the check matches it.
    pub fn fixed(&self, node: Node) -> Option<String> {
        let rule = self.compiled_for(node.code)?;
        let edit =
            rule.matcher.match_node(node.parsed()?)?.make_edit(&rule.matcher, rule.fixer.first()?);
        String::from_utf8(edit.inserted_text).ok()
    }

    fn compiled_for(&self, code: &Code) -> Option<&Compiled> {
        self.compiled.iter().find(|(language, _)| *language == code.language).map(|(_, own)| own)
    }

    pub fn find(&self, code: &Code) -> Vec<Match> {
        let Some(compiled) = self.compiled_for(code) else { return Vec::new() };
        code.parsed.root().find_all(&compiled.matcher).map(Match::of).collect()
    }

    /// The matches that hold `name` no more than `depth` levels down. It reads no other code.
    pub fn find_around(&self, code: &Code, name: &str, depth: usize) -> Vec<Match> {
        let Some(compiled) = self.compiled_for(code) else { return Vec::new() };
        let around = code.mentions_of(name).flat_map(|node| node.lineage().take(depth + 1));
        let ids: BTreeSet<_> = around.map(|node| node.id).collect();
        let nodes = ids.into_iter().filter_map(|id| code.node(id).parsed());
        nodes.filter_map(|node| compiled.matcher.match_node(node)).map(Match::of).collect()
    }
}

impl Match {
    fn of(found: NodeMatch<StrDoc<SupportLang>>) -> Self {
        Self { range: found.range(), line: found.start_pos().line() as u32 + 1 }
    }
}
