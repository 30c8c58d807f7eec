//! Stage 2: find the lessons, and how each relates to what the repository knows already.

use std::collections::{BTreeSet, HashSet};

use anyhow::{Result, bail};
use reflex_rules::learn::{self, Candidate, Site};
use reflex_rules::memory::Memory;
use reflex_rules::{Checker, describe_scope};
use reflex_schema::{Evidence, Rule};

use super::capture::Captured;
use super::corrected::Correction;
use super::trial::{Standing, Trial, Trials};
use super::{Request, Subject, model, written};
use crate::timeline::{Finding, count};

/// More than a person reviews with care in one sitting.
const MAX_LESSONS: usize = 20;
const SHOWN_SKIPPED: usize = 50;

pub(super) fn run(
    correction: &Correction,
    request: &Request,
    memory: &Memory,
    progress: &dyn Fn(&str),
) -> Result<(Finding, Trials)> {
    let (repo, captured) = (&correction.workspace.repo, correction.captured);
    let mut skipped = Vec::new();
    let mut trials = match &request.subject {
        Subject::Correction => {
            let learning = learn::learn(&captured.files, request.words.as_deref());
            skipped.extend(learning.skipped.into_iter().take(SHOWN_SKIPPED).map(|edit| {
                Evidence::Skipped { path: edit.path, line: edit.line, reason: edit.reason }
            }));
            place(learning.candidates, captured, memory)?
        }
        Subject::Found(candidate) => place(vec![(**candidate).clone()], captured, memory)?,
        Subject::Rule(rule) => vec![written(rule, captured, memory)?],
        Subject::FalseAlarm { path, line } => narrowed(path, *line, captured, memory)?,
    };
    let consulted = match (&request.model, &request.subject) {
        (Some(chosen), Subject::Correction) => {
            format!(
                "\n{}",
                model::consult(chosen, correction, request, memory, &mut trials, progress)?
            )
        }
        _ => String::new(),
    };

    trials.retain(|trial| request.screen.as_ref().is_none_or(|it| it.admits(repo, trial)));
    let is_declined = |trial: &mut Trial| {
        !matches!(trial.standing, Standing::Known(_)) && request.declined.has_rule(&trial.rule)
    };
    let declined = trials.extract_if(.., is_declined).count();
    // Those that are known go last, so that learning again reaches the rest.
    trials.sort_by_key(|trial| matches!(trial.standing, Standing::Known(_)));
    let left_over = trials.len().saturating_sub(MAX_LESSONS);
    trials.truncate(MAX_LESSONS);
    let message = request.pair.after.commit.as_ref().map(|id| repo.message(id)).transpose()?;
    for trial in trials.iter_mut().filter(|trial| trial.rule.rationale.is_empty()) {
        trial.rule.rationale = match &request.words {
            Some(words) => words.trim().to_owned(),
            None if matches!(request.subject, Subject::FalseAlarm { .. }) => continue,
            None => origin(&trial.sites, message.as_deref()),
        };
    }
    let statement = |Trial { rule, .. }: &Trial| Evidence::Statement {
        lesson: rule.id.clone(),
        statement: rule.statement.clone(),
        rationale: rule.rationale.clone(),
        scope: describe_scope(rule),
    };
    let evidence = trials.iter().map(statement).chain(skipped).collect();
    Ok((
        Finding::passed(summary(&trials, left_over, declined) + &consulted, evidence),
        Trials { alive: trials, ..Trials::default() },
    ))
}

/// The rationale of a lesson for which nobody gave one: where it came from.
fn origin(sites: &[Site], message: Option<&str>) -> String {
    let paths: BTreeSet<_> = sites.iter().map(|site| &site.path).collect();
    let place = match (paths.first(), paths.len()) {
        (None, _) => return String::new(),
        (Some(path), 1) => path.to_string(),
        (Some(path), all) => format!("{path} and {}", count(all - 1, "other file")),
    };
    match message.and_then(|message| message.lines().next()) {
        Some(subject) => format!("It was corrected in {place}, by “{subject:.200}”."),
        None => format!("It was corrected in {place}."),
    }
}

fn summary(trials: &[Trial], left_over: usize, declined: usize) -> String {
    let number =
        |wanted: fn(&Standing) -> bool| trials.iter().filter(|t| wanted(&t.standing)).count();
    let notes = [
        (number(|standing| matches!(standing, Standing::Known(_))), "already in force"),
        (number(|standing| matches!(standing, Standing::Revises(_))), "revising a rule"),
        (left_over, "more left for another run"),
        (declined, "that you turned down, which `--reconsider` offers again"),
    ];
    let notes = notes
        .iter()
        .filter(|(number, _)| *number > 0)
        .map(|(number, what)| format!("; {number} {what}"));
    let lessons = if trials.is_empty() {
        "Nothing to learn".to_owned()
    } else {
        count(trials.len(), "lesson")
    };
    lessons + &notes.collect::<String>()
}

