//! Edits to files that people also write. Their own text stays byte for byte.

use std::ops::Range;

use crate::check::source::line_break_of;

const BEGIN: &str = "<!-- reflex:begin -->";
const END: &str = "<!-- reflex:end -->";

/// The managed blocks of a file, markers included. `None` if the markers do not pair up.
pub(crate) fn locate(file: &[u8]) -> Option<Vec<Range<usize>>> {
    let (mut blocks, mut open, mut offset) = (Vec::new(), None, mark_bytes(file));
    for line in file[offset..].split_inclusive(|byte| b"\r\n".contains(byte)) {
        if line.trim_ascii() == BEGIN.as_bytes() && open.replace(offset).is_some() {
            return None;
        }
        offset += line.len();
        if line.trim_ascii() == END.as_bytes() {
            let has_second_half = line.ends_with(b"\r") && file.get(offset) == Some(&b'\n');
            blocks.push(open.take()?..offset + usize::from(has_second_half));
        }
    }
    open.is_none().then_some(blocks)
}

pub(super) fn unpaired_markers() -> String {
    format!("Each `{BEGIN}` line needs one `{END}` line after it")
}

/// What people wrote: all but `blocks`.
pub(super) fn outside(file: &[u8], blocks: &[Range<usize>]) -> Vec<u8> {
    let mut rest = file.to_vec();
    for block in blocks.iter().rev() {
        rest.drain(block.clone());
    }
    rest
}

/// `file` with `body` as its one block, in the place of the first of `blocks` or at the end.
pub(super) fn with_block(file: &[u8], blocks: &[Range<usize>], body: &str) -> Vec<u8> {
    let block = format!("{BEGIN}\n{body}{END}\n");
    let Some(first) = blocks.first() else { return with_paragraph(file, &block) };
    let mut result = outside(file, blocks);
    result.splice(first.start..first.start, with_line_breaks_of(file, &block).into_bytes());
    result
}

/// `file`, a blank line, then `paragraph`.
pub(super) fn with_paragraph(file: &[u8], paragraph: &str) -> Vec<u8> {
    let gap = match file {
        [] | [.., b'\n', b'\n'] | [.., b'\r', b'\r'] | [.., b'\n', b'\r', b'\n'] => "",
        [.., b'\n' | b'\r'] => "\n",
        _ => "\n\n",
    };
    [file, with_line_breaks_of(file, &format!("{gap}{paragraph}")).as_bytes()].concat()
}

pub(super) fn with_line_breaks_of(file: &[u8], text: &str) -> String {
    text.replace('\n', line_break_of(file))
}

fn mark_bytes(file: &[u8]) -> usize {
    let mark = "\u{feff}".as_bytes();
    if file.starts_with(mark) { mark.len() } else { 0 }
}
