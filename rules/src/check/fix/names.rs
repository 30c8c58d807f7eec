//! Which names are in scope where. It errs towards "not bound", which only withholds a fix.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use ast_grep_language::SupportLang;

use super::imports;
use crate::check::syntax::{Node, Tree};

pub(super) enum Binding {
    /// The text of the import statement.
    Import(String),
    Declaration,
}

pub(super) struct Bindings {
    language: SupportLang,
    /// Each name's bindings, with the part of the file that sees them.
    bound: HashMap<String, Vec<(Range<usize>, Binding)>>,
    /// The names that are looked up in scope, as members and keyword arguments are not.
    used: Vec<(usize, String)>,
    /// The bodies of Rust's inline modules that do not take in the names around them.
    sealed: Vec<Range<usize>>,
}

impl Bindings {
    pub fn of(tree: &Tree) -> Self {
        let mut bindings = Self {
            language: *tree.lang(),
            bound: HashMap::new(),
            used: Vec::new(),
            sealed: Vec::new(),
        };
        // Each node comes with its parent and the scope that it declares names in.
        let root = tree.root();
        let mut pending = vec![(root.clone(), root.clone(), 0..usize::MAX, 0..usize::MAX)];
        while let Some((node, parent, scope, outer_scope)) = pending.pop() {
            if imports::is_import(&node) {
                for name in imports::names_bound_by(&node) {
                    bindings.bind(name, &scope, Binding::Import(node.text().into_owned()));
                }
            } else if is_name(&node) {
                let name = node.text().into_owned();
                if declares(&parent, &node) {
                    let names_the_scope =
                        parent.range() == scope && is_field(&parent, "name", &node);
                    bindings.bind(
                        name,
                        if names_the_scope { &outer_scope } else { &scope },
                        Binding::Declaration,
                    );
                } else if !is_member(&parent, &node) {
                    bindings.used.push((node.range().start, name));
                }
            } else {
                let opens = |item: Node| item.text().ends_with("use super::*;");
                if parent.kind() == "mod_item"
                    && node.kind() == "declaration_list"
                    && !node.children().any(opens)
                {
                    bindings.sealed.push(node.range());
                }
                let (inner, outer) = match &*node.kind() {
                    // Python's methods do not see their class's names, and its other blocks are no scopes.
                    "block" if bindings.language == SupportLang::Python => (
                        if parent.kind() == "class_definition" { 0..0 } else { scope },
                        outer_scope,
                    ),
                    kind if opens_scope(kind) => (node.range(), scope),
                    _ => (scope, outer_scope),
                };
                // A list of targets declares its names on behalf of its own parent.
                let is_targets = is_name_list(&node) && declares(&parent, &node);
                for child in node.named_children() {
                    if is_targets && is_name(&child) {
                        bindings.bind(child.text().into_owned(), &inner, Binding::Declaration);
                    } else {
                        pending.push((child, node.clone(), inner.clone(), outer.clone()));
                    }
                }
            }
        }
        bindings.used.sort();
        bindings
    }

    fn bind(&mut self, name: String, scope: &Range<usize>, binding: Binding) {
        self.bound.entry(name).or_default().push((scope.clone(), binding));
    }

    /// The innermost binding of `name` that the code at `offset` sees.
    pub fn find(&self, name: &str, offset: usize) -> Option<&Binding> {
        let wall = self.sealed_module_at(offset).map_or(0, |module| module.start);
        let bindings = self.bound.get(name)?.iter();
        let visible = bindings.filter(|(scope, _)| scope.contains(&offset) && scope.start >= wall);
        visible.min_by_key(|(scope, _)| scope.len()).map(|(_, binding)| binding)
    }

    /// The innermost module at `offset` that the file's own imports do not reach.
    pub fn sealed_module_at(&self, offset: usize) -> Option<&Range<usize>> {
        self.sealed.iter().filter(|body| body.contains(&offset)).max_by_key(|body| body.start)
    }

    fn used_in(&self, range: &Range<usize>) -> impl Iterator<Item = (usize, &str)> {
        let first = self.used.partition_point(|(at, _)| *at < range.start);
        let inside = self.used[first..].iter().take_while(|(at, _)| *at < range.end);
        inside.map(|(at, name)| (*at, name.as_str()))
    }

    pub fn names_used_in(&self, range: &Range<usize>) -> HashSet<&str> {
        self.used_in(range).map(|(_, name)| name).collect()
    }

    /// Whether each name used in `range` is in scope, or `inherited` from the code that it replaced.
    pub fn binds_all_in(&self, range: &Range<usize>, inherited: &HashSet<&str>) -> bool {
        self.used_in(range).all(|(at, name)| {
            inherited.contains(name)
                || self.find(name, at).is_some()
                || built_in(self.language).split_whitespace().any(|known| known == name)
        })
    }
}

