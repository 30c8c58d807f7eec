//! The OpenAPI document. `scripts/generate` writes it to `schema/openapi.json`.

mod builder;

use serde_json::Value;

use crate::*;
use builder::Document;

/// The generated document, so that a server need not carry the generator.
pub const GENERATED: &str = include_str!("../../openapi.json");

/// Describes every operation of the API.
pub fn generate() -> Value {
    let mut api = Document::new();
    access(&mut api);
    work(&mut api);
    runner_protocol(&mut api);
    api.finish()
}

fn access(api: &mut Document) {
    api.add("getHealth", "GET /healthz", "Whether the server and its database answer")
        .public()
        .returns::<Health>(200);
    api.add("getOpenApi", "GET /api/v1/openapi.json", "This document")
        .public()
        .returns::<Value>(200);
    api.add("signIn", "POST /api/v1/sign-in", "Exchange a sign-in link's code for a cookie")
        .public()
        .takes::<SignIn>()
        .returns::<Member>(200);
    api.add("signOut", "POST /api/v1/sign-out", "End this browser's sign-in").no_content("Done");
    api.add("getMe", "GET /api/v1/me", "The caller").returns::<Member>(200);
    api.add("listMembers", "GET /api/v1/members", "List members").returns::<Vec<Member>>(200);
    api.add("createMember", "POST /api/v1/members", "Add a member (admin)")
        .takes::<NewMember>()
        .returns::<CreatedMember>(201);
    api.add("removeMember", "DELETE /api/v1/members/{id}", "End a member's access (admin)")
        .no_content("Done");
    api.add(
        "createSignInLink",
        "POST /api/v1/members/{id}/sign-in-link",
        "Make a sign-in link for yourself, or for anyone (admin)",
    )
    .returns::<SignInLink>(201);
    api.add("listRunners", "GET /api/v1/runners", "List runners").returns::<Vec<Runner>>(200);
    api.add("createRunner", "POST /api/v1/runners", "Add a runner (admin)")
        .takes::<NewRunner>()
        .returns::<CreatedRunner>(201);
    api.add("removeRunner", "DELETE /api/v1/runners/{id}", "End a runner's access (admin)")
        .no_content("Done");
}

fn work(api: &mut Document) {
    api.add("listRepositories", "GET /api/v1/repositories", "List repositories")
        .returns::<Vec<Repository>>(200);
    api.add("createRepository", "POST /api/v1/repositories", "Register a repository (admin)")
        .takes::<NewRepository>()
        .returns::<Repository>(201);
    api.add("updateRepository", "PUT /api/v1/repositories/{id}", "Rename or move one (admin)")
        .takes::<NewRepository>()
        .returns::<Repository>(200);
    api.add("listSessions", "GET /api/v1/sessions", "List sessions, newest first")
        .query::<SessionQuery>()
        .returns::<SessionPage>(200);
    api.add("createSession", "POST /api/v1/sessions", "Start a session")
        .takes::<NewSession>()
        .returns::<Session>(201);
    api.add("getSession", "GET /api/v1/sessions/{id}", "A session and its task")
        .returns::<SessionDetail>(200);
    api.add("streamEvents", "GET /api/v1/sessions/{id}/events", "Follow a session's log")
        .query::<EventQuery>()
        .streams::<Event>()
        .no_content("The session has ended and has no later event");
    api.add("decide", "POST /api/v1/sessions/{id}/decision", "Answer a waiting session")
        .takes::<Decision>()
        .returns::<Session>(200);
    api.add("listRules", "GET /api/v1/rules", "List approved rules, newest first")
        .query::<RuleQuery>()
        .returns::<RulePage>(200);
    api.add("getRule", "GET /api/v1/repositories/{id}/rules/{rule}", "A rule and its eval")
        .returns::<RuleDetail>(200);
    api.add("getMetrics", "GET /api/v1/metrics", "Count sessions, rules and runners")
        .returns::<Metrics>(200);
}

fn runner_protocol(api: &mut Document) {
    api.add("claimJob", "POST /api/v1/runner/claim", "Lease the oldest queued job (runner)")
        .takes::<Claim>()
        .returns::<Job>(200)
        .no_content("No job was leased: ask again");
    api.add("heartbeat", "POST /api/v1/runner/jobs/{id}/heartbeat", "Extend a lease (runner)")
        .takes::<Heartbeat>()
        .no_content("Done");
    api.add("postEvents", "POST /api/v1/runner/jobs/{id}/events", "Add to the log (runner)")
        .takes::<EventBatch>()
        .no_content("Done");
    api.add("checkpoint", "POST /api/v1/runner/jobs/{id}/checkpoint", "Save progress (runner)")
        .takes::<Checkpoint>()
        .no_content("Done");
    api.add("finishJob", "POST /api/v1/runner/jobs/{id}/finish", "End a turn (runner)")
        .takes::<Finish>()
        .no_content("Done");
}
