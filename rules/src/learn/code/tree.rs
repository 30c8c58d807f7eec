//! A parsed file, laid out so that subtrees compare in constant time.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::{Range, RangeInclusive};

use ast_grep_language::SupportLang;

use super::imports::{self, Import};
use super::names::Names;
use crate::check::source::Source;
use crate::check::syntax::{self, Tree};

/// Deeper syntax is compared as text, which bounds every recursion over the tree.
const MAX_DEPTH: usize = 200;

struct Entry {
    kind: Box<str>,
    field: Option<Box<str>>,
    named: bool,
    range: Range<usize>,
    lines: RangeInclusive<u32>,
    parent: Option<usize>,
    /// Entries are in preorder, so a subtree is the entries from its root up to `end`.
    end: usize,
    hash: u64,
    /// Whether its parts lie too deep to be entered.
    is_cut: bool,
}

pub struct Comment {
    pub range: Range<usize>,
    pub line: u32,
    pub kind: String,
}

pub struct Code {
    pub language: SupportLang,
    pub parsed: Tree,
    pub comments: Vec<Comment>,
    text: String,
    entries: Vec<Entry>,
    names: OnceCell<Names>,
    imports: OnceCell<Vec<Import>>,
    hashes: OnceCell<HashSet<u64>>,
}

impl Code {
    pub fn parse(saved: &str, language: SupportLang) -> Self {
        let text = Source::new(saved).text.into_owned();
        Self::of(Tree::new(&text, language), text, language)
    }

    /// The same Rust code, with each macro read as a call, an array or a block, by its brackets.
    pub fn with_macros_opened(&self) -> Self {
        let mut opened = self.text.clone();
        for list in self.root().subtree().filter(|node| node.is_macro_body()) {
            let sign = self.node(list.id - 1);
            let first = sign.previous().filter(|_| !list.text().starts_with('(')).unwrap_or(sign);
            let range = first.range().start..sign.range().end;
            opened.replace_range(range.clone(), &" ".repeat(range.len()));
        }
        Self::of(Tree::new(&opened, self.language), self.text.clone(), self.language)
    }

    fn of(parsed: Tree, text: String, language: SupportLang) -> Self {
        let (mut entries, mut comments) = (Vec::<Entry>::new(), Vec::new());
        let mut cursor = parsed.root().get_inner_node().walk();
        let mut open: Vec<usize> = Vec::new();
        'walk: loop {
            let node = cursor.node();
            let (range, line) = (node.byte_range(), node.start_position().row as u32 + 1);
            if node.kind().ends_with("comment") {
                comments.push(Comment { range, line, kind: node.kind().to_owned() });
            } else if open.is_empty() || !(range.is_empty() || node.kind() == "line_continuation") {
                let end = node.end_position();
                entries.push(Entry {
                    kind: node.kind().into(),
                    field: cursor.field_name().map(Into::into),
                    named: node.is_named(),
                    range,
                    lines: line..=(end.row as u32 + u32::from(end.column > 0)).max(line),
                    parent: open.last().copied(),
                    end: entries.len() + 1,
                    hash: 0,
                    is_cut: open.len() >= MAX_DEPTH,
                });
                if open.len() < MAX_DEPTH && cursor.goto_first_child() {
                    open.push(entries.len() - 1);
                    continue;
                }
            }
            while !cursor.goto_next_sibling() {
                let Some(finished) = open.pop() else { break 'walk };
                entries[finished].end = entries.len();
                cursor.goto_parent();
            }
        }
        drop(cursor);
        let (names, imports, hashes) = Default::default();
        let mut code = Self { language, text, parsed, comments, entries, names, imports, hashes };
        for id in (0..code.entries.len()).rev() {
            code.entries[id].hash = code.node(id).fresh_hash();
        }
        code
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn root(&self) -> Node<'_> {
        self.node(0)
    }

    pub fn node(&self, id: usize) -> Node<'_> {
        Node { code: self, id }
    }

    /// The outermost node, other than a block, that spans exactly `range`.
    pub fn node_at(&self, range: &Range<usize>) -> Option<Node<'_>> {
        let first = self.entries.partition_point(|entry| entry.range.start < range.start);
        let nodes = (first..self.entries.len()).map(|id| self.node(id));
        nodes
            .take_while(|node| node.range().start == range.start)
            .find(|node| node.range() == *range && !node.is_block())
    }

    pub fn imports(&self) -> &[Import] {
        self.imports.get_or_init(|| imports::read(self))
    }

    pub(super) fn names(&self) -> &Names {
        self.names.get_or_init(|| Names::of(self))
    }

    /// Whether the same code as `node`, which may be of another file, stands anywhere in this one.
    pub fn holds(&self, node: Node) -> bool {
        let all = || self.entries.iter().map(|entry| entry.hash).collect();
        self.hashes.get_or_init(all).contains(&node.hash())
    }
}

