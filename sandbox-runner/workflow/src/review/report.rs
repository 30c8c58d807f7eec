//! A review in a few words, for the timeline and for conversations outside the workspace.

use reflex_rules::markdown::{as_text, code_span};
use reflex_schema::{FindingVerdict, Report, ReportFact, ReportSection, Review, ReviewFinding};

use crate::timeline::{Finding, count};

const LISTED: usize = 20;

/// How the reviewers have done, before any claim is verified.
pub(super) fn of_claims(review: &Review) -> Finding {
    let claims = review.findings.iter().filter(|it| it.reviewer.is_some()).count();
    match review.gaps.last() {
        Some(gap) if review.files_read == 0 => Finding::not_run(gap),
        _ => {
            let read = format!(
                "{} of {}",
                review.files_read,
                count(review.files_changed as usize, "file")
            );
            Finding::passed(format!("{read} read, {}", count(claims, "claim")), Vec::new())
        }
    }
}

/// What was refuted is only counted.
pub(super) fn of(review: &Review) -> Report {
    let with = |verdict| review.findings.iter().filter(move |it| it.verdict == verdict);
    let minor = review.findings.iter().filter(|it| it.stands() && !it.is_serious());
    let criteria = review.criteria.iter().map(|it| {
        format!("- **{:?}:** {} ({})\n", it.state, as_text(&it.text), as_text(&it.reason))
    });
    let sections = [
        ("Findings", list(review.serious())),
        ("Not verified", list(with(FindingVerdict::Unverified))),
        ("Acceptance criteria", criteria.collect()),
        ("Minor", list(minor)),
        ("Fixed", list(review.fixed.iter())),
    ];
    let sections = sections.into_iter().filter(|(_, markdown)| !markdown.is_empty());
    Report {
        headline: review.headline(),
        facts: vec![
            ReportFact::new("Commit", review.commit.get(..8).unwrap_or_default()),
            ReportFact::new(
                "Files read",
                format!("{} of {}", review.files_read, review.files_changed),
            ),
        ],
        sections: sections.map(|(title, markdown)| ReportSection::new(title, markdown)).collect(),
        citations: Vec::new(),
        gaps: review.gaps.clone(),
    }
}

fn list<'a>(mut findings: impl Iterator<Item = &'a ReviewFinding>) -> String {
    let line = |it: &ReviewFinding| {
        format!("- **{:?}** at {}: {}\n", it.severity, code_span(&it.place()), as_text(&it.problem))
    };
    let listed: String = findings.by_ref().take(LISTED).map(line).collect();
    match findings.count() {
        0 => listed,
        more => format!("{listed}- And {more} more\n"),
    }
}
