//! Parses a file without the bodies in which no check can match. The bodies are found by their
//! brackets or indentation and overwritten with spaces, so every other node keeps its place.

use std::ops::Range;
use std::sync::OnceLock;

use ast_grep_core::tree_sitter::StrDoc;
use ast_grep_language::SupportLang;
use regex::bytes::{Regex, RegexBuilder};

use super::syntax::Tree;

/// A smaller file is parsed in about the time that it takes to set up the search for its bodies.
const MIN_FILE_BYTES: usize = 1024;
const MIN_BODY_BYTES: usize = 24;

/// The tree of `text`, in which each body that is not `needed` is empty. Nodes still give their
/// full text. `None` if that saves nothing, or if the parser does not confirm the outline.
pub(super) fn parse(
    text: &str,
    language: SupportLang,
    needed: impl Fn(&Range<usize>) -> bool,
) -> Option<Tree> {
    let tokens = (text.len() >= MIN_FILE_BYTES).then(|| tokens(language))??;
    let mut holes: Vec<Range<usize>> = Vec::new();
    let mut consider = |body: Range<usize>, comments_end: usize| {
        if body.len() >= MIN_BODY_BYTES && !needed(&(body.start..comments_end)) {
            holes.truncate(holes.partition_point(|hole| hole.start < body.start));
            holes.push(body);
        }
    };
    let [opener, closer] = if language == SupportLang::Python {
        indented_bodies(text.as_bytes(), tokens, consider);
        *b"()"
    } else {
        braced_bodies(text.as_bytes(), tokens)?
            .into_iter()
            .for_each(|b| consider(b.clone(), b.end));
        *b"{}"
    };
    holes.first()?;

    let mut outline = text.as_bytes().to_vec();
    for hole in &holes {
        let body = &mut outline[hole.clone()];
        body.iter_mut().for_each(|byte| *byte = if *byte == b'\n' { b'\n' } else { b' ' });
        (outline[hole.start], outline[hole.end - 1]) = (opener, closer);
    }
    let mut parsed = StrDoc::new(str::from_utf8(&outline).ok()?, language);
    let root = parsed.tree.root_node();
    let opens_with_a_token = |hole: &Range<usize>| {
        let node = root.descendant_for_byte_range(hole.start, hole.start + 1);
        node.is_some_and(|node| !node.is_named())
    };
    if root.has_error() || !holes.iter().all(opens_with_a_token) {
        return None;
    }
    text.clone_into(&mut parsed.src);
    Some(Tree::doc(parsed))
}

/// Each `{…}`, inner ones first. `None` if the braces do not pair up.
fn braced_bodies(text: &[u8], tokens: &Regex) -> Option<Vec<Range<usize>>> {
    let (mut open, mut bodies) = (Vec::new(), Vec::new());
    let (mut previous_end, mut follows_body) = (0, false);
    for token in tokens.find_iter(text) {
        follows_body &= text[previous_end..token.start()].trim_ascii().is_empty();
        previous_end = token.end();
        match token.as_bytes() {
            b"{" => {
                // In `if a {} {}`, the parser could take `a {}` for a struct.
                if std::mem::take(&mut follows_body) {
                    bodies.pop();
                }
                open.push(token.start());
            }
            b"}" => {
                bodies.push(open.pop()?..token.end());
                follows_body = true;
            }
            _ => {}
        }
    }
    open.is_empty().then_some(bodies)
}

/// Each indented block from its first token to its last, inner ones first, with the end of the
/// comments after it, which may belong to it.
fn indented_bodies(text: &[u8], tokens: &Regex, mut found: impl FnMut(Range<usize>, usize)) {
    let mut open: Vec<(usize, usize)> = Vec::new();
    let (mut previous_end, mut code_end, mut brackets) = (0, 0, 0usize);
    for token in tokens.find_iter(text) {
        let gap = text[previous_end..token.start()].trim_ascii_end();
        if !gap.is_empty() {
            code_end = previous_end + gap.len();
        }
        previous_end = token.end();
        match token.as_bytes()[0] {
            b'#' | b'\\' => continue,
            b'\n' if brackets > 0 || matches!(text.get(token.end()), Some(b'\n' | b'#')) => {
                continue;
            }
            b'\n' => {
                let indent = token.len() - 1;
                while let Some((_, start)) = open.pop_if(|(inner, _)| *inner > indent) {
                    // A `match` statement cannot do without its cases.
                    if !text[start..].starts_with(b"case") {
                        found(start..code_end, token.start());
                    }
                }
                if indent > open.last().map_or(0, |(outer, _)| *outer) {
                    open.push((indent, token.end()));
                }
                continue;
            }
            b'(' | b'[' | b'{' => brackets += 1,
            b')' | b']' | b'}' => brackets = brackets.saturating_sub(1),
            _ => {}
        }
        code_end = token.end();
    }
}

