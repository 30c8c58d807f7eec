//! Turns a template into an ast-grep rule.

use ast_grep_core::Language;
use ast_grep_language::SupportLang;
use reflex_schema::SyntaxCheck;
use serde_json::{Value, json};

use super::template::{Arguments, Template};
use crate::learn::code::{Node, print};
use crate::learn::matching::{all_of, any_of, check_of, pattern_for};
use crate::learn::wording::split_words;

impl<'t> Template<'_, 't> {
    pub fn check(&self) -> SyntaxCheck {
        let mut rules = vec![self.rule()];
        rules.extend(self.conditions.iter().cloned());
        rules.extend(self.surroundings());
        let mut check = check_of(self.rewrite.root().code.language, all_of(rules));
        let written = check.rule.to_string();
        let mut constraints = self.constraints.clone();
        constraints.retain(|name, _| written.contains(&format!("${name}")));
        check.constraints = (!constraints.is_empty()).then(|| constraints.into());
        check
    }

    /// The rewrite's statements, one after another.
    pub fn rule(&self) -> Value {
        let statements =
            self.rewrite.before.iter().rev().map(|&node| match self.rewrite.before.len() {
                1 => self.shape(node.unwrapped()),
                _ if node.unwrapped() == node => self.shape(node),
                _ => json!({ "kind": node.kind(), "has": self.shape(node.unwrapped()) }),
            });
        let chain = |next, this| all_of(vec![this, json!({ "precedes": next })]);
        statements.reduce(chain).unwrap_or_default()
    }

    fn shape(&self, node: Node<'t>) -> Value {
        let text = self.text(node);
        let Some(pattern) = pattern_for(node, &text) else { return self.skeleton(node) };
        let mut spellings = vec![pattern.clone()];
        if let Some(requoted) = self.requoted(node) {
            spellings.push(respell(&pattern, &text, &requoted));
        }
        if node == self.rewrite.root() {
            spellings.extend(self.negated().map(|other| respell(&pattern, &text, &other)));
            spellings.extend(self.requalified());
            spellings.extend(self.uncalled());
        }
        let mut rules = vec![any_of(spellings)];
        // A pattern also matches code that goes on past its end, as an indented block can.
        if let Some(longer) = self.with_one_more_statement(node, &text) {
            rules.push(json!({ "not": respell(&pattern, &text, &longer) }));
        }
        let can_branch = node.code.language.field_to_id("alternative").is_some();
        if can_branch
            && node.has_block()
            && node.is_statement()
            && !node.is_definition()
            && node.child("alternative").is_none()
        {
            rules.push(json!({ "not": { "has": { "field": "alternative", "regex": "." } } }));
        }
        all_of(rules)
    }

    /// The node by kind and parts, for code that no pattern with holes can spell.
    fn skeleton(&self, node: Node<'t>) -> Value {
        if node.is_leaf() {
            let text = json!({ "regex": format!("^{}$", regex::escape(node.text())) });
            return if node.is_named() {
                all_of(vec![json!({ "kind": node.kind() }), text])
            } else {
                text
            };
        }
        let mut rules = vec![json!({ "kind": node.kind() })];
        if node.is_block() && node.statements().is_empty() {
            rules.push(json!({ "regex": r"^\{(\s|//.*|/\*(?s:.*?)\*/)*\}$" }));
        }
        for child in node.children().filter(|child| child.is_named() || !child.field().is_empty()) {
            let mut part = match self.replaced.get(&child.id) {
                Some(hole) if hole.is_empty() || hole.starts_with("$$") => continue,
                Some(hole) => json!({ "pattern": hole }),
                None if child.is_block() || child.is_leaf() => self.skeleton(child),
                None => self.shape(child),
            };
            if node.child(child.field()) == Some(child) && !child.field().is_empty() {
                part["field"] = child.field().into();
            }
            rules.push(json!({ "has": part }));
        }
        all_of(rules)
    }

    /// The pattern with the other kind of quote, in languages where both make a string.
    fn requoted(&self, node: Node<'t>) -> Option<String> {
        let code = node.code;
        let swap = |c| match c {
            '"' => '\'',
            '\'' => '"',
            _ => c,
        };
        let requote = |part: Node<'t>| {
            let replaced = self.replaced.get(&part.id).cloned();
            replaced.or_else(|| part.is_string().then(|| part.text().chars().map(swap).collect()))
        };
        let either_quote = code.is_script() || code.language == SupportLang::Python;
        Some(print(&[node], &requote)).filter(|text| either_quote && *text != self.text(node))
    }

    pub fn has_other_spellings(&self) -> bool {
        self.negated().is_some() || !self.requalified().is_empty() || self.uncalled().is_some()
    }

    fn text_with(&self, swapped: Node<'t>, text: &str) -> String {
        print(&[self.rewrite.root()], &|part| match part == swapped {
            true => Some(text.to_owned()),
            false => self.replaced.get(&part.id).cloned(),
        })
    }

    /// A comparison that is wrong to write is as wrong when it asks the opposite.
    fn negated(&self) -> Option<String> {
        let root = self.rewrite.root();
        let operator = root.children().nth(1).filter(|own| !self.rewrite.keeps(*own))?;
        let opposite = match operator.text() {
            "==" => "!=",
            "!=" => "==",
            "===" => "!==",
            "!==" => "===",
            _ => return None,
        };
        let is_flipped =
            self.rewrite.after.iter().any(|own| own.atoms().any(|a| a.text() == opposite));
        (!self.generality.exact && !is_flipped).then(|| self.text_with(operator, opposite))
    }

    /// A decorator whose arguments may be any can also go without its brackets.
    fn uncalled(&self) -> Option<Value> {
        let (root, edit) = (self.rewrite.root(), &self.rewrite.edit);
        let decorator = root.parent().filter(|parent| parent.kind() == "decorator")?;
        let is_about_function =
            edit.before.is_empty() || !root.arguments()?.contains(edit.parents.0);
        let is_open = self.generality.arguments == Arguments::Any && root.is_call();
        let function = self.text(root.named_children().next()?);
        (is_about_function && is_open)
            .then(|| json!({ "pattern": function, "inside": { "kind": decorator.kind() } }))
    }

    /// Other files reach the same API through its module, or without it.
    fn requalified(&self) -> Vec<Value> {
        let (root, code) = (self.rewrite.root(), self.rewrite.root().code);
        let Some(first) = self.anchor_names().next().filter(|_| !self.generality.exact) else {
            return Vec::new();
        };
        let import = code.import_of(first.text()).filter(|_| code.language == SupportLang::Python);
        let Some(import) =
            import.filter(|own| !own.is_relative() && first.range().start == root.range().start)
        else {
            return Vec::new();
        };
        let mut texts = Vec::new();
        match (&import.member, first.parent().and_then(|own| Some((own, own.access()?.1)))) {
            (Some(member), _) if !self.rewrite.keeps(first) => {
                texts.push(self.text_with(first, &format!("{}.{member}", import.module)));
                // Outside an annotation, the same text is a subscript.
                texts.extend((root.kind() == "generic_type").then(|| self.text(root)));
            }
            (None, Some((access, member)))
                if !self.rewrite.keeps(member) && split_words(member.text()).count() > 1 =>
            {
                texts.push(self.text_with(access, member.text()));
            }
            _ => {}
        }
        texts.into_iter().map(|text| json!({ "pattern": text })).collect()
    }

    /// `check`, pointing at the heading of a definition instead of at all of it.
    pub fn focused(&self, mut check: SyntaxCheck) -> SyntaxCheck {
        let (root, edit) = (self.rewrite.root(), &self.rewrite.edit);
        let is_telling = |child: &Node| {
            let mut telling = self.anchors.iter().chain(&edit.before).chain([&edit.parents.0]);
            child.field() != "body" && telling.any(|node| child.contains(*node))
        };
        if let Some(part) = root.named_children().find(is_telling).or(root.child("name")) {
            let field = (!part.field().is_empty()).then(|| json!({ "field": part.field() }));
            let whole = all_of([check.rule].into_iter().chain(field).collect());
            check.rule = json!({ "kind": part.kind(), "inside": whole });
        }
        check
    }

    fn with_one_more_statement(&self, node: Node<'t>, text: &str) -> Option<String> {
        let is_open_block = |part: &Node| {
            part.is_block() && part.range().end == node.range().end && !part.text().ends_with('}')
        };
        node.subtree().find(is_open_block)?;
        let second_line = text.lines().nth(1)?;
        let margin = &second_line[..second_line.len() - second_line.trim_start().len()];
        (!text.lines().last()?.trim_start().starts_with("$$$"))
            .then(|| format!("{text}\n{margin}$_"))
    }
}

fn respell(pattern: &Value, text: &str, other: &str) -> Value {
    let mut pattern = pattern.clone();
    match pattern["pattern"]["context"].as_str().map(|context| context.replacen(text, other, 1)) {
        Some(context) => pattern["pattern"]["context"] = context.into(),
        None => pattern["pattern"] = other.into(),
    }
    pattern
}
