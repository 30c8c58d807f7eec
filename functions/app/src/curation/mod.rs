//! Curation: reasons to revise or retire a repository's rules and skills. It changes nothing.

mod counted;

use std::collections::{BTreeMap, BTreeSet};

use axum::Json;
use http::StatusCode;
use reflex_schema::{
    Curated, Curation, Dismissal, EventBody, Evidence, NewDismissal, Observation, Suggestion,
    one_line,
};
use serde::Deserialize;

use crate::access::{Action, Caller, hash};
use crate::db::{decode, list, only, sql};
use crate::ports::Statement;
use crate::web::{Input, Path};
use crate::{App, Result, skills, text};

/// These keep a survey's row under D1's 2 MB.
const MAX_OBSERVATIONS: usize = 200;
const MAX_LINES: usize = 6;
const MAX_LINE_CHARS: usize = 350;

pub async fn get(app: App, caller: Caller, Path(repository): Path) -> Result<Json<Curation>> {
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
    #[derive(Deserialize)]
    struct Known {
        /// By name, the ids of the skills in force.
        skills: BTreeMap<String, String>,
        /// By id, whether each rule that was approved here has been retired.
        rules: BTreeMap<String, u8>,
        hold_out: bool,
    }

    let reader = caller.may(Action::Read)?;
    let id = app.repository_for(&reader, Action::Read, &repository).await?.id;
    let known = format!(
        r#"SELECT holds_out_skills AS "hold_out:bool",
               (SELECT json_group_object(name, id) FROM ({})) AS "skills:json",
               (SELECT json_group_object(id, status IN ('retiring', 'removed')) FROM rules
                WHERE repository_id = ?1) AS "rules:json"
           FROM repositories WHERE id = ?1"#,
        skills::in_force("?1"),
    );
    let queries = [
        &*known,
        r#"SELECT observations AS "observations:json" FROM surveys WHERE repository_id = ?1
           ORDER BY phase DESC"#,
        r#"SELECT key, name AS "by", at, note FROM dismissals JOIN principals ON id = dismissed_by
           WHERE repository_id = ?1"#,
        "SELECT id AS session_id, status, summary, created_at AS at FROM sessions
         WHERE repository_id = ?1 AND rule IS NULL AND kind = 'survey' ORDER BY number DESC LIMIT 1",
    ];
    let [known, surveyed, dismissed, survey] = app.each(queries.map(|it| sql!(it, id))).await?;
    let known: Known = only(known)?;
    let dismissed = decode::<Dismissed>(dismissed)?.into_iter().map(|it| (it.key, it.dismissal));
    let mut dismissed: BTreeMap<_, _> = dismissed.collect();

    let mut observations = counted::observe(&app, &id).await?;
    observations.extend(decode::<Surveyed>(surveyed)?.into_iter().flat_map(|it| it.observations));
    let is_live = |it: &Curated| match it {
        Curated::Rule(id) => known.rules.get(id) != Some(&1),
        Curated::Skill(name) => known.skills.contains_key(name),
    };
    let mut keys = BTreeSet::new();
    observations.retain(|it| {
        is_live(&it.subject) && it.other.as_ref().is_none_or(is_live) && keys.insert(key(it))
    });
    observations.sort_by_key(|it| it.reason);
    let suggest = |observation: Observation| {
        let (key, subject) = (key(&observation), &observation.subject);
        let (skill_id, is_indexed) = match subject {
            Curated::Rule(id) => (None, known.rules.contains_key(id)),
            Curated::Skill(name) => (known.skills.get(name).cloned(), false),
        };
        Suggestion { dismissal: dismissed.remove(&key), key, observation, skill_id, is_indexed }
    };
    let suggestions = observations.into_iter().map(suggest).collect();
    Ok(Json(Curation { suggestions, survey: decode(survey)?.pop(), hold_out: known.hold_out }))
}

/// Evidence changes from day to day, and which of two things is the subject may. A dismissal
/// outlasts both.
fn key(Observation { subject, reason, other, .. }: &Observation) -> String {
    let parties: BTreeSet<_> = [subject].into_iter().chain(other).map(list).collect();
    hash(&list(&(reason, parties)))[..24].to_owned()
}

pub async fn dismiss(
    app: App,
    caller: Caller,
    Path(repository): Path,
    Input(mut new): Input<NewDismissal>,
) -> Result<StatusCode> {
    let member = caller.may(Action::DecideOnSkills)?;
    let repository = app.repository_for(&member, Action::DecideOnSkills, &repository).await?;
    let key = text::line("key", &new.key, 24)?;
    text::optional_prose("note", &mut new.note, 500)?;
    let (action, write) = match new.dismissed {
        true => {
            let insert = "INSERT OR REPLACE INTO dismissals VALUES (?1, ?2, ?3, ?4, ?5, ?6)";
            let (by, now) = (&member.id, app.now());
            (
                "suggestion.dismissed",
                sql!(insert, repository.id, key, member.workspace, by, now, new.note),
            )
        }
        false => {
            let delete = "DELETE FROM dismissals WHERE repository_id = ?1 AND key = ?2";
            ("suggestion.restored", sql!(delete, repository.id, key))
        }
    };
    let detail = format!("{key} {}", new.note.unwrap_or_default());
    app.batch(vec![write, app.audit(&member, action, &repository.name, detail.trim_end())]).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Keeps what a survey's phases found, in place of what the last survey's did.
pub fn record(session: &str, events: &[EventBody]) -> Vec<Statement> {
    let bounded = |it: &Observation| {
        let lines = it.evidence.iter().take(MAX_LINES);
        let evidence = lines.map(|line| text::shorten(&one_line(line), MAX_LINE_CHARS)).collect();
        Observation { evidence, ..it.clone() }
    };
    let mut statements = Vec::new();
    for event in events {
        let EventBody::PhaseFinished(report) = event else { continue };
        for evidence in &report.evidence {
            let Evidence::Observations { observations } = evidence else { continue };
            statements.push(sql!(
                "INSERT OR REPLACE INTO surveys SELECT repository_id, ?2, workspace_id, ?3
                 FROM sessions WHERE id = ?1 AND kind = 'survey'",
                session,
                report.phase,
                list(&Vec::from_iter(observations.iter().take(MAX_OBSERVATIONS).map(bounded))),
            ));
        }
    }
    statements
}
