//! What a node is for. Grammars name the same ideas alike, so these tests serve every language.

use super::Node;

const BLOCKS: &[&str] = &[
    "block",
    "body_statement",
    "class_body",
    "compound_statement",
    "constructor_body",
    "declaration_list",
    "interface_body",
    "statement_block",
    "statement_list",
    "statements",
];

const ARGUMENT_LISTS: &[&str] =
    &["annotation_argument_list", "argument_list", "arguments", "token_tree", "value_arguments"];

const BRANCHING: &[&str] = &[
    "&&", "||", "and", "or", "if", "else", "try", "catch", "except", "while", "loop", "match",
    "switch", "for",
];

/// The keywords of jumps, as alternatives of a regular expression.
pub const JUMPS: &str = "break|continue|raise|return|throw";

const RECORDS: &[&str] = &["dictionary", "field_initializer_list", "literal_value", "object"];

impl<'t> Node<'t> {
    /// A list of statements or declarations.
    pub fn is_block(self) -> bool {
        BLOCKS.contains(&self.kind()) || self.parent().is_none()
    }

    pub fn is_statement(self) -> bool {
        let in_case =
            |parent: Self| parent.kind().contains("switch") && self.kind().ends_with("statement");
        self.is_named()
            && !self.is_block()
            && self.parent().is_some_and(|parent| parent.is_block() || in_case(parent))
    }

    /// The statement that this node is, or is part of.
    pub fn statement(self) -> Self {
        self.lineage().find(|node| node.is_statement()).unwrap_or(self)
    }

    /// The statements of a block.
    pub fn statements(self) -> Vec<Self> {
        let own = |child: Self| if child.is_block() { child.statements() } else { vec![child] };
        self.named_children().flat_map(own).collect()
    }

    pub fn has_block(self) -> bool {
        self.subtree().any(|node| node.is_block() || node.has_arms())
    }

    /// The braces around the arms of a `match`.
    pub fn has_arms(self) -> bool {
        self.kind() == "match_block"
    }

    /// Code that the grammar rejects.
    pub fn is_error(self) -> bool {
        self.kind() == "ERROR"
    }

    pub fn is_function(self) -> bool {
        let kind = self.kind();
        let words = ["function", "method", "lambda", "closure", "func_literal", "constructor_decl"];
        words.iter().any(|word| kind.contains(word)) && self.child("body").is_some()
    }

    /// A function, class or type that has a name of its own.
    pub fn is_definition(self) -> bool {
        let kind = self.kind();
        let declares =
            ["_definition", "_declaration", "_item"].iter().any(|end| kind.ends_with(end));
        (declares || kind == "type_spec") && self.child("name").is_some() && !self.is_parameter()
    }

    /// A clause that catches errors.
    pub fn is_handler(self) -> bool {
        matches!(self.kind(), "catch_clause" | "except_clause")
    }

    pub fn is_keyword(self) -> bool {
        !self.is_named() && self.text().starts_with(char::is_alphabetic)
    }

    /// A keyword or sign that chooses what runs next.
    pub fn is_branch(self) -> bool {
        let is_choice = || self.parent().is_some_and(|own| own.child("condition").is_some());
        !self.is_named() && (BRANCHING.contains(&self.text()) || self.text() == "?" && is_choice())
    }

    /// A statement, or an expression, after which the next one does not run.
    pub fn is_jump(self) -> bool {
        self.atoms().next().is_some_and(|first| {
            first.is_keyword() && JUMPS.split('|').any(|word| word == first.text())
        })
    }

    pub fn is_annotation(self) -> bool {
        matches!(self.kind(), "annotation" | "decorator" | "marker_annotation")
    }

    /// A keyword, modifier or annotation, with which a declaration can be marked.
    pub fn is_marker(self) -> bool {
        self.is_keyword() || self.is_annotation() || self.kind().ends_with("_modifier")
    }

    pub fn is_modifier_list(self) -> bool {
        self.kind() == "modifiers"
    }

