//! What a session that investigates ends with, in no page's or service's markup.

use std::fmt::{self, Display};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::one_line;

/// Models and outside services wrote its texts. Only a section's `markdown` is Markdown.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Report {
    /// The result, in one line.
    pub headline: String,
    pub facts: Vec<ReportFact>,
    pub sections: Vec<ReportSection>,
    /// Sections refer to these as `[1]`, `[2]`.
    pub citations: Vec<Citation>,
    /// What could not be read, run or confirmed.
    pub gaps: Vec<String>,
}

/// Such as "Confidence: high".
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ReportFact {
    pub label: String,
    pub value: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ReportSection {
    pub title: String,
    pub markdown: String,
}

/// Words that the host found where the model said they were.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Citation {
    /// A context source's name, or a repository's.
    pub source: String,
    /// Such as a ticket's key and title, or `shop/orders.py:12`.
    pub title: String,
    pub quote: String,
    pub url: Option<String>,
}

impl ReportFact {
    pub fn new(label: &str, value: impl Display) -> Self {
        Self { label: label.to_owned(), value: value.to_string() }
    }
}

impl ReportSection {
    pub fn new(title: &str, markdown: impl Into<String>) -> Self {
        Self { title: title.to_owned(), markdown: markdown.into() }
    }
}

/// The whole report as Markdown.
impl Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "## {}", markdown_text(&self.headline))?;
        let facts = self.facts.iter().map(|ReportFact { label, value }| {
            format!("**{}:** {}", markdown_text(label), markdown_text(value))
        });
        if !self.facts.is_empty() {
            writeln!(f, "\n{}", facts.collect::<Vec<_>>().join(" · "))?;
        }
        for ReportSection { title, markdown } in &self.sections {
            writeln!(f, "\n### {}\n\n{}", markdown_text(title), markdown.trim())?;
        }
        if !self.gaps.is_empty() {
            writeln!(f, "\n### Gaps\n")?;
            self.gaps.iter().try_for_each(|gap| writeln!(f, "- {}", markdown_text(gap)))?;
        }
        if !self.citations.is_empty() {
            writeln!(f, "\n### Citations\n")?;
        }
        for (number, Citation { source, title, quote, url }) in (1..).zip(&self.citations) {
            let [source, title, quote] = [source, title, quote].map(|it| markdown_text(it));
            let is_plain =
                |url: &&String| url.starts_with("http") && !url.contains(['<', '>', '\n']);
            match url.as_ref().filter(is_plain) {
                Some(url) => writeln!(f, "{number}. [{title}](<{url}>) ({source}): “{quote}”")?,
                None => writeln!(f, "{number}. {title} ({source}): “{quote}”")?,
            }
        }
        Ok(())
    }
}

/// `text` on one line, with nothing in it that Markdown would act on.
pub fn markdown_text(text: &str) -> String {
    let mut escaped = String::new();
    for character in one_line(text).chars() {
        if "\\`*_[]<>&~|#$".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}
