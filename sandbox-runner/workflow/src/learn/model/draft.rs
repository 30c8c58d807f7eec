//! A check for a convention that is only written down. With no correction, it stays unproven.

use anyhow::Result;
use reflex_agent::{Model, Spent};
use reflex_git::Repo;
use reflex_rules::{Checker, replay};
use reflex_schema::{Evidence, Lesson, Room, Rule};
use schemars::JsonSchema;
use serde::Deserialize;

use super::assertions::{Assertions, objection};
use super::briefing::section;
use super::{negotiate, vacuity};
use crate::learn::eval;
use crate::learn::trial::{Standing, Trial, Trials};

const ROLE: &str = include_str!("prompts/draft.md");
const PATH_BYTES: usize = 16 << 10;
const PATHS_PER_FOLDER: usize = 5;

#[derive(Deserialize, JsonSchema)]
struct Answer {
    assertions: Option<Assertions>,
    #[schemars(length(max = 500))]
    remark: String,
}

pub struct Draft {
    /// The rule with its eval, or why there is none.
    pub lesson: Result<Lesson, String>,
    /// The model's word on what the check leaves out.
    pub remark: String,
    pub spent: Spent,
}

/// `guidance` is a rule with no check. The model sees its statement, its scope and file names.
pub fn draft(
    model: &Model,
    repo: &Repo,
    guidance: &Rule,
    progress: &dyn Fn(&str),
) -> Result<Draft> {
    let mut briefing = String::new();
    section(&mut briefing, "convention", &guidance.statement);
    section(&mut briefing, "scope", &guidance.scope.include.join("\n"));
    section(&mut briefing, "paths", &some_paths(repo)?);
    let judge = |Answer { assertions, remark }| {
        let Some(assertions) = assertions else {
            return Ok(((Err("The model found nothing to check".to_owned()), remark), Vec::new()));
        };
        let lesson = match assertions.into_rule(guidance) {
            Ok(rule) => tried(rule)?,
            Err(objection) => Err(objection),
        };
        let objections = lesson.as_ref().err().cloned().into_iter().collect();
        Ok(((lesson, remark), objections))
    };
    let ((lesson, remark), spent) = negotiate(model, ROLE, briefing, progress, judge)?;
    Ok(Draft { lesson, remark, spent })
}

/// The parts of the proof that need no correction.
fn tried(rule: Rule) -> Result<Result<Lesson, String>> {
    let mut trials =
        Trials { alive: vec![Trial::new(rule, Vec::new(), Standing::New)], ..Trials::default() };
    let mut finding = eval::run(&mut trials)?;
    let Some(trial) = trials.alive.pop() else { return Ok(Err(finding.summary)) };
    let results = replay(&trial.rule, &trial.cases)?;
    if let Some(miss) = results.iter().find(|result| !result.held) {
        finding.summary = format!("It gives the wrong answer on a case ({})", miss.case.name);
        finding.evidence = vec![Evidence::Cases { lesson: trial.rule.id, results }];
        return Ok(Err(objection(&finding)));
    }
    let checker = Checker::new(std::slice::from_ref(&trial.rule))?;
    let bad = &trial.rule.examples.bad;
    let fired: Vec<_> =
        bad.iter().flat_map(|it| checker.check_example(it)).map(|it| it.check).collect();
    let untried = (0..trial.rule.checks.len()).find(|check| !fired.contains(check));
    let untried = untried.map(|check| format!("Assertion {} fires on no bad example", check + 1));
    Ok(untried.or_else(|| vacuity::idle_examples(&checker)).map_or_else(|| Ok(trial.lesson()), Err))
}

/// A few files from each folder, the shallowest first.
fn some_paths(repo: &Repo) -> Result<String> {
    let files = repo.entries(&repo.working_tree()?, &[])?;
    let folder = |path: &str| path.rsplit_once('/').map_or("", |(folder, _)| folder).to_owned();
    let mut paths: Vec<_> = files.iter().map(|file| file.path.as_str()).collect();
    paths.sort_by_cached_key(|path| (path.matches('/').count(), folder(path)));
    let folders = paths.chunk_by(|one, other| folder(one) == folder(other));
    let some =
        folders.flat_map(|paths| paths.iter().step_by(paths.len().div_ceil(PATHS_PER_FOLDER)));
    let mut room = Room(PATH_BYTES);
    Ok(some.map(|path| format!("{path}\n")).take_while(|line| room.takes(line)).collect())
}
