//! Slack and signed webhooks.

use super::Document;
use crate::*;

pub fn slack(api: &mut Document) {
    api.add("getSlack", "GET /api/v1/slack", "The connected Slack app, or null")
        .returns::<Option<SlackApp>>(200);
    api.add("connectSlack", "PUT /api/v1/slack", "Connect a Slack app (admin)")
        .takes::<NewSlackApp>()
        .returns::<SlackApp>(200);
    api.add("disconnectSlack", "DELETE /api/v1/slack", "Forget its credentials (admin)")
        .no_content("Done");
    api.add("getSlackManifest", "GET /api/v1/slack/manifest", "What makes the app (admin)")
        .returns::<SlackManifest>(200);
    api.add("checkSlack", "GET /api/v1/slack/check", "Ask Slack whether the app works")
        .returns::<SlackCheck>(200);
    api.add("createSlackLinkCode", "POST /api/v1/slack/link-code", "Start linking your account")
        .returns::<SlackLinkCode>(201);
}

pub fn webhooks(api: &mut Document) {
    api.add("listWebhooks", "GET /api/v1/webhooks", "List signed webhooks (admin)")
        .returns::<Vec<Hook>>(200);
    api.add("createWebhook", "POST /api/v1/webhooks", "Add a signed webhook (admin)")
        .takes::<NewHook>()
        .returns::<HookSecret>(201);
    api.add("updateWebhook", "PUT /api/v1/webhooks/{id}", "Change its settings (admin)")
        .takes::<NewHook>()
        .returns::<Hook>(200);
    api.add("removeWebhook", "DELETE /api/v1/webhooks/{id}", "Remove a signed webhook (admin)")
        .no_content("Done");
    api.add("rotateWebhook", "POST /api/v1/webhooks/{id}/secret", "Replace its secret (admin)")
        .takes::<Rotation>()
        .returns::<HookSecret>(200);
}
