//! Stage 6: each lesson on variants, look-alikes and the rest of the repository.

use std::collections::HashMap;

use anyhow::Result;
use rayon::prelude::*;
use reflex_git::{Oid, Repo};
use reflex_rules::{Checker, MAX_FILE_BYTES, Scan, Violation, replay};
use reflex_schema::{Check, Evidence, Expectation, Match};

use super::trial::{SHOWN_MATCHES, Trial, Trials, Verdict, as_match};
use super::{Request, Subject};
use crate::Workspace;
use crate::changes::as_text;
use crate::timeline::{Finding, count};

pub(super) fn run(
    workspace: &Workspace,
    request: &Request,
    trials: &mut Trials,
) -> Result<Finding> {
    let pair = &request.pair;
    let present = match request.subject {
        Subject::Found(_) => workspace.repo.tree("HEAD")?,
        _ => pair.after.tree.clone(),
    };
    let replayed = |trial: &Trial| Ok((trial.rule.id.clone(), replay(&trial.rule, &trial.cases)?));
    let (existing, replays) = rayon::join(
        || existing_matches(&workspace.repo, &present, trials),
        || trials.alive.par_iter().map(replayed).collect::<Result<HashMap<_, _>>>(),
    );
    let (existing, replays) = (existing?, replays?);
    let matches_of = |trial: &Trial| existing.get(&trial.rule.id).cloned().unwrap_or_default();

    let test = |trial: &mut Trial, evidence: &mut Vec<Evidence>| {
        let lesson = trial.rule.id.clone();
        let results = replays[&lesson].clone();
        let miss = results.iter().find(|result| !result.held).map(|result| result.case.clone());
        evidence.push(Evidence::Cases { lesson: lesson.clone(), results });
        if let Some(case) = miss {
            return Ok(Verdict::Refused(match case.expect {
                Expectation::Violation => format!("It misses a variant ({})", case.name),
                Expectation::Clean => format!("It fires on a look-alike ({})", case.name),
            }));
        }
        // A command has no variants. What can go wrong with it is to answer at random.
        for check in &trial.rule.checks {
            if let Check::Command { run } = check
                && (workspace.command_passes(&pair.before.tree, run)?
                    || !workspace.command_passes(&pair.after.tree, run)?)
            {
                return Ok(Verdict::Refused(
                    "Its command answers differently a second time".into(),
                ));
            }
        }
        let (matches, total) = matches_of(trial);
        evidence.push(Evidence::Matches { lesson, matches, total: total as u32 });
        Ok(Verdict::Holds)
    };
    trials.sift(test, |trials| {
        let tried = match trials.iter().map(|trial| trial.cases.len()).sum() {
            0 => "The same answers on a second run".to_owned(),
            cases => format!("Right on {}", count(cases, "case")),
        };
        match trials.iter().map(|trial| matches_of(trial).1).sum() {
            0 => format!("{tried}; no match in existing code"),
            places => format!("{tried}; matches {} in existing code", count(places, "place")),
        }
    })
}

/// The first of each lesson's matches in `tree`, and their number.
fn existing_matches(
    repo: &Repo,
    tree: &Oid,
    trials: &Trials,
) -> Result<HashMap<String, (Vec<Match>, usize)>> {
    let rules: Vec<_> = trials.alive.iter().map(|trial| trial.rule.clone()).collect();
    let violations = Scan::everything(repo, Some(tree)).run(&Checker::new(&rules)?)?.violations;
    quoted_matches(repo, tree, &violations)
}

/// By rule, the first of `violations` with their code, and their number.
pub(crate) fn quoted_matches(
    repo: &Repo,
    tree: &Oid,
    violations: &[Violation],
) -> Result<HashMap<String, (Vec<Match>, usize)>> {
    let mut by_rule = HashMap::<_, Vec<_>>::new();
    for violation in violations {
        by_rule.entry(&violation.rule).or_default().push(violation);
    }

    let shown = by_rule.values().flat_map(|found| found.iter().take(SHOWN_MATCHES));
    let paths: Vec<_> = shown.map(|found| found.path.as_str()).collect();
    let files = if paths.is_empty() { Vec::new() } else { repo.entries(tree, &paths)? };
    let mut texts = HashMap::new();
    repo.read_blobs(files.iter().map(|file| &file.oid), MAX_FILE_BYTES, |position, content| {
        texts.insert(&files[position].path, as_text(content).unwrap_or_default());
    })?;
    let quote = |found: &&Violation| {
        let lines = texts.get(&found.path).into_iter().flat_map(|text| text.lines());
        as_match(found, &lines.take(found.start_line as usize).collect::<Vec<_>>())
    };
    let first = |found: &[&Violation]| found.iter().take(SHOWN_MATCHES).map(quote).collect();
    Ok(by_rule
        .into_iter()
        .map(|(rule, found)| (rule.clone(), (first(&found), found.len())))
        .collect())
}
