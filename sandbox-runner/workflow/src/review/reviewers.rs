//! The lead reviewer and the blind sub-reviewers. Each claim that they make is held to the files.

use std::fmt::Write;

use anyhow::Result;
use reflex_agent::{Model, one_line};
use reflex_schema::{EventBody, FindingVerdict, Phase, ReviewFinding, Reviewer, Severity};
use schemars::JsonSchema;
use serde::Deserialize;

use super::change::named;
use super::crew::Post;
use super::criteria::{self, Judged};
use super::panel::{Panel, describe};
use crate::bench::tools::Rights;
use crate::timeline::count;

const ROLE: &str = include_str!("prompts/reviewer.md");
const MISQUOTED: &str = include_str!("prompts/misquoted.md");
const SUB_REVIEWERS: [Reviewer; 3] = [Reviewer::Skeptic, Reviewer::Architect, Reviewer::Minimalist];
/// From this many changed lines on, the lead is not alone.
const LARGE_LINES: usize = 150;
const AT_ONCE: usize = 8;
const LISTED_FILES: usize = 200;
const PROSE_CHARS: usize = 1500;

struct Seat {
    reviewer: Reviewer,
    model: Model,
    part: usize,
    judges_criteria: bool,
    /// It reads the confidential tickets, so nothing but its criteria is used.
    is_sworn: bool,
}

#[derive(Deserialize, JsonSchema)]
struct Answer {
    #[schemars(length(max = 20))]
    findings: Vec<Claim>,
    #[serde(default)]
    criteria: Vec<Judged>,
    /// The ids of the earlier findings that no longer hold.
    #[serde(default)]
    fixed: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Claim {
    path: String,
    /// The function, class or variable at fault, as that file spells it.
    symbol: Option<String>,
    /// One to five consecutive lines at fault, copied exactly from the file.
    quote: String,
    /// Where the quote starts.
    line: Option<u32>,
    /// The input or situation that goes wrong, and what then happens.
    problem: String,
    /// How to fix it, in a sentence.
    remedy: Option<String>,
    severity: Severity,
}

impl Panel<'_> {
    /// Has the change read. No reviewer sees what another has found.
    pub fn examine(&mut self) -> Result<()> {
        let seats = self.seats()?;
        let answers = self.crew.each(&seats, AT_ONCE, |seat| self.hear(seat))?;
        let mut judged = Vec::new();
        for (seat, answer) in seats.iter().zip(answers) {
            let files = self.change.files.iter().filter(|file| file.part() == Some(seat.part));
            let files: Vec<_> = files.collect();
            match answer {
                Ok((findings, answer)) => {
                    self.review.findings.extend(findings);
                    if seat.judges_criteria {
                        judged = answer.criteria;
                    }
                    if seat.reviewer == Reviewer::Lead && !seat.is_sworn {
                        self.review.files_read += files.len() as u32;
                        self.rounds.hear_fixed(&answer.fixed);
                    }
                }
                Err(_) if seat.is_sworn => self.note_gap("The reviewer of the criteria failed"),
                Err(error) => {
                    self.has_lost_a_reviewer = true;
                    let (who, files) = (seat.reviewer.title(), named(&files));
                    self.note_gap(&format!("The {who} failed on {files}: {error:#}"));
                }
            }
        }
        let secrets = self.bench.secrets();
        let (criteria, gap) = criteria::settle(&secrets.redact(&self.whole_intent()), judged);
        self.review.criteria = criteria;
        self.review.gaps.extend(gap.map(str::to_owned));
        self.review.criteria.iter_mut().for_each(|it| it.reason = secrets.redact(&it.reason));
        self.identify();
        Ok(())
    }

    /// Leads come first, so that a budget that runs out leaves no part unread.
    fn seats(&mut self) -> Result<Vec<Seat>> {
        let is_large = self.change.changed_lines() >= LARGE_LINES;
        let mut seats = Vec::new();
        for reviewer in [Reviewer::Lead].into_iter().chain(SUB_REVIEWERS) {
            if reviewer != Reviewer::Lead && !is_large {
                break;
            }
            match self.models.reviewer(self.kind, reviewer) {
                Ok(Some(model)) => {
                    // One of them judges the change as a whole.
                    let seat = |part, is_sworn| Seat {
                        reviewer,
                        model: model.clone(),
                        part,
                        judges_criteria: (reviewer, part) == (Reviewer::Lead, 0)
                            && is_sworn != self.confidential.is_empty(),
                        is_sworn,
                    };
                    seats.extend((0..self.change.parts()).map(|part| seat(part, false)));
                    seats.extend(Some(seat(0, true)).filter(|seat| seat.judges_criteria));
                }
                Ok(None) if reviewer != Reviewer::Lead => {}
                Ok(None) => self.note_gap("No model is chosen for the lead reviewer"),
                Err(error) => self.note_gap(&format!("There is no {}: {error}", reviewer.title())),
            }
        }
        Ok(seats)
    }

