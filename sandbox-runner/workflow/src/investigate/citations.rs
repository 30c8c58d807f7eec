//! Checking what a model cites against what its sources said and what the files hold.

use std::sync::LazyLock;

use pulldown_cmark::{Event, Parser, Tag, TagEnd, TextMergeStream};
use reflex_agent::one_line;
use reflex_schema::{Citation, is_invisible};
use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::bench::{Bench, tools};
use crate::context::Context;

/// Anything shorter is found nearly anywhere, and so proves nothing.
const LEAST_QUOTE_CHARS: usize = 8;
const SHOWN_QUOTE_CHARS: usize = 600;
const REQUEST: &str = "request";
static MARK: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(^|[^\w\]])\[[1-9][0-9]*\]").expect("it is valid"));

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Claim {
    /// The `ref` of something fetched, such as `S3`, a file's path, or `request`.
    #[schemars(length(max = 1000))]
    pub source: String,
    /// A phrase or a few lines from there, word for word and in one piece, without line numbers.
    #[schemars(length(max = 1500))]
    pub quote: String,
    /// In a file, the line where the quote starts.
    pub line: Option<u32>,
}

pub(crate) struct Checker<'a> {
    bench: &'a Bench<'a>,
    context: &'a Context,
    /// The request and its follow-ups.
    asked: Vec<String>,
    pub citations: Vec<Citation>,
    /// What was wrong with each claim that did not hold.
    pub faults: Vec<String>,
    /// How many statements rested on those.
    pub rejected: usize,
}

impl<'a> Checker<'a> {
    pub fn new(bench: &'a Bench<'a>, context: &'a Context, asked: Vec<String>) -> Self {
        Self { bench, context, asked, citations: Vec::new(), faults: Vec::new(), rejected: 0 }
    }

    /// `statement` with the numbers of its citations, if every one of them holds.
    pub fn supported(&mut self, statement: &str, claims: &[Claim]) -> Option<String> {
        self.unmarked(statement)?;
        let found = claims.iter().map(|claim| (claim, self.find(claim))).collect();
        let marks = self.keep(found)?;
        let statement = statement.trim();
        // After a code block or a table, the marks would become part of it.
        let gap = if statement.ends_with("```") || statement.ends_with('|') { "\n\n" } else { " " };
        Some(format!("{statement}{gap}{marks}").trim_end().to_owned())
    }

    /// The place in the code that `claim` quotes, as `path:line`, and its citation's number.
    pub fn located(&mut self, statement: &str, claim: &Claim) -> Option<(String, String)> {
        self.unmarked(statement)?;
        let found = self.in_file(claim);
        let place = found.as_ref().map(|citation| citation.title.clone()).unwrap_or_default();
        Some((place, self.keep(vec![(claim, found)])?))
    }

    /// A headline sums up every statement, and so also those that were rejected.
    pub fn qualified(&self, headline: &str) -> String {
        let is_confirmed = self.rejected == 0 && !self.citations.is_empty();
        format!("{}{headline}", if is_confirmed { "" } else { "Unconfirmed: " })
    }

    /// A mark of the model's own would pass for a citation that was checked.
    fn unmarked(&mut self, statement: &str) -> Option<()> {
        if !has_mark(statement) {
            return Some(());
        }
        self.faults.push(format!(
            "{:?}: it has a mark such as [1]. Give a citation instead, and put code in backticks",
            one_line(statement, 80)
        ));
        self.rejected += 1;
        None
    }

    fn keep(&mut self, found: Vec<(&Claim, Result<Citation, String>)>) -> Option<String> {
        let faults = found.iter().filter_map(|(claim, found)| {
            let (source, quote) = (one_line(&claim.source, 200), one_line(&claim.quote, 80));
            Some(format!("{source}, {quote:?}: {}", found.as_ref().err()?))
        });
        let faults: Vec<_> = faults.collect();
        if !faults.is_empty() {
            self.faults.extend(faults);
            self.rejected += 1;
            return None;
        }
        let mut marks = Vec::new();
        for citation in found.into_iter().flat_map(|(_, found)| found) {
            let known = self.citations.iter().position(|known| *known == citation);
            marks.push(format!("\\[{}\\]", known.unwrap_or(self.citations.len()) + 1));
            self.citations.extend(known.is_none().then_some(citation));
        }
        marks.dedup();
        Some(marks.join(" "))
    }

