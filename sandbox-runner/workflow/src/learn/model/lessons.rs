//! The model's part in stage 2: lessons of its own, and better words for the learner's.

use anyhow::Result;
use reflex_agent::Model;
use reflex_rules::Checker;
use reflex_rules::memory::Memory;
use reflex_schema::{MAX_STATEMENT_CHARS, RegressionTest, Rule, one_line};
use schemars::JsonSchema;
use serde::Deserialize;

use super::assertions::{Assertions, objection};
use super::briefing::Shown;
use super::{negotiate, vacuity};
use crate::count;
use crate::learn::corrected::Correction;
use crate::learn::generalize::{caught_by, twin_of};
use crate::learn::trial::{Standing, Trial, Trials};
use crate::learn::{Request, elsewhere, eval, regression, written};

const ROLE: &str = include_str!("prompts/learn.md");

#[derive(Deserialize, JsonSchema)]
struct Answer {
    #[schemars(length(max = 20))]
    rewordings: Vec<Wording>,
    #[schemars(length(max = 8))]
    lessons: Vec<Proposed>,
}

#[derive(Deserialize, JsonSchema)]
struct Proposed {
    wording: Wording,
    assertions: Assertions,
}

#[derive(Deserialize, JsonSchema)]
struct Wording {
    /// The id of a found lesson, or a few words with hyphens for a new one.
    #[schemars(length(min = 1, max = 80))]
    id: String,
    #[schemars(length(max = MAX_STATEMENT_CHARS), pattern(r"\S"))]
    statement: String,
    #[schemars(length(max = 1_000))]
    rationale: String,
    test: Option<RegressionTest>,
}

/// Adds to the learner's `trials`, and returns lines for the stage's summary.
pub(in crate::learn) fn consult(
    model: &Model,
    correction: &Correction,
    request: &Request,
    memory: &Memory,
    trials: &mut Vec<Trial>,
    progress: &dyn Fn(&str),
) -> Result<String> {
    let shown = Shown::of(&correction.captured.files);
    let mut lines = Vec::new();
    if shown.left_out > 0 {
        let files = count(shown.left_out, "file");
        lines.push(format!("Not sent to the model, as too large or secret: {files}"));
    }
    if !shown.is_empty() {
        let can_test = !request.skip_baseline && regression::can_run(correction.workspace);
        let briefing = shown.briefing(request.words.as_deref(), trials, memory, can_test);
        let judge = Judge { correction, request, memory, found: trials, can_test };
        let (judged, spent) = negotiate(model, ROLE, briefing, progress, |it| judge.answer(it))?;
        let own = count(judged.trials.len() - trials.len(), "lesson");
        lines.insert(0, format!("{} proposed {own}: {spent}", model.name()));
        lines.extend(judged.dropped_tests);
        *trials = judged.trials;
    }
    Ok(lines.join("\n"))
}

/// Rehearses stages 3 to 6, so that the model hears their objections while it can still answer.
struct Judge<'a> {
    correction: &'a Correction<'a>,
    request: &'a Request,
    memory: &'a Memory,
    found: &'a [Trial],
    can_test: bool,
}

struct Judged {
    trials: Vec<Trial>,
    dropped_tests: Vec<String>,
}

