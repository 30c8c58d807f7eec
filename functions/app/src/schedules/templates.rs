//! The schedules that Reflex offers to start from.

use axum::Json;
use reflex_schema::{ForgeRecords, ScheduleTemplate, SessionKind, Task};

use crate::Result;
use crate::access::{Action, Caller};

pub async fn list(caller: Caller) -> Result<Json<[ScheduleTemplate; 3]>> {
    caller.may(Action::Read)?;
    let template = |name: &str, cron: &str, kind, records, request: &str| ScheduleTemplate {
        name: name.into(),
        cron: cron.into(),
        task: Task::asked(Some(kind), request.trim().into()),
        records,
    };
    Ok(Json([
        template(
            "Vulnerability review",
            "0 8 * * MON",
            SessionKind::Insights,
            ForgeRecords::SecurityAlerts,
            include_str!("templates/vulnerabilities.md"),
        ),
        template(
            "Stale pull requests",
            "0 9 * * MON,THU",
            SessionKind::Insights,
            ForgeRecords::OpenPullRequests,
            include_str!("templates/stale-pull-requests.md"),
        ),
        template(
            "Recurring failures",
            "0 8 * * FRI",
            SessionKind::Triage,
            ForgeRecords::FailedRuns,
            include_str!("templates/recurring-failures.md"),
        ),
    ]))
}
