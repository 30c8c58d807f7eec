//! A session's timeline, a line for each phase.

use std::collections::HashMap;
use std::fmt::Display;
use std::time::Duration;

use console::style;
use indicatif::{ProgressBar, ProgressStyle};
use reflex_schema::{
    CheckResult, EventBody, Evidence, Match, Outcome, Phase, PhaseReport, SessionKind, TestChange,
    TestComparison,
};

use crate::terminal::{first_few, plain, say};

const FAILURE_LINES: usize = 12;

pub struct Progress {
    kind: SessionKind,
    spinner: Option<ProgressBar>,
    /// A Build goes through its first phases again after each answer, mostly with nothing new.
    openings: Vec<String>,
    existing: HashMap<String, (Vec<Match>, u32)>,
}

impl Progress {
    pub fn new(kind: SessionKind) -> Self {
        Self { kind, spinner: None, openings: Vec::new(), existing: HashMap::new() }
    }

    pub fn show(&mut self, event: EventBody) {
        match event {
            EventBody::PhaseStarted { phase } => self.spinner = Some(spinner(self.heading(phase))),
            EventBody::PhaseProgress { message, .. } => {
                self.spinner.iter().for_each(|spinner| spinner.set_message(plain(&message)));
            }
            EventBody::PhaseFinished(report) => {
                self.spinner.take().iter().for_each(ProgressBar::finish_and_clear);
                self.finish(report);
            }
            EventBody::AgentSaid { text, .. } => {
                text.lines().for_each(|line| self.aside(style(plain(line))));
            }
            EventBody::ToolStarted { tool, subject, .. } => {
                self.aside(style(plain(&format!("{tool} {subject}"))).dim());
            }
            EventBody::ToolFinished { failed: true, summary, .. } => {
                self.aside(style(format!("  {}", plain(&summary))).red().dim());
            }
            _ => {}
        }
    }

    /// Prints a line while a phase is under way.
    fn aside(&self, line: impl Display) {
        let print = || say(format!("      {line}").trim_end());
        self.spinner.as_ref().map_or_else(print, |spinner| spinner.suspend(print));
    }

    fn heading(&self, phase: Phase) -> String {
        let phases = self.kind.phases();
        let position = phases.iter().position(|&known| known == phase);
        let width = phases.iter().map(|phase| phase.title().len()).max().unwrap_or_default() + 2;
        format!("{} {:<width$}", position.map_or(0, |position| position + 1), phase.title())
    }

    /// The first of a lesson's matches in existing code, and their number.
    pub fn existing_matches(&self, lesson: &str) -> (&[Match], u32) {
        self.existing.get(lesson).map_or((&[], 0), |(matches, total)| (matches, *total))
    }

    fn finish(&mut self, report: PhaseReport) {
        if matches!(report.phase, Phase::Branch | Phase::Plan) && report.outcome == Outcome::Passed
        {
            if self.openings.contains(&report.summary) {
                return;
            }
            self.openings.push(report.summary.clone());
        }
        let summary = plain(report.summary.lines().next().unwrap_or_default());
        let (mark, summary) = match report.outcome {
            Outcome::Passed => (style("✓").green(), style(summary)),
            Outcome::Failed => (style("✗").red(), style(summary).red()),
            Outcome::NotRun => (style("–").dim(), style(format!("Not run. {summary}")).dim()),
        };
        let took = match report.duration_ms {
            0..100 => String::new(),
            ms => format!("  {:.1} s", f64::from(ms) / 1000.0),
        };
        say(format!("{mark} {}{summary}{}", self.heading(report.phase), style(took).dim()));
        for line in details(&report).iter().flat_map(|detail| detail.lines()) {
            say(format!("      {}", style(plain(line)).dim()));
        }
        for evidence in
            report.evidence.into_iter().filter(|_| report.phase == Phase::HoldsElsewhere)
        {
            if let Evidence::Matches { lesson, matches, total } = evidence {
                self.existing.insert(lesson, (matches, total));
            }
        }
    }
}

fn spinner(heading: String) -> ProgressBar {
    let look = ProgressStyle::with_template("{spinner:.cyan} {prefix}{wide_msg:.dim}");
    let spinner = ProgressBar::new_spinner().with_prefix(heading);
    spinner.set_style(look.expect("the template is valid"));
    if !spinner.is_hidden() {
        spinner.enable_steady_tick(Duration::from_millis(80));
    }
    spinner
}

/// What the approver needs from a phase's evidence before they see the rules.
fn details(report: &PhaseReport) -> Vec<String> {
    let taught =
        report.evidence.iter().any(|evidence| matches!(evidence, Evidence::Statement { .. }));
    let mut lines: Vec<_> =
        report.summary.split_once('\n').map(|(_, more)| more.to_owned()).into_iter().collect();
    for evidence in &report.evidence {
        match evidence {
            Evidence::Skipped { path, line, reason } if !taught => {
                lines.push(format!("{path}:{line}  {reason}"))
            }
            Evidence::Refusal { lesson, reason } => lines.push(format!("{lesson}: {reason}")),
            Evidence::Checks { checks, .. } => lines.extend(checks.iter().map(check_details)),
            // `reflex review` shows its own in full.
            Evidence::Review(review) if report.phase == Phase::Review => {
                let standing = review.findings.iter().filter(|it| it.stands());
                lines.extend(standing.map(|it| format!("{}: {}", it.place(), it.problem)));
                lines.extend(review.gaps.iter().cloned());
            }
            Evidence::Tests(tests) if report.phase != Phase::Verify => return test_details(tests),
            Evidence::Memory { paths, .. } => return paths.clone(),
            _ => {}
        }
    }
    first_few(lines)
}

fn check_details(check: &CheckResult) -> String {
    let output = check.output.lines().take(FAILURE_LINES).map(|line| format!("\n  {line}"));
    format!("{}: {}{}", check.name, check.summary, output.collect::<String>())
}

fn test_details(tests: &TestComparison) -> Vec<String> {
    let commands =
        tests.commands.iter().map(|command| format!("`{command}` in {}", tests.isolation));
    let broken = tests.broken.iter().map(|test| {
        let detail = test.detail.lines().map(|line| format!("\n  {line}"));
        format!("broken: {}{}", test.name, detail.collect::<String>())
    });
    let flaky = tests.flaky.iter().map(|name| format!("flaky: {name}"));
    let changed = tests.changed.iter().map(|test| match (test.change, &test.renamed_to) {
        (_, Some(new_name)) => format!("renamed: {} → {new_name}", test.name),
        (TestChange::Removed, _) => format!("removed: {}", test.name),
        _ => format!("rewritten: {}", test.name),
    });
    // Every changed test is listed: the approver is the only one who can vouch for them.
    commands.chain(first_few(broken)).chain(first_few(flaky)).chain(changed).collect()
}
