//! The engine that the Review session and Build's Review phase share: [`Panel::examine`], then
//! [`Panel::refute`], then [`Panel::finish`].

use anyhow::Result;
use reflex_agent::{Settings, Spent, one_line};
use reflex_rules::markdown::fenced;
use reflex_schema::{
    Breach, EarlierFinding, FindingVerdict, Level, Review, ReviewFinding, SessionKind, Severity,
};
use sha2::{Digest, Sha256};

use super::change::Change;
use super::crew::Crew;
use super::locate::Locator;
use super::rounds::Rounds;
use crate::Host;
use crate::bench::{Bench, guidance};
use crate::ruling::{MAX_BREACHES, Ruling};

const GAP_CHARS: usize = 600;
const MAX_FINDINGS: usize = 300;
const ID_BYTES: usize = 6;

/// What is to be judged, and by whom.
pub(crate) struct Brief<'a> {
    pub kind: SessionKind,
    pub models: &'a Settings,
    pub change: &'a Change<'a>,
    /// Names the version that is judged.
    pub commit: &'a str,
    /// The request and its tickets.
    pub intent: &'a str,
    /// Tickets that not everyone may read. Findings are posted, so only the criteria draw on these.
    pub confidential: &'a str,
    /// What the host's own checks have found, a line each.
    pub checks: &'a str,
    pub earlier: &'a [EarlierFinding],
    /// Where reviewers read. They cannot write.
    pub bench: &'a Bench<'a>,
    /// What the session has spent so far.
    pub spent: Spent,
}

pub(crate) struct Panel<'a> {
    pub(super) kind: SessionKind,
    pub(super) models: &'a Settings,
    pub(super) change: &'a Change<'a>,
    pub(super) intent: &'a str,
    pub(super) checks: &'a str,
    pub(super) bench: &'a Bench<'a>,
    pub(super) confidential: &'a str,
    pub(super) guidance: String,
    pub(super) crew: Crew<'a>,
    pub(super) rounds: Rounds,
    pub(super) review: Review,
    pub has_lost_a_reviewer: bool,
}

impl<'a> Panel<'a> {
    pub fn new(host: &'a dyn Host, brief: Brief<'a>) -> Result<Self> {
        let Brief { kind, models, change, commit, intent, checks, bench, confidential, .. } = brief;
        let locator = Locator { change, secrets: bench.secrets() };
        let mut panel = Self {
            kind,
            models,
            change,
            intent,
            checks,
            bench,
            confidential,
            has_lost_a_reviewer: false,
            guidance: guidance::of(bench)?,
            crew: Crew::new(host, models.budget(), brief.spent),
            rounds: Rounds::follow(brief.earlier, commit, locator),
            review: Review {
                commit: commit.to_owned(),
                files_changed: change.files.len() as u32,
                confidential: !confidential.is_empty(),
                ..Review::default()
            },
        };
        change.gaps().iter().for_each(|gap| panel.note_gap(gap));
        Ok(panel)
    }

    /// What a learned rule finds needs no verifier.
    pub fn take_ruling(&mut self, Ruling { breaches, gaps, .. }: &Ruling) {
        if let Some(gap) = gaps.first() {
            self.note_gap(&format!("Not every learned rule ran: {gap}"));
        }
        let is_whole = gaps.is_empty() && breaches.len() < MAX_BREACHES;
        let finding = |breach: &Breach| {
            let mut finding = ReviewFinding {
                severity: if breach.level == Level::Block {
                    Severity::Major
                } else {
                    Severity::Minor
                },
                path: breach.path.clone(),
                line: Some(breach.line),
                problem: breach.statement.clone(),
                rule: Some(breach.rule.clone()),
                verdict: FindingVerdict::Confirmed,
                ..ReviewFinding::default()
            };
            self.locator().quote(&mut finding);
            finding
        };
        let mut findings: Vec<_> = breaches.iter().map(finding).collect();
        self.rounds.hear_rules(&mut findings, is_whole);
        self.review.findings.extend(findings);
        self.identify();
    }

    pub fn note_gap(&mut self, gap: &str) {
        self.review.gaps.push(one_line(&self.bench.secrets().redact(gap), GAP_CHARS));
    }

    /// The review, and the session's whole cost with it.
    pub fn finish(self) -> (Review, Spent) {
        let Self { mut review, rounds, crew, .. } = self;
        rounds.report(&mut review);
        review.findings.sort_by_key(|it| (!it.stands(), it.severity));
        if review.findings.get(MAX_FINDINGS).is_some_and(ReviewFinding::stands) {
            review.gaps.push(format!("Only the first {MAX_FINDINGS} findings are kept"));
        }
        review.findings.truncate(MAX_FINDINGS);
        (review, crew.spent())
    }

    /// Ranks the findings, and gives each an id that no other round's has.
    pub(super) fn identify(&mut self) {
        let Review { commit, findings, .. } = &mut self.review;
        findings.sort_by_key(|it| (it.rule.is_none(), it.severity));
        for (rank, it) in findings.iter_mut().enumerate() {
            let key = format!("{commit}\0{rank}\0{}\0{}", it.place(), it.problem);
            it.id = hex::encode(&Sha256::digest(key)[..ID_BYTES]);
        }
    }

    pub(super) fn locator(&self) -> Locator<'a> {
        Locator { change: self.change, secrets: self.bench.secrets() }
    }
}

/// A finding, for a model to read.
pub(super) fn describe(finding: &ReviewFinding, is_dismissed: bool) -> String {
    let note = match finding {
        _ if is_dismissed => ", which a maintainer dismissed",
        ReviewFinding { line: None, .. } => ", whose lines have changed since",
        ReviewFinding { removed: true, .. } => ", in lines that the change removes",
        _ => "",
    };
    let ReviewFinding { id, severity, problem, quote, .. } = finding;
    format!("\n{id}: {severity:?}, at {}{note}\n{problem}{}", finding.place(), fenced(quote, ""))
}
