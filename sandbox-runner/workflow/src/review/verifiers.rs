//! Refutation: each serious finding goes to an agent of its own, whose job is to prove it wrong.

use anyhow::{Context, Result};
use reflex_agent::one_line;
use reflex_schema::{FindingVerdict, Phase, ReviewFinding, Reviewer, Severity};
use schemars::JsonSchema;
use serde::Deserialize;

use super::crew::Post;
use super::panel::{Panel, describe};
use crate::bench::Bench;
use crate::bench::tools::Rights;
use crate::timeline::count;

const ROLE: &str = include_str!("prompts/verifier.md");
const MAX_VERIFIED: usize = 40;
/// Each has a sandbox, with the repository's services.
const AT_ONCE: usize = 4;
const REASON_CHARS: usize = 1500;

#[derive(Deserialize, JsonSchema)]
struct Answer {
    /// What you read or ran, and what it showed.
    reason: String,
    verdict: Ruling,
    /// The id of one of the other findings, if this is the same fault.
    repeats: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Ruling {
    Refuted,
    Confirmed,
    Minor,
    Unclear,
}

type Heard = Result<(Answer, Vec<String>)>;

impl Panel<'_> {
    /// Gives every serious finding its verdict, and settles those of earlier rounds.
    pub fn refute(&mut self, phase: Phase) -> Result<()> {
        self.rounds.mark_repeats(&mut self.review.findings);
        let findings = &self.review.findings;
        let is_due = |&at: &usize| {
            findings[at].is_serious() && findings[at].verdict == FindingVerdict::Unchallenged
        };
        let due: Vec<_> = (0..findings.len()).filter(is_due).collect();
        let doubted = self.rounds.doubted();
        let new = due.iter().map(|&at| (&findings[at], self.neighbours(at)));
        let old = doubted.iter().map(|finding| (finding, String::new()));
        let cases: Vec<_> = new.chain(old).take(MAX_VERIFIED).collect();
        let heard = self
            .crew
            .each(&cases, AT_ONCE, |(finding, others)| self.verify(phase, finding, others))?;

        let mut heard = heard.into_iter();
        for &at in &due {
            let limit =
                || Err(anyhow::anyhow!("a review verifies {MAX_VERIFIED} findings at most"));
            self.rule_on(at, heard.next().unwrap_or_else(limit));
        }
        for (finding, heard) in doubted.iter().zip(heard) {
            if heard.is_ok_and(|(answer, _)| answer.verdict == Ruling::Refuted) {
                self.rounds.close(&finding.id);
            }
        }
        let is_open = |it: &&ReviewFinding| it.verdict == FindingVerdict::Unverified;
        let open: Vec<_> = self.review.findings.iter().filter(is_open).collect();
        if let Some(first) = open.first() {
            let gap = format!("{} went unverified. {}", count(open.len(), "finding"), first.reason);
            self.note_gap(&gap);
        }
        Ok(())
    }

    /// The findings that this one may repeat: earlier rounds', and those that rank above it.
    fn neighbours(&self, at: usize) -> String {
        let (findings, path) = (&self.review.findings, &self.review.findings[at].path);
        let above = findings[..at].iter().filter(|it| it.stands()).map(|it| (it, false));
        let earlier = self.rounds.of_models().map(|it| (&it.finding, it.dismissed));
        let near = earlier.chain(above).filter(|(it, _)| it.path == *path);
        near.map(|(it, dismissed)| describe(it, dismissed)).collect()
    }

    fn verify(&self, phase: Phase, finding: &ReviewFinding, others: &str) -> Heard {
        let model = self.models.reviewer(self.kind, Reviewer::Verifier)?;
        let model = model.context("no model is chosen for it")?;
        let mut task = format!(
            "# The finding\n\n{}\n# What the change is for\n\n{}\n",
            describe(finding, false),
            self.intent.trim(),
        );
        if let Some(patch) = self.change.file(&finding.path).and_then(|file| file.patch()) {
            task += &format!("\n# The diff of that file\n\n{patch}");
        }
        if !others.is_empty() {
            task += &format!("\n# Other findings in that file\n\n{others}");
        }

        // Its own, so that what it writes or breaks reaches nobody else.
        let starts: Vec<_> = self.change.subjects.iter().map(|subject| subject.start).collect();
        let own = Bench::open(&starts, None, self.crew.host, phase)
            .map(|own| own.withholding_as(self.bench));
        let (bench, rights) = match &own {
            Ok(bench) => (bench, Rights::Write),
            Err(error) => {
                let why = one_line(&format!("{error:#}"), REASON_CHARS);
                task +=
                    &format!("\nYou can only read, since the project cannot be set up: {why}\n");
                (self.bench, Rights::Read)
            }
        };
        let instructions = format!("{ROLE}\n{}", self.guidance);
        let post = Post {
            phase,
            model: &model,
            instructions: &instructions,
            bench,
            rights,
            is_verifier: true,
        };
        self.crew.work(&post, &task, |agent, work| Ok(agent.ask(work)?))
    }

    fn rule_on(&mut self, at: usize, heard: Heard) {
        let prose = |text: &str| one_line(&self.bench.secrets().redact(text), REASON_CHARS);
        let (above, rest) = self.review.findings.split_at_mut(at);
        let finding = &mut rest[0];
        let answer = match heard {
            Ok((answer, ran)) => {
                finding.ran = ran;
                answer
            }
            Err(error) => {
                finding.verdict = FindingVerdict::Unverified;
                finding.reason = prose(&format!("The verifier failed: {error:#}"));
                return;
            }
        };
        finding.reason = prose(&answer.reason);
        finding.verdict = match answer.verdict {
            Ruling::Refuted => FindingVerdict::Refuted,
            Ruling::Confirmed | Ruling::Minor => FindingVerdict::Confirmed,
            Ruling::Unclear => FindingVerdict::Unverified,
        };
        if answer.verdict == Ruling::Minor {
            finding.severity = Severity::Minor;
        }
        // A finding gives way only to one that is itself heard.
        let Some(id) = answer.repeats.filter(|_| finding.stands()) else { return };
        let twin = above.iter().find(|it| {
            it.id == id
                && it.verdict == FindingVerdict::Confirmed
                && it.severity <= finding.severity
        });
        let reason = twin.map(|twin| format!("The finding at {} says the same", twin.place()));
        if let Some(reason) = reason.or_else(|| self.rounds.repeat(&id)) {
            (finding.verdict, finding.reason) = (FindingVerdict::Repeated, reason);
        }
    }
}
