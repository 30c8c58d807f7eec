//! How a QA session reads a forge's issues and files a bug there. The token stays on the server.

use axum::Json;
use reflex_schema::{
    BugFate, FINGERPRINT_CHARS, Filing, IssueQuery, IssueRequest, MAX_ISSUE_BODY_CHARS,
    MAX_ISSUE_TITLE_CHARS, NewIssue, OpenIssue, SessionKind,
};
use serde::Deserialize;

use super::lease::Lease;
use crate::access::{Action, Caller};
use crate::db::sql;
use crate::outbox::Effect;
use crate::web::{Input, Path};
use crate::{App, Error, Result, text};

const MAX_BODY_BYTES: usize = 256 << 10;

pub async fn open_issues(
    app: App,
    caller: Caller,
    Path(job): Path,
    Input(query): Input<IssueQuery>,
) -> Result<Json<Vec<OpenIssue>>> {
    let runner = caller.may(Action::RunJobs)?;
    let lease = Lease::find(&app, &runner, &job, &query.lease).await?.held(&app)?;
    let repository = app.repository(&lease.workspace_id, explored(&lease)?).await?;
    let link = app.link(&lease.workspace_id, &repository).await?;
    let link = link.ok_or(Error::NotFound("forge for this repository"))?;
    // To a runner, an error of the server's means that the job should be tried again.
    let issues = async { link.open(&app).await?.open_issues().await };
    issues.await.map(Json).map_err(|error| Error::Conflict(error.to_string()))
}

pub async fn file_issue(
    app: App,
    caller: Caller,
    Path(job): Path,
    Input(IssueRequest { lease, issue }): Input<IssueRequest, MAX_BODY_BYTES>,
) -> Result<Json<Filing>> {
    #[derive(Deserialize)]
    struct Done {
        fate: BugFate,
    }

    let runner = caller.may(Action::RunJobs)?;
    let lease = Lease::find(&app, &runner, &job, &lease).await?.held(&app)?;
    let (session, repository) = (lease.session_id.clone(), explored(&lease)?.to_owned());
    let NewIssue { fingerprint, title, body } = issue;
    if fingerprint.len() != FINGERPRINT_CHARS
        || !fingerprint.bytes().all(|it| it.is_ascii_hexdigit())
    {
        return Err(Error::Invalid(format!("A fingerprint is {FINGERPRINT_CHARS} hex digits.")));
    }
    let done =
        r#"SELECT fate AS "fate:json" FROM filings WHERE session_id = ?1 AND fingerprint = ?2"#;
    if let Some(Done { fate }) = app.first(sql!(done, session, fingerprint)).await? {
        return Ok(Json(Filing { fate: Some(fate) }));
    }

    let [key, lane] = [&session, &repository].map(|owner| format!("issue/{owner}/{fingerprint}"));
    let title = text::shorten(&title, MAX_ISSUE_TITLE_CHARS);
    let issue = NewIssue { fingerprint, title, body: text::shorten(&body, MAX_ISSUE_BODY_CHARS) };
    let effect = Effect::Issue { session, repository, issue };
    lease.write(&app, vec![effect.once(&lease.workspace_id, &key, Some(&lane), app.now())]).await?;
    app.wake_outbox();
    Ok(Json(Filing { fate: None }))
}

/// The id of the repository that the job explores.
fn explored(lease: &Lease) -> Result<&str> {
    let repository = lease.repository_id.as_deref().filter(|_| lease.kind == SessionKind::Qa);
    repository.ok_or_else(|| Error::Invalid("Only a `qa` session reads and files issues.".into()))
}
