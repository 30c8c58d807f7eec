//! The OpenAPI document. `scripts/generate` writes it to `schema/openapi.json`.

mod access;
mod builder;
mod operation;
mod previews;
mod review;
mod rollouts;
mod skills;
mod studio;
mod triggers;

use serde_json::Value;

use crate::*;
use builder::Document;

/// The generated document, so that a server need not carry the generator.
pub const GENERATED: &str = include_str!("../../openapi.json");

/// Describes every operation of the API.
pub fn generate() -> Value {
    let mut api = Document::new();
    site(&mut api);
    access::describe(&mut api);
    work(&mut api);
    sessions(&mut api);
    previews::describe(&mut api);
    review::describe(&mut api);
    metrics(&mut api);
    operation::describe(&mut api);
    skills::describe(&mut api);
    rollouts::describe(&mut api);
    studio::describe(&mut api);
    forges(&mut api);
    triggers::slack(&mut api);
    triggers::webhooks(&mut api);
    schedules(&mut api);
    runner_protocol(&mut api);
    api.finish()
}

fn site(api: &mut Document) {
    api.add("getHealth", "GET /healthz", "Whether the server and its database answer")
        .public()
        .returns::<Health>(200);
    api.add("getOpenApi", "GET /api/v1/openapi.json", "This document")
        .public()
        .returns::<Value>(200);
    api.add("getSite", "GET /api/v1/site", "Whether this is a live server or the public demo")
        .public()
        .returns::<SiteInfo>(200);
    api.add("visit", "POST /api/v1/visit", "Become a visitor of the demo, unless already one")
        .public()
        .returns::<Visit>(200);
    api.add("resetVisit", "POST /api/v1/visit/reset", "Delete all that you have done (visitor)")
        .returns::<Visit>(200);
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
    api.add("listSources", "GET /api/v1/sources", "Each runner's context sources (admin)")
        .returns::<Vec<RunnerSources>>(200);
    api.add("testSources", "POST /api/v1/sources/test", "Have the runners try them (admin)")
        .no_content("Asked");
    api.add("listRules", "GET /api/v1/rules", "List approved rules, newest first")
        .query::<RuleQuery>()
        .returns::<RulePage>(200);
    api.add("getRule", "GET /api/v1/repositories/{id}/rules/{rule}", "A rule and its eval")
        .returns::<RuleDetail>(200);
}

fn sessions(api: &mut Document) {
    api.add("listSessions", "GET /api/v1/sessions", "List sessions, newest first")
        .query::<SessionQuery>()
        .returns::<SessionPage>(200);
    api.add("createSession", "POST /api/v1/sessions", "Start a session")
        .repeatable()
        .takes::<NewSession>()
        .returns::<Session>(201);
    api.add("getSession", "GET /api/v1/sessions/{id}", "A session and its task")
        .returns::<SessionDetail>(200);
    api.add("streamEvents", "GET /api/v1/sessions/{id}/events", "Follow a session's log")
        .query::<EventQuery>()
        .streams::<Event>()
        .no_content("The session has ended and has no later event");
    api.add("decide", "POST /api/v1/sessions/{id}/decision", "Answer a waiting session")
        .takes::<NewDecision>()
        .returns::<Session>(200);
    api.add(
        "sendMessage",
        "POST /api/v1/sessions/{id}/messages",
        "Follow up, or answer a question",
    )
    .repeatable()
    .takes::<Message>()
    .returns::<Session>(200);
    api.add("cancelSession", "POST /api/v1/sessions/{id}/cancel", "Stop a session")
        .returns::<Session>(200);
    api.add("retrySession", "POST /api/v1/sessions/{id}/retry", "Take up a failed session again")
        .returns::<Session>(200);
    api.add("getReport", "GET /api/v1/sessions/{id}/report", "A session's latest report")
        .returns::<Report>(200);
    api.add("getWork", "GET /api/v1/sessions/{id}/work", "A session's work, as last saved")
        .returns::<Vec<SavedWork>>(200);
}

fn metrics(api: &mut Document) {
    api.add("getMetrics", "GET /api/v1/metrics", "Count sessions, rules and runners")
        .returns::<Metrics>(200);
    api.add(
        "getTrends",
        "GET /api/v1/metrics/trends",
        "Catches, deliveries and cost over some days",
    )
    .query::<TrendQuery>()
    .returns::<Trends>(200);
    api.add("listCatches", "GET /api/v1/catches", "List the mistakes prevented, newest first")
        .query::<CatchQuery>()
        .returns::<CatchPage>(200);
    api.add(
        "reportCatches",
        "POST /api/v1/catches",
        "Report what rules caught on a laptop or in CI",
    )
    .takes::<CatchReport>()
    .no_content("Done");
    api.add("listDeliveries", "GET /api/v1/deliveries", "List Build's branches, newest first")
        .query::<DeliveryQuery>()
        .returns::<DeliveryPage>(200);
    api.add("listSpending", "GET /api/v1/spending", "List what was spent, newest first")
        .query::<SpendingQuery>()
        .returns::<SpendingPage>(200);
    api.add("getBudgets", "GET /api/v1/budgets", "What may be spent in a day")
        .returns::<Budgets>(200);
    api.add("setBudgets", "PUT /api/v1/budgets", "Set what may be spent in a day (admin)")
        .takes::<Budgets>()
        .returns::<Budgets>(200);
}

