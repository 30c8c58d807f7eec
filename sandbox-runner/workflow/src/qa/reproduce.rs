//! Reproduce: the host takes the recorded steps again, with nothing left over from exploring.

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use anyhow::Result;
use reflex_agent::one_line;
use reflex_schema::{
    Bug, BugFate, FINGERPRINT_CHARS, Image, MAX_ISSUE_TITLE_CHARS, Phase, Reproduction, SymptomKind,
};
use sha2::{Digest, Sha256};

use super::site::Site;
use super::suspect::Suspect;
use crate::bench::reporter;
use crate::browser::{Seen, Step, Symptom, Trail, Visit, WINDOW};
use crate::timeline::{Finding, count};

/// How long a symptom has to show after the last step.
const PATIENCE: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(200);
const STEP_CHARS: usize = 300;
const KEPT_LINES: usize = 15;

/// What must be seen again.
#[derive(Clone, Copy, Debug)]
enum Sign<'a> {
    Symptom(&'a Symptom),
    Words(&'a str),
}

/// Or else why there is none.
type Outcome = Result<Reproduction, String>;

struct Trial<'a> {
    sign: Option<Sign<'a>>,
    /// Those yet to be replayed. The whole route decides, and a later one can only shorten it.
    routes: VecDeque<Vec<Step>>,
    outcome: Outcome,
    /// The number of the replay that the outcome is from.
    replay: usize,
}

pub(super) fn run(
    site: &Site,
    suspects: &[Suspect],
    trail: &Trail,
    screenshots: &mut BTreeMap<String, Image>,
) -> Result<(Finding, Vec<Bug>)> {
    let mut trials: Vec<_> = suspects.iter().map(|suspect| Trial::of(suspect, trail)).collect();
    let mut images = Vec::new();
    while let Some(route) = trials.iter().find_map(|trial| trial.routes.front().cloned()) {
        let due: Vec<_> =
            trials.iter_mut().filter(|it| it.routes.front() == Some(&route)).collect();
        let signs: Vec<_> = due.iter().map(|trial| trial.sign).collect();
        let (outcomes, image) = replay(site, &route, &signs)?;
        for (trial, outcome) in due.into_iter().zip(outcomes) {
            trial.conclude(outcome, images.len());
        }
        images.push(image);
    }

    let (mut bugs, mut shown) = (Vec::<Bug>::new(), BTreeMap::new());
    for (suspect, Trial { mut outcome, replay, .. }) in suspects.iter().zip(trials) {
        if let Ok(seen) = &mut outcome {
            if let Some(image) = images[replay].take() {
                let host = site.timeline.host;
                let id = reporter::show(host, Phase::Reproduce, &seen.observed, image.clone());
                screenshots.insert(id.clone(), image);
                shown.insert(replay, id);
            }
            seen.screenshot = shown.get(&replay).cloned();
        }
        let reason = match &outcome {
            Ok(seen) => first_with(&bugs, seen)
                .map(|first| format!("It has the same symptom as “{}”", first.title))
                .unwrap_or_default(),
            Err(reason) => reason.clone(),
        };
        bugs.push(Bug {
            title: one_line(&suspect.title, MAX_ISSUE_TITLE_CHARS),
            severity: suspect.severity,
            problem: suspect.problem.clone(),
            suggested_fix: suspect.suggested_fix.clone(),
            fate: BugFate::NotFiled { reason },
            reproduction: outcome.ok(),
        });
    }
    let seen = bugs.iter().filter(|bug| bug.reproduction.is_some()).count();
    let summary = format!("{seen} of {} seen again", count(bugs.len(), "suspected bug"));
    let finding = match bugs.is_empty() {
        true => Finding::not_run("No bug is suspected"),
        false => Finding::passed(summary, Vec::new()),
    };
    Ok((finding, bugs))
}

/// The first of the `bugs` with the fingerprint of `seen`. It is filed for them all.
pub(super) fn first_with<'a>(bugs: &'a [Bug], seen: &Reproduction) -> Option<&'a Bug> {
    bugs.iter().find(|bug| bug.reproduction.iter().any(|it| it.fingerprint == seen.fingerprint))
}

impl<'a> Trial<'a> {
    fn of(suspect: &'a Suspect, trail: &'a Trail) -> Self {
        let words = suspect.shows.as_deref().map(str::trim).filter(|words| !words.is_empty());
        let claim = match (suspect.symptom, suspect.step.zip(words)) {
            (Some(number), _) => {
                let found = trail.symptoms.get(number.wrapping_sub(1));
                found.map(|(step, symptom)| (*step, Sign::Symptom(symptom)))
            }
            (None, shown) => shown.map(|(step, words)| (step, Sign::Words(words))),
        };
        let (step, sign) = claim.filter(|(step, _)| (1..=trail.steps.len()).contains(step)).unzip();
        let mut routes = VecDeque::from(step.map(|step| routes(trail, step)).unwrap_or_default());
        // Words and refusals can be right without the earlier steps: an empty cart, a 401.
        if !matches!(sign, Some(Sign::Symptom(symptom)) if !symptom.is_refusal()) {
            routes.truncate(1);
        }
        let outcome = Err("It names nothing that the browser recorded".to_owned());
        Self { sign, routes, outcome, replay: 0 }
    }

