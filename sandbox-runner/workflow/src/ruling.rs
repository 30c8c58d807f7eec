//! A change held to its base's learned rules, as one check among others.

use std::time::Instant;

use anyhow::Result;
use reflex_git::Oid;
use reflex_rules::{Message, RuleSet, Scan, Violation};
use reflex_schema::{Breach, CheckKind, CheckResult, Level, MessageKind, Outcome, Sighting};

use crate::Workspace;
use crate::timeline::{count, milliseconds};

pub(crate) const MAX_BREACHES: usize = 200;
const TOLD_BREACHES: usize = 30;

pub(crate) struct Ruling {
    /// Absent if the base has no rules.
    pub check: Option<CheckResult>,
    pub breaches: Vec<Breach>,
    /// What would be a breach but for a comment that the change adds.
    pub suppressed: Vec<Breach>,
    pub sightings: Vec<Sighting>,
    /// The ids of the rules that are known to hold, with no suppression.
    pub clean: Vec<String>,
    /// What could not be checked.
    pub gaps: Vec<String>,
}

/// What `changed` breaks that `base` did not. `message` is its commit message and description.
pub(crate) fn check(
    workspace: &Workspace,
    (base, changed): (&Oid, &Oid),
    message: Option<&str>,
    must_stop: &(dyn Fn() -> bool + Sync),
) -> Result<Ruling> {
    let kinds =
        [(MessageKind::Commit, "your commit message"), (MessageKind::PullRequest, "your answer")];
    let messages = message.into_iter().flat_map(|text| {
        kinds.map(|(kind, label)| Message { kind, label: label.to_owned(), text: text.to_owned() })
    });
    let scan =
        Scan { messages: messages.collect(), ..Scan::between(&workspace.repo, base, changed) };
    judge(workspace, &scan, scan.base_rules()?, true, must_stop)
}

/// What `scan` finds under `rules`. Their commands are left out unless the code `may_run`.
pub(crate) fn judge(
    workspace: &Workspace,
    scan: &Scan,
    rules: RuleSet,
    may_run: bool,
    must_stop: &(dyn Fn() -> bool + Sync),
) -> Result<Ruling> {
    let (started, mut gaps) = (Instant::now(), Vec::new());
    let mut report = scan.run(&rules.checker)?;
    report.run_commands(|command| {
        let Some(changed) = scan.tree.as_ref().filter(|_| may_run) else {
            gaps.push(format!("`{command}` was not run"));
            return Ok(None);
        };
        let run = || workspace.failure_of(Some(changed), command);
        let failure = workspace.environment()?.sandbox.halt().when(must_stop, run);
        if !must_stop() {
            return failure;
        }
        gaps.push(format!("`{command}` was stopped"));
        Ok(None)
    })?;
    gaps.extend(report.unread.iter().map(|it| format!("{} was not read: {}", it.path, it.reason)));
    let is_base_at_fault = gaps.is_empty() && !rules.broken_in_base.is_empty();
    gaps.extend(rules.broken_in_base.iter().map(ToString::to_string));

    let rule_of =
        |violation: &Violation| rules.checker.rules().iter().find(|it| it.id == violation.rule);
    let breaches = |all: &[Violation]| {
        all.iter()
            .take(MAX_BREACHES)
            .enumerate()
            .map(|(position, violation)| Breach {
                rule: violation.rule.clone(),
                statement: violation.message.clone(),
                level: violation.level,
                path: violation.path.clone(),
                line: violation.start_line,
                fingerprint: fingerprint(violation, &all[..position]),
            })
            .collect()
    };
    let blocking: Vec<_> = report.violations.iter().filter(|it| it.level == Level::Block).collect();
    let told = blocking.iter().take(TOLD_BREACHES).map(|violation| {
        let Violation { path, start_line, rule, message, output, .. } = violation;
        let good = rule_of(violation).and_then(|rule| rule.examples.good.first());
        let good = good.map(|example| format!("Good:\n{}\n", example.code.trim_end()));
        let more = output.clone().or(good).unwrap_or_default();
        format!("{path}:{start_line} breaks {rule}: {message}\n{more}")
    });

    let held = count(rules.checker.rules().len(), "rule");
    let (outcome, summary) = match gaps.first() {
        _ if !blocking.is_empty() => {
            let mut ids: Vec<_> = blocking.iter().map(|violation| &*violation.rule).collect();
            ids.sort_unstable();
            ids.dedup();
            (
                Outcome::Failed,
                format!("{} of {}", count(blocking.len(), "violation"), ids.join(", ")),
            )
        }
        Some(gap) => (Outcome::NotRun, gap.clone()),
        None if report.violations.is_empty() => (Outcome::Passed, format!("{held} kept")),
        None => (Outcome::Passed, format!("{held}, {}", count(report.violations.len(), "warning"))),
    };
    let check = CheckResult {
        name: "learned rules".to_owned(),
        kind: CheckKind::Rules,
        command: None,
        outcome,
        summary,
        output: told.collect::<Vec<_>>().join("\n"),
        failed_on_base: outcome == Outcome::NotRun && is_base_at_fault,
        duration_ms: milliseconds(started.elapsed()),
    };
    let is_clean = |id: &String| {
        gaps.is_empty()
            && report.violations.iter().chain(&report.suppressed).all(|it| it.rule != *id)
    };
    let sighting = |it: &Violation| crate::sighting(&it.rule, &it.path, it.fingerprint);
    Ok(Ruling {
        sightings: report.violations.iter().take(MAX_BREACHES).map(sighting).collect(),
        clean: rules.checker.rules().iter().map(|rule| rule.id.clone()).filter(is_clean).collect(),
        check: (!rules.checker.rules().is_empty() || !gaps.is_empty()).then_some(check),
        breaches: breaches(&report.violations),
        suppressed: breaches(&report.suppressed),
        gaps,
    })
}

/// Identical lines are told apart by their order.
fn fingerprint(violation: &Violation, earlier: &[Violation]) -> String {
    let key = |it: &'_ Violation| (it.fingerprint, it.rule.clone(), it.path.clone());
    let twins = earlier.iter().filter(|other| key(other) == key(violation)).count();
    format!("{:016x}-{twins}", violation.fingerprint)
}
