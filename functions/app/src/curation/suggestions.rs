//! A page of suggestions: what is counted, and what the last survey found.

use std::collections::{BTreeMap, BTreeSet};

use axum::Json;
use reflex_schema::{Curated, Curation, CurationQuery, Dismissal, Observation, Suggestion};
use serde::Deserialize;

use super::counted::{self, SkillUse};
use crate::access::{Action, Caller, hash};
use crate::db::{decode, list, sql};
use crate::web::{Path, Query};
use crate::{App, Result, page};

#[derive(Deserialize)]
struct Surveyed {
    observations: Vec<Observation>,
}

#[derive(Deserialize)]
struct Dismissed {
    key: String,
    #[serde(flatten)]
    dismissal: Dismissal,
}

/// The cursor counts the suggestions before a page, dismissed or not.
pub async fn get(
    app: App,
    caller: Caller,
    Path(repository): Path,
    Query(query): Query<CurationQuery>,
) -> Result<Json<Curation>> {
    let reader = caller.may(Action::Read)?;
    let id = app.repository_for(&reader, Action::Read, &repository).await?.id;
    let (skipped, limit) = (query.cursor.unwrap_or(0) as usize, page::limit(query.limit)?);
    let skills = SkillUse::select();
    let queries = [
        &*skills,
        r#"SELECT observations AS "observations:json" FROM surveys WHERE repository_id = ?1
           ORDER BY phase DESC"#,
        r#"SELECT key, name AS "by", at, note FROM dismissals JOIN principals ON id = dismissed_by
           WHERE repository_id = ?1"#,
        "SELECT id AS session_id, status, summary, created_at AS at FROM sessions
         WHERE repository_id = ?1 AND rule IS NULL AND kind = 'survey' ORDER BY number DESC LIMIT 1",
        "SELECT 1 FROM repositories WHERE id = ?1 AND holds_out_skills",
    ];
    let [skills, surveyed, dismissed, survey, hold_out] =
        app.each(queries.map(|it| sql!(it, id))).await?;
    let skills = decode::<SkillUse>(skills)?.into_iter().map(|it| (it.name.clone(), it));
    let skills: BTreeMap<_, _> = skills.collect();
    let dismissed = decode::<Dismissed>(dismissed)?.into_iter().map(|it| (it.key, it.dismissal));
    let mut dismissed: BTreeMap<_, _> = dismissed.collect();

    let most = skipped.saturating_add(limit + dismissed.len() + 1);
    let mut observations = counted::observe(&app, &id, &skills, most).await?;
    observations.extend(decode::<Surveyed>(surveyed)?.into_iter().flat_map(|it| it.observations));
    observations.sort_by_key(|it| it.reason);
    let is_retired = rules_named_in(&app, &id, &observations).await?;
    let is_live = |it: &Curated| match it {
        Curated::Rule(id) => is_retired.get(id) != Some(&true),
        Curated::Skill(name) => skills.contains_key(name),
    };
    let mut keys = BTreeSet::new();
    let live = observations.into_iter().filter(|it| parties(it).all(is_live));
    let distinct = live.map(|it| (key(&it), it)).filter(|(key, _)| keys.insert(key.clone()));

    let (mut suggestions, mut open, mut next) = (Vec::new(), 0, None);
    for (place, (key, observation)) in distinct.enumerate().skip(skipped) {
        let dismissal = dismissed.remove(&key);
        open += usize::from(dismissal.is_none());
        if open > limit {
            next = Some(place as u32);
            break;
        }
        let (skill_id, is_indexed) = match &observation.subject {
            Curated::Rule(id) => (None, is_retired.contains_key(id)),
            Curated::Skill(name) => (skills.get(name).map(|it| it.id.clone()), false),
        };
        suggestions.push(Suggestion { key, observation, skill_id, is_indexed, dismissal });
    }
    let (survey, hold_out) = (decode(survey)?.pop(), !hold_out.is_empty());
    Ok(Json(Curation { suggestions, next, survey, hold_out }))
}

/// Those that were approved on this server, each with whether it has been retired.
async fn rules_named_in(
    app: &App,
    repository: &str,
    observations: &[Observation],
) -> Result<BTreeMap<String, bool>> {
    #[derive(Deserialize)]
    struct Indexed {
        id: String,
        is_retired: bool,
    }

    let ids = observations.iter().flat_map(parties).filter_map(|party| match party {
        Curated::Rule(id) => Some(id),
        Curated::Skill(_) => None,
    });
    let query = sql!(
        r#"SELECT id, status IN ('retiring', 'removed') AS "is_retired:bool" FROM rules
           WHERE repository_id = ?1 AND id IN (SELECT value FROM json_each(?2))"#,
        repository,
        list(&Vec::from_iter(ids)),
    );
    Ok(app.all::<Indexed>(query).await?.into_iter().map(|it| (it.id, it.is_retired)).collect())
}

fn parties(observation: &Observation) -> impl Iterator<Item = &Curated> {
    [&observation.subject].into_iter().chain(&observation.other)
}

/// Evidence changes from day to day, and which of two things is the subject may. A dismissal
/// outlasts both.
fn key(observation: &Observation) -> String {
    let parties: BTreeSet<_> = parties(observation).map(list).collect();
    hash(&list(&(observation.reason, parties)))[..24].to_owned()
}
