//! The steps that each language's scan is made of.

use memchr::{memchr, memchr2, memchr3, memmem};

use super::{Body, Layout};

/// The bytes at which a scan stops.
pub(super) struct Stops([bool; 256]);

impl Stops {
    pub const fn at(mut bytes: &[u8]) -> Self {
        let mut stops = [false; 256];
        while let [first, rest @ ..] = bytes {
            stops[*first as usize] = true;
            bytes = rest;
        }
        Self(stops)
    }
}

pub(super) struct Scanner<'a> {
    pub text: &'a [u8],
    pub at: usize,
    /// The end of the last token that is no comment.
    pub code_end: usize,
    pub layout: Layout,
    open_braces: Vec<usize>,
    is_certain: bool,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        // Grammars differ on whether these end a comment.
        let is_certain = memchr2(b'\r', 0, text).is_none();
        let (layout, open_braces) = (Layout::default(), Vec::new());
        let mut scanner = Self { text, at: 0, code_end: 0, layout, open_braces, is_certain };
        if text.starts_with(b"#!/") {
            scanner.line_comment();
        }
        scanner
    }

    pub fn finish(mut self) -> Layout {
        if !self.open_braces.is_empty() {
            return Layout::default();
        }
        if !self.is_certain {
            self.layout.prose.clear();
        }
        self.layout
    }

    /// Notes that a parser might see other strings and comments than this scan does.
    pub fn doubt_if(&mut self, doubtful: bool) {
        self.is_certain &= !doubtful;
    }

    /// Passes over plain code, and returns the text from the next stop on.
    pub fn seek(&mut self, stops: &Stops) -> Option<&'a [u8]> {
        let rest = &self.text[self.at..];
        let (gap, rest) = rest.split_at(rest.iter().position(|&byte| stops.0[usize::from(byte)])?);
        let code = gap.trim_ascii_end();
        if !code.is_empty() {
            self.code_end = self.at + code.len();
        }
        self.at += gap.len();
        Some(rest)
    }

    pub fn code(&mut self, length: usize) {
        self.at += length;
        self.code_end = self.at;
    }

    /// Passes over a literal that ends at `end`.
    pub fn literal(&mut self, end: usize) {
        self.comment(end);
        self.code_end = end;
    }

    fn comment(&mut self, end: usize) {
        self.layout.prose.push(self.at..end);
        self.at = end;
    }

    pub fn line_comment(&mut self) {
        let rest = &self.text[self.at..];
        self.comment(self.at + memchr(b'\n', rest).unwrap_or(rest.len()));
    }

    pub fn block_comment(&mut self, nests: bool) {
        let (mut end, mut depth) = (self.at + 2, 1);
        while depth > 0 {
            let Some(gap) = memchr2(b'*', b'/', &self.text[end..]) else {
                end = self.unclosed(self.text.len());
                break;
            };
            match &self.text[end + gap..] {
                [b'*', b'/', ..] => (end, depth) = (end + gap + 2, depth - 1),
                [b'/', b'*', ..] if nests => (end, depth) = (end + gap + 2, depth + 1),
                _ => end += gap + 1,
            }
        }
        self.comment(end);
    }

    /// The end of the string with escapes that opens here with `quote`.
    pub fn end_of_string(&mut self, quote: &[u8], spans_lines: bool) -> usize {
        let breaker = if spans_lines { quote[0] } else { b'\n' };
        let mut at = self.at + quote.len();
        while let Some(gap) = self.text.get(at..).and_then(|s| memchr3(quote[0], b'\\', breaker, s))
        {
            at += gap;
            match self.text[at] {
                b'\\' => at += 2,
                b'\n' => return self.unclosed(at),
                _ if self.text[at..].starts_with(quote) => return at + quote.len(),
                _ => at += 1,
            }
        }
        self.unclosed(self.text.len())
    }

    pub fn string(&mut self, quote: &[u8], spans_lines: bool) {
        let end = self.end_of_string(quote, spans_lines);
        self.literal(end);
    }

    /// Passes over a string that has no escapes.
    pub fn raw_string(&mut self, closer: &[u8]) {
        let end = match memmem::find(&self.text[self.at + 1..], closer) {
            Some(length) => self.at + 1 + length + closer.len(),
            None => self.unclosed(self.text.len()),
        };
        self.literal(end);
    }

    /// Takes a string or comment that nothing closes to stop at `end`.
    pub fn unclosed(&mut self, end: usize) -> usize {
        self.doubt_if(true);
        end
    }

    pub fn brace_depth(&self) -> usize {
        self.open_braces.len()
    }

    pub fn open_brace(&mut self) {
        // In `if a {} {}`, the parser could take `a {}` for a struct.
        self.layout.bodies.pop_if(|last| last.range.end == self.code_end);
        self.open_braces.push(self.at);
        self.code(1);
    }

    pub fn close_brace(&mut self) {
        self.code(1);
        match self.open_braces.pop() {
            Some(start) => {
                self.layout.bodies.push(Body { range: start..self.at, comments_end: self.at });
            }
            None => self.doubt_if(true),
        }
    }
}

/// The name or number with which `code` ends.
pub(super) fn last_word(code: &[u8]) -> &[u8] {
    let in_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"_$".contains(byte);
    code.rsplit(|byte| !in_word(byte)).next().unwrap_or_default()
}
