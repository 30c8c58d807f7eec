//! Lessons about what every file starts with: a directive or a licence notice.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::LazyLock;

use reflex_schema::Check;
use regex::Regex;
use serde_json::json;

use super::code::{Node, words_in};
use super::draft::Draft;
use super::matching::check_of;
use super::paths::files_like;
use super::wording::{Wording, quoted};
use super::{ChangedFile, Correction, Refused, Site};

/// A docstring or another directive may stand above a directive.
const TOP_STATEMENTS: usize = 3;
const EXAMPLE_LINES: usize = 6;

static NOTICE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i)copyright|licen[cs]e").expect("a valid literal"));
static YEARS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\d{4}(\\-\d{4})?").expect("a valid literal"));

struct Header<'t> {
    text: &'t str,
    /// The line of it that the statement quotes.
    title: &'t str,
    lines: RangeInclusive<u32>,
    check: Check,
    /// Whether such a header is seldom meant for one file alone.
    is_general: bool,
}

pub(super) fn lessons<'t>(correction: &Correction<'t>, refused: &Refused) -> Vec<Draft<'t>> {
    let mut added = BTreeMap::<_, Vec<_>>::new();
    for file in correction.files.iter().filter(|file| !file.before.root().is_leaf()) {
        for header in directives(file).chain(notice(file)) {
            let key = (files_like(file.path), json!(header.check).to_string());
            added.entry(key).or_default().push((file, header));
        }
    }
    let mut drafts = Vec::new();
    for ((glob, _), places) in added {
        let (file, header) = &places[0];
        let is_alone = header.is_general && refused.count_in(file.path) <= 1;
        if !(is_alone || places.len() > 1 || correction.names(words_in(header.title))) {
            continue;
        }
        let statement =
            format!("Start every {} file with {}.", quoted(&glob), quoted(header.title));
        let wording = Wording::new(format!("start with {}", header.title), statement);
        let mut draft = Draft::new(wording, header.check.clone());
        draft.scope.include.push(glob);
        for (file, header) in &places {
            let site = Site { path: file.path.into(), before: 1..=1, after: header.lines.clone() };
            let first = file.before.root().named_children().next().map_or("", Node::text);
            let start = first.lines().take(EXAMPLE_LINES).collect::<Vec<_>>().join("\n");
            draft.add_text_site(site, &start, &format!("{}\n\n{start}", header.text));
        }
        drafts.push(draft);
    }
    drafts
}

/// The new statements at the top that speak to the compiler.
fn directives<'t>(file: &ChangedFile<'t>) -> impl Iterator<Item = Header<'t>> {
    let (before, after) = (file.before, file.after);
    let top = after.root().named_children().take(TOP_STATEMENTS);
    top.filter(|&statement| !before.holds(statement)).filter_map(move |statement| {
        let (kind, inner) = (statement.kind(), statement.unwrapped());
        let regex = match kind {
            _ if after.is_script() && inner.is_string() => {
                format!(r#"^['"]{}['"]"#, regex::escape(inner.unquoted()))
            }
            "future_import_statement" | "inner_attribute_item" | "declare_statement" => {
                format!(
                    r"\b{}\b",
                    regex::escape(statement.atoms().filter(|a| a.is_name()).last()?.text())
                )
            }
            _ => return None,
        };
        let rule =
            json!({ "kind": kind, "regex": regex, "inside": { "kind": after.root().kind() } });
        Some(Header {
            text: statement.text(),
            title: statement.text().trim_end_matches(';'),
            lines: statement.lines(),
            check: Check::RequiredSyntax(check_of(after.language, rule)),
            is_general: kind != "inner_attribute_item",
        })
    })
}

/// A new comment above all code.
fn notice<'t>(file: &ChangedFile<'t>) -> Option<Header<'t>> {
    let after = file.after;
    let code_start = after.root().named_children().next()?.range().start;
    let last =
        after.comments.iter().take_while(|comment| comment.range.end <= code_start).last()?;
    let text = after.text()[..last.range.end].trim_end();
    let lines = text.lines().map(|line| line.trim_start_matches(['/', '*', '#', '-', '!', ' ']));
    let mut lines = lines.map(|line| line.trim_end_matches(['*', '/', ' ']));
    let title = lines.clone().find(|line| NOTICE.is_match(line));
    let (is_general, title) = (title.is_some(), title.or_else(|| lines.find(|l| l.len() > 8))?);
    let regex = YEARS.replace_all(&regex::escape(title), r"\d{4}(-\d{4})?").into_owned();
    let had_one = file.before.comments.first().is_some_and(|comment| comment.line == 1);
    let is_new = !Regex::new(&regex).ok()?.is_match(file.before.text());
    (is_new && !(had_one && NOTICE.is_match(file.before.text()))).then(|| Header {
        text,
        title,
        lines: 1..=last.line,
        check: Check::RequiredText { regex },
        is_general,
    })
}