#[derive(Clone, Copy)]
pub struct Node<'t> {
    pub code: &'t Code,
    pub id: usize,
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.code, other.code) && self.id == other.id
    }
}

impl<'t> Node<'t> {
    fn entry(self) -> &'t Entry {
        &self.code.entries[self.id]
    }

    /// The same node in ast-grep's tree.
    pub fn parsed(self) -> Option<syntax::Node<'t>> {
        let root = self.code.parsed.root().get_inner_node();
        let innermost = root.descendant_for_byte_range(self.range().start, self.range().end)?;
        let mut lineage = std::iter::successors(Some(innermost), |inner| inner.parent());
        lineage.find(|inner| inner.kind() == self.kind()).map(|own| self.code.parsed.adopt(own))
    }

    pub fn kind(self) -> &'t str {
        &self.entry().kind
    }

    /// The field of its parent that holds this node, or nothing.
    pub fn field(self) -> &'t str {
        self.entry().field.as_deref().unwrap_or_default()
    }

    pub fn is_named(self) -> bool {
        self.entry().named
    }

    pub fn range(self) -> Range<usize> {
        self.entry().range.clone()
    }

    pub fn lines(self) -> RangeInclusive<u32> {
        self.entry().lines.clone()
    }

    pub fn text(self) -> &'t str {
        &self.code.text()[self.range()]
    }

    /// Equal for code that differs only in layout, comments, separators or kind of quote.
    pub fn hash(self) -> u64 {
        self.entry().hash
    }

    /// The number of nodes in the subtree.
    pub fn size(self) -> usize {
        self.entry().end - self.id
    }

    pub fn is_cut(self) -> bool {
        self.entry().is_cut
    }

    pub fn is_leaf(self) -> bool {
        self.size() == 1
    }

    pub fn parent(self) -> Option<Self> {
        self.entry().parent.map(|id| self.code.node(id))
    }

    /// The sibling before this one.
    pub fn previous(self) -> Option<Self> {
        let last = self.code.node(self.id.checked_sub(1)?);
        last.lineage().find(|node| node.parent() == self.parent())
    }

    /// This node, then its ancestors.
    pub fn lineage(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |node| node.parent())
    }

    /// This node and its descendants, in preorder.
    pub fn subtree(self) -> impl DoubleEndedIterator<Item = Self> + Clone {
        (self.id..self.entry().end).map(move |id| self.code.node(id))
    }

    pub fn contains(self, other: Self) -> bool {
        std::ptr::eq(self.code, other.code) && (self.id..self.entry().end).contains(&other.id)
    }

    /// Whether the same code as `other`, which may be of another file, stands in this subtree.
    pub fn holds(self, other: Node) -> bool {
        self.subtree().any(|node| node.hash() == other.hash())
    }

    pub fn children_and_separators(self) -> impl Iterator<Item = Self> + Clone {
        let within = move |id| (id < self.entry().end).then(|| self.code.node(id));
        std::iter::successors(within(self.id + 1), move |child| within(child.entry().end))
    }

    pub fn children(self) -> impl Iterator<Item = Self> + Clone {
        self.children_and_separators().filter(|child| !child.is_separator())
    }

    pub fn named_children(self) -> impl Iterator<Item = Self> + Clone {
        self.children().filter(|child| child.is_named())
    }

    pub fn child(self, field: &str) -> Option<Self> {
        self.children().find(|child| child.field() == field)
    }

    pub fn is_separator(self) -> bool {
        !self.is_named() && matches!(self.text().trim(), "," | ";" | "")
    }

    /// The node that this one merely wraps, as a statement wraps its expression.
    pub fn unwrapped(self) -> Self {
        let mut children = self.children();
        match (children.next(), children.next()) {
            (Some(only), None) if only.is_named() && !self.is_string() => only.unwrapped(),
            _ => self,
        }
    }

    fn fresh_hash(self) -> u64 {
        let mut hasher = DefaultHasher::new();
        if self.is_string() {
            self.text().replace('\'', "\"").hash(&mut hasher);
        } else if self.is_leaf() {
            self.text().hash(&mut hasher);
        } else {
            let mut children = self.children();
            if let (Some(only), None) = (children.next(), children.next()) {
                return only.hash();
            }
            self.children().for_each(|child| child.hash().hash(&mut hasher));
        }
        hasher.finish()
    }
}
