//! A proposed rule, as its approver sees it.

use console::{Style, style};
use reflex_rules::{checks_yaml, describe_scope};
use reflex_schema::{Example, Lesson, Match};

use crate::terminal::{first_lines, plain, say};

const SHOWN_EXAMPLES: usize = 2;
const SHOWN_MATCHES: usize = 5;

/// `existing` is the first of the rule's matches in the accepted version, and their number.
pub(super) fn show(Lesson { rule, eval }: &Lesson, revises: bool, existing: (&[Match], u32)) {
    say(format!("\n{}", style(plain(&rule.statement)).bold()));
    let plainly = Style::new();
    field(if revises { "Replaces" } else { "Rule" }, &rule.id, &plainly);
    field("Why", &rule.rationale, &plainly);
    field("Scope", &describe_scope(rule), &plainly);
    for (label, examples, colour) in [
        ("Bad", &rule.examples.bad, Style::new().red()),
        ("Good", &rule.examples.good, Style::new().green()),
    ] {
        for example in examples.iter().take(SHOWN_EXAMPLES) {
            field(label, &first_lines(&describe(example)), &colour);
        }
    }
    field("Check", &checks_yaml(rule), &Style::new().dim());
    field("Test", eval.test.as_ref().map_or("", |test| &test.code), &plainly);
    field("Elsewhere", &elsewhere(existing), &plainly);
}

fn field(label: &str, text: &str, colour: &Style) {
    for (number, line) in text.trim_end().lines().enumerate() {
        let label = format!("{:<9}", if number == 0 { label } else { "" });
        say(format!("  {}  {}", style(label).dim(), colour.apply_to(plain(line))));
    }
}

fn describe(example: &Example) -> String {
    match &example.message {
        Some(message) => message.clone(),
        None if !example.code.trim().is_empty() => example.code.clone(),
        None => [std::slice::from_ref(&example.path), &example.changed_with].concat().join(", "),
    }
}

fn elsewhere((matches, total): (&[Match], u32)) -> String {
    if total == 0 {
        return "No match in existing code".to_owned();
    }
    let shown = &matches[..matches.len().min(SHOWN_MATCHES)];
    let line = |found: &Match| format!("{}:{}  {}\n", found.path, found.start_line, found.code);
    let lead = match total as usize - shown.len() {
        0 => String::new(),
        more => format!("…and {more} more. "),
    };
    format!(
        "{}{lead}Existing code does not fail the check.",
        shown.iter().map(line).collect::<String>()
    )
}