impl Judge<'_> {
    fn answer(&self, answer: Answer) -> Result<(Judged, Vec<String>)> {
        let mut trials = self.found.to_vec();
        let mut objections = Vec::new();
        let mut tests = Vec::new();
        for wording in answer.rewordings {
            let is_meant =
                |it: &Trial| it.rule.id == wording.id && matches!(it.standing, Standing::New);
            let Some(position) = trials.iter().position(is_meant) else {
                objections.push(format!("{}: no found lesson has this id", wording.id));
                continue;
            };
            self.word(&mut trials[position].rule, &wording);
            tests.push((position, wording.test));
        }
        for Proposed { wording, assertions } in answer.lessons {
            let mut rule = Rule::new(self.free_id(&wording.id, &trials), "", Vec::new());
            self.word(&mut rule, &wording);
            let trial = match assertions.into_rule(&rule) {
                Ok(rule) => self.lesson(&rule, &trials)?,
                Err(objection) => Some(Trial {
                    objection: Some(objection),
                    ..Trial::new(rule, Vec::new(), Standing::New)
                }),
            };
            let Some(mut trial) = trial else { continue };
            match self.rehearse(&mut trial)? {
                Some(objection) => objections.push(format!("{}: {objection}", wording.id)),
                None if matches!(trial.standing, Standing::New) => {
                    tests.push((trials.len(), wording.test))
                }
                None => {}
            }
            trials.push(trial);
        }

        // A bad test does not sink a lesson whose checks hold.
        let mut dropped_tests = Vec::new();
        for (position, test) in tests {
            let (trial, Some(test)) = (&mut trials[position], test.filter(|_| self.can_test))
            else {
                continue;
            };
            match regression::objection(self.correction, &test)? {
                None => trial.test = Some(test),
                Some(objection) => {
                    let (id, headline) =
                        (&trial.rule.id, objection.lines().next().unwrap_or_default());
                    dropped_tests.push(format!("{id}: {headline}, so the test was dropped"));
                    objections.push(format!("{id}: {objection}"));
                }
            }
        }
        Ok((Judged { trials, dropped_tests }, objections))
    }

    /// The human's own reason outranks the model's.
    fn word(&self, rule: &mut Rule, wording: &Wording) {
        rule.statement = one_line(&wording.statement);
        if self.request.words.is_none() {
            rule.rationale = one_line(&wording.rationale);
        }
    }

    /// Whatever id the model asks for, it replaces no rule.
    fn free_id(&self, wanted: &str, trials: &[Trial]) -> String {
        let numbered = (2..).map(|number| format!("{wanted:.60} {number}"));
        let mut ids =
            [wanted.to_owned()].into_iter().chain(numbered).map(|id| self.memory.free_id(&id));
        ids.find(|id| trials.iter().all(|trial| trial.rule.id != *id))
            .expect("numbers do not run out")
    }

    /// `None` for a rule that adds nothing to the lessons so far.
    fn lesson(&self, rule: &Rule, so_far: &[Trial]) -> Result<Option<Trial>> {
        let captured = self.correction.captured;
        let candidate = written::on_correction(rule, captured)?;
        let sound = so_far.iter().filter(|trial| trial.objection.is_none());
        let others: Vec<_> = sound.map(|trial| trial.rule.clone()).collect();
        let is_twin = |other: &Rule| (&other.checks, &other.scope) == (&rule.checks, &rule.scope);
        if others.iter().any(is_twin)
            || caught_by(&Checker::new(&others)?, &candidate, captured)?.is_some()
        {
            return Ok(None);
        }
        let twin = twin_of(rule, self.memory).filter(|twin| twin.retired.is_none());
        let known = match twin {
            Some(twin) => Some(twin.id.clone()),
            None => caught_by(&Checker::new(self.memory.rules())?, &candidate, captured)?,
        };
        let standing = known.map_or(Standing::New, Standing::Known);
        Ok(Some(Trial::new(candidate.rule, candidate.sites, standing)))
    }

    /// What the stages will hold against `trial`. An objection that they would miss is left on it.
    fn rehearse(&self, trial: &mut Trial) -> Result<Option<String>> {
        let Self { correction, request, .. } = self;
        let mut copy = Trials { alive: vec![trial.clone()], ..Trials::default() };
        let stages: [crate::learn::Stage; 4] = [
            &eval::run,
            &|trials| correction.fails_before(trials),
            &|trials| correction.passes_after(trials),
            &|trials| elsewhere::run(correction.workspace, request, trials),
        ];
        for stage in stages {
            let finding = stage(&mut copy)?;
            if copy.is_empty() {
                return Ok(Some(objection(&finding)));
            }
        }
        let checker = Checker::new(std::slice::from_ref(&trial.rule))?;
        let is_corrected = |path: &str| trial.sites.iter().any(|site| site.path == path);
        let files: Vec<_> =
            correction.captured.files.iter().filter(|it| is_corrected(&it.path)).collect();
        trial.objection = vacuity::idle_examples(&checker)
            .or_else(|| vacuity::copies_the_patch(&checker, trial, &files));
        Ok(trial.objection.clone())
    }
}
