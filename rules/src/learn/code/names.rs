//! Tells the names that a file chose for itself from the names of an API.

use std::collections::{HashMap, HashSet};

use ast_grep_language::SupportLang;

use super::{Code, Import, Node};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    /// A parameter, or a variable of a function.
    Local,
    /// A variable, constant or field at the top of the file or of a class.
    FileLevel,
    /// A function or type that the file defines.
    Defined,
    Imported,
    /// Bound nowhere in the file: built in, or from elsewhere in the package.
    Free,
}

#[derive(Default)]
pub(super) struct Names {
    /// Each variable with the function that binds it; the root stands for the file.
    variables: HashSet<(usize, String)>,
    defined: HashSet<String>,
    /// The position, among the imports, of the first that binds each name.
    imported: HashMap<String, usize>,
    /// The nodes at which each name stands.
    mentioned: HashMap<String, Vec<usize>>,
}

impl Names {
    pub fn of(code: &Code) -> Self {
        let imports = code.imports().iter().enumerate().rev();
        let imported = imports.map(|(index, import)| (import.bound.clone(), index)).collect();
        let mut names = Self { imported, ..Self::default() };
        for name in code.root().subtree().filter(|node| node.is_name()) {
            let text = name.text();
            names.mentioned.entry(text.to_owned()).or_default().push(name.id);
            if name.field() == "name" && name.parent().is_some_and(Node::is_definition) {
                names.defined.insert(text.to_owned());
            } else if name.binds() {
                let scope = name.lineage().find(|node| node.is_function()).map_or(0, |f| f.id);
                names.variables.insert((scope, text.to_owned()));
            }
        }
        names
    }
}

impl Code {
    pub fn defines(&self, name: &str) -> bool {
        self.names().defined.contains(name)
    }

    pub fn import_of(&self, name: &str) -> Option<&Import> {
        self.names().imported.get(name).map(|&index| &self.imports()[index])
    }

    pub fn mentions(&self, name: &str) -> bool {
        self.names().mentioned.contains_key(name)
    }

    pub fn mentions_of(&self, name: &str) -> impl Iterator<Item = Node<'_>> {
        self.names().mentioned.get(name).into_iter().flatten().map(|&id| self.node(id))
    }
}

impl Node<'_> {
    /// Whether this name is being given a value, as opposed to being read.
    pub fn binds(self) -> bool {
        let Some(parent) = self.parent() else { return false };
        let (kind, field) = (parent.kind(), self.field());
        if self.is_label() || matches!(field, "type" | "value" | "right" | "return_type") {
            return false;
        }
        let is_variant = self.code.language == SupportLang::Rust
            && kind.contains("pattern")
            && self.text().starts_with(char::is_uppercase);
        if self.kind() == "type_identifier" || self.is_receiver() || is_variant {
            return false;
        }
        let assigns =
            ["assign", "declar", "for", "let", "range_clause", "_spec", "named_expr", "index_sign"];
        let groups = ["expression_list", "tuple", "pattern_list"];
        (kind.contains("parameter") && !kind.starts_with("type_"))
            || kind.contains("pattern") && (kind != "as_pattern" || field == "alias")
            || matches!(field, "parameter" | "parameters" | "pattern")
            || (matches!(field, "left" | "name") && assigns.iter().any(|word| kind.contains(word)))
            || (groups.contains(&kind) && parent.binds())
    }

    pub fn binding(self) -> Binding {
        let (names, name) = (self.code.names(), self.text());
        let is_bound_in = |scope: usize| names.variables.contains(&(scope, name.to_owned()));
        let imported = names.imported.contains_key(name);
        let in_function = || self.lineage().any(|node| node.is_function() && is_bound_in(node.id));
        if in_function() && !(imported && self.code.is_script()) {
            Binding::Local
        } else if imported {
            Binding::Imported
        } else if names.defined.contains(name) {
            Binding::Defined
        } else if is_bound_in(0) {
            Binding::FileLevel
        } else {
            Binding::Free
        }
    }

    /// Whether this is a name for a value, which other code would call something else.
    pub fn is_variable(self) -> bool {
        if !self.is_name() || self.is_label() || self.is_self() {
            return false;
        }
        match self.binding() {
            Binding::Local | Binding::FileLevel => true,
            Binding::Imported => false,
            Binding::Defined | Binding::Free => self.is_unseen_variable(),
        }
    }

    /// In these languages a variable can come from a parent class or a sibling file.
    fn is_unseen_variable(self) -> bool {
        use SupportLang::{CSharp, Go, Java, Kotlin, Rust};
        let qualifies = self.code.text()[self.range().end..].starts_with([':', '(', '!']);
        matches!(self.code.language, CSharp | Go | Java | Kotlin | Rust)
            && self.kind() == "identifier"
            && self.text().starts_with(char::is_lowercase)
            && !qualifies
            && self.parent().is_none_or(|own| own.kind() != "attribute")
            && !(self.code.language == Go && self.is_receiver())
    }
}

impl Code {
    /// Whether a function without a result type gives no result.
    pub fn is_compiled(&self) -> bool {
        !self.is_script() && !matches!(self.language, SupportLang::Python | SupportLang::Php)
    }

    /// JavaScript or one of its relatives.
    pub fn is_script(&self) -> bool {
        matches!(
            self.language,
            SupportLang::JavaScript | SupportLang::TypeScript | SupportLang::Tsx
        )
    }
}

/// The runs of name characters in `text`.
pub fn words_in(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}
