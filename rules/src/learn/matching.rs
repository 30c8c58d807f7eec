//! Builds ast-grep rules, and runs them on files that are already parsed.

use std::ops::Range;

use ast_grep_language::SupportLang;
use reflex_schema::SyntaxCheck;
use serde_json::{Map, Value, json};

use super::code::Code;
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

    pub fn compiled_for(&self, code: &Code) -> Option<&Compiled> {
        self.compiled.iter().find(|(language, _)| *language == code.language).map(|(_, own)| own)
    }

    pub fn find(&self, code: &Code) -> Vec<Match> {
        let Some(compiled) = self.compiled_for(code) else { return Vec::new() };
        let root = code.parsed.root();
        let found = root.find_all(&compiled.matcher);
        found
            .map(|found| Match { range: found.range(), line: found.start_pos().line() as u32 + 1 })
            .collect()
    }
}
