//! The Triage session: from a report of a bug to an assessment, and perhaps on to a Build.

use anyhow::Result;
use reflex_agent::one_line;
use reflex_rules::markdown::code_span;
use reflex_schema::{Ending, Message, Report, ReportFact, ReportSection, SessionKind, Task};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::Host;
use crate::investigate::{self, Checker, Claim, Conclusion, Inquiry, Request};

#[derive(Deserialize, JsonSchema)]
struct Assessment {
    /// What is wrong and why, in a line of plain text.
    #[schemars(length(min = 1, max = 300))]
    headline: String,
    /// What was observed, each with where.
    #[schemars(length(max = 12))]
    evidence: Vec<Observation>,
    /// The places in the code that may be at fault, the likeliest first.
    #[schemars(length(max = 5))]
    suspects: Vec<Suspect>,
    confidence: Confidence,
    /// Markdown.
    #[schemars(length(min = 1, max = 3000))]
    next_step: String,
    fix_in_code: bool,
    #[schemars(length(max = 10), inner(length(max = 500)))]
    gaps: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Observation {
    #[schemars(length(max = 1000))]
    finding: String,
    #[schemars(length(min = 1, max = 5))]
    citations: Vec<Claim>,
}

#[derive(Deserialize, JsonSchema)]
struct Suspect {
    /// In a file.
    code: Claim,
    /// How it would cause the symptom.
    #[schemars(length(max = 1000))]
    reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Confidence {
    Low,
    Medium,
    High,
}

/// `then_build` holds the ids of the repositories, if a sure assessment may go on to a Build there.
/// That Build starts from this session's checkpoint.
pub fn run(
    host: &dyn Host,
    request: &Request,
    checkpoint: Option<Value>,
    then_build: Option<Vec<String>>,
) -> Result<Ending> {
    let (ending, is_actionable) = investigate::run::<Assessment>(host, request, checkpoint)?;
    Ok(match then_build.filter(|_| is_actionable) {
        // Neither takes the model's words: people see them who may not see the sources.
        Some(repositories) => Ending::Routed {
            task: Task::asked(Some(SessionKind::Build), Message::clone(request.message)),
            repositories,
            title: String::new(),
        },
        None => ending,
    })
}

impl Inquiry for Assessment {
    const KIND: SessionKind = SessionKind::Triage;
    const ROLE: &str = include_str!("prompt.md");
    const BROWSES: bool = true;

    fn conclude(&self, checker: &mut Checker) -> Conclusion {
        let (mut evidence, mut suspects) = (Vec::new(), Vec::new());
        for Observation { finding, citations } in &self.evidence {
            let held = checker.supported(&one_line(finding, usize::MAX), citations);
            evidence.extend(held.map(|finding| format!("- {finding}")));
        }
        for Suspect { code, reason } in &self.suspects {
            let reason = one_line(reason, usize::MAX);
            if let Some((place, mark)) = checker.located(&reason, code) {
                let number = suspects.len() + 1;
                suspects.push(format!("{number}. {}: {reason} {mark}", code_span(&place)));
            }
        }

        // The model's word for it counts only as far as the host could check its grounds.
        let earned = match (evidence.is_empty(), suspects.is_empty(), checker.rejected) {
            (false, false, 0) => Confidence::High,
            (true, true, _) => Confidence::Low,
            _ => Confidence::Medium,
        };
        let confidence = self.confidence.min(earned);
        let mut shown = format!("{confidence:?}");
        if confidence < self.confidence {
            shown += &format!(
                " (the model said {:?}, and had too little to show for it)",
                self.confidence
            )
            .to_lowercase();
        }
        let sections = [
            ("Evidence", evidence.join("\n")),
            ("Suspected failure points", suspects.join("\n")),
            ("Next step", self.next_step.clone()),
        ];
        let sections = sections.into_iter().filter(|(_, markdown)| !markdown.is_empty());
        let report = Report {
            headline: checker.qualified(&self.headline),
            facts: vec![ReportFact::new("Confidence", shown)],
            sections: sections
                .map(|(title, markdown)| ReportSection::new(title, markdown))
                .collect(),
            gaps: self.gaps.clone(),
            ..Report::default()
        };
        Conclusion { report, is_actionable: confidence == Confidence::High && self.fix_in_code }
    }
}
