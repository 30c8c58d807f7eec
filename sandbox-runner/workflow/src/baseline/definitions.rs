//! The places in a source file that may define a test.

use std::path::Path;

use ast_grep_core::tree_sitter::{LanguageExt, StrDoc};
use ast_grep_core::{Language, Node};
use ast_grep_language::SupportLang;

type Syntax<'a> = Node<'a, StrDoc<SupportLang>>;

const FUNCTIONS: [&str; 5] = [
    "function_definition",
    "function_item",
    "function_declaration",
    "method_declaration",
    "method",
];
const CONTAINERS: [&str; 3] = ["class_definition", "class_declaration", "mod_item"];
const TEST_CALLS: [&str; 7] = ["it", "test", "t.test", "specify", "xit", "xtest", "fit"];
const SUITE_CALLS: [&str; 5] = ["describe", "suite", "context", "xdescribe", "fdescribe"];

#[derive(Debug)]
pub struct Definition {
    /// The classes, modules or `describe` blocks around it.
    pub scope: Vec<String>,
    pub name: String,
    /// Its tokens, decorators included. Layout and comments are not part of it.
    pub tokens: Vec<String>,
    /// Whether the name is a title in a call, as in JavaScript, and not that of a function.
    pub is_titled: bool,
}

pub fn find(path: &str, source: &str) -> Vec<Definition> {
    let Some(language) = SupportLang::from_path(Path::new(path)) else { return Vec::new() };
    let parsed = language.ast_grep(source);
    let mut definitions = Vec::new();
    // Names around the current node, each with the offset at which it ends.
    let mut scope: Vec<(String, usize)> = Vec::new();
    for node in parsed.root().dfs() {
        let kind = node.kind();
        let (name, is_test) = if kind == "call_expression" {
            match title(&node, &TEST_CALLS) {
                Some(title) => (Some(title), true),
                None => (title(&node, &SUITE_CALLS), false),
            }
        } else if FUNCTIONS.contains(&&*kind) || CONTAINERS.contains(&&*kind) {
            (node.field("name").map(|name| name.text().into_owned()), FUNCTIONS.contains(&&*kind))
        } else {
            continue;
        };
        let Some(name) = name else { continue };
        scope.retain(|(_, end)| *end > node.range().start);
        if is_test {
            let scope = scope.iter().map(|(name, _)| name.clone()).collect();
            let is_titled = kind == "call_expression";
            definitions.push(Definition { scope, name, tokens: tokens(&node), is_titled });
        } else {
            scope.push((name, node.range().end));
        }
    }
    definitions
}

/// The first argument of a call such as `it.skip("title", …)`, if its callee is among `callees`.
fn title(call: &Syntax, callees: &[&str]) -> Option<String> {
    let callee = call.field("function")?;
    let callee = callee.text();
    callees.iter().find(|name| {
        callee.strip_prefix(**name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    })?;
    let first = call.field("arguments")?.children().find(Node::is_named)?;
    let text = first.text();
    let quoted = text.strip_prefix(['"', '\'', '`'])?.strip_suffix(['"', '\'', '`'])?;
    Some(quoted.replace("\\'", "'").replace("\\\"", "\""))
}

fn tokens(node: &Syntax) -> Vec<String> {
    let is_comment = |node: &Syntax| node.kind().contains("comment");
    let is_decoration = |node: &Syntax| {
        ["decorator", "attribute_item"].contains(&&*node.kind()) || is_comment(node)
    };
    let decorations = std::iter::successors(node.prev(), Node::prev).take_while(is_decoration);
    let mut tokens = Vec::new();
    let mut pending: Vec<_> = std::iter::once(node.clone()).chain(decorations).collect();
    while let Some(node) = pending.pop() {
        if is_comment(&node) {
            continue;
        }
        if node.is_leaf() || node.kind().contains("string") {
            tokens.push(node.text().into_owned());
        } else {
            let first = pending.len();
            pending.extend(node.children());
            pending[first..].reverse();
        }
    }
    tokens
}
