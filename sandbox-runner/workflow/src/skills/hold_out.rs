//! Tells the library which skills a Build has and, where a team asks for it, keeps some back.

use anyhow::Result;
use reflex_schema::{EventBody, HOLD_OUT_ONE_IN, OfferedSkill, Phase};

use crate::Host;
use crate::bench::Bench;

/// Each skill has a draw of its own, so that one skill's effect is not taken for another's.
pub(crate) fn draw(host: &dyn Host, session: &str, bench: &mut Bench) -> Result<()> {
    if !host.keeps_skills() {
        return Ok(());
    }
    for place in bench.places_mut() {
        let by_chance = host.holds_out_skills(place.name);
        let offer = |skill: super::Skill| OfferedSkill {
            given: !(by_chance && is_held_out(session, &skill.name)),
            digest: skill.digest(),
            name: skill.name,
        };
        let skills = super::in_tree(&place.workspace.repo, &place.base)?;
        let skills: Vec<_> = skills.into_iter().map(offer).collect();
        place.withheld = skills.iter().filter(|it| !it.given).map(|it| it.name.clone()).collect();
        if !place.withheld.is_empty() {
            let message = format!("Held out, to measure it: {}", place.withheld.join(", "));
            host.emit(EventBody::PhaseProgress { phase: Phase::Branch, message });
        }
        if !skills.is_empty() {
            let repository = place.name.to_owned();
            host.emit(EventBody::SkillsOffered { repository, skills, by_chance });
        }
    }
    Ok(())
}

fn is_held_out(session: &str, skill: &str) -> bool {
    super::lot(session, skill).is_multiple_of(HOLD_OUT_ONE_IN.into())
}