/// Makes each of the learner's candidates a new rule, a known one, or a wider form of an old one.
fn place(candidates: Vec<Candidate>, captured: &Captured, memory: &Memory) -> Result<Vec<Trial>> {
    if candidates.is_empty() {
        return Ok(Vec::new());
    }
    let in_force = Checker::new(memory.rules())?;
    let mut trials: Vec<Trial> = Vec::new();
    for mut candidate in candidates {
        let taken = |id: &str| trials.iter().any(|trial| trial.rule.id == id);
        let twin = twin_of(&candidate.rule, memory);
        let (rule, standing) = if let Some(twin) = twin {
            candidate.rule.id.clone_from(&twin.id);
            if twin.retired.is_none() && twin.proof.is_some() {
                (candidate.rule, Standing::Known(twin.id.clone()))
            } else {
                (candidate.rule, Standing::Revises(Box::new(twin.clone())))
            }
        } else if let Some(id) = caught_by(&in_force, &candidate, captured)? {
            candidate.rule.id = memory.free_id(&candidate.rule.id);
            (candidate.rule, Standing::Known(id))
        } else if let Some((earlier, wider)) = (in_force.rules().iter())
            .filter(|rule| !taken(&rule.id))
            .find_map(|rule| Some((rule, learn::widen(rule, &candidate)?)))
        {
            (wider, Standing::Revises(Box::new(earlier.clone())))
        } else {
            candidate.rule.id = memory.free_id(&candidate.rule.id);
            (candidate.rule, Standing::New)
        };
        if !taken(&rule.id) {
            trials.push(with_earlier_eval(Trial::new(rule, candidate.sites, standing), memory)?);
        }
    }
    Ok(trials)
}

/// The rule with the same checks and scope: in force, or else retired.
pub(super) fn twin_of<'a>(rule: &Rule, memory: &'a Memory) -> Option<&'a Rule> {
    let is_twin = |held: &&Rule| (&held.checks, &held.scope) == (&rule.checks, &rule.scope);
    memory.same_as(rule).or_else(|| memory.rules().iter().find(is_twin))
}

/// A rule in force that already fires on everything that `candidate` would in the agent's version.
pub(super) fn caught_by(
    in_force: &Checker,
    candidate: &Candidate,
    captured: &Captured,
) -> Result<Option<String>> {
    if in_force.rules().is_empty() {
        return Ok(None);
    }
    let own = Checker::new(std::slice::from_ref(&candidate.rule))?;
    let paths: HashSet<_> = candidate.sites.iter().map(|site| site.path.as_str()).collect();
    let mut catching: Option<Vec<String>> = None;
    for file in paths.into_iter().filter_map(|path| captured.file(path)) {
        let Some(text) = &file.before else { continue };
        let known = in_force.check_file(&file.path, text);
        for mistake in own.check_file(&file.path, text) {
            // Two rules about what a file lacks both point at its first line, and share no more.
            let same = known.iter().filter(|found| {
                found.range == mistake.range
                    && candidate.rule.checks[mistake.check].points_at_text()
            });
            let rules: Vec<_> = same.map(|found| found.rule.clone()).collect();
            catching.get_or_insert_with(|| rules.clone()).retain(|rule| rules.contains(rule));
        }
    }
    // The same code can break two conventions, so the rule must also want the same outcome.
    let agrees = |id: &String| {
        let judged =
            |example| in_force.check_example(example).iter().any(|found| &found.rule == id);
        let examples = &candidate.rule.examples;
        examples.bad.iter().all(judged) && !examples.good.iter().any(judged)
    };
    Ok(catching.unwrap_or_default().into_iter().find(agrees))
}

/// A rule that someone wrote takes the place of its twin or its namesake.
fn written(rule: &Rule, captured: &Captured, memory: &Memory) -> Result<Trial> {
    let Candidate { mut rule, sites } = written::on_correction(rule, captured)?;
    let namesake = memory.rules().iter().find(|held| held.id == rule.id);
    let standing = match (twin_of(&rule, memory), namesake) {
        (Some(twin), _) if twin.retired.is_none() && twin.proof.is_some() => {
            Standing::Known(twin.id.clone())
        }
        (Some(earlier), _) | (None, Some(earlier)) => {
            rule.id.clone_from(&earlier.id);
            Standing::Revises(Box::new(earlier.clone()))
        }
        (None, None) => Standing::New,
    };
    with_earlier_eval(Trial::new(rule, sites, standing), memory)
}

/// Each rule that fires on the line, narrowed to leave it alone.
fn narrowed(path: &str, line: u32, captured: &Captured, memory: &Memory) -> Result<Vec<Trial>> {
    let text = captured.file(path).and_then(|file| file.after.as_deref()).unwrap_or_default();
    let mut alarms = Checker::new(memory.rules())?.check_file(path, text);
    alarms.retain(|found| (found.start_line..=found.end_line).contains(&line));
    if alarms.is_empty() {
        bail!("no rule fires at {path}:{line}. `reflex check --all {path}` lists the lines");
    }
    let mut trials = Vec::new();
    for rule in memory.rules() {
        let Some(alarm) = alarms.iter().rfind(|found| found.rule == rule.id) else { continue };
        let line = alarm.start_line;
        let narrower = learn::narrow(rule, path, text, line)?;
        let site = Site { path: path.to_owned(), before: line + 1..=line, after: line..=line };
        let trial = Trial::new(narrower, vec![site], Standing::Revises(Box::new(rule.clone())));
        trials.push(with_earlier_eval(trial, memory)?);
    }
    Ok(trials)
}

fn with_earlier_eval(mut trial: Trial, memory: &Memory) -> Result<Trial> {
    if let Standing::Revises(earlier) = &trial.standing {
        let eval = memory.eval(&earlier.id)?;
        (trial.cases, trial.test) = eval.map(|eval| (eval.cases, eval.test)).unwrap_or_default();
    }
    Ok(trial)
}
