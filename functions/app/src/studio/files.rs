//! A workspace's files, as its last checkpoint has them.

use anyhow::Context;
use axum::Json;
use axum::response::IntoResponse;
use base64::prelude::{BASE64_STANDARD, Engine};
use http::header;
use reflex_schema::{SessionKind, StudioFiles};
use serde::Deserialize;

use super::check_kind;
use crate::access::{Action, Caller};
use crate::web::Path;
use crate::{App, Error, Result};

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct WithFiles {
    pub files: StudioFiles,
}

pub async fn files(app: App, caller: Caller, Path(id): Path) -> Result<Json<StudioFiles>> {
    let reader = caller.may(Action::Read)?;
    check_kind(&app.session_for(&reader, Action::Read, &id).await?, None)?;
    Ok(Json(app.checkpoint_for::<WithFiles>(&reader, &id).await?.files))
}

pub async fn download(app: App, caller: Caller, Path(id): Path) -> Result<impl IntoResponse> {
    #[derive(Default, Deserialize)]
    struct WithArchive {
        archive: Option<String>,
    }

    let reader = caller.may(Action::Read)?;
    check_kind(&app.session_for(&reader, Action::Read, &id).await?, Some(SessionKind::Prototype))?;
    let WithArchive { archive } = app.checkpoint_for(&reader, &id).await?;
    let archive = archive.ok_or(Error::NotFound("download yet. Wait for a runner to start it"))?;
    let headers = [
        (header::CONTENT_TYPE, "application/zip"),
        (header::CONTENT_DISPOSITION, "attachment; filename=\"prototype.zip\""),
    ];
    Ok((headers, BASE64_STANDARD.decode(archive).context("the archive is not Base64")?))
}
