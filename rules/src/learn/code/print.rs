//! Writes nodes back as text, for patterns, statements and examples.

use std::ops::Range;

use super::Node;

/// Prints sibling `nodes` without comments, on one line but for statements. Where `replace`
/// gives a text for a node, that stands for its subtree; an empty one also drops its separator.
pub fn print<'t>(nodes: &[Node<'t>], replace: &dyn Fn(Node<'t>) -> Option<String>) -> String {
    let Some(&first) = nodes.first() else { return String::new() };
    let mut printer =
        Printer { text: String::new(), end: 0, margin: indentation(first).len(), replace };
    for &node in nodes {
        printer.node(node);
    }
    printer.text
}

struct Printer<'a, 't> {
    text: String,
    /// Where the last thing printed ends in the source.
    end: usize,
    margin: usize,
    replace: &'a dyn Fn(Node<'t>) -> Option<String>,
}

impl<'t> Printer<'_, 't> {
    fn node(&mut self, node: Node<'t>) {
        match (self.replace)(node) {
            Some(text) if text.is_empty() => {
                self.text.truncate(self.text.trim_end_matches(',').len());
                self.end = node.range().end;
            }
            Some(text) => self.token(node, &text),
            None if node.is_leaf() || node.is_string() => self.token(node, node.text().trim()),
            None => node.children_and_separators().for_each(|child| self.node(child)),
        }
    }

    fn token(&mut self, node: Node<'t>, text: &str) {
        let source = node.code.text();
        let ends_statement = || {
            node.parent().is_some_and(|parent| {
                parent.range().end == node.range().end && parent.field() != "initializer"
            })
        };
        // JavaScript's semicolons are optional, and a pattern that has one would require it.
        if text.is_empty() || (text == ";" && node.code.is_script() && ends_statement()) {
            return;
        }
        let gap = source.get(self.end..node.range().start).unwrap_or_default();
        let closes = matches!(text, ")" | "]" | "}");
        let is_tuple = || node.parent().is_some_and(|parent| parent.kind().contains("tuple"));
        if closes && self.text.ends_with(',') && !is_tuple() {
            self.text.pop();
        }
        if self.text.is_empty() || gap.is_empty() {
        } else if !gap.contains('\n') {
            self.text.push(' ');
        } else if starts_line(node) {
            self.text.push('\n');
            self.text.push_str(indentation(node).get(self.margin..).unwrap_or_default());
        } else if !self.text.ends_with(['(', '[']) && !text.starts_with([')', ']', '.']) {
            self.text.push(' ');
        }
        self.text.push_str(text);
        self.end = node.range().end;
    }
}

fn starts_line(token: Node) -> bool {
    let mut started = token.lineage().take_while(|node| node.range().start == token.range().start);
    let is_branch = |node: Node| {
        matches!(node.field(), "alternative" | "definition") || node.kind().ends_with("case")
    };
    let is_handler = |node: Node| matches!(node.kind(), "except_clause" | "finally_clause");
    token.parent().is_some_and(Node::is_block)
        || started.any(|node| node.is_statement() || is_branch(node) || is_handler(node))
}

fn indentation(node: Node<'_>) -> &str {
    // Looking back a bounded way keeps minified files linear.
    let (text, start) = (node.code.text(), node.range().start);
    let from = text.floor_char_boundary(start.saturating_sub(400));
    let line = text[from..start].rsplit('\n').next().unwrap_or_default();
    &line[..line.len() - line.trim_start().len()]
}

/// Ever larger excerpts that hold the sibling `nodes`: themselves, then each ancestor without its
/// other statements.
pub fn excerpts(nodes: Vec<Node<'_>>) -> impl Iterator<Item = String> {
    let (first, last) = (nodes[0], nodes[nodes.len() - 1]);
    let own = first.range().start..last.range().end;
    let text = first.code.text();
    let frames = first.lineage().filter(|frame| !frame.is_block());
    frames.map(move |frame| {
        let is_spare = |node: &Node| {
            let range = node.range();
            node.is_named() && (range.end <= own.start || range.start >= own.end)
        };
        let blocks =
            first.lineage().take_while(|&node| frame.contains(node)).filter(|n| n.is_block());
        let mut cuts: Vec<Range<usize>> = Vec::new();
        for block in blocks {
            let mut end = text[..block.range().start].trim_end().len();
            for child in block.children() {
                let from = if child.range().start < end { child.range().start } else { end };
                cuts.extend(is_spare(&child).then(|| from..child.range().end));
                end = child.range().end;
            }
        }
        cuts.sort_by_key(|range| range.start);
        let (mut excerpt, mut at) = (String::new(), frame.range().start);
        for range in cuts {
            excerpt.push_str(text.get(at..range.start).unwrap_or_default());
            at = at.max(range.end);
        }
        excerpt.push_str(text.get(at..frame.range().end.max(own.end)).unwrap_or_default());
        excerpt.replace(&format!("\n{}", indentation(frame)), "\n")
    })
}
