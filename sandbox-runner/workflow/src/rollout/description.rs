//! What a rollout's pull request says.

use reflex_rules::markdown::{as_text, code_span, fenced};
use reflex_schema::{Check, RolloutOrder, RolloutStep, Standing};

use super::position::{Change, exemptions};
use crate::timeline::count;

pub(super) fn title(Change { step, lesson }: &Change) -> String {
    let id = &lesson.rule.id;
    match step {
        RolloutStep::Warn => format!("Warn with the organization's rule {id}"),
        RolloutStep::Block => format!("Block with the organization's rule {id}"),
        RolloutStep::Scope => format!("Update the exemptions from the organization's rule {id}"),
        RolloutStep::Retire => format!("Retire the organization's rule {id}"),
    }
}

pub(super) fn body(order: &RolloutOrder, change: &Change, standing: &Standing) -> String {
    let rule = &change.lesson.rule;
    let effect = match change.step {
        RolloutStep::Warn => "a new violation is shown, and the check still passes",
        RolloutStep::Block => "a new violation fails the check",
        RolloutStep::Scope => "the rule leaves out the paths that are now exempt, and no others",
        RolloutStep::Retire => "the rule is no longer enforced here",
    };
    let mut parts = vec![format!("> {}", as_text(&rule.statement)), as_text(&rule.rationale)];
    parts.push(format!("Once this is merged, {effect}. {}", as_text(&order.account)));
    if change.step != RolloutStep::Retire {
        parts.extend(standing.matches.map(|total| match total {
            0 => "It matches no existing code.".to_owned(),
            _ => format!(
                "It matches {} in existing code. Those count only when they are edited.",
                count(total as usize, "place")
            ),
        }));
        for check in &rule.checks {
            if let Check::Command { run } = check {
                parts.push(format!("It runs this command in the sandbox:\n{}", fenced(run, "sh")));
            }
        }
    }
    parts.extend(exemptions(order).map(|it| {
        let paths = Vec::from_iter(it.paths.iter().map(|path| code_span(path))).join(", ");
        let what = if paths.is_empty() { "the whole repository" } else { &paths };
        let until = jiff::Timestamp::from_millisecond(it.until).unwrap_or_default();
        let (by, reason) = (as_text(&it.granted_by), as_text(&it.reason));
        format!("{by} has exempted {what} until {}: {reason}", until.strftime("%F"))
    }));
    parts.retain(|part| !part.is_empty());
    parts.join("\n\n")
}