/// Finds what gives a file its outline, and the strings and comments that could hide it. Each of
/// those may go unclosed, which keeps the search linear.
fn tokens(language: SupportLang) -> Option<&'static Regex> {
    const BRACES: &str = r"[{}]|//.*|/\*(?s:.*?)(?:\*/|\z)";
    const QUOTES: &str = r#""(?:[^"\\\n]|\\(?s:.))*"?|'(?:[^'\\\n]|\\(?s:.))*'?"#;
    const LONG_QUOTES: &str = r#""""(?s:[^\\]|\\.)*?(?:"""|\z)"#;
    static COMPILED: [OnceLock<Regex>; 5] = [const { OnceLock::new() }; 5];
    let (slot, parts): (usize, &[&str]) = match language {
        SupportLang::Go => (0, &[BRACES, QUOTES, "`[^`]*`?"]),
        SupportLang::Java => (1, &[BRACES, LONG_QUOTES, QUOTES]),
        SupportLang::JavaScript | SupportLang::TypeScript | SupportLang::Tsx => {
            const REGEX: &str = r"(?:[(,=:\[!&|?>]|return)\s*/(?:[^/*\\\n\[]|\\.|\[(?:[^\]\\\n]|\\.)*\]?)(?:[^/\\\n\[]|\\.|\[(?:[^\]\\\n]|\\.)*\]?)*/?";
            (2, &[BRACES, QUOTES, r"`(?s:[^`\\]|\\.)*`?", REGEX])
        }
        SupportLang::Python => (
            3,
            &[
                r"[(\[{}\])]|#.*|\\\n|\n[ \t]*",
                LONG_QUOTES,
                r"'''(?s:[^\\]|\\.)*?(?:'''|\z)",
                QUOTES,
            ],
        ),
        SupportLang::Rust => {
            const RAW: &str = r###"r"[^"]*"?|r#"(?s:.*?)(?:"#|\z)|r##"(?s:.*?)(?:"##|\z)"###;
            (4, &[BRACES, RAW, r#""(?s:[^"\\]|\\.)*"?|'(?:[^'\\]|\\.)'"#])
        }
        _ => return None,
    };
    Some(COMPILED[slot].get_or_init(|| {
        RegexBuilder::new(&parts.join("|")).unicode(false).build().expect("the pattern is fixed")
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Outlines `code`, keeping the bodies that hold `KEEP`, and returns the names that are left.
    fn names_left(language: SupportLang, code: &str) -> Option<String> {
        let text = format!("{code}{}", "\n".repeat(MIN_FILE_BYTES));
        let tree = parse(&text, language, |body| text[body.clone()].contains("KEEP"))?;
        let root = tree.root();
        let names = root.dfs().filter(|node| node.kind() == "identifier");
        Some(names.map(|name| name.text()).collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn strings_and_comments_do_not_hide_the_outline() {
        use SupportLang::{Go, Java, JavaScript, Python, Rust};
        for (language, code) in [
            (
                Go,
                "package p\nfunc a() { gone(`}\n\\`, '}', \"\\\"}\") /* } */ }\nfunc b() { KEEP() }",
            ),
            (Java, "void a() { gone(\"\"\"\n\"}\n\"\"\", '\"'); // }\n }\nvoid b() { KEEP(); }"),
            (
                JavaScript,
                "function a() { gone(/[/'}]/, x / 2, `${y}}`); }\nfunction b() { KEEP(); }",
            ),
            (Rust, "fn a() { gone::<&'x T>(r#\"\"}\"#, '}', \"\n}\"); }\nfn b() { KEEP(); }"),
            (
                Python,
                "def a():\n  '''\nx'''\n# (\n\n  gone(\n'#)', \\\n é)\n  é\ndef b():\n  KEEP()",
            ),
        ] {
            assert_eq!(names_left(language, code).as_deref(), Some("a b KEEP"), "{code}");
        }
    }

    #[test]
    fn an_outline_that_the_parser_does_not_confirm_is_dropped() {
        let nested_comment = "/* /* */ { a comment, and no body at all } */ fn a() {}";
        assert_eq!(names_left(SupportLang::Rust, nested_comment), None);
        let broken = "fn a() { one(); two(); three(); four(); } fn ) {}";
        assert_eq!(names_left(SupportLang::Rust, broken), None);
    }
}
