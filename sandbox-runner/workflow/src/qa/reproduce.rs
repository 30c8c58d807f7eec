//! Reproduce: the host takes the recorded steps again, with nothing left over from exploring.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::Result;
use reflex_agent::one_line;
use reflex_schema::{
    Bug, BugFate, FINGERPRINT_CHARS, Image, MAX_ISSUE_TITLE_CHARS, Phase, Reproduction, SymptomKind,
};
use sha2::{Digest, Sha256};

use super::site::Site;
use super::suspect::Suspect;
use crate::browser::{Seen, Step, Symptom, Trail, Visit, WINDOW};
use crate::build::reporter;
use crate::timeline::{Finding, count};

/// How long a symptom has to show after the last step.
const PATIENCE: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(200);
const STEP_CHARS: usize = 300;
const KEPT_LINES: usize = 15;

/// What must be seen again.
#[derive(Debug)]
enum Sign<'a> {
    Symptom(&'a Symptom),
    Words(&'a str),
}

struct Trial<'a> {
    sign: Option<Sign<'a>>,
    /// The ways to it that are yet to be tried, the shortest last.
    routes: Vec<Vec<Step>>,
    outcome: Result<Reproduction, String>,
}

pub(super) fn run(
    site: &Site,
    suspects: &[Suspect],
    trail: &Trail,
    screenshots: &mut BTreeMap<String, Image>,
) -> Result<(Finding, Vec<Bug>)> {
    let mut trials: Vec<_> = suspects.iter().map(|suspect| Trial::of(suspect, trail)).collect();
    let next = |trial: &Trial| trial.routes.last().filter(|_| trial.outcome.is_err()).cloned();
    while let Some(route) = trials.iter().find_map(next) {
        let mut due: Vec<_> =
            trials.iter_mut().filter(|it| next(it).as_ref() == Some(&route)).collect();
        due.iter_mut().for_each(|trial| drop(trial.routes.pop()));
        screenshots.extend(replay(site, &route, &mut due)?);
    }

    let mut bugs: Vec<Bug> = Vec::new();
    for (suspect, Trial { outcome, .. }) in suspects.iter().zip(trials) {
        let mark = |it: &Reproduction| it.fingerprint.clone();
        let fingerprint = outcome.as_ref().ok().map(mark);
        if fingerprint.is_some()
            && bugs.iter().any(|it| it.reproduction.as_ref().map(mark) == fingerprint)
        {
            continue;
        }
        bugs.push(Bug {
            title: one_line(&suspect.title, MAX_ISSUE_TITLE_CHARS),
            severity: suspect.severity,
            problem: suspect.problem.clone(),
            suggested_fix: suspect.suggested_fix.clone(),
            fate: BugFate::NotFiled { reason: outcome.as_ref().err().cloned().unwrap_or_default() },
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
        let routes = step.map(|step| routes(trail, step)).unwrap_or_default();
        Self { sign, routes, outcome: Err("It names nothing that the browser recorded".to_owned()) }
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

/// Returns a screenshot with its id, if any of the `trials` succeeds.
fn replay(
    site: &Site,
    route: &[Step],
    trials: &mut [&mut Trial],
) -> Result<Option<(String, Image)>> {
    let (host, phase) = (site.timeline.host, Phase::Reproduce);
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
            let found = trials.iter().map(|trial| find(&visit, &seen, trial.sign.as_ref()));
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
            trials.iter_mut().for_each(|trial| trial.outcome = Err(reason.clone()));
            return Ok(None);
        }
    };

    let caption = found.iter().flatten().next().map(|symptom| &symptom.summary);
    let screenshot = caption
        .zip(image)
        .map(|(caption, image)| (reporter::show(host, phase, caption, image.clone()), image));
    let last = |lines: &[String]| lines[lines.len().saturating_sub(KEPT_LINES)..].to_vec();
    for (trial, symptom) in trials.iter_mut().zip(found) {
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
            screenshot: screenshot.as_ref().map(|(id, _)| id.clone()),
        });
        trial.outcome =
            reproduction.ok_or_else(|| "It did not happen again in a new browser".to_owned());
    }
    Ok(screenshot)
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
