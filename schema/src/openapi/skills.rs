//! The skill library, and curation.

use super::Document;
use crate::*;

pub fn describe(api: &mut Document) {
    api.add("listSkills", "GET /api/v1/skills", "List skills, newest first")
        .query::<SkillQuery>()
        .returns::<SkillPage>(200);
    api.add("proposeSkill", "POST /api/v1/skills", "Propose a skill")
        .takes::<NewSkill>()
        .returns::<SkillDetail>(201);
    api.add("getSkill", "GET /api/v1/skills/{id}", "A skill's versions and measurements")
        .returns::<SkillDetail>(200);
    api.add("editSkill", "POST /api/v1/skills/{id}/versions", "Propose a new version")
        .takes::<NewSkillVersion>()
        .returns::<SkillDetail>(201);
    api.add("decideOnSkill", "POST /api/v1/skills/{id}/decision", "Approve, retire or share one")
        .takes::<SkillDecision>()
        .returns::<SkillDetail>(200);
    api.add("replaySkill", "POST /api/v1/skills/{id}/replays", "Try past Builds with and without")
        .takes::<NewReplays>()
        .returns::<Vec<Session>>(201);
    api.add("setHoldOut", "PUT /api/v1/repositories/{id}/hold-out", "Keep skills from some Builds")
        .takes::<HoldOut>()
        .returns::<HoldOut>(200);
    api.add("getCuration", "GET /api/v1/repositories/{id}/curation", "What to revise or retire")
        .query::<CurationQuery>()
        .returns::<Curation>(200);
    api.add(
        "dismissSuggestion",
        "POST /api/v1/repositories/{id}/dismissals",
        "Dismiss one of those",
    )
    .takes::<NewDismissal>()
    .no_content("Done");
}
