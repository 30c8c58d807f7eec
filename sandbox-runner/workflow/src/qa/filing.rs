//! Deduplicate and File. A bug that could not be compared with the open issues is not filed.

use anyhow::{Context as _, Result};
use reflex_agent::Model;
use reflex_schema::{Bug, BugFate, Phase};

use super::reproduce::first_with;
use super::tracker::Tracker;
use super::{Request, State, compare};
use crate::context::Context;
use crate::timeline::{Finding, Timeline, count};

pub(super) struct Filing<'a> {
    pub timeline: &'a Timeline<'a>,
    pub request: &'a Request<'a>,
    pub context: &'a Context,
    /// On what the bugs were found.
    pub found: String,
}

impl Filing<'_> {
    pub fn run(&self, judge: &Model, state: &mut State) -> Result<()> {
        let Self { timeline, request, context, .. } = *self;
        let bugs = state.bugs.as_deref_mut().unwrap_or_default();
        let places = places_due(bugs);
        let numbered = bugs.iter_mut().enumerate();
        let mut due: Vec<_> =
            numbered.filter_map(|(place, bug)| places.contains(&place).then_some(bug)).collect();
        let tracker = timeline.run(Phase::Deduplicate, || {
            let tracker = match Tracker::of(context, request.target) {
                _ if due.is_empty() => Err("There is no bug to file".to_owned()),
                tracker => tracker,
            };
            let mut compare = |tracker: &Tracker| {
                let issues = tracker.open_issues(timeline.host)?;
                compare::run(timeline.host, judge, &issues, &mut due)
                    .context("It could not be compared with the open issues")
            };
            let (finding, tracker) = match tracker.map(|it| (compare(&it), it)) {
                Ok((Ok(finding), tracker)) => (finding, Ok(tracker)),
                Ok((Err(error), _)) if timeline.host.is_cancelled() => return Err(error),
                Ok((Err(fault), _)) => {
                    (Finding::failed(format!("{fault:#}"), Vec::new()), Err(format!("{fault:#}")))
                }
                Err(reason) => (Finding::not_run(&reason), Err(reason)),
            };
            Ok((finding, request.file_nothing.map_or(tracker, |reason| Err(reason.to_owned()))))
        })?;
        match tracker {
            Ok(tracker) => timeline.run(Phase::File, || Ok((self.file(&tracker, state)?, ()))),
            Err(reason) => {
                for bug in due.into_iter().filter(|bug| is_unfiled(bug)) {
                    bug.fate = BugFate::NotFiled { reason: reason.clone() };
                }
                timeline.skip(Phase::File, &reason);
                Ok(())
            }
        }
    }

    fn file(&self, tracker: &Tracker, state: &mut State) -> Result<Finding> {
        let (host, mut bugs) = (self.timeline.host, state.bugs.clone().unwrap_or_default());
        for index in places_due(&bugs) {
            let bug = &bugs[index];
            let Some(seen) = &bug.reproduction else { continue };
            // It fails if the job has passed to another runner, which is then the one to file.
            state.save(host)?;
            let fate = match tracker.file(host, (bug, seen), &self.found) {
                Err(error) if host.is_cancelled() => return Err(error),
                fate => {
                    fate.unwrap_or_else(|fault| BugFate::NotFiled { reason: format!("{fault:#}") })
                }
            };
            let screenshot = seen.screenshot.as_ref().and_then(|id| state.screenshots.get(id));
            if let (BugFate::Filed { issue }, Some(image)) = (&fate, screenshot)
                && let Err(fault) = tracker.attach(&issue.key, image)
            {
                state
                    .gaps
                    .push(format!("The screenshot was not attached to {}: {fault:#}", issue.key));
            }
            bugs[index].fate = fate;
            state.bugs = Some(bugs.clone());
        }
        state.save(host)?;
        let filed = bugs.iter().filter(|bug| matches!(bug.fate, BugFate::Filed { .. })).count();
        let summary = format!("{} filed", count(filed, "issue"));
        Ok(match places_due(&bugs).len() {
            0 => Finding::passed(summary, Vec::new()),
            left => Finding::failed(format!("{summary}, and {left} not"), Vec::new()),
        })
    }
}

/// Where the bugs are that are yet to be filed: reproduced, and the first with their fingerprint.
fn places_due(bugs: &[Bug]) -> Vec<usize> {
    let is_due = |&place: &usize| {
        let is_first = |seen| first_with(&bugs[..place], seen).is_none();
        is_unfiled(&bugs[place]) && bugs[place].reproduction.as_ref().is_some_and(is_first)
    };
    (0..bugs.len()).filter(is_due).collect()
}

fn is_unfiled(bug: &Bug) -> bool {
    matches!(bug.fate, BugFate::NotFiled { .. })
}
