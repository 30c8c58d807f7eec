//! What an exploration came to, for people.

use std::collections::BTreeSet;

use reflex_schema::{Bug, BugFate, IssueLink, Report, ReportFact, ReportSection, markdown_text};

use super::issue::{numbered, paragraphs};
use super::suspect::Account;
use crate::browser::{self, Trail};
use crate::count;

const SHOWN_SYMPTOMS: usize = 20;

pub(super) fn of(
    version: &str,
    account: &Account,
    trail: &Trail,
    bugs: &[Bug],
    mut gaps: Vec<String>,
) -> Report {
    let having = |is: fn(&Bug) -> bool| bugs.iter().filter(|bug| is(bug)).count();
    let reproduced = having(|bug| bug.reproduction.is_some());
    let filed = having(|bug| matches!(bug.fate, BugFate::Filed { .. }));
    let known = having(|bug| matches!(bug.fate, BugFate::Known { .. } | BugFate::Declined { .. }));
    let fates =
        [(filed, "filed"), (known, "known already"), (reproduced - filed - known, "not filed")];
    let fates = fates
        .iter()
        .filter(|(number, _)| *number > 0)
        .map(|(number, fate)| format!("{number} {fate}"));
    let headline = match (reproduced, trail.steps.len()) {
        (0, steps) => format!("No bug was reproduced in {}", count(steps, "step")),
        _ => {
            format!("{} reproduced: {}", count(reproduced, "bug"), Vec::from_iter(fates).join(", "))
        }
    };

    let mut sections: Vec<_> = bugs.iter().map(section).collect();
    sections.push(ReportSection::new("What was explored", prose(&account.explored)));
    let suspected: BTreeSet<_> =
        account.bugs.iter().filter_map(|suspect| suspect.symptom).collect();
    let others = trail.symptoms.iter().zip(1..).filter(|(_, number)| !suspected.contains(number));
    let others = others.map(|((_, symptom), _)| format!("- {}\n", markdown_text(&symptom.summary)));
    let others: String = others.take(SHOWN_SYMPTOMS).collect();
    sections.push(ReportSection::new("Seen, and not held to be bugs", others));
    sections.retain(|section| !section.markdown.is_empty());

    gaps.extend(browser::lack_of_axe().map(str::to_owned));
    if !trail.unreachable.is_empty() {
        let hosts = Vec::from_iter(trail.unreachable.iter().cloned()).join(", ");
        gaps.push(format!("Pages ran without what they load from {hosts}"));
    }
    let facts = vec![
        ReportFact::new("Version", version),
        ReportFact::new("Steps", trail.steps.len()),
        ReportFact::new("Suspected", bugs.len()),
    ];
    Report { headline, facts, sections, citations: Vec::new(), gaps }
}

fn section(bug: &Bug) -> ReportSection {
    let link = |IssueLink { key, url }: &IssueLink| {
        format!("[{}](<{}>)", markdown_text(key), url.replace(['<', '>', '\n'], ""))
    };
    let fate = match &bug.fate {
        BugFate::Filed { issue } => format!("**Filed** as {}.", link(issue)),
        BugFate::Known { issue } => format!("**Known** as {}.", link(issue)),
        BugFate::Declined { issue } => {
            format!("**Known** as {}, which was closed without a fix.", link(issue))
        }
        BugFate::NotFiled { reason } => {
            format!("**Not filed.** {}.", markdown_text(reason.trim_end_matches('.')))
        }
    };
    let mut parts = vec![fate, prose(&bug.problem)];
    if let Some(seen) = &bug.reproduction {
        parts.extend([
            numbered(&seen.steps),
            format!("**Seen:** {}", markdown_text(&seen.observed)),
        ]);
        let fix = Some(prose(&bug.suggested_fix)).filter(|fix| !fix.is_empty());
        parts.extend(fix.map(|fix| format!("**Suggested fix:** {fix}")));
    }
    ReportSection::new(&bug.title, parts.join("\n\n"))
}

fn prose(text: &str) -> String {
    paragraphs(text).map(|paragraph| markdown_text(&paragraph)).collect::<Vec<_>>().join("\n\n")
}
