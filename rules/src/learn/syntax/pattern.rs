//! Turns a template into an ast-grep rule.

use ast_grep_core::Language;
use reflex_schema::SyntaxCheck;
use serde_json::{Value, json};

use super::template::Template;
use crate::learn::code::Node;
use crate::learn::matching::{all_of, any_of, check_of, exactly, pattern_for};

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
        // The arms of a `match` come in any order, with commas or without.
        let has_arms = node.subtree().any(|part| part.has_arms() && !self.is_in_hole(part));
        let Some(pattern) = pattern_for(node, &text).filter(|_| !has_arms) else {
            return self.skeleton(node);
        };
        let mut spellings = vec![pattern.clone()];
        spellings
            .extend(self.respellings(node).iter().map(|other| respell(&pattern, &text, other)));
        if node == self.rewrite.root() {
            spellings.extend(self.relatives());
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
            let text = json!({ "regex": exactly(node.text()) });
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
        let is_spelt = |part: Node| !self.replaced.contains_key(&part.id) && !part.is_string();
        if !node.has_block() && node.subtree().all(is_spelt) {
            let tokens: Vec<_> = node.atoms().map(|atom| regex::escape(atom.text())).collect();
            return json!({ "kind": node.kind(), "regex": format!("^{}[,;]?$", tokens.join(r"[\s,;]*")) });
        }
        if node.has_arms() {
            rules.push(json!({ "not": { "has": { "nthChild": { "position": node.items().len() + 1, "ofRule": { "kind": "match_arm" } } } } }));
        }
        let counts = |child: &Node<'t>| {
            child.is_named()
                || !child.field().is_empty()
                || self.rewrite.edit.before.contains(child)
        };
        for child in node.children().filter(counts) {
            let mut part = match self.replaced.get(&child.id) {
                Some(hole) if hole.is_empty() || hole.starts_with("$$") => continue,
                Some(hole) if child.field().is_empty() && node.kind().ends_with("pattern") => {
                    json!({ "pattern": hole, "nthChild": node.named_children().take_while(|own| *own != child).count() + 1 })
                }
                // A constraint is tested too late to choose among several children.
                Some(hole) => all_of(
                    [json!({ "pattern": hole })]
                        .into_iter()
                        .chain(self.constraints.get(&hole[1..]).cloned())
                        .collect(),
                ),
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

    /// `check`, pointing at the name of a retired call instead of at the bodies that it is given.
    pub fn focused_on_name(&self, mut check: SyntaxCheck) -> SyntaxCheck {
        let root = self.rewrite.root();
        let is_long =
            root.is_call() && root.subtree().any(|part| part.is_function() || part.is_block());
        let is_retired = |name: &Node<'t>| !self.rewrite.keeps(*name) && !self.is_in_hole(*name);
        let is_alone = self.rewrite.before.len() == 1 && self.relatives().is_empty();
        if let Some(name) = root.head().filter(|name| is_long && is_alone && is_retired(name)) {
            let call = all_of(vec![check.rule, json!({ "stopBy": { "kind": root.kind() } })]);
            check.rule =
                json!({ "kind": name.kind(), "regex": exactly(name.text()), "inside": call });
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
        (!text.lines().last()?.strip_prefix(margin)?.starts_with("$$$"))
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