    /// Takes what came of its next route.
    fn conclude(&mut self, outcome: Outcome, replay: usize) {
        self.routes.pop_front();
        if outcome.is_err() {
            self.routes.clear();
        }
        if outcome.is_ok() || self.outcome.is_err() {
            (self.outcome, self.replay) = (outcome, replay);
        }
    }
}

/// All that the browser did up to step number `last`, and then only what followed its last `Open`.
fn routes(trail: &Trail, last: usize) -> Vec<Vec<Step>> {
    let start = trail.starts.iter().copied().rfind(|&start| start < last).unwrap_or(0);
    let (last, earlier) = trail.steps[start..last].split_last().expect("it starts before its end");
    let earlier = earlier.iter().filter(|step| **step != Step::Audit);
    let whole: Vec<_> = earlier.chain([last]).cloned().collect();
    let opened = whole.iter().rposition(|step| matches!(step, Step::Open { .. })).unwrap_or(0);
    let window = whole[..opened].iter().rfind(|step| matches!(step, Step::Resize { .. }));
    let short = window.filter(|&size| *size != WINDOW).into_iter().chain(&whole[opened..]);
    let short: Vec<_> = short.cloned().collect();
    if short == whole { vec![whole] } else { vec![whole, short] }
}

/// Returns an outcome for each of the `signs`, and a screenshot of the route's end.
fn replay(
    site: &Site,
    route: &[Step],
    signs: &[Option<Sign>],
) -> Result<(Vec<Outcome>, Option<Image>)> {
    let phase = Phase::Reproduce;
    site.timeline
        .progress(phase, &format!("Replaying {} in a new sandbox", count(route.len(), "step")));
    let (bench, visit) = site.open(phase)?;
    let replayed = site.until_cancelled(&bench, || {
        let mut seen = Seen::default();
        for step in route {
            seen.append(visit.take(&bench.session, step)?.1);
        }
        let started = Instant::now();
        loop {
            let found = signs.iter().map(|sign| find(&visit, &seen, sign.as_ref()));
            let found = found.collect::<Result<Vec<_>>>()?;
            if found.iter().all(Option::is_some) || started.elapsed() > PATIENCE {
                return anyhow::Ok((found, seen, visit.with_page(|page| page.screenshot()).ok()));
            }
            visit.with_page(|page| page.wait(POLL))?;
            seen.append(visit.look()?.1);
        }
    })?;
    let (found, seen, image) = match replayed {
        Ok(replayed) => replayed,
        Err(fault) => {
            let reason =
                format!("Its steps could not be replayed: {}", one_line(&fault.to_string(), 300));
            return Ok((vec![Err(reason); signs.len()], None));
        }
    };

    let last = |lines: &[String]| lines[lines.len().saturating_sub(KEPT_LINES)..].to_vec();
    let outcomes = found.into_iter().map(|symptom| {
        let reproduction = symptom.map(|Symptom { kind, key, summary, detail }| Reproduction {
            fingerprint: hex::encode(Sha256::digest(format!("{}\n{key}", site.identity)))
                [..FINGERPRINT_CHARS]
                .to_owned(),
            kind,
            steps: route.iter().map(|step| one_line(&step.to_string(), STEP_CHARS)).collect(),
            observed: summary,
            detail,
            console: last(&seen.console),
            network: last(&seen.network),
            log: if kind == SymptomKind::Request { visit.log() } else { String::new() },
            unreachable: seen.unreachable.iter().cloned().collect(),
            screenshot: None,
        });
        reproduction.ok_or_else(|| "It did not happen again in a new browser".to_owned())
    });
    Ok((outcomes.collect(), image))
}

fn find(visit: &Visit, seen: &Seen, sign: Option<&Sign>) -> Result<Option<Symptom>> {
    match sign {
        Some(Sign::Symptom(symptom)) => {
            Ok(seen.symptoms.iter().find(|it| it.key == symptom.key).cloned())
        }
        Some(Sign::Words(words)) => visit.with_page(|page| page.showing(words)),
        None => Ok(None),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_short_route_keeps_the_window_and_neither_reaches_into_an_earlier_browser() {
        let open = |path: &str| Step::Open { path: path.to_owned() };
        let narrow = Step::Resize { width: 360, height: 740 };
        let steps =
            [open("/old"), open("/"), narrow.clone(), Step::Audit, open("/cart"), Step::Audit];
        let trail = Trail { steps: steps.into(), starts: vec![0, 1], ..Trail::default() };
        let whole = vec![open("/"), narrow, open("/cart"), Step::Audit];
        assert_eq!(routes(&trail, 6), [whole.clone(), whole[1..].to_vec()]);
        assert_eq!(routes(&trail, 1), [[open("/old")]]);
    }
}
