//! Running a session's phases, so that each one ends with exactly one report.

use std::time::{Duration, Instant};

use anyhow::Result;
use reflex_agent::Error::Cancelled;
use reflex_schema::{EventBody, Evidence, Outcome, Phase, PhaseReport, SessionKind};

use crate::Host;

/// What a phase found.
pub(crate) struct Finding {
    pub outcome: Outcome,
    pub summary: String,
    pub evidence: Vec<Evidence>,
}

impl Finding {
    pub fn passed(summary: impl Into<String>, evidence: Vec<Evidence>) -> Self {
        Self { outcome: Outcome::Passed, summary: summary.into(), evidence }
    }

    pub fn failed(summary: impl Into<String>, evidence: Vec<Evidence>) -> Self {
        Self { outcome: Outcome::Failed, summary: summary.into(), evidence }
    }

    pub fn not_run(reason: impl Into<String>) -> Self {
        Self { outcome: Outcome::NotRun, summary: reason.into(), evidence: Vec::new() }
    }
}

pub(crate) struct Timeline<'a> {
    pub host: &'a dyn Host,
    pub kind: SessionKind,
}

impl Timeline<'_> {
    /// Runs one phase. An error ends the session, so the later phases are reported as not run.
    pub fn run<T>(&self, phase: Phase, work: impl FnOnce() -> Result<(Finding, T)>) -> Result<T> {
        self.host.emit(EventBody::PhaseStarted { phase });
        let started = Instant::now();
        let result = if self.host.is_cancelled() { Err(Cancelled.into()) } else { work() };
        let duration_ms = milliseconds(started.elapsed());
        match result {
            Ok((finding, value)) => {
                self.report(phase, finding, duration_ms);
                Ok(value)
            }
            Err(error) if self.host.is_cancelled() => {
                self.report(phase, Finding::not_run("Cancelled"), duration_ms);
                self.skip_after(phase, "Cancelled");
                Err(error)
            }
            Err(error) => {
                self.report(phase, Finding::failed("Stopped by an error", Vec::new()), duration_ms);
                self.skip_after(phase, "An earlier stage was stopped by an error");
                Err(error)
            }
        }
    }

    pub fn progress(&self, phase: Phase, message: &str) {
        self.host.emit(EventBody::PhaseProgress { phase, message: message.to_owned() });
    }

    pub fn skip(&self, phase: Phase, reason: &str) {
        self.report(phase, Finding::not_run(reason), 0);
    }

    /// Reports every phase after `last` as not run.
    pub fn skip_after(&self, last: Phase, reason: &str) {
        for &phase in self.kind.phases().iter().skip_while(|&&phase| phase != last).skip(1) {
            self.skip(phase, reason);
        }
    }

    fn report(&self, phase: Phase, finding: Finding, duration_ms: u32) {
        let Finding { outcome, summary, evidence } = finding;
        let report = PhaseReport { phase, outcome, summary, evidence, duration_ms };
        self.host.emit(EventBody::PhaseFinished(report));
    }
}

pub(crate) fn milliseconds(duration: Duration) -> u32 {
    duration.as_millis().try_into().unwrap_or(u32::MAX)
}

/// "1 file", "2 files".
pub fn count(number: usize, noun: &str) -> String {
    match number {
        1 => format!("1 {noun}"),
        number => format!("{number} {noun}s"),
    }
}
