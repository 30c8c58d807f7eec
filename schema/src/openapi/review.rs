//! The operations on reviews and their findings.

use super::builder::Document;
use crate::{FindingNote, ReviewRounds, Reviewing, Session};

pub(super) fn describe(api: &mut Document) {
    api.add("getRounds", "GET /api/v1/sessions/{id}/rounds", "Every review of the same subject")
        .returns::<ReviewRounds>(200);
    api.add(
        "fixFinding",
        "POST /api/v1/sessions/{id}/findings/{finding}/fix",
        "Have a finding fixed",
    )
    .takes::<FindingNote>()
    .returns::<Session>(200);
    api.add(
        "dismissFinding",
        "POST /api/v1/sessions/{id}/findings/{finding}/dismiss",
        "Dismiss a finding",
    )
    .takes::<FindingNote>()
    .no_content("Done");
    api.add(
        "reopenFinding",
        "POST /api/v1/sessions/{id}/findings/{finding}/reopen",
        "Take back a dismissal",
    )
    .no_content("Done");
    api.add(
        "getReviewing",
        "GET /api/v1/repositories/{id}/reviewing",
        "Whether pull requests are reviewed unasked",
    )
    .returns::<Reviewing>(200);
    api.add(
        "setReviewing",
        "PUT /api/v1/repositories/{id}/reviewing",
        "Review every pull request, or stop (admin)",
    )
    .takes::<Reviewing>()
    .returns::<Reviewing>(200);
}
