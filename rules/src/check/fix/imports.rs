//! Import statements: what they bind, and where a new one goes.

use std::collections::HashSet;

use ast_grep_language::SupportLang;

use super::Edit;
use crate::check::syntax::{Node, Tree};

pub(super) fn is_import(node: &Node) -> bool {
    matches!(
        &*node.kind(),
        "import_statement"
            | "import_from_statement"
            | "future_import_statement"
            | "import_declaration"
            | "import_header"
            | "import_list"
            | "use_declaration"
            | "namespace_use_declaration"
            | "extern_crate_declaration"
            | "using_directive"
            | "preproc_include"
    )
}

/// The names that an import statement binds.
pub(super) fn names_bound_by(import: &Node) -> Vec<String> {
    if *import.lang() == SupportLang::Go {
        let packages = import.dfs().filter(|node| node.kind() == "import_spec");
        return packages.filter_map(|package| go_package_name(&package)).collect();
    }
    let tokens: Vec<_> = import.dfs().filter(|node| node.is_leaf() && !node.is_extra()).collect();
    let text =
        |at: Option<usize>| at.and_then(|at| tokens.get(at)).map(Node::text).unwrap_or_default();
    // Python's `import a.b` binds `a`. Everywhere else a path binds its last part.
    let binds_first_part =
        *import.lang() == SupportLang::Python && import.kind() == "import_statement";
    let binds = |at: usize| {
        let (previous, next) = (text(at.checked_sub(1)), text(Some(at + 1)));
        if binds_first_part {
            let renamed = || tokens[at].ancestors().any(|node| node.kind() == "aliased_import");
            previous == "as" || (previous != "." && !renamed())
        } else {
            let is_module_itself = next == "::" && text(Some(at + 3)) == "self";
            is_module_itself || !matches!(&*next, "as" | "." | "::" | "\\" | "import")
        }
    };
    let names =
        (0..tokens.len()).filter(|&at| tokens[at].kind().contains("identifier") && binds(at));
    names.map(|at| tokens[at].text().into_owned()).collect()
}

fn go_package_name(package: &Node) -> Option<String> {
    if let Some(alias) = package.field("name") {
        return Some(alias.text().into_owned());
    }
    let path = package.field("path")?.text();
    let is_version =
        |part: &str| part.strip_prefix('v').is_some_and(|rest| rest.parse::<u32>().is_ok());
    let last = path.trim_matches(['"', '`']).rsplit('/').find(|part| !is_version(part))?;
    Some(last.split('.').next()?.to_owned())
}

/// Whether the statement `found` imports from where `wanted` does, perhaps among other things.
pub(super) fn covers(found: &str, wanted: &str) -> bool {
    let module = |import| words(import).skip_while(|&w| w != "from").take_while(|&w| w != "import");
    module(found).eq(module(wanted))
        && words(wanted).all(|word| words(found).any(|present| present == word))
}

/// Go refuses to compile a file with an unused import. These edits remove those of `packages`.
pub(super) fn go_removals(tree: &Tree, packages: &HashSet<&str>) -> Vec<Edit> {
    let text = tree.source();
    let root = tree.root();
    let imports = root.children().filter(is_import).flat_map(|import| Vec::from_iter(import.dfs()));
    let removal = |spec: Node| {
        go_package_name(&spec).filter(|name| packages.contains(&**name))?;
        let alone = spec.parent().filter(is_import);
        let mut range = alone.unwrap_or(spec).range();
        let (before, after) =
            (text[..range.start].trim_end_matches([' ', '\t']), &text[range.end..]);
        let rest = after.split_inclusive('\n').next().unwrap_or_default();
        if before.ends_with('\n') && rest.trim().is_empty() {
            range = before.len()..range.end + rest.len();
        }
        Some(Edit { range, text: String::new() })
    };
    imports.filter(|node| node.kind() == "import_spec").filter_map(removal).collect()
}

fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '$')
        .filter(|word| !word.is_empty())
}

/// Such an import means something else in another folder.
pub(super) fn is_relative(import: &str) -> bool {
    ["from .", "'.", "\".", "super::", "self::"].iter().any(|start| import.contains(start))
}

/// Adds `statements` after the last top-level import before `first_use`, or else after the header.
pub(super) fn insertion(tree: &Tree, statements: &[&str], first_use: usize) -> Edit {
    let root = tree.root();
    let earlier: Vec<_> =
        root.children().take_while(|node| node.range().end <= first_use).collect();
    let last_import = earlier.iter().rfind(|node| is_import(node));
    let lines = statements.join("\n");
    let Some(anchor) = last_import.or_else(|| end_of_header(&earlier)) else {
        return Edit { range: 0..0, text: format!("{lines}\n\n") };
    };
    let text = tree.source();
    let last_byte = anchor.range().end.saturating_sub(1);
    let at = memchr::memchr(b'\n', &text.as_bytes()[last_byte..])
        .map_or(text.len(), |rest| last_byte + rest);
    let gap = if last_import.is_some() { "\n" } else { "\n\n" };
    Edit { range: at..at, text: format!("{gap}{lines}") }
}

/// The last of what must stay first: a licence, a shebang, a docstring, a package clause.
fn end_of_header<'a, 't>(nodes: &'a [Node<'t>]) -> Option<&'a Node<'t>> {
    let mut last = None;
    for node in nodes {
        let kind = node.kind();
        let is_docstring = kind == "expression_statement"
            && node.child(0).is_some_and(|first| first.kind() == "string");
        let is_preamble = ["package", "inner_attribute", "hash_bang", "shebang", "php_tag"]
            .iter()
            .any(|word| kind.contains(word))
            || ["#!", "//!"].iter().any(|start| node.text().starts_with(start));
        if is_docstring || is_preamble {
            last = Some(node);
        } else if !kind.contains("comment") {
            break;
        } else if node.next().is_none_or(|next| next.start_pos().line() > node.end_pos().line() + 1)
        {
            // A comment with no blank line below it belongs to the code that follows.
            last = Some(node);
        }
    }
    last
}
