//! Curation: reasons to revise or retire a repository's rules and skills. It changes nothing.

mod counted;
mod suggestions;

use http::StatusCode;
use reflex_schema::{EventBody, Evidence, NewDismissal, Observation, one_line};

use crate::access::{Action, Caller};
use crate::db::{list, sql};
use crate::ports::Statement;
use crate::web::{Input, Path};
use crate::{App, Result, text};
pub use suggestions::get;

/// These keep a survey's row under D1's 2 MB.
const MAX_OBSERVATIONS: usize = 200;
const MAX_LINES: usize = 6;
const MAX_LINE_CHARS: usize = 350;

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
