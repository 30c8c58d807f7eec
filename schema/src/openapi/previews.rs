//! The operations on live previews.

use super::builder::Document;
use crate::{
    NewShareLink, PassCheck, PassVerdict, PreviewGrant, ShareLink, TunnelAccess, TunnelRequest,
};

pub(super) fn describe(api: &mut Document) {
    api.add("openPreview", "POST /api/v1/sessions/{id}/preview", "Get a way into the preview")
        .returns::<PreviewGrant>(200);
    api.add("listShareLinks", "GET /api/v1/sessions/{id}/share-links", "The preview's share links")
        .returns::<Vec<ShareLink>>(200);
    api.add("createShareLink", "POST /api/v1/sessions/{id}/share-links", "Share the preview")
        .takes::<NewShareLink>()
        .returns::<ShareLink>(201);
    api.add("revokeShareLink", "DELETE /api/v1/sessions/{id}/share-links/{link}", "Revoke a link")
        .no_content("Done");
    api.add("tunnelAccess", "POST /api/v1/runner/jobs/{id}/tunnel", "Serve a preview (runner)")
        .takes::<TunnelRequest>()
        .returns::<TunnelAccess>(200);
    api.add("checkPass", "POST /api/v1/gateway/check", "Whether a pass still holds (gateway)")
        .public()
        .takes::<PassCheck>()
        .returns::<PassVerdict>(200);
}