    /// The children, with each modifier as one of them.
    pub fn parts(self) -> Vec<Self> {
        self.children().flat_map(Self::opened).collect()
    }

    /// The modifiers in a list of them, or else the node itself.
    pub fn opened(self) -> Vec<Self> {
        if self.is_modifier_list() { self.children().collect() } else { vec![self] }
    }

    /// Brackets with nothing between them.
    pub fn is_bare(self) -> bool {
        self.children().count() == 2 && self.named_children().next().is_none()
    }

    pub fn is_character(self) -> bool {
        matches!(self.kind(), "char_literal" | "character_literal" | "rune_literal")
    }

    pub fn is_parameter(self) -> bool {
        self.parent().is_some_and(Self::is_parameter_list)
    }

    pub fn is_parameter_list(self) -> bool {
        self.kind().ends_with("parameters") || self.kind() == "parameter_list"
    }

    pub fn is_argument_list(self) -> bool {
        ARGUMENT_LISTS.contains(&self.kind())
    }

    /// The unparsed tokens that a Rust macro is given.
    pub fn is_macro_body(self) -> bool {
        let back = |steps| self.code.node(self.id.saturating_sub(steps));
        self.kind() == "token_tree" && back(1).text() == "!" && back(2).is_name()
    }

    /// A literal with named fields.
    pub fn is_record(self) -> bool {
        self.is_named() && RECORDS.contains(&self.kind())
    }

    /// A literal that lists values.
    pub fn is_sequence(self) -> bool {
        self.is_named()
            && matches!(self.kind(), "array" | "array_expression" | "list" | "set" | "tuple")
    }

    /// The items of a bracketed list. An item is several nodes where a macro holds bare tokens.
    pub fn items(self) -> Vec<Vec<Self>> {
        if self.kind() != "token_tree" {
            return self.named_children().map(|item| vec![item]).collect();
        }
        let tokens: Vec<_> = self.children_and_separators().collect();
        let inner = tokens.get(1..tokens.len().saturating_sub(1)).unwrap_or_default();
        let items = inner.split(|token| token.is_separator());
        items.filter(|item| !item.is_empty()).map(<[_]>::to_vec).collect()
    }

    /// The arguments, if this is a call.
    pub fn arguments(self) -> Option<Self> {
        let opened =
            |child: Self| if child.kind() == "call_suffix" { child.unwrapped() } else { child };
        let list =
            self.children().skip(1).take(5).map(opened).find(|child| child.is_argument_list());
        list.filter(|_| !self.is_definition() && !self.is_argument_list())
    }

    pub fn is_call(self) -> bool {
        self.arguments().is_some()
    }

    /// A call that is a statement of its own, and whose first argument starts with a text for people.
    pub fn is_message(self) -> bool {
        let first = self.arguments().and_then(|list| list.atoms().nth(1));
        self.statement().unwrapped() == self && first.is_some_and(Self::is_prose)
    }

    /// The call that this node is the function of.
    pub fn call_of(self) -> Option<Self> {
        let call = self.parent()?;
        (self.is_named() && self.id < call.arguments()?.id && self.field() != "object")
            .then_some(call)
    }

    /// The receiver and the member of `a.b`, `a::b` or `a->b`.
    pub fn access(self) -> Option<(Self, Self)> {
        let mut children = self.children();
        let (receiver, dot) = (children.next()?, children.next()?);
        if !matches!(dot.text(), "." | "::" | "->" | "?." | "&.") || self.is_argument_list() {
            return None;
        }
        Some((receiver, children.find(|child| child.is_name())?))
    }

    /// As `access`, but looking through a call to its function.
    pub fn target(self) -> Option<(Self, Self)> {
        let function = || self.named_children().next().filter(|_| self.is_call())?.access();
        self.access().or_else(function)
    }

    pub fn is_receiver(self) -> bool {
        self.parent().and_then(Self::access).is_some_and(|(receiver, _)| receiver == self)
    }

