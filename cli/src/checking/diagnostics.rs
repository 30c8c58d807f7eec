//! Violations as a compiler would show them.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level as Severity, Origin, Renderer, Snippet};
use reflex_rules::{Checker, Suppression, Violation};
use reflex_schema::{Check, Example, Level};

use crate::terminal::{first_lines, printable};

/// A longer line, as in a minified file, is not quoted.
const MAX_LINE_BYTES: usize = 2000;
const MAX_OUTPUT_LINES: usize = 12;

/// `text` is the file's. `explain` adds the rule's reason and a good example.
pub fn render(
    checker: &Checker,
    violation: &Violation,
    text: &str,
    explain: bool,
    color: bool,
) -> String {
    let (rule, check) = (checker.rule_of(violation), checker.check_of(violation));
    let severity =
        if violation.level == Level::Block { Severity::ERROR } else { Severity::WARNING };
    let mut group =
        Group::with_title(severity.primary_title(&violation.message).id(&violation.rule));
    let path = printable(&violation.path);
    group = match quoted_lines(text, &violation.range) {
        Some(lines) => {
            let span = violation.range.start - lines.start..violation.range.end - lines.start;
            let snippet =
                Snippet::source(&text[lines]).path(path).line_start(violation.start_line as usize);
            group.element(snippet.annotation(AnnotationKind::Primary.span(span)))
        }
        None if check.points_at_text() => {
            group.element(Origin::path(path).line(violation.start_line as usize))
        }
        None => group.element(Origin::path(path)),
    };

    let mut notes = Vec::new();
    notes.extend(cause(check).map(|cause| (Severity::NOTE, cause)));
    if let Some(output) = violation.output.as_deref().filter(|output| !output.trim().is_empty()) {
        let lines: Vec<_> = output.trim_end().lines().collect();
        let ending = lines[lines.len().saturating_sub(MAX_OUTPUT_LINES)..].join("\n");
        notes.push((Severity::NOTE, format!("its output ends:\n{ending}")));
    }
    if violation.suppression == Some(Suppression::WithoutReason) {
        let form = format!("reflex-ignore {}: <why>", rule.id);
        notes.push((Severity::HELP, format!("a suppression needs a reason: `{form}`")));
    }
    if explain {
        if !rule.rationale.trim().is_empty() {
            notes.push((Severity::NOTE, first_lines(&rule.rationale)));
        }
        if let Some(good) = first_text(&rule.examples.good) {
            notes.push((Severity::HELP, format!("write it like this:\n{}", first_lines(good))));
        }
    }
    let notes = notes.into_iter().map(|(severity, note)| severity.message(printable(&note)));
    if color { Renderer::styled() } else { Renderer::plain() }.render(&[group.elements(notes)])
}

/// The first message or code among `examples`. Some have only a path.
pub fn first_text(examples: &[Example]) -> Option<&str> {
    let mut texts = examples.iter().map(|it| it.message.as_deref().unwrap_or(&it.code));
    texts.find(|text| !text.trim().is_empty())
}

/// The whole lines that hold `range`.
fn quoted_lines(text: &str, range: &Range<usize>) -> Option<Range<usize>> {
    text.get(range.clone()).filter(|matched| !matched.is_empty())?;
    let to_break = |bytes: &mut dyn Iterator<Item = u8>| {
        Some(bytes.take(MAX_LINE_BYTES).take_while(|byte| !b"\r\n".contains(byte)).count())
            .filter(|&n| n < MAX_LINE_BYTES)
    };
    let start = range.start - to_break(&mut text[..range.start].bytes().rev())?;
    let ends_its_line = text[..range.end].ends_with(['\r', '\n']);
    let end = range.end + if ends_its_line { 0 } else { to_break(&mut text[range.end..].bytes())? };
    let mark = if start == 0 && text.starts_with('\u{feff}') { '\u{feff}'.len_utf8() } else { 0 };
    Some((start + mark).min(range.start)..end)
}

/// Why a check fired, where no quoted code shows it.
fn cause(check: &Check) -> Option<String> {
    Some(match check {
        Check::ForbiddenSyntax(_) | Check::ForbiddenText { .. } => return None,
        Check::RequiredSyntax(syntax) => match syntax.rule["pattern"].as_str() {
            Some(pattern) => format!("this file lacks `{pattern}`"),
            None => "this file lacks the code that the rule requires".to_owned(),
        },
        Check::RequiredText { regex } => format!("nothing in this file matches `{regex}`"),
        Check::ForbiddenPath { regex } => format!("its path matches `{regex}`"),
        Check::RequiredPath { regex } => format!("its path does not match `{regex}`"),
        Check::Protected {} => "this file is protected: undo the change to it".to_owned(),
        Check::ChangeTogether { with } => format!("it changed, but {} did not", with.join(" or ")),
        Check::ForbiddenMessage { regex, .. } => format!("the text matches `{regex}`"),
        Check::RequiredMessage { regex, .. } => format!("the text does not match `{regex}`"),
        Check::Command { run } => format!("`{run}` failed"),
    })
}
