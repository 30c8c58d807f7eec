//! From a skill's trials to its effects. Only runs whose side was chosen by chance are compared.

use std::collections::BTreeMap;

use reflex_schema::{Measurement, SkillPlace, Timestamp};
use serde::Deserialize;

use super::statistics::{self, Run};
use super::trials::KEPT_MS;
use crate::db::{list, sql};
use crate::ports::Statement;
use crate::{App, Result};

/// The newest, for each text and design.
const MAX_RUNS: u32 = 1000;
const MAX_TEXTS: usize = 5;
/// From this many Builds on, curation keeps a text's measurement, for `FRESH_MS` at least.
const MANY_RUNS: u32 = 200;
const FRESH_MS: i64 = 60 * 60 * 1000;
const MAX_RENEWALS: usize = 10;

/// One text of a skill.
#[derive(Deserialize)]
struct Tried {
    name: String,
    digest: String,
    given: u32,
    read: u32,
    /// Each is a list of [`Trial`], kept as text until its turn, since there may be very many.
    replays: String,
    hold_out: String,
}

/// The session's number, whether it had the skill, whether it succeeded, and what it used.
type Trial = (u64, u8, u8, f64, f64, f64, Option<f64>);

/// The skill of this name in these places.
pub(super) async fn of(app: &App, name: &str, places: &[SkillPlace]) -> Result<Vec<Measurement>> {
    let repositories: Vec<_> = places.iter().map(|it| &*it.repository_id).collect();
    let texts: Vec<Tried> = app.all(query(app, &repositories, "name = ?3", name)).await?;
    texts.iter().take(MAX_TEXTS).map(measure).collect()
}

/// By name, the [`Measurement`] of each text that a repository's default branch holds, as JSON for
/// whoever needs it to parse. One of many runs is kept and moves slowly, so each call renews only a
/// few of those.
pub async fn in_force(app: &App, repository: &str) -> Result<BTreeMap<String, String>> {
    #[derive(Deserialize)]
    struct Held {
        name: String,
        at: Option<Timestamp>,
        measurement: Option<String>,
    }

    let held = sql!(
        "SELECT name, at, measurement
         FROM skill_files LEFT JOIN skill_measurements USING (repository_id, name, digest)
         WHERE repository_id = ?1 ORDER BY at",
        repository,
    );
    let (mut known, mut wanted, mut renewals) = (BTreeMap::new(), Vec::new(), 0);
    for Held { name, at, measurement } in app.all(held).await? {
        let is_renewed = renewals < MAX_RENEWALS && at.is_some_and(|at| at < app.now() - FRESH_MS);
        renewals += usize::from(is_renewed);
        match measurement {
            Some(measurement) if !is_renewed => drop(known.insert(name, measurement)),
            _ => wanted.push(name),
        }
    }
    if wanted.is_empty() {
        return Ok(known);
    }

    let is_wanted = "(name, digest) IN (SELECT name, digest FROM skill_files
        WHERE repository_id = ?2 ->> 0 AND name IN (SELECT value FROM json_each(?3)))";
    let (wanted, mut kept) = (list(&wanted), Vec::new());
    for text in app.all::<Tried>(query(app, &[repository], is_wanted, &wanted)).await? {
        let measurement = list(&measure(&text)?);
        if text.given >= MANY_RUNS {
            kept.push((text.name.clone(), text.digest, measurement.clone()));
        }
        known.insert(text.name, measurement);
    }
    if renewals + kept.len() > 0 {
        let forget = "DELETE FROM skill_measurements
                      WHERE repository_id = ?1 AND name IN (SELECT value FROM json_each(?2))";
        let keep = "INSERT INTO skill_measurements
                    SELECT ?1, value ->> 0, workspace_id, value ->> 1, ?3, value ->> 2
                    FROM repositories, json_each(?2) WHERE repositories.id = ?1";
        let mut statements = vec![sql!(forget, repository, wanted)];
        statements.extend(kept.chunks(200).map(|it| sql!(keep, repository, list(&it), app.now())));
        // People must still be able to read.
        if let Err(error) = app.batch(statements).await
            && !error.is_disk_full()
        {
            return Err(error);
        }
    }
    Ok(known)
}

/// `value` is the `?3` of `condition`.
fn query(app: &App, repositories: &[&str], condition: &str, value: &str) -> Statement {
    let here = "repository_id IN (SELECT value FROM json_each(?2)) AND at > ?1";
    // A run in which no model answered had no skill to gain or lose by.
    let [replays, hold_out] = ["replay", "hold_out"].map(|design| {
        format!(
            "(SELECT json_group_array(json_array(
                  iif(design = 'replay', (SELECT number FROM sessions WHERE id = session_id), 0),
                  given, succeeded, tokens, turns, duration_ms, nano_usd))
              FROM (SELECT * FROM skill_trials
                    WHERE {here} AND name = tried.name AND digest = tried.digest
                      AND design = '{design}' AND turns > 0
                    ORDER BY at DESC LIMIT {MAX_RUNS}))"
        )
    });
    let query = format!(
        "SELECT tried.*, {replays} AS replays, {hold_out} AS hold_out
         FROM (SELECT name, digest, max(number) AS last, sum(given AND design != 'replay') AS given,
                      sum(given AND was_read AND design != 'replay') AS read
               FROM skill_trials WHERE {here} AND {condition} GROUP BY name, digest) AS tried
         ORDER BY last DESC"
    );
    sql!(query, app.now() - KEPT_MS, list(&repositories), value)
}

fn measure(text: &Tried) -> Result<Measurement> {
    let [with, without] = sides(&text.replays)?;
    let without = BTreeMap::from_iter(without);
    let pair = |(session, with): (u64, Run)| Some((with, *without.get(&session)?));
    let replays = statistics::paired(&Vec::from_iter(with.into_iter().filter_map(pair)));

    let runs = |side: Vec<(u64, Run)>| Vec::from_iter(side.into_iter().map(|(_, run)| run));
    let [with, without] = sides(&text.hold_out)?.map(runs);
    let hold_out = statistics::independent(&with, &without);
    let Tried { digest, given, read, .. } = text;
    Ok(Measurement { digest: digest.clone(), given: *given, read: *read, replays, hold_out })
}

/// The runs with the skill and those without, each with its session.
fn sides(trials: &str) -> Result<[Vec<(u64, Run)>; 2]> {
    let mut sides = [Vec::new(), Vec::new()];
    for trial in serde_json::from_str::<Vec<Trial>>(trials)? {
        let (session, given, succeeded, tokens, turns, duration_ms, nano_usd) = trial;
        let run = Run { succeeded: succeeded == 1, tokens, turns, duration_ms, nano_usd };
        sides[usize::from(given == 0)].push((session, run));
    }
    Ok(sides)
}
