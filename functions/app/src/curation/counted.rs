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

/// A skill in force.
#[derive(Deserialize)]
pub(super) struct SkillUse {
    pub id: String,
    pub name: String,
    unread: u32,
}

impl SkillUse {
    /// Those of the repository `?1`.
    pub fn select() -> String {
        format!(
            "SELECT id, name, (
                 SELECT count(*) FROM skill_trials AS trial INDEXED BY unread_skills
                 WHERE repository_id = ?1 AND trial.name = skill.name AND at >= read_at
                   AND given AND NOT was_read AND design != 'replay' AND turns > 0) AS unread
             FROM ({}) AS skill",
            skills::in_force("?1"),
        )
    }
}

/// At least the first `most` for each reason, by name. `skills` are by name too.
pub(super) async fn observe(
    app: &App,
    repository: &str,
    skills: &BTreeMap<String, SkillUse>,
    most: usize,
) -> Result<Vec<Observation>> {
    let mut found = Vec::new();
    for (name, measurement) in measurements::in_force(app, repository).await? {
        if found.len() < most
            && skills.contains_key(&name)
            && let Some(evidence) = no_help(&serde_json::from_str(&measurement)?)
        {
            found.push(observation(Curated::Skill(name), CurationReason::NoMeasuredHelp, evidence));
        }
    }
    for SkillUse { name, unread, .. } in skills.values().filter(|it| it.unread >= UNREAD_BUILDS) {
        let evidence = vec![
            format!("The last {unread} Builds were given it, and no session here read it."),
            "Agents on laptops are not counted. Its description may not say when to read it."
                .to_owned(),
        ];
        found.push(observation(Curated::Skill(name.clone()), CurationReason::Unused, evidence));
    }
    found.extend(of_rules(app, repository, most).await?);
    Ok(found)
}

async fn of_rules(app: &App, repository: &str, most: usize) -> Result<Vec<Observation>> {
    #[derive(Deserialize)]
    struct Noisy {
        id: String,
        catches: u32,
        false_alarms: u32,
    }
    #[derive(Deserialize)]
    struct Quiet {
        id: String,
    }

    // Guidance has no check, and so no case in its eval, and can catch nothing.
    const CHECKED: &str = "
        rules LEFT JOIN rule_catches AS caught ON caught.repository_id = ?1 AND caught.rule = id
        WHERE rules.repository_id = ?1 AND status = 'merged' AND eval_cases > 0";
    let noisy = format!(
        "SELECT id, coalesce(unscripted, 0) AS catches, false_alarms
         FROM (SELECT rule AS reported, count(*) AS false_alarms
               FROM sessions INDEXED BY sessions_by_repository
               WHERE repository_id = ?1 AND rule IS NOT NULL AND kind = 'learn'
                 AND status NOT IN ('failed', 'cancelled', 'rejected')
               GROUP BY rule HAVING count(*) >= {FALSE_ALARMS})
         CROSS JOIN {CHECKED} AND id = reported AND false_alarms > coalesce(unscripted, 0)"
    );
    let quiet = format!(
        "SELECT id FROM {CHECKED} AND id NOT IN (SELECT id FROM ({noisy}))
           AND max(approved_at, coalesce(last_unscripted_at, 0)) < (
               SELECT at FROM branches WHERE repository_id = ?1 AND duration_ms IS NOT NULL
               ORDER BY at DESC LIMIT 1 OFFSET {QUIET_BUILDS} - 1)"
    );
    let first = |select| sql!(format!("{select} ORDER BY id LIMIT ?2"), repository, most);
    let [noisy, quiet] = app.each([noisy, quiet].map(first)).await?;

    let noisy = decode(noisy)?.into_iter().map(|Noisy { id, catches, false_alarms }| {
        let line = format!("False alarms reported: {false_alarms}. Mistakes prevented: {catches}.");
        observation(Curated::Rule(id), CurationReason::NoMeasuredHelp, vec![line])
    });
    let quiet = decode(quiet)?.into_iter().map(|Quiet { id }| {
        let evidence = vec![
            format!("It has caught nothing in the last {QUIET_BUILDS} Builds, or meanwhile."),
            "Agents also read it, so it may be what keeps the mistake away.".to_owned(),
        ];
        observation(Curated::Rule(id), CurationReason::Unused, evidence)
    });
    Ok(noisy.chain(quiet).collect())
}

fn observation(subject: Curated, reason: CurationReason, evidence: Vec<String>) -> Observation {
    Observation { subject, reason, other: None, evidence }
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
