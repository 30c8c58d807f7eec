//! The layout of Go, Java and Rust.

use ast_grep_language::SupportLang::{self, Go, Java, Rust};
use memchr::memmem;

use super::scanner::{Scanner, Stops, last_word};

const STOPS: Stops = Stops::at(b"{}/\"'`");

pub(super) fn scan(scanner: &mut Scanner, language: SupportLang) {
    // It puts code into a string template.
    scanner.doubt_if(language == Java && memmem::find(scanner.text, br"\{").is_some());
    while let Some(rest) = scanner.seek(&STOPS) {
        match (language, rest) {
            (_, [b'{', ..]) => scanner.open_brace(),
            (_, [b'}', ..]) => scanner.close_brace(),
            (_, [b'/', b'/', ..]) => scanner.line_comment(),
            (_, [b'/', b'*', ..]) => scanner.block_comment(language == Rust),
            (Go, [b'`', ..]) => scanner.raw_string(b"`"),
            (Java, [b'"', b'"', b'"', ..]) => scanner.string(&rest[..3], true),
            (Rust, [b'"', ..]) => rust_string(scanner),
            (Rust, [b'\'', after @ ..]) if is_lifetime(after) => scanner.code(1),
            (_, [b'"' | b'\'', ..]) => scanner.string(&rest[..1], false),
            _ => scanner.code(1),
        }
    }
}

fn rust_string(scanner: &mut Scanner) {
    let before = &scanner.text[..scanner.at];
    let hashes = before.iter().rev().take_while(|&&byte| byte == b'#').count();
    let (before, hashes) = before.split_at(before.len() - hashes);
    match last_word(before) {
        b"r" | b"br" | b"cr" => scanner.raw_string(&[b"\"", hashes].concat()),
        _ => scanner.string(b"\"", true),
    }
}

/// A character's quote is followed by an escape, or by one character and a second quote.
fn is_lifetime(after_quote: &[u8]) -> bool {
    after_quote.first().is_some_and(|&first| {
        let width = first.leading_ones().max(1) as usize;
        first != b'\\' && after_quote.get(width) != Some(&b'\'')
    })
}