    fn hear(&self, seat: &Seat) -> Result<(Vec<ReviewFinding>, Answer)> {
        let instructions = format!("{ROLE}\n{}\n{}", seat.brief(), self.guidance);
        let post = Post {
            phase: Phase::Review,
            model: &seat.model,
            instructions: &instructions,
            bench: self.bench,
            rights: Rights::Read,
            is_verifier: false,
        };
        let (heard, _) = self.crew.work(&post, &self.briefing(seat)?, |agent, work| {
            let mut answer: Answer = agent.ask(work)?;
            if seat.is_sworn {
                answer.findings.clear();
            }
            let mut findings = self.check(seat, &answer);
            // A true finding must not be lost to a slip in copying, so there is one more try.
            let slips = findings.iter().filter(|it| it.is_serious() && !it.stands());
            let slips: String = slips.map(|it| format!("\n- {}", it.reason)).collect();
            if !slips.is_empty() {
                work.conversation.say(format!("{MISQUOTED}{slips}"));
                let Ok(again) = agent.ask::<Answer>(work) else {
                    for slip in findings.iter_mut().filter(|it| it.is_serious() && !it.stands()) {
                        slip.verdict = FindingVerdict::Unverified;
                        slip.reason += ", and its reviewer failed before it could mend that";
                    }
                    return Ok((findings, answer));
                };
                // The second answer replaces only slips. What was well placed stays.
                let mut mended = self.check(seat, &again);
                mended.retain(|new| !findings.iter().any(|old| makes_needless(old, new)));
                findings.retain(|old| {
                    old.stands() || mended.iter().all(|new| new.problem != old.problem)
                });
                findings.extend(mended);
            }
            Ok((findings, answer))
        })?;
        let message =
            format!("The {} has {}", seat.reviewer.title(), count(heard.0.len(), "finding"));
        self.crew.host.emit(EventBody::PhaseProgress { phase: Phase::Review, message });
        Ok(heard)
    }

    fn check(&self, seat: &Seat, answer: &Answer) -> Vec<ReviewFinding> {
        let prose = |text: &str| one_line(&self.bench.secrets().redact(text), PROSE_CHARS);
        let finding = |claim: &Claim| {
            let path = claim.path.trim().trim_start_matches("./");
            // A diff's header puts `a/` or `b/` before a path.
            let bare = path.strip_prefix("a/").or(path.strip_prefix("b/"));
            let bare = bare
                .filter(|it| self.change.file(path).is_none() && self.change.file(it).is_some());
            let mut finding = ReviewFinding {
                severity: claim.severity,
                path: bare.unwrap_or(path).to_owned(),
                line: claim.line,
                problem: prose(&claim.problem),
                quote: claim.quote.clone(),
                remedy: claim.remedy.as_deref().map(prose).filter(|it| !it.is_empty()),
                reviewer: Some(seat.reviewer),
                ..ReviewFinding::default()
            };
            if let Err(fault) = self.locator().place(&mut finding, claim.symbol.as_deref()) {
                (finding.verdict, finding.reason) = (FindingVerdict::Unfounded, prose(&fault));
                (finding.path, finding.quote) = (prose(&finding.path), String::new());
            }
            finding
        };
        answer.findings.iter().map(finding).collect()
    }

    fn whole_intent(&self) -> String {
        format!("{}\n\n{}", self.intent, self.confidential)
    }

    fn briefing(&self, seat: &Seat) -> Result<String> {
        let intent = if seat.is_sworn { &self.whole_intent() } else { self.intent };
        let mut text = format!("# What the change is for\n\n{}\n", intent.trim());
        if !self.checks.is_empty() {
            write!(text, "\n# What the host has checked\n\n{}", self.checks)?;
        }
        if seat.judges_criteria {
            let listed = criteria::listed(intent);
            let listed: String = listed.iter().map(|it| format!("- {it}\n")).collect();
            write!(text, "\n# Criteria\n\n{}\n{listed}", include_str!("prompts/criteria.md"))?;
        }
        if seat.reviewer == Reviewer::Lead && !seat.is_sworn {
            let earlier: String =
                self.rounds.of_models().map(|it| describe(&it.finding, it.dismissed)).collect();
            if !earlier.is_empty() {
                write!(
                    text,
                    "\n# Earlier findings\n\n{}{earlier}",
                    include_str!("prompts/earlier.md")
                )?;
            }
        }
        text += "\n# The diff\n";
        let (own, others): (Vec<_>, Vec<_>) =
            self.change.files.iter().partition(|file| file.part() == Some(seat.part));
        text.extend(own.iter().filter_map(|file| file.patch()).flat_map(|patch| ["\n", patch]));
        if !others.is_empty() {
            writeln!(
                text,
                "\n# {} changed too, and not shown here\n",
                count(others.len(), "file")
            )?;
            others.iter().take(LISTED_FILES).try_for_each(|it| writeln!(text, "{:?}", it.path))?;
        }
        Ok(text)
    }
}

/// Whether `new`, of a reviewer's second answer, adds nothing to `old` of its first.
fn makes_needless(old: &ReviewFinding, new: &ReviewFinding) -> bool {
    let is_same = old.place() == new.place() && old.severity <= new.severity;
    old.stands() && old.problem == new.problem && (is_same || !new.stands())
}

impl Seat {
    fn brief(&self) -> &'static str {
        match self.reviewer {
            _ if self.is_sworn => "You judge only the criteria. Leave `findings` empty.",
            Reviewer::Skeptic => include_str!("prompts/skeptic.md"),
            Reviewer::Architect => include_str!("prompts/architect.md"),
            Reviewer::Minimalist => include_str!("prompts/minimalist.md"),
            Reviewer::Lead | Reviewer::Verifier => include_str!("prompts/lead.md"),
        }
    }
}
