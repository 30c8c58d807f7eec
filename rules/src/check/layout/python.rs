//! The layout of Python.

use super::Body;
use super::scanner::{Scanner, Stops, last_word};

const STOPS: Stops = Stops::at(b"()[]{}#\\\n\"'`");

pub(super) fn scan(scanner: &mut Scanner) {
    // The indentation and start of each open block.
    let mut blocks = Vec::new();
    let mut brackets = 0usize;
    while let Some(rest) = scanner.seek(&STOPS) {
        match rest {
            [b'#', ..] => scanner.line_comment(),
            [b'\\', b'\n', ..] => scanner.at += 2,
            [b'\n', ..] if brackets > 0 => scanner.at += 1,
            [b'\n', line @ ..] => start_line(scanner, line, &mut blocks),
            [b'(' | b'[' | b'{', ..] => {
                brackets += 1;
                scanner.code(1);
            }
            [b')' | b']' | b'}', ..] if brackets > 0 => {
                brackets -= 1;
                scanner.code(1);
            }
            [b'"', b'"', b'"', ..] | [b'\'', b'\'', b'\'', ..] => string(scanner, &rest[..3]),
            [b'"' | b'\'', ..] => string(scanner, &rest[..1]),
            _ => {
                scanner.doubt_if(true);
                scanner.code(1);
            }
        }
    }
    scanner.doubt_if(brackets > 0);
}

fn start_line(scanner: &mut Scanner, line: &[u8], blocks: &mut Vec<(usize, usize)>) {
    let indent = line.iter().take_while(|byte| b" \t".contains(byte)).count();
    let comments_end = scanner.at;
    scanner.at += 1 + indent;
    if matches!(line.get(indent), Some(b'\n' | b'#')) {
        return;
    }
    while let Some((_, start)) = blocks.pop_if(|(inner, _)| *inner > indent) {
        // A `match` statement cannot do without its cases.
        if !scanner.text[start..].starts_with(b"case") {
            scanner.layout.bodies.push(Body { range: start..scanner.code_end, comments_end });
        }
    }
    if indent > blocks.last().map_or(0, |(outer, _)| *outer) {
        blocks.push((indent, scanner.at));
    }
}

fn string(scanner: &mut Scanner, quote: &[u8]) {
    let prefix = last_word(&scanner.text[..scanner.at]);
    let end = scanner.end_of_string(quote, quote.len() > 1);
    if prefix.iter().any(|letter| b"fFtT".contains(letter)) {
        let content = scanner.text.get(scanner.at + quote.len()..end).unwrap_or_default();
        scanner.doubt_if(!closes_its_fields(content));
        scanner.code(end - scanner.at);
    } else {
        scanner.literal(end);
    }
}

/// A field of an f-string may reuse its quote, and then the string goes on past `content`.
fn closes_its_fields(mut content: &[u8]) -> bool {
    let mut depth = 0usize;
    loop {
        content = match (depth, content) {
            (_, []) => return depth == 0,
            (0, [b'{', b'{', rest @ ..]) => rest,
            (_, [b'{', rest @ ..]) => {
                depth += 1;
                rest
            }
            (1.., [b'}', rest @ ..]) => {
                depth -= 1;
                rest
            }
            (1.., [quote @ (b'"' | b'\''), rest @ ..]) => {
                match rest.iter().position(|byte| byte == quote || b"{}\\".contains(byte)) {
                    Some(end) if rest[end] == *quote => &rest[end + 1..],
                    _ => return false,
                }
            }
            (1.., [b'#', ..]) => return false,
            (_, [_, rest @ ..]) => rest,
        }
    }
}
