//! A fix pastes text, so operators can bind anew: `not $A` makes `not a or b` out of `a or b`.

use std::ops::Range;

use crate::check::syntax::Tree;

/// Whether the code `written` by a fix, and each piece that it `carried` over, still parse as units.
pub(super) fn is_kept(tree: &Tree, written: &Range<usize>, carried: &[String]) -> bool {
    let source = tree.source().as_bytes();
    // A piece of several lines is indented anew, so it is looked for without its spaces.
    let offsets: Vec<_> = written.clone().filter(|&at| !source[at].is_ascii_whitespace()).collect();
    let code: Vec<_> = offsets.iter().map(|&at| source[at]).collect();
    let is_whole = |at: usize, length: usize| {
        length == 0 || !cuts_a_node(tree, offsets[at]..offsets[at + length - 1] + 1)
    };
    is_whole(0, code.len())
        && carried.iter().all(|piece| {
            let piece: Vec<_> = piece.bytes().filter(|byte| !byte.is_ascii_whitespace()).collect();
            memchr::memmem::find_iter(&code, &piece).all(|at| is_whole(at, piece.len()))
        })
}

fn cuts_a_node(tree: &Tree, range: Range<usize>) -> bool {
    let root = tree.root().get_inner_node();
    let Some(holder) = root.descendant_for_byte_range(range.start, range.end) else { return false };
    let is_code =
        |part: Range<usize>| tree.source().get(part).is_none_or(|text| !text.trim().is_empty());
    // A node can take in the line break that follows its code.
    let overhangs = |child: Range<usize>| {
        (child.start < range.start && child.end > range.start)
            || (child.start < range.end && child.end > range.end && is_code(range.end..child.end))
    };
    holder.children(&mut holder.walk()).any(|child| overhangs(child.byte_range()))
}
