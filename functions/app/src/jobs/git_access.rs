//! The token with which a runner fetches and pushes. It asks each time, since a job can outlast one.

use axum::Json;
use reflex_schema::{GitAccess, GitAccessRequest, Repository};

use super::lease::Lease;
use crate::access::{Action, Caller};
use crate::web::{Input, Path};
use crate::{App, Error, Result, repositories};

pub async fn git_access(
    app: App,
    caller: Caller,
    Path(job): Path,
    Input(request): Input<GitAccessRequest>,
) -> Result<Json<GitAccess>> {
    let runner = caller.may(Action::RunJobs)?;
    let lease = Lease::find(&app, &runner, &job, &request.lease).await?.held(&app)?;
    let own: Vec<Repository> = app.all(repositories::of_session(&lease.session_id)).await?;
    let repository = own.into_iter().find(|it| it.id == request.repository);
    let repository = repository.ok_or(Error::NotFound("repository in this job"))?;
    let token = match app.link(&lease.workspace_id, &repository).await? {
        Some(link) => link.git_token(&app, &repository, request.write).await?,
        None => None,
    };
    Ok(Json(GitAccess { token }))
}
