//! Lessons on their way through the stages. Each is proved on its own.

use anyhow::Result;
use reflex_rules::Violation;
use reflex_rules::learn::Site;
use reflex_schema::{
    Eval, EvalCase, Evidence, FORMAT_VERSION, Lesson, Match, ProofSummary, RegressionTest, Rule,
};

use super::{Pair, Proven};
use crate::timeline::{Finding, count};

/// How many of a lesson's matches are shown as evidence.
pub(super) const SHOWN_MATCHES: usize = 20;

#[derive(Clone)]
pub(super) struct Trial {
    pub rule: Rule,
    /// Where the human made the correction that this lesson is about.
    pub sites: Vec<Site>,
    pub standing: Standing,
    pub cases: Vec<EvalCase>,
    pub test: Option<RegressionTest>,
    /// Why a model's lesson is not fit to be tried.
    pub objection: Option<String>,
    /// The sites at which the rule fired on the agent's version.
    pub corrected: u32,
}

/// How a lesson relates to the repository's memory.
#[derive(Clone)]
pub(super) enum Standing {
    New,
    /// The rule with this id is in force, and catches the same mistakes.
    Known(String),
    /// It takes the place of this rule, whose eval it must still pass.
    Revises(Box<Rule>),
}

impl Trial {
    pub fn new(rule: Rule, sites: Vec<Site>, standing: Standing) -> Self {
        Self { rule, sites, standing, cases: Vec::new(), test: None, objection: None, corrected: 0 }
    }

    /// The executable test, unless an earlier correction proved it.
    pub fn new_test(&self) -> Option<&RegressionTest> {
        self.test.as_ref().filter(|_| matches!(self.standing, Standing::New))
    }

    pub fn lesson(&self) -> Lesson {
        let eval = Eval {
            version: FORMAT_VERSION,
            rule: self.rule.id.clone(),
            cases: self.cases.clone(),
            test: self.test.clone(),
        };
        Lesson { rule: self.rule.clone(), eval }
    }
}

/// What one stage made of one lesson.
pub(super) enum Verdict {
    Holds,
    Refused(String),
}

#[derive(Default)]
pub(super) struct Trials {
    pub alive: Vec<Trial>,
    /// What the repository's tests showed, or why they did not run.
    pub baseline: String,
}

impl Trials {
    pub fn is_empty(&self) -> bool {
        self.alive.is_empty()
    }

    /// Puts each lesson to `test` and drops those that it refuses. The stage fails if none is left.
    pub fn sift(
        &mut self,
        mut test: impl FnMut(&mut Trial, &mut Vec<Evidence>) -> Result<Verdict>,
        summary: impl FnOnce(&[Trial]) -> String,
    ) -> Result<Finding> {
        let (mut evidence, mut reasons) = (Vec::new(), Vec::new());
        for mut trial in std::mem::take(&mut self.alive) {
            match test(&mut trial, &mut evidence)? {
                Verdict::Holds => self.alive.push(trial),
                Verdict::Refused(reason) => {
                    evidence
                        .push(Evidence::Refusal { lesson: trial.rule.id, reason: reason.clone() });
                    reasons.push(reason);
                }
            }
        }
        let refused = format!("{} refused", count(reasons.len(), "lesson"));
        Ok(match (&self.alive[..], &reasons[..]) {
            ([], [reason]) => Finding::failed(reason, evidence),
            ([], _) => Finding::failed(refused, evidence),
            (alive, []) => Finding::passed(summary(alive), evidence),
            (alive, _) => Finding::passed(format!("{}; {refused}", summary(alive)), evidence),
        })
    }

    pub fn into_proven(self, pair: &Pair) -> Proven {
        let today = jiff::Timestamp::now().strftime("%Y-%m-%d").to_string();
        let mut proven = Proven { lessons: Vec::new(), revised: Vec::new(), known: Vec::new() };
        for trial in self.alive {
            let mut lesson = trial.lesson();
            let mut corrected = trial.corrected;
            match trial.standing {
                Standing::New => {}
                Standing::Known(id) => {
                    proven.known.push(id);
                    continue;
                }
                Standing::Revises(earlier) => {
                    corrected += earlier.proof.as_ref().map_or(0, |proof| proof.corrected);
                    proven.revised.push(*earlier);
                }
            }
            lesson.rule.proof = Some(ProofSummary {
                date: today.clone(),
                before: pair.before.tree.to_string(),
                after: pair.after.tree.to_string(),
                corrected,
                cases: lesson.eval.cases.len() as u32,
                baseline: self.baseline.clone(),
            });
            proven.lessons.push(lesson);
        }
        proven.known.sort();
        proven.known.dedup();
        proven
    }
}

/// A violation as evidence. `lines` are those of the file that it is in.
pub(super) fn as_match(violation: &Violation, lines: &[&str]) -> Match {
    let line = lines.get(violation.start_line.saturating_sub(1) as usize).copied();
    Match {
        path: violation.path.clone(),
        start_line: violation.start_line,
        end_line: violation.end_line,
        code: line
            .unwrap_or_default()
            .trim_start_matches('\u{feff}')
            .trim()
            .chars()
            .take(200)
            .collect(),
    }
}
