//! Comments of the form `reflex-ignore <rule>: <reason>`.

use std::sync::LazyLock;

use ast_grep_language::SupportLang;
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::source::Source;
use super::syntax::Tree;

const MARKER: &str = "reflex-ignore";

static COMMENT: LazyLock<Regex> = LazyLock::new(|| {
    let id = "[a-z0-9]+(?:-+[a-z0-9]+)*";
    let opener = r"(?:#|//|/\*|\*|<!--|--|;|%|\.\.)";
    let pattern = format!(r"{opener}[ \t]*{MARKER}:?[ \t]+({id}(?:[ \t]*,[ \t]*{id})*)(.*)");
    Regex::new(&pattern).expect("the pattern is fixed")
});

/// A comment that names a violation's rule.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Suppression {
    Reason(String),
    /// It gives no reason, so the violation stands.
    WithoutReason,
}

pub(super) struct Comment {
    line: u32,
    /// Its own line or, if it stands alone, the next line that is not such a comment.
    pub covered_line: u32,
    pub rules: Vec<String>,
    pub suppression: Suppression,
}

/// The file's suppression comments, in order.
pub(super) fn comments(source: &Source, language: Option<SupportLang>) -> Vec<Comment> {
    let text = &*source.text;
    if !text.contains(MARKER) {
        return Vec::new();
    }
    // Markdown and HTML hold comments that their grammars do not mark as such.
    let grammar = language.filter(|l| !matches!(l, SupportLang::Markdown | SupportLang::Html));
    let tree = grammar.map(|language| Tree::new(text, language));
    let mut comments: Vec<Comment> = Vec::new();
    for found in COMMENT.captures_iter(text) {
        let start = found.get_match().start();
        let marker = start + found[0].find(MARKER).unwrap_or_default();
        if tree.as_ref().is_some_and(|tree| !in_comment(tree, marker)) {
            continue;
        }
        let before = text[..start].rsplit('\n').next().unwrap_or_default();
        let stands_alone = before.chars().all(|c| c.is_whitespace() || "{/#;*".contains(c));
        let line = source.line_at(start);
        let reason = found[2].trim().trim_end_matches("-->").trim_end_matches(['*', '/', '}']);
        let reason = reason.trim_start_matches([':', '-', '–', '—']).trim();
        comments.push(Comment {
            line,
            covered_line: line + u32::from(stands_alone),
            rules: found[1].split(',').map(|rule| rule.trim().to_owned()).collect(),
            suppression: if reason.contains(char::is_alphanumeric) {
                Suppression::Reason(reason.to_owned())
            } else {
                Suppression::WithoutReason
            },
        });
    }
    for below in (1..comments.len()).rev() {
        if comments[below - 1].covered_line == comments[below].line {
            comments[below - 1].covered_line = comments[below].covered_line;
        }
    }
    comments
}

fn in_comment(tree: &Tree, offset: usize) -> bool {
    let node = tree.root().get_inner_node().descendant_for_byte_range(offset, offset + 1);
    node.is_some_and(|node| node.kind().contains("comment"))
}