fn forges(api: &mut Document) {
    api.add("listForges", "GET /api/v1/forges", "List the connected forges")
        .returns::<Vec<Forge>>(200);
    api.add("connectForge", "PUT /api/v1/forges/{kind}", "Connect `github` or `gitea` (admin)")
        .takes::<NewForge>()
        .returns::<Forge>(200);
    api.add("disconnectForge", "DELETE /api/v1/forges/{kind}", "Forget its credentials (admin)")
        .no_content("Done");
    api.add("adoptApp", "POST /api/v1/forges/github/app", "End GitHub's manifest flow (admin)")
        .takes::<ManifestCode>()
        .returns::<Forge>(200);
    api.add("inspectForge", "GET /api/v1/repositories/{id}/forge", "Ask a repository's forge")
        .returns::<ForgeRepository>(200);
    api.add("listFailingEffects", "GET /api/v1/outbox", "List what could not be sent (admin)")
        .returns::<Vec<FailingEffect>>(200);
    api.add("retryEffect", "POST /api/v1/outbox/{id}/retry", "Try it again now (admin)")
        .no_content("Done");
}

fn schedules(api: &mut Document) {
    api.add("listSchedules", "GET /api/v1/schedules", "List schedules, with their latest runs")
        .returns::<Vec<Schedule>>(200);
    api.add("createSchedule", "POST /api/v1/schedules", "Add a schedule (maintainer)")
        .takes::<ScheduleSettings>()
        .returns::<Schedule>(201);
    api.add("updateSchedule", "PUT /api/v1/schedules/{id}", "Change a schedule, and take it over")
        .takes::<ScheduleSettings>()
        .returns::<Schedule>(200);
    api.add("removeSchedule", "DELETE /api/v1/schedules/{id}", "Delete a schedule")
        .no_content("Done");
    api.add("runSchedule", "POST /api/v1/schedules/{id}/run", "Make a schedule due now")
        .no_content("Done");
    api.add("listScheduleTemplates", "GET /api/v1/schedule-templates", "Settings to start from")
        .returns::<Vec<ScheduleTemplate>>(200);
}

fn runner_protocol(api: &mut Document) {
    api.add("claimJob", "POST /api/v1/runner/claim", "Lease the next queued job (runner)")
        .takes::<Claim>()
        .returns::<Job>(200)
        .no_content("No job was leased: ask again");
    api.add("reportSources", "POST /api/v1/runner/sources", "Report a test of sources (runner)")
        .takes::<SourceTest>()
        .no_content("Done");
    api.add("heartbeat", "POST /api/v1/runner/jobs/{id}/heartbeat", "Extend a lease (runner)")
        .takes::<Heartbeat>()
        .returns::<Steering>(200);
    api.add("postEvents", "POST /api/v1/runner/jobs/{id}/events", "Add to the log (runner)")
        .takes::<EventBatch>()
        .no_content("Done");
    api.add("checkpoint", "POST /api/v1/runner/jobs/{id}/checkpoint", "Save progress (runner)")
        .takes::<Checkpoint>()
        .no_content("Done");
    api.add("gitAccess", "POST /api/v1/runner/jobs/{id}/git-access", "Get a git token (runner)")
        .takes::<GitAccessRequest>()
        .returns::<GitAccess>(200);
    api.add("openIssues", "POST /api/v1/runner/jobs/{id}/issues", "List open issues (runner)")
        .takes::<IssueQuery>()
        .returns::<Vec<OpenIssue>>(200);
    api.add("fileIssue", "POST /api/v1/runner/jobs/{id}/file-issue", "File a bug once (runner)")
        .takes::<IssueRequest>()
        .returns::<Filing>(200);
    api.add("handBackJob", "POST /api/v1/runner/jobs/{id}/hand-back", "Leave it undone (runner)")
        .takes::<HandBack>()
        .no_content("Done");
    api.add("leave", "POST /api/v1/runner/leave", "Hand back every job, and go offline (runner)")
        .takes::<Departure>()
        .no_content("Done");
    api.add("finishJob", "POST /api/v1/runner/jobs/{id}/finish", "End a turn (runner)")
        .takes::<Finish>()
        .no_content("Done");
}
