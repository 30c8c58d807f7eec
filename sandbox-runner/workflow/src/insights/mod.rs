//! The Insights session: a question about code, documents and tickets, answered with citations.

use anyhow::Result;
use reflex_schema::{Ending, Report, ReportSection, SessionKind};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::Host;
use crate::investigate::{self, Checker, Claim, Conclusion, Inquiry, Request};

#[derive(Deserialize, JsonSchema)]
struct Answer {
    /// Plain text.
    #[schemars(length(min = 1, max = 300))]
    answer: String,
    #[schemars(length(max = 10))]
    sections: Vec<Section>,
    #[schemars(length(max = 10), inner(length(max = 500)))]
    gaps: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Section {
    #[schemars(length(max = 120))]
    title: String,
    #[schemars(length(max = 12))]
    paragraphs: Vec<Paragraph>,
}

#[derive(Deserialize, JsonSchema)]
struct Paragraph {
    /// Markdown.
    #[schemars(length(max = 3000))]
    text: String,
    #[schemars(length(max = 5))]
    citations: Vec<Claim>,
}

pub fn run(host: &dyn Host, request: &Request, checkpoint: Option<Value>) -> Result<Ending> {
    Ok(investigate::run::<Answer>(host, request, checkpoint)?.0)
}

impl Inquiry for Answer {
    const KIND: SessionKind = SessionKind::Insights;
    const ROLE: &str = include_str!("prompt.md");

    fn conclude(&self, checker: &mut Checker) -> Conclusion {
        let mut report = Report { gaps: self.gaps.clone(), ..Report::default() };
        for Section { title, paragraphs } in &self.sections {
            let held =
                paragraphs.iter().filter_map(|it| checker.supported(&it.text, &it.citations));
            let held: Vec<_> = held.collect();
            if !held.is_empty() {
                report.sections.push(ReportSection::new(title, held.join("\n\n")));
            }
        }
        report.headline = checker.qualified(&self.answer);
        Conclusion { report, is_actionable: false }
    }
}
