//! Parses a file without the bodies in which no check can match. The parser gets an empty pair of
//! brackets for each, and its tree is then stretched so that every other node is in its place.

use std::ops::Range;

use ast_grep_core::tree_sitter::StrDoc;
use ast_grep_language::SupportLang;
use tree_sitter::{InputEdit, Point};

use super::layout::Body;
use super::syntax::Tree;

const MIN_BODY_BYTES: usize = 24;

/// The tree of `text`, in which each body that is not `needed` is empty. Nodes still give their
/// full text. `None` if that saves nothing, or if the parser does not confirm the outline.
pub(super) fn parse(
    text: &str,
    language: SupportLang,
    bodies: &[Body],
    needed: impl Fn(&Range<usize>) -> bool,
) -> Option<Tree> {
    let mut holes: Vec<&Range<usize>> = Vec::new();
    for Body { range, comments_end } in bodies {
        if range.len() >= MIN_BODY_BYTES && !needed(&(range.start..*comments_end)) {
            holes.truncate(holes.partition_point(|hole| hole.start < range.start));
            holes.push(range);
        }
    }
    holes.first()?;

    let stand_in = if language == SupportLang::Python { "( )" } else { "{ }" };
    let (mut outline, mut copied) = (String::new(), 0);
    for hole in &holes {
        outline.extend([text.get(copied..hole.start)?, stand_in]);
        copied = hole.end;
    }
    outline += text.get(copied..)?;
    let mut parsed = StrDoc::new(&outline, language);
    if parsed.tree.root_node().has_error() {
        return None;
    }
    stretch(&mut parsed.tree, text.as_bytes(), &holes);
    let root = parsed.tree.root_node();
    let opens_with_a_token = |hole: &&Range<usize>| {
        let node = root.descendant_for_byte_range(hole.start, hole.start + 1);
        node.is_some_and(|node| !node.is_named())
    };
    if !holes.iter().all(opens_with_a_token) {
        return None;
    }
    text.clone_into(&mut parsed.src);
    Some(Tree::doc(parsed))
}

/// Widens the space in each stand-in to the size of its hole.
fn stretch(tree: &mut tree_sitter::Tree, text: &[u8], holes: &[&Range<usize>]) {
    let (mut counted, mut row, mut line_start) = (0, 0, 0);
    let mut point_at = |offset: usize| {
        for line_break in memchr::memchr_iter(b'\n', &text[counted..offset]) {
            (row, line_start) = (row + 1, counted + line_break + 1);
        }
        counted = offset;
        Point::new(row, offset - line_start)
    };
    for hole in holes {
        let (start_byte, new_end_byte) = (hole.start + 1, hole.end - 1);
        let start_position = point_at(start_byte);
        tree.edit(&InputEdit {
            start_byte,
            old_end_byte: start_byte + 1,
            new_end_byte,
            start_position,
            old_end_position: Point::new(start_position.row, start_position.column + 1),
            new_end_position: point_at(new_end_byte),
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::layout::Layout;

    /// Outlines `code`, keeping the bodies that hold `KEEP`, and returns the names that are left.
    fn names_left(language: SupportLang, code: &str) -> Option<String> {
        let (text, needed) =
            (format!("{code}\n"), |body: &Range<_>| code[body.clone()].contains("KEEP"));
        let tree = parse(&text, language, &Layout::of(&text, language).bodies, needed)?;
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
        let expression = "if (a) /{ a pattern, and no body at all }/.test(b);";
        assert_eq!(names_left(SupportLang::JavaScript, expression), None);
        let broken = "fn a() { one(); two(); three(); four(); } fn ) {}";
        assert_eq!(names_left(SupportLang::Rust, broken), None);
    }

    #[test]
    fn nodes_keep_their_lines_and_columns() {
        let text = "function a() {\n  one(); two();\n  three(); four();\n} b({ c: 1, d: 2, e: 3, f: 4, g: 5 }, h);";
        let language = SupportLang::JavaScript;
        let tree = parse(text, language, &Layout::of(text, language).bodies, |_| false).unwrap();
        let last = tree.root().dfs().filter(|node| node.kind() == "identifier").last().unwrap();
        assert_eq!((&*last.text(), last.start_pos().byte_point()), ("h", (3, 38)));
    }
}
