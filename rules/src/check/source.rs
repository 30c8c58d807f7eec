//! A file's text as checks see it: no byte-order mark, and `\n` for every line break.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::Range;

pub(crate) struct Source<'a> {
    pub text: Cow<'a, str>,
    mark_bytes: usize,
    /// The offset in `text` of each line break that lost its `\r`.
    shortened: Vec<usize>,
    line_breaks: OnceCell<Vec<usize>>,
}

impl<'a> Source<'a> {
    pub fn new(saved: &'a str) -> Self {
        let text = saved.strip_prefix('\u{feff}').unwrap_or(saved);
        let returns = memchr::memmem::find_iter(text.as_bytes(), "\r\n");
        let shortened: Vec<_> = returns.enumerate().map(|(earlier, at)| at - earlier).collect();
        Self {
            mark_bytes: saved.len() - text.len(),
            text: if line_break_of(text.as_bytes()) == "\r" {
                text.replace('\r', "\n").into()
            } else if shortened.is_empty() {
                text.into()
            } else {
                text.replace("\r\n", "\n").into()
            },
            shortened,
            line_breaks: OnceCell::new(),
        }
    }

    /// Where `range` lies in the file as it was saved.
    pub fn saved_range(&self, range: &Range<usize>) -> Range<usize> {
        let saved = |at| at + self.mark_bytes + self.shortened.partition_point(|&cut| cut < at);
        saved(range.start)..saved(range.end)
    }

    /// The line of an offset, counted from 1.
    pub fn line_at(&self, offset: usize) -> u32 {
        let breaks = (self.line_breaks)
            .get_or_init(|| memchr::memchr_iter(b'\n', self.text.as_bytes()).collect());
        breaks.partition_point(|&at| at < offset) as u32 + 1
    }
}

/// What ends the first line of `file`. A lone `\r` does only in a file that has no `\n`.
pub(crate) fn line_break_of(file: &[u8]) -> &'static str {
    match memchr::memchr(b'\n', file) {
        Some(at) if file[..at].ends_with(b"\r") => "\r\n",
        None if file.contains(&b'\r') => "\r",
        _ => "\n",
    }
}

/// FNV-1a, which stays the same from one release to the next.
pub(crate) fn hash_without_spaces(text: &[u8]) -> u64 {
    let bytes = text.iter().filter(|byte| !byte.is_ascii_whitespace());
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, &byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    })
}
