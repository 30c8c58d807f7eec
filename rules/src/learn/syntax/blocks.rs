//! The part of a template that stands for the statements of a body.

use super::template::Template;
use crate::learn::code::Node;
use crate::learn::diff::{percent_shared, vocabulary};

impl<'t> Template<'_, 't> {
    pub(super) fn block(&mut self, block: Node<'t>) {
        let statements = block.statements();
        if statements.is_empty() {
            return;
        }
        if self.outlives(block) {
            return self.hole(&statements, true);
        }
        let rewrite = self.rewrite;
        let is_kept = |node: &Node| rewrite.keeps(node.unwrapped());
        for run in statements.chunk_by(|a, b| is_kept(a) && is_kept(b)) {
            if is_kept(&run[0]) {
                self.hole(run, true);
            } else {
                self.expand(run[0]);
            }
        }
    }

    /// Whether the block is still there, perhaps with small changes, under a new heading.
    fn outlives(&self, block: Node<'t>) -> bool {
        let root = self.rewrite.root();
        if matches!(self.rewrite.after[..], [new] if new.kind() == root.kind())
            && self.rewrite.edit.is_of_statements()
            && !root.is_definition()
        {
            // Only its messages were reworded.
            let calls = |own: Node<'t>| {
                own.statements()
                    .iter()
                    .map(|one| one.unwrapped().head().map(Node::text))
                    .collect::<Option<Vec<_>>>()
            };
            let counterpart =
                self.rewrite.after[0].child(block.field()).filter(|new| new.is_block());
            return self.rewrite.keeps(block)
                || calls(block).is_some_and(|old| Some(old) == counterpart.and_then(calls));
        }
        let words = vocabulary(block);
        let is_alike =
            |other: Node| other.is_block() && percent_shared(&words, &vocabulary(other)) >= 60;
        let of_definition = block.parent().is_some_and(Node::is_definition)
            && self
                .rewrite
                .after
                .iter()
                .any(|new| new.has_block() || new.is_function() || new.text().contains('{'));
        let counterpart = self.rewrite.after.first().and_then(|new| new.unwrapped().child("body"));
        let is_loop_body = self.rewrite.root().child("body") == Some(block)
            && counterpart.is_some_and(|new| {
                new.statements().len() == block.statements().len()
                    && percent_shared(&words, &vocabulary(new)) >= 30
            });
        of_definition
            || is_loop_body
            || self.rewrite.after.iter().any(|after| after.subtree().any(is_alike))
    }
}
