//! A session's report, and who may see a session once it has read from a context source.

use axum::Json;
use reflex_schema::{EventBody, Evidence, Report, Role};
use serde::Deserialize;

use crate::access::reach::Audience;
use crate::access::{Action, Caller, restrict};
use crate::db::{only, sql};
use crate::payload::Payload;
use crate::ports::Statement;
use crate::web::Path;
use crate::{App, Error, Result};

pub async fn get(app: App, caller: Caller, Path(id): Path) -> Result<Json<Report>> {
    #[derive(Deserialize)]
    struct Stored {
        report: Option<Payload>,
    }

    let reader = caller.may(Action::Read)?;
    let query = sql!("SELECT report FROM sessions WHERE id = ?1", id);
    let [audience, stored] = app.each([Audience::query(&reader.workspace, &id), query]).await?;
    reader.check_session(Action::Read, audience)?;
    let Stored { report } = only(stored)?;
    Ok(Json(app.load(&report.ok_or(Error::NotFound("report in this session"))?).await?))
}

/// These join the batch of `events`, so that no event is ever seen by more people than it may be.
pub async fn record(
    app: &App,
    workspace: &str,
    session: &str,
    events: &[EventBody],
) -> Result<Vec<Statement>> {
    let readers = events.iter().filter_map(|event| match event {
        EventBody::Fetched { readers, .. } => Some(*readers),
        _ => None,
    });
    let narrowest = readers.fold(Role::ANYONE, Role::max);
    let latest = events.iter().flat_map(EventBody::evidence).rev().find_map(|it| match it {
        Evidence::Report(report) => Some(report),
        _ => None,
    });
    let mut statements = Vec::new();
    if narrowest > Role::ANYONE {
        statements.extend(confine(session, narrowest));
    }
    if let Some(report) = latest {
        let report = app.store(workspace, report).await?;
        statements.push(sql!("UPDATE sessions SET report = ?2 WHERE id = ?1", session, report));
    }
    Ok(statements)
}

/// Keeps a session from lower roles, and its words from channels and forges.
pub fn confine(session: &str, readers: Role) -> [Statement; 2] {
    [
        sql!("UPDATE sessions SET confidential = 1 WHERE id = ?1", session),
        restrict(session, readers),
    ]
}