fn is_name(node: &Node) -> bool {
    matches!(
        &*node.kind(),
        "identifier"
            | "type_identifier"
            | "package_identifier"
            | "simple_identifier"
            | "shorthand_property_identifier_pattern"
    )
}

fn is_name_list(node: &Node) -> bool {
    matches!(&*node.kind(), "expression_list" | "pattern_list" | "tuple_pattern" | "array_pattern")
}

fn is_field(parent: &Node, field: &str, node: &Node) -> bool {
    parent.field_children(field).any(|child| child.node_id() == node.node_id())
}

fn declares(parent: &Node, node: &Node) -> bool {
    let kind = parent.kind();
    let is_any_field = |fields: &[&str]| fields.iter().any(|field| is_field(parent, field, node));
    match &*kind {
        "parameters"
        | "lambda_parameters"
        | "closure_parameters"
        | "formal_parameters"
        | "inferred_parameters"
        | "typed_parameter"
        | "object_pattern"
        | "as_pattern_target" => true,
        "assignment" | "for_statement" | "for_in_statement" | "for_in_clause" | "range_clause"
        | "for_expression" => is_any_field(&["left", "pattern"]),
        _ => {
            ["declarat", "definition", "_spec", "_item", "parameter", "arrow_function", "lambda"]
                .iter()
                .any(|word| kind.contains(word))
                && is_any_field(&[
                    "name",
                    "left",
                    "pattern",
                    "parameter",
                    "parameters",
                    "declarator",
                ])
        }
    }
}

/// Whether `node` is looked up in something other than the scope, as the `b` of `a.b` is.
fn is_member(parent: &Node, node: &Node) -> bool {
    let follows_owner =
        || node.prev().is_some_and(|before| matches!(&*before.text(), "." | "::" | "?." | "->"));
    let is_label = matches!(&*parent.kind(), "keyword_argument" | "element_value_pair")
        && node.prev().is_none();
    // In a macro's arguments, `name = value` names a field.
    let is_macro_label =
        parent.kind() == "token_tree" && node.next().is_some_and(|next| next.text() == "=");
    is_label || is_macro_label || follows_owner()
}

fn opens_scope(kind: &str) -> bool {
    let is_function =
        ["function", "method", "constructor"].iter().any(|word| kind.starts_with(word))
            && ["definition", "declaration", "item", "expression"]
                .iter()
                .any(|word| kind.ends_with(word));
    is_function
        || kind.ends_with("block")
        || kind.ends_with("comprehension")
        || matches!(
            kind,
            "arrow_function"
                | "lambda"
                | "lambda_expression"
                | "closure_expression"
                | "func_literal"
                | "generator_expression"
                | "class_body"
                | "declaration_list"
                | "compound_statement"
        )
}

/// The names that a language has in scope everywhere.
fn built_in(language: SupportLang) -> &'static str {
    use SupportLang::{Go, Java, JavaScript, Python, Rust, Tsx, TypeScript};
    match language {
        Python => {
            "__file__ __name__ abs all any bool bytearray bytes callable chr dict divmod enumerate filter float \
             format frozenset getattr hasattr hash hex id int isinstance issubclass iter len list map max min next \
             object open ord pow print range repr reversed round set setattr slice sorted str sum super tuple type \
             vars zip AssertionError AttributeError BaseException Exception ImportError IndexError KeyError \
             LookupError NotImplementedError OSError RuntimeError StopIteration TimeoutError TypeError ValueError"
        }
        JavaScript | TypeScript | Tsx => {
            "AbortController Array BigInt Boolean Date Error Infinity Intl JSON Map Math NaN Number Object Partial \
             Promise Proxy RangeError Readonly Record Reflect RegExp Set String Symbol TypeError URL \
             URLSearchParams Uint8Array WeakMap WeakSet clearTimeout console decodeURIComponent encodeURIComponent \
             fetch globalThis parseFloat parseInt queueMicrotask setTimeout structuredClone"
        }
        Go => {
            "any append bool byte cap clear close comparable copy delete error float32 float64 int int16 int32 \
             int64 int8 len make max min new panic recover rune string uint uint16 uint32 uint64 uint8 uintptr"
        }
        Rust => {
            "AsRef Box Clone Default Err From Into Iterator None Ok Option Result Self Some String ToString Vec \
             assert assert_eq assert_ne bool char concat core debug_assert debug_assert_eq drop eprintln f32 f64 \
             format i32 i64 matches panic println std str todo u16 u32 u64 u8 unreachable usize vec write writeln"
        }
        Java => {
            "Boolean Byte Character Class Deprecated Double Exception Float IllegalArgumentException \
             IllegalStateException Integer Long Math NullPointerException Object Override Runnable RuntimeException \
             Short String StringBuilder System Thread Throwable UnsupportedOperationException java"
        }
        _ => "",
    }
}