    fn find(&self, claim: &Claim) -> Result<Citation, String> {
        if claim.source.trim().eq_ignore_ascii_case(REQUEST) {
            return self.in_request(claim).or_else(|fault| self.in_file(claim).map_err(|_| fault));
        }
        let Some(record) = self.context.record(&claim.source) else { return self.in_file(claim) };
        let (quote, _) = locate(&record.quotable(), claim)?;
        Ok(Citation { source: record.source, title: record.title, quote, url: record.url })
    }

    fn in_request(&self, claim: &Claim) -> Result<Citation, String> {
        let (quote, _) = locate(&self.asked.join("\n…\n"), claim)?;
        Ok(Citation { source: REQUEST.into(), title: "The request".into(), quote, url: None })
    }

    fn in_file(&self, claim: &Claim) -> Result<Citation, String> {
        let (repository, path, text) =
            tools::read(self.bench, claim.source.trim()).map_err(|_| {
                "there is no such file, and nothing with that `ref` fits here".to_owned()
            })?;
        let (quote, line) = locate(&text, claim)?;
        let title = format!("{}:{line}", one_line(&path, 1000));
        Ok(Citation { source: repository.to_owned(), title, quote, url: None })
    }
}

/// Whether `markdown`, outside its code, shows something like `[1]`.
fn has_mark(markdown: &str) -> bool {
    let mut in_code = false;
    TextMergeStream::new(Parser::new(markdown)).any(|event| {
        match event {
            Event::Start(Tag::CodeBlock(_)) => in_code = true,
            Event::End(TagEnd::CodeBlock) => in_code = false,
            Event::Text(text) => return !in_code && MARK.is_match(&text),
            _ => {}
        }
        false
    })
}

/// The quote as `text` has it, and its line. Spacing does not count. Of several, the nearest does.
fn locate(text: &str, claim: &Claim) -> Result<(String, usize), String> {
    let counts = |c: &char| !c.is_whitespace() && !is_invisible(*c);
    let quote: String = claim.quote.chars().filter(counts).collect();
    // The text without its spacing, and where each line starts in that.
    let (mut squeezed, mut starts) = (String::new(), Vec::new());
    for line in text.lines() {
        starts.push(squeezed.len());
        squeezed.extend(line.chars().filter(counts));
    }
    if quote.is_empty() || quote.chars().count() < LEAST_QUOTE_CHARS && quote != squeezed {
        return Err("the quote is too short to check".to_owned());
    }
    let line_of = |at: usize| starts.partition_point(|&start| start <= at);
    let distance = |at: &usize| line_of(*at).abs_diff(claim.line.unwrap_or(0) as usize);
    let at = squeezed.match_indices(&quote).map(|(at, _)| at).min_by_key(distance);
    let at = at.ok_or("those words are not there")?;

    let mut places =
        text.char_indices().filter(|(_, c)| counts(c)).skip(squeezed[..at].chars().count());
    let first = places.next().expect("the quote is there");
    let (last, character) = places.take(quote.chars().count() - 1).last().unwrap_or(first);
    let exact = &text[first.0..last + character.len_utf8()];
    let shown: String =
        exact.chars().filter(|&c| !is_invisible(c)).take(SHOWN_QUOTE_CHARS).collect();
    Ok((shown, line_of(at)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quote_is_found_whatever_its_spacing_and_nothing_else_is() {
        let text =
            "\ndef refund(é):\n\n    return total - 1\n\ndef other():\n    return total - 1\n";
        for (quote, line, found) in [
            ("def refund(é): return total", None, Some(("def refund(é):\n\n    return total", 2))),
            ("return total-1", None, Some(("return total - 1", 4))),
            ("return total - 1", Some(90), Some(("return total - 1", 7))),
            ("return total + 1", None, None),
            ("def refund … total", None, None),
            ("total", None, None),
            (" ", None, None),
        ] {
            let claim = Claim { source: String::new(), quote: quote.into(), line };
            let located = locate(text, &claim).ok();
            assert_eq!(located.as_ref().map(|(quote, line)| (&**quote, *line)), found, "{quote}");
        }
    }
}
