//! What an agent, and the person who works with it, are told about violations.

use std::collections::HashSet;

use reflex_git::Repo;
use reflex_rules::{Checker, Scan, Suppression, Violation};
use reflex_schema::Level;
use reflex_workflow::turns::{Review, Stop};

use crate::checking::diagnostics;
use crate::terminal::{first_few, plain};

/// Agents cut a hook's answer at about 10,000 characters.
const MAX_SHOWN_BYTES: usize = 7000;

pub fn for_agent(repo: &Repo, review: &Review) -> String {
    let mut parts = vec![
        "Reflex: your changes break this repository's rules. Repair them, then finish.".to_owned(),
    ];
    parts.extend(review.broken_rule.iter().map(|problem| format!("error: {}", plain(problem))));
    let scan = Scan::everything(repo, review.tree.as_ref());
    parts.extend(explain(&scan, &review.checker, &review.report.violations));
    parts.push(
        "Do not edit or suppress a rule to get past it. If the user asked for exactly this, or \
         wrote it themselves, leave it and tell them which rule it breaks."
            .to_owned(),
    );
    parts.join("\n\n")
}

/// As many diagnostics as fit. Each rule's first one comes early, with its reason and a good example.
pub fn explain(scan: &Scan, checker: &Checker, violations: &[Violation]) -> Vec<String> {
    let mut rules = HashSet::new();
    let mut ranked: Vec<_> = violations.iter().map(|v| (rules.insert(&v.rule), v)).collect();
    ranked.sort_by_key(|(first, violation)| (violation.level == Level::Warn, !first));

    let (mut shown, mut room) = (Vec::new(), MAX_SHOWN_BYTES);
    let mut file = ("", String::new());
    for (first, violation) in ranked {
        if file.0 != violation.path && !violation.range.is_empty() {
            file = (&violation.path, scan.text_of(&violation.path).unwrap_or_default());
        }
        let mut text = diagnostics::render(checker, violation, &file.1, first, false);
        if text.len() > room && !shown.is_empty() {
            break;
        }
        text.truncate(text.floor_char_boundary(room));
        room -= text.len();
        shown.push(text);
    }
    let rest = violations.len() - shown.len();
    shown.extend((rest > 0).then(|| format!("And {rest} more, which `reflex check` lists.")));
    shown
}

/// What the person must know once the turn is over.
pub fn for_person(Stop { review, send_back }: &Stop) -> Option<String> {
    if *send_back {
        return None;
    }
    let Review { report, .. } = review;
    let mut notices = review.notes.clone();
    notices.extend(review.broken_rule.iter().map(|problem| format!("Left broken: {problem}")));
    notices.extend(first_few(
        review.changed_gate.iter().map(|path| format!("The agent changed {path}")),
    ));
    notices.extend(first_few(report.suppressed.iter().map(suppression)));
    notices.extend(first_few(report.violations.iter().map(|violation| {
        let lead = if violation.level == Level::Block { "Not repaired" } else { "Warning" };
        format!("{lead}: {} {}", place(violation), violation.message)
    })));
    let unread = report.unread.iter();
    notices.extend(first_few(
        unread.map(|file| format!("Not checked: {}: {}", file.path, file.reason)),
    ));
    let lines: Vec<_> = notices.iter().map(|notice| format!("Reflex: {}", plain(notice))).collect();
    (!lines.is_empty()).then(|| lines.join("\n"))
}

pub fn suppression(violation: &Violation) -> String {
    let reason = match &violation.suppression {
        Some(Suppression::Reason(reason)) => reason.as_str(),
        _ => "",
    };
    format!("New suppression: {} {reason:.200}", place(violation))
}

fn place(violation: &Violation) -> String {
    format!("{}:{} [{}]", violation.path, violation.start_line, violation.rule)
}
