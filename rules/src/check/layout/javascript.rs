//! The layout of JavaScript and TypeScript.

use memchr::{memchr3, memmem};

use super::scanner::{Scanner, Stops, last_word};

const STOPS: Stops = Stops::at(b"{}()/<\"'`");

/// It decides whether `/` divides or opens a regular expression, and whether `<` opens JSX.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    BeforeValue,
    AfterValue,
    Unknown,
}

pub(super) fn scan(scanner: &mut Scanner, has_jsx: bool) {
    // These end a comment too.
    for mark in ["\u{2028}", "\u{2029}"] {
        scanner.doubt_if(memmem::find(scanner.text, mark.as_bytes()).is_some());
    }
    // Where the code before each open parenthesis ends, and the brace depth of each open `${`.
    let (mut parentheses, mut substitutions) = (Vec::new(), Vec::new());
    // The end of the latest `)` or regular expression, and the place that follows it.
    let mut closed = (0, Place::BeforeValue);
    while let Some(rest) = scanner.seek(&STOPS) {
        let place = || {
            let place = match closed {
                (end, place) if end == scanner.code_end => place,
                _ => place_after(&scanner.text[..scanner.code_end]),
            };
            // A line break can stand for a semicolon.
            let starts_line = scanner.text[scanner.code_end..scanner.at].contains(&b'\n');
            if place == Place::AfterValue && starts_line { Place::Unknown } else { place }
        };
        match rest {
            [b'/', b'/', ..] => scanner.line_comment(),
            [b'/', b'*', ..] => scanner.block_comment(false),
            [b'/', ..] if place() == Place::BeforeValue => {
                regular_expression(scanner);
                closed = (scanner.at, Place::AfterValue);
            }
            [b'/', ..] => {
                scanner.doubt_if(place() == Place::Unknown);
                scanner.code(1);
            }
            [b'<', b'<', ..] => scanner.code(2),
            [b'<', after @ ..] => {
                let may_open_tag = match place() {
                    Place::BeforeValue => true,
                    Place::AfterValue => false,
                    Place::Unknown => !after.starts_with(b" "),
                };
                scanner.doubt_if((has_jsx && may_open_tag) || after.starts_with(b"!--"));
                scanner.code(1);
            }
            [b'(', ..] => {
                parentheses.push(scanner.code_end);
                scanner.code(1);
            }
            [b')', ..] => {
                scanner.doubt_if(parentheses.is_empty());
                scanner.code(1);
                closed = match last_word(&scanner.text[..parentheses.pop().unwrap_or(0)]) {
                    b"if" | b"while" | b"for" | b"await" | b"with" => (scanner.at, Place::Unknown),
                    _ => (scanner.at, Place::AfterValue),
                };
            }
            [b'{', ..] => scanner.open_brace(),
            [b'}', ..] if substitutions.pop_if(|at| *at == scanner.brace_depth()).is_none() => {
                scanner.close_brace();
            }
            [b'}' | b'`', ..] => {
                if template_text(scanner) {
                    substitutions.push(scanner.brace_depth());
                }
            }
            _ => scanner.string(&rest[..1], false),
        }
    }
    scanner.doubt_if(!parentheses.is_empty() || !substitutions.is_empty());
}

fn place_after(code: &[u8]) -> Place {
    match code {
        [.., b'!'] => {
            // TypeScript's `a!` is a value.
            let operand = code.iter().rposition(|byte| !b"! \t\n".contains(byte));
            match place_after(&code[..operand.map_or(0, |at| at + 1)]) {
                Place::BeforeValue => Place::BeforeValue,
                _ => Place::Unknown,
            }
        }
        [] | [.., b'=', b'>'] | [.., b'.', b'.', b'.'] => Place::BeforeValue,
        [.., b']' | b'"' | b'\'' | b'`'] => Place::AfterValue,
        [.., b'+', b'+'] | [.., b'-', b'-'] => Place::Unknown,
        [.., last] if b"([{,;:?=<+-*%&|^~".contains(last) => Place::BeforeValue,
        _ => {
            let word = last_word(code);
            let is_member = matches!(code[..code.len() - word.len()], [.., b'.' | b'#' | 0x80..]);
            match word {
                b"return" | b"typeof" | b"case" | b"do" | b"else" | b"in" | b"instanceof"
                | b"new" | b"delete" | b"throw" | b"default" | b"extends" => {
                    if is_member {
                        Place::Unknown
                    } else {
                        Place::BeforeValue
                    }
                }
                b"" | b"of" | b"yield" | b"await" | b"void" => Place::Unknown,
                _ => Place::AfterValue,
            }
        }
    }
}

fn regular_expression(scanner: &mut Scanner) {
    let (mut at, mut in_class) = (scanner.at + 1, false);
    let end = loop {
        match scanner.text.get(at) {
            None | Some(b'\n') => break scanner.unclosed(at.min(scanner.text.len())),
            Some(b'/') if !in_class => break at + 1,
            Some(b'\\') => at += 1,
            Some(b'[') => in_class = true,
            Some(b']') => in_class = false,
            Some(_) => {}
        }
        at += 1;
    };
    scanner.literal(end);
}

/// Passes over one run of a template's text, and returns whether a substitution follows.
fn template_text(scanner: &mut Scanner) -> bool {
    let mut at = scanner.at + 1;
    let (end, continues) = loop {
        let Some(gap) = scanner.text.get(at..).and_then(|rest| memchr3(b'`', b'$', b'\\', rest))
        else {
            break (scanner.unclosed(scanner.text.len()), false);
        };
        at += gap;
        match scanner.text[at..] {
            [b'`', ..] => break (at + 1, false),
            [b'$', b'{', ..] => break (at + 2, true),
            [b'$', ..] => at += 1,
            _ => at += 2,
        }
    };
    scanner.literal(end);
    continues
}
