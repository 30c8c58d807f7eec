//! What the server's own counts say: what goes unused, and what shows no help.

use std::collections::BTreeMap;

use reflex_schema::{
    Curated, CurationReason, Effect, EffectVerdict, Measurement, Metric, Observation,
};
use serde::Deserialize;

use crate::db::{decode, sql};
use crate::skills::{self, measurements};
use crate::{App, Result};

/// Builds in a row that were given a skill and did not read it.
const UNREAD_BUILDS: u32 = 20;
/// Builds delivered since a rule was approved or last caught something.
const QUIET_BUILDS: u32 = 100;
const FALSE_ALARMS: u32 = 3;
/// On each side, before the lack of an effect is worth a mention.
const TELLING_RUNS: u32 = 30;

#[derive(Deserialize)]
struct SkillUse {
    name: String,
    unread: u32,
}

#[derive(Deserialize)]
struct RuleUse {
    id: String,
    catches: u32,
    false_alarms: u32,
    is_quiet: bool,
}

pub(super) async fn observe(app: &App, repository: &str) -> Result<Vec<Observation>> {
    let skills = format!(
        "SELECT name, (SELECT count(*) FROM skill_trials AS trial INDEXED BY unread_skills
                       WHERE repository_id = ?1 AND trial.name = skill.name AND at >= read_at
                         AND given AND NOT was_read AND design != 'replay' AND turns > 0) AS unread
         FROM ({}) AS skill",
        skills::in_force("?1"),
    );
    // Guidance has no check, and so no case in its eval, and can catch nothing.
    let rules = "SELECT id, catches,
             (SELECT count(*) FROM sessions
              WHERE repository_id = ?1 AND rule = item.id AND kind = 'learn'
                AND status NOT IN ('failed', 'cancelled', 'rejected')) AS false_alarms,
             since < (SELECT at FROM branches WHERE repository_id = ?1 AND duration_ms IS NOT NULL
                      ORDER BY at DESC LIMIT 1 OFFSET ?2 - 1) AS \"is_quiet:bool\"
         FROM (SELECT id, coalesce(unscripted, 0) AS catches,
                      max(approved_at, coalesce(last_unscripted_at, 0)) AS since
               FROM rules LEFT JOIN rule_catches AS caught
                   ON caught.repository_id = ?1 AND caught.rule = id
               WHERE rules.repository_id = ?1 AND status = 'merged' AND eval_cases > 0) AS item";
    let [skills, rules] =
        app.each([sql!(skills, repository), sql!(rules, repository, QUIET_BUILDS)]).await?;

    let mut found = Vec::new();
    let mut note = |subject, reason, evidence| {
        found.push(Observation { subject, reason, other: None, evidence });
    };
    for SkillUse { name, unread } in decode(skills)? {
        if unread >= UNREAD_BUILDS {
            let evidence = vec![
                format!("The last {unread} Builds were given it, and no session here read it."),
                "Agents on laptops are not counted. Its description may not say when to read it."
                    .to_owned(),
            ];
            note(Curated::Skill(name), CurationReason::Unused, evidence);
        }
    }
    for (name, measurement) in BTreeMap::from_iter(measurements::in_force(app, repository).await?) {
        if let Some(evidence) = no_help(&measurement) {
            note(Curated::Skill(name), CurationReason::NoMeasuredHelp, evidence);
        }
    }
    for RuleUse { id, catches, false_alarms, is_quiet } in decode(rules)? {
        if false_alarms >= FALSE_ALARMS && false_alarms > catches {
            let line =
                format!("False alarms reported: {false_alarms}. Mistakes prevented: {catches}.");
            note(Curated::Rule(id), CurationReason::NoMeasuredHelp, vec![line]);
        } else if is_quiet {
            let evidence = vec![
                format!("It has caught nothing in the last {QUIET_BUILDS} Builds, or meanwhile."),
                "Agents also read it, so it may be what keeps the mistake away.".to_owned(),
            ];
            note(Curated::Rule(id), CurationReason::Unused, evidence);
        }
    }
    Ok(found)
}

/// The evidence, if nothing got better although there were runs enough, or something got worse.
/// Of five metrics in two designs one is often off by chance, so success and tokens decide.
fn no_help(Measurement { replays, hold_out, .. }: &Measurement) -> Option<Vec<String>> {
    let designs = [("Replays", replays), ("Hold-out", hold_out)].into_iter();
    let effects: Vec<_> = designs
        .flat_map(|(design, effects)| effects.iter().map(move |effect| (design, effect)))
        .filter(|(_, effect)| matches!(effect.metric, Metric::Success | Metric::Tokens))
        .collect();
    let is_telling = |it: &Effect| {
        it.verdict == EffectVerdict::Worse || it.with.runs.min(it.without.runs) >= TELLING_RUNS
    };
    let helps = effects.iter().any(|(_, it)| it.verdict == EffectVerdict::Better);
    (!helps && effects.iter().any(|(_, it)| is_telling(it)))
        .then(|| effects.iter().filter_map(|(design, it)| describe(design, it)).collect())
}

fn describe(design: &str, Effect { metric, with, without, change, .. }: &Effect) -> Option<String> {
    let [value, low, high] = change.map(|it| [it.value, it.low, it.high].map(|it| it * 100.0))?;
    let (name, unit) =
        if *metric == Metric::Success { ("success", " points") } else { ("tokens", "%") };
    Some(format!(
        "{design}, {} runs with it and {} without: {name} {value:+.0}{unit} \
         (95% interval {low:+.0} to {high:+.0}).",
        with.runs, without.runs,
    ))
}
