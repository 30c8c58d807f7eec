//! What a file imports, in one form for every language.

use super::{Code, Node};

/// One name that an import brings into a file.
#[derive(Clone, Debug)]
pub struct Import {
    pub module: String,
    /// What is taken from the module. Absent when the module itself is imported.
    pub member: Option<String>,
    /// What the file calls it.
    pub bound: String,
    /// The node of the statement, or of the entry in a grouped import.
    pub node: usize,
    /// A statement that imports this name alone.
    pub statement: String,
}

impl Import {
    /// Whether both import the same thing.
    pub fn is(&self, other: &Self) -> bool {
        (&self.module, &self.member) == (&other.module, &other.member)
    }

    /// Whether the module's name means something else in another folder.
    pub fn is_relative(&self) -> bool {
        self.module.starts_with('.')
            || matches!(self.module.split("::").next(), Some("self" | "super"))
    }
}

impl Node<'_> {
    pub fn is_import(self) -> bool {
        let kinds = [
            "future_import_statement",
            "import_declaration",
            "import_from_statement",
            "import_header",
            "import_statement",
            "namespace_use_declaration",
            "use_declaration",
            "using_directive",
        ];
        kinds.contains(&self.kind()) || required_module(self).is_some()
    }
}

pub(super) fn read(code: &Code) -> Vec<Import> {
    let mut imports = Vec::new();
    for node in code.root().subtree().filter(|node| node.is_import()) {
        match node.kind() {
            _ if code.is_script() => read_script(node, &mut imports),
            "import_statement" | "import_from_statement" | "future_import_statement" => {
                read_python(node, &mut imports);
            }
            "use_declaration" => {
                if let Some(tree) = node.child("argument") {
                    read_rust(node, tree, "", &mut imports);
                }
            }
            _ if node.subtree().any(|part| part.kind() == "import_spec") => {
                imports.extend(node.subtree().filter_map(read_go));
            }
            _ => imports.extend(read_dotted(node)),
        }
    }
    imports
}

fn import(
    node: Node,
    module: &str,
    member: Option<&str>,
    bound: &str,
    statement: String,
) -> Import {
    let (module, member) = (module.to_owned(), member.map(str::to_owned));
    Import { module, member, bound: bound.to_owned(), node: node.id, statement }
}

fn read_python(node: Node, imports: &mut Vec<Import>) {
    let future = (node.kind() == "future_import_statement").then_some("__future__");
    let from = node.child("module_name").map(Node::text).or(future);
    for entry in node.children().filter(|child| child.field() == "name") {
        let name = entry.child("name").unwrap_or(entry).text();
        let first = name.split('.').next().unwrap_or(name);
        let bound = entry.child("alias").map_or(first, Node::text);
        imports.push(match from {
            Some(module) => {
                let statement = format!("from {module} import {}", entry.text());
                import(node, module, Some(name), bound, statement)
            }
            None => import(node, name, None, bound, format!("import {}", entry.text())),
        });
    }
}

/// The string of `const x = require("…")`, given the declarator.
fn required_module(node: Node<'_>) -> Option<Node<'_>> {
    let mut value = (node.kind() == "variable_declarator").then(|| node.child("value"))??;
    while let Some((receiver, _)) = value.access() {
        value = receiver;
    }
    let module = value.arguments()?.named_children().next()?;
    (value.child("function")?.text() == "require" && module.is_string()).then_some(module)
}

fn read_script(node: Node, imports: &mut Vec<Import>) {
    let required = required_module(node);
    let Some(source) = required.or_else(|| node.child("source")) else { return };
    let Some(names) = node.named_children().next() else { return };
    let (module, quoted) = (source.unquoted(), source.text());
    let end = if node.statement().text().ends_with(';') { ";" } else { "" };
    let value = node.child("value").map_or("", Node::text);
    for name in names.subtree().filter(|part| part.is_name()) {
        let Some(entry) = name.parent() else { continue };
        let renamed = entry.child("alias").or(entry.child("key").and(entry.child("value")));
        if renamed.is_some_and(|alias| alias != name) {
            continue;
        }
        let bound = name.text();
        let (member, clause) = match entry.kind() {
            "import_specifier" | "pair_pattern" => (
                entry.children().find(|c| c.is_name()).map(Node::text),
                format!("{{ {} }}", entry.text()),
            ),
            "object_pattern" => (Some(bound), format!("{{ {bound} }}")),
            "namespace_import" => (None, entry.text().to_owned()),
            _ => (None, bound.to_owned()),
        };
        let statement = match required {
            Some(_) => format!("const {clause} = {value}{end}"),
            None => format!("import {clause} from {quoted}{end}"),
        };
        imports.push(import(node, module, member, bound, statement));
    }
}

fn read_go(spec: Node) -> Option<Import> {
    let module = spec.child("path").filter(|_| spec.kind() == "import_spec")?.unquoted();
    let is_version = |part: &str| part.strip_prefix('v').is_some_and(|n| n.parse::<u32>().is_ok());
    let package = module.rsplit(['/', '.', '-']).find(|part| !is_version(part))?;
    let bound = spec.child("name").map_or(package, Node::text);
    Some(import(spec, module, None, bound, format!("import {}", spec.text())))
}

fn read_rust(declaration: Node, tree: Node, prefix: &str, imports: &mut Vec<Import>) {
    let join = |path: &str| match (prefix, path) {
        ("", _) => path.to_owned(),
        (_, "self") => prefix.to_owned(),
        _ => format!("{prefix}::{path}"),
    };
    if tree.kind() == "use_list" {
        tree.named_children().for_each(|entry| read_rust(declaration, entry, prefix, imports));
    } else if let Some(list) = tree.child("list") {
        read_rust(declaration, list, &join(tree.child("path").map_or("", Node::text)), imports);
    } else {
        let alias = tree.child("alias").map(Node::text);
        let path = join(alias.and(tree.child("path")).unwrap_or(tree).text());
        let (module, member) = path.rsplit_once("::").map_or((&*path, None), |(m, n)| (m, Some(n)));
        let statement =
            format!("use {path}{};", alias.map(|a| format!(" as {a}")).unwrap_or_default());
        imports.push(import(
            declaration,
            module,
            member,
            alias.or(member).unwrap_or(module),
            statement,
        ));
    }
}

fn read_dotted(node: Node) -> Option<Import> {
    let path = node.text().trim_end_matches([';', ' ', '\n']).split_whitespace().last()?;
    let (module, member) = path.rsplit_once(['.', '\\'])?;
    Some(import(node, module, Some(member), member, node.text().trim().to_owned()))
}