    /// The last name of a call's function, of an access, or the name itself.
    pub fn head(self) -> Option<Self> {
        if self.is_name() {
            return Some(self);
        }
        let function = || self.named_children().next().filter(|_| self.is_call())?.head();
        self.target().map(|(_, member)| member).or_else(function)
    }

    /// The first name of `a.b.c`, if the node is nothing but such a path.
    pub fn path_root(self) -> Option<Self> {
        match self.access() {
            Some((receiver, _)) if !self.is_call() => receiver.path_root(),
            _ => (self.is_name() || self.is_self()).then_some(self),
        }
    }

    pub fn is_name(self) -> bool {
        let kind = self.kind();
        let named =
            kind.contains("identifier") || matches!(kind, "alias" | "constant" | "name" | "word");
        self.is_named() && self.is_leaf() && named
    }

    pub fn is_self(self) -> bool {
        matches!(self.text(), "self" | "this" | "cls" | "$this")
    }

    /// A name that labels a member or an argument, and so refers to no variable.
    pub fn is_label(self) -> bool {
        let Some(parent) = self.parent() else { return false };
        let after_dot = || self.id > 0 && matches!(self.code.node(self.id - 1).text(), "." | "::");
        let keys = ["keyword_argument", "element_value_pair"];
        self.is_name()
            && (matches!(self.kind(), "property_identifier" | "field_identifier")
                || (keys.contains(&parent.kind()) && parent.id + 1 == self.id)
                || (parent.kind() == "literal_element"
                    && parent.parent().is_some_and(|element| {
                        element.kind() == "keyed_element" && element.id + 1 == parent.id
                    }))
                || after_dot())
    }

    pub fn is_string(self) -> bool {
        let kind = self.kind();
        self.is_named()
            && (kind.ends_with("string")
                || kind.ends_with("string_literal")
                || matches!(kind, "text_block" | "regex"))
    }

    /// A string written for people, or built from values: no two uses will have the same one.
    pub fn is_prose(self) -> bool {
        self.is_string()
            && (self.unquoted().trim().contains(char::is_whitespace)
                || self.text().len() > 40
                || self.kind() == "regex"
                || self.slot().is_some())
    }

    /// The first place at which a string takes in a value.
    pub fn slot(self) -> Option<Self> {
        self.children().find(|child| child.is_slot())
    }

    pub fn is_slot(self) -> bool {
        matches!(self.kind(), "interpolation" | "template_substitution")
    }

    /// The type that every value has, which is a way to give no type.
    pub fn is_untyped(self) -> bool {
        self.kind().contains("type") && matches!(self.text(), "any" | "interface{}")
    }

    /// The name in a JSX tag.
    pub fn is_tag(self) -> bool {
        self.field() == "name" && self.parent().is_some_and(|tag| tag.kind().starts_with("jsx"))
    }

    pub fn unquoted(self) -> &'t str {
        let quotes = ['"', '\'', '`'];
        self.text().trim_start_matches(char::is_alphabetic).trim_matches(quotes)
    }

    pub fn is_number(self) -> bool {
        self.is_leaf() && self.text().starts_with(|first: char| first.is_ascii_digit())
    }

    /// A string, a number, a truth value or a null.
    pub fn is_literal(self) -> bool {
        let words = ["true", "false", "null", "nil", "none", "undefined"];
        self.is_string()
            || self.is_number()
            || self.is_character()
            || words.iter().any(|word| word.eq_ignore_ascii_case(self.text()))
    }

    /// Names, literals and keywords: the leaves of the subtree, with each string as one.
    pub fn atoms(self) -> impl Iterator<Item = Self> {
        let mut next = self.id;
        self.subtree().filter(move |node| {
            let is_atom = node.id >= next && (node.is_leaf() || node.is_string());
            if is_atom {
                next = node.id + node.size();
            }
            is_atom && !node.is_separator()
        })
    }
}
