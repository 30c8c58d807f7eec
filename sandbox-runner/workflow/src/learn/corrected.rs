//! Stages 4 and 5: each lesson on the two versions, where the human made the correction.

use std::collections::{BTreeMap, HashSet};
use std::ops::RangeInclusive;

use anyhow::Result;
use reflex_rules::learn::Site;
use reflex_rules::{Checker, Message, Violation};
use reflex_schema::{Check, Evidence, Expectation, FileChange, Match, MessageKind};

use super::capture::Captured;
use super::trial::{SHOWN_MATCHES, Standing, Trial, Trials, Verdict, as_match};
use super::{Pair, Side, regression};
use crate::Workspace;
use crate::timeline::{Finding, count};

pub(super) struct Correction<'a> {
    pub workspace: &'a Workspace,
    pub pair: &'a Pair,
    pub captured: &'a Captured,
}

/// An assertion, by its position in the rule, firing at a place.
struct Hit {
    check: usize,
    place: Match,
}

impl Correction<'_> {
    pub fn fails_before(&self, trials: &mut Trials) -> Result<Finding> {
        let test = |trial: &mut Trial, evidence: &mut Vec<Evidence>| {
            let checker = Checker::new(std::slice::from_ref(&trial.rule))?;
            let mut hits = self.in_files(
                &checker,
                trial,
                |file| &file.before,
                |site, found| overlaps(&site.before, found),
            );
            hits.extend(self.in_change(&checker, &self.pair.before)?);

            let mut fired: HashSet<_> = hits.iter().map(|hit| hit.check).collect();
            if let Standing::Revises(_) = trial.standing {
                // What the rule asserted already is proved by the mistakes that it was learned from.
                let bad = trial.cases.iter().filter(|case| case.expect == Expectation::Violation);
                fired.extend(
                    bad.flat_map(|case| checker.check_example(&case.example)).map(|v| v.check),
                );
            }
            let corrects_something = trial.sites.iter().any(|site| !site.before.is_empty());
            let silent = (0..trial.rule.checks.len()).find(|check| !fired.contains(check));
            if silent.is_some() || (hits.is_empty() && corrects_something) {
                let which = match silent {
                    Some(check) if trial.rule.checks.len() > 1 => {
                        format!("Assertion {}", check + 1)
                    }
                    _ => "It".to_owned(),
                };
                let reason =
                    format!("{which} does not fire where the agent's version was corrected");
                return Ok(Verdict::Refused(reason));
            }
            if let Some(test) = trial.new_test()
                && let Some(objection) = regression::before(self, test)?
            {
                return Ok(Verdict::Refused(objection));
            }
            trial.corrected = hits.len() as u32;
            evidence.push(matches(trial, hits));
            Ok(Verdict::Holds)
        };
        trials.sift(test, |trials| {
            match trials.iter().map(|trial| trial.corrected as usize).sum() {
                0 => "Still fires on the mistakes that it was learned from".to_owned(),
                places => {
                    let tests = tests_note(trials, "failed by assertion");
                    format!("Fires at {} in the agent's version{tests}", count(places, "place"))
                }
            }
        })
    }

    pub fn passes_after(&self, trials: &mut Trials) -> Result<Finding> {
        let test = |trial: &mut Trial, evidence: &mut Vec<Evidence>| {
            let checker = Checker::new(std::slice::from_ref(&trial.rule))?;
            let mut hits = self.in_files(
                &checker,
                trial,
                |file| &file.after,
                |site, found| site.after.contains(&found.start_line),
            );
            hits.extend(self.in_new_names(&checker, trial));
            hits.extend(self.in_change(&checker, &self.pair.after)?);
            let Some(Hit { place, .. }) = hits.first() else {
                let Some(test) = trial.new_test() else { return Ok(Verdict::Holds) };
                return Ok(regression::after(self, test)?.map_or(Verdict::Holds, Verdict::Refused));
            };
            let reason = format!(
                "It still fires on the accepted version, at {}:{}",
                place.path, place.start_line
            );
            evidence.push(matches(trial, hits));
            Ok(Verdict::Refused(reason))
        };
        trials.sift(test, |trials| {
            format!("Silent on the corrected code{}", tests_note(trials, "passed"))
        })
    }

    /// What fires at the lesson's sites in one version of the corrected files.
    fn in_files(
        &self,
        checker: &Checker,
        trial: &Trial,
        version: fn(&FileChange) -> &Option<String>,
        is_at: fn(&Site, &Violation) -> bool,
    ) -> Vec<Hit> {
        let mut sites = BTreeMap::<_, Vec<_>>::new();
        for site in &trial.sites {
            sites.entry(site.path.as_str()).or_default().push(site);
        }
        let mut hits = Vec::new();
        for (path, sites) in sites {
            let Some(Some(text)) = self.captured.file(path).map(version) else { continue };
            let lines: Vec<_> = text.lines().collect();
            for found in checker.check_file(path, text) {
                if !trial.rule.checks[found.check].points_at_text()
                    || sites.iter().any(|site| is_at(site, &found))
                {
                    hits.push(Hit { check: found.check, place: as_match(&found, &lines) });
                }
            }
        }
        hits
    }

    /// A misnamed file is corrected at a new path, where no site is.
    fn in_new_names(&self, checker: &Checker, trial: &Trial) -> Vec<Hit> {
        let names_paths = |check: &Check| {
            matches!(check, Check::ForbiddenPath { .. } | Check::RequiredPath { .. })
        };
        let added = self.captured.files.iter().filter(|file| file.before.is_none());
        (added.flat_map(|file| checker.check_file(&file.path, "")))
            .filter(|found| names_paths(&trial.rule.checks[found.check]))
            .map(|found| Hit { check: found.check, place: as_match(&found, &[]) })
            .collect()
    }

    /// What fires on the whole change from the base to `side`: its paths, message and commands.
    fn in_change(&self, checker: &Checker, side: &Side) -> Result<Vec<Hit>> {
        if !checker.rules().iter().flat_map(|rule| &rule.checks).any(judges_change) {
            return Ok(Vec::new());
        }
        let repo = &self.workspace.repo;
        let changes = repo.changes(&self.pair.base, &side.tree)?;
        let entries = changes.iter().flat_map(|change| change.sides());
        let mut paths: Vec<_> = entries.map(|entry| entry.path.as_str()).collect();
        paths.dedup();
        let mut messages = Vec::new();
        if let Some(commit) = &side.commit {
            let text = repo.message(commit)?;
            messages.extend([MessageKind::Commit, MessageKind::PullRequest].map(|kind| Message {
                kind,
                label: format!("commit {}", commit.short()),
                text: text.clone(),
            }));
        }
        let mut violations = checker.check_change(&paths, &messages);
        for (command, violation) in checker.commands_due(&paths) {
            if !self.workspace.command_passes(&side.tree, command)? {
                violations.push(violation);
            }
        }
        let hit = |found: &Violation| Hit { check: found.check, place: as_match(found, &[]) };
        Ok(violations.iter().map(hit).collect())
    }
}

pub(super) fn overlaps(lines: &RangeInclusive<u32>, found: &Violation) -> bool {
    // An insertion has no lines of its own, and belongs to code that spans or touches the gap.
    let (first, last) = (*lines.start().min(lines.end()), *lines.start().max(lines.end()));
    found.start_line <= last && first <= found.end_line
}

fn tests_note(trials: &[Trial], result: &str) -> String {
    match trials.iter().filter_map(Trial::new_test).count() {
        0 => String::new(),
        tests => format!("; {} {result}", count(tests, "regression test")),
    }
}

fn judges_change(check: &Check) -> bool {
    matches!(
        check,
        Check::Protected {}
            | Check::ChangeTogether { .. }
            | Check::ForbiddenMessage { .. }
            | Check::RequiredMessage { .. }
            | Check::Command { .. }
    )
}

fn matches(trial: &Trial, hits: Vec<Hit>) -> Evidence {
    Evidence::Matches {
        lesson: trial.rule.id.clone(),
        total: hits.len() as u32,
        matches: hits.into_iter().take(SHOWN_MATCHES).map(|hit| hit.place).collect(),
    }
}
