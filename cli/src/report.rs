//! A report, for the terminal.

use std::io::{self, IsTerminal};

use console::style;
use reflex_schema::{Citation, Report};

use crate::terminal::{plain, say};

/// Into a pipe or a file it goes as Markdown.
pub fn show(report: &Report) {
    if !io::stdout().is_terminal() {
        return report.to_string().lines().for_each(|line| say(plain(line)));
    }
    let heading = |title: &str| say(format!("\n{}", style(plain(title)).bold()));
    heading(&report.headline);
    for fact in &report.facts {
        say(format!("  {} {}", style(plain(&fact.label) + ":").dim(), plain(&fact.value)));
    }
    for section in &report.sections {
        heading(&section.title);
        section.markdown.trim().lines().for_each(|line| say(format!("  {}", plain(line))));
    }
    if !report.gaps.is_empty() {
        heading("Gaps");
        report.gaps.iter().for_each(|gap| say(format!("  {} {}", style("!").yellow(), plain(gap))));
    }
    if !report.citations.is_empty() {
        heading("Citations");
    }
    for (number, Citation { source, title, quote, url }) in (1..).zip(&report.citations) {
        let place = style(plain(url.as_ref().unwrap_or(source))).dim();
        say(format!("  [{number}] {}  {place}\n      “{}”", plain(title), plain(quote.trim())));
    }
}
