//! Rules that are promoted across repositories.

use super::Document;
use crate::*;

pub fn describe(api: &mut Document) {
    api.add("listRollouts", "GET /api/v1/rollouts", "List rollouts, newest first")
        .query::<RolloutQuery>()
        .returns::<RolloutPage>(200);
    api.add("promoteRule", "POST /api/v1/rollouts", "Propose a rule for other repositories")
        .takes::<NewRollout>()
        .returns::<RolloutDetail>(201);
    api.add("getRollout", "GET /api/v1/rollouts/{id}", "A rollout's approvals and repositories")
        .returns::<RolloutDetail>(200);
    api.add(
        "getRolloutMatches",
        "GET /api/v1/rollouts/{id}/matches/{repository}",
        "Where its rule fires in one repository",
    )
    .returns::<RolloutMatches>(200);
    api.add("decideOnRollout", "POST /api/v1/rollouts/{id}/decision", "Approve, end or join one")
        .takes::<RolloutDecision>()
        .returns::<RolloutDetail>(200);
    api.add("exempt", "POST /api/v1/rollouts/{id}/exemptions", "Exempt a repository or paths")
        .takes::<NewExemption>()
        .returns::<RolloutDetail>(201);
    api.add(
        "revokeExemption",
        "DELETE /api/v1/rollouts/{id}/exemptions/{exemption}",
        "End an exemption early",
    )
    .returns::<RolloutDetail>(200);
    api.add("getRolloutPolicy", "GET /api/v1/rollout-policy", "Who must approve a rollout")
        .returns::<RolloutPolicy>(200);
    api.add("setRolloutPolicy", "PUT /api/v1/rollout-policy", "Change that (admin)")
        .takes::<RolloutPolicy>()
        .returns::<RolloutPolicy>(200);
}
