//! The operations on Studio and Prototype sessions.

use super::builder::Document;
use crate::{Handover, Session, StudioFiles, StudioOrder};

pub(super) fn describe(api: &mut Document) {
    api.add("sendOrder", "POST /api/v1/sessions/{id}/orders", "Ask something of a Studio")
        .repeatable()
        .takes::<StudioOrder>()
        .returns::<Session>(200);
    api.add("wakeSession", "POST /api/v1/sessions/{id}/wake", "Wake a Studio, if it sleeps")
        .returns::<Session>(200);
    api.add("getFiles", "GET /api/v1/sessions/{id}/files", "A Studio's files")
        .returns::<StudioFiles>(200);
    api.add("download", "GET /api/v1/sessions/{id}/download", "A prototype's files, zipped")
        .gives("application/zip");
    api.add(
        "openPullRequest",
        "POST /api/v1/sessions/{id}/pull-request",
        "Start a Build that verifies, reviews and delivers a Studio's work",
    )
    .repeatable()
    .takes::<Handover>()
    .returns::<Session>(201);
    api.add(
        "promote",
        "POST /api/v1/sessions/{id}/promote",
        "Start a Studio that builds a prototype into the application",
    )
    .repeatable()
    .takes::<Handover>()
    .returns::<Session>(201);
}
