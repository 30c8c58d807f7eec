//! Contradictions that only reading finds. A model proposes them, and each must quote both sides.

use anyhow::Result;
use reflex_agent::{Agent, Model, Work};
use reflex_rules::markdown::as_text;
use reflex_sandbox::Secrets;
use reflex_schema::{Curated, CurationReason, Observation, Phase, Room, Rule, one_line};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::bench::reporter::Reporter;
use crate::skills::Skill;
use crate::{Host, count};

const INSTRUCTIONS: &str = include_str!("conflicts.md");
/// About 70,000 tokens.
const BRIEFING_BYTES: usize = 256 << 10;
const LEAST_QUOTE_BYTES: usize = 10;

#[derive(Deserialize, JsonSchema)]
struct Answer {
    #[schemars(length(max = 20))]
    contradictions: Vec<Contradiction>,
}

#[derive(Deserialize, JsonSchema)]
struct Contradiction {
    one: Side,
    other: Side,
    /// The case in which both cannot be followed, in a sentence.
    #[schemars(length(max = 300))]
    why: String,
}

#[derive(Deserialize, JsonSchema)]
struct Side {
    /// The text's `id`, such as `rule/no-print` or `skill/deploy`.
    id: String,
    #[schemars(length(max = 300))]
    quote: String,
}

struct Text {
    id: String,
    subject: Curated,
    words: String,
}

pub(super) fn find(
    host: &dyn Host,
    model: &Model,
    rules: &[Rule],
    skills: &[Skill],
) -> Result<Vec<Observation>> {
    let (texts, unread) = within_budget(rules, skills);
    let briefing = texts.iter().map(|it| format!("<text id={:?}>\n{}\n</text>\n", it.id, it.words));
    let mut work = Work::on(briefing.collect::<String>());
    let reporter = Reporter::new(host, Phase::Contradictions, model.name(), &work, &());
    if unread > 0 {
        reporter.progress(&format!("{} did not fit, and went unread", count(unread, "text")));
    }
    let agent = Agent { supervisor: &reporter, ..Agent::new(model, INSTRUCTIONS) };
    let Answer { contradictions } = agent.ask(&mut work)?;

    let quoted = |side: &Side| {
        let quote = one_line(&side.quote);
        let text = texts.iter().find(|text| text.id == side.id)?;
        (quote.len() >= LEAST_QUOTE_BYTES && one_line(&text.words).contains(&quote))
            .then(|| (text.subject.clone(), format!("{} says: “{}”", text.id, as_text(&quote))))
    };
    let observe = |Contradiction { one, other, why }: Contradiction| {
        let ((subject, first), (other, second)) = (quoted(&one)?, quoted(&other)?);
        let evidence =
            vec![first, second, format!("In the words of {}: {}", model.name(), as_text(&why))];
        let reason = CurationReason::Contradictory;
        (subject != other).then_some(Observation { subject, reason, other: Some(other), evidence })
    };
    Ok(contradictions.into_iter().filter_map(observe).collect())
}

/// The texts that fit, and how many did not.
fn within_budget(rules: &[Rule], skills: &[Skill]) -> (Vec<Text>, usize) {
    let secrets = Secrets::from_environment();
    let of_rule = |rule: &Rule| Text {
        id: format!("rule/{}", rule.id),
        subject: Curated::Rule(rule.id.clone()),
        words: format!("{} (It covers {}.)", rule.statement, reflex_rules::describe_scope(rule)),
    };
    let of_skill = |skill: &Skill| Text {
        id: format!("skill/{}", skill.name),
        subject: Curated::Skill(skill.name.clone()),
        words: skill.text.clone(),
    };
    let mut room = Room(BRIEFING_BYTES);
    let texts: Vec<_> = (rules.iter().map(of_rule).chain(skills.iter().map(of_skill)))
        .filter(|text| room.takes(&text.words))
        .map(|text| Text { words: secrets.redact(&text.words), ..text })
        .collect();
    let unread = rules.len() + skills.len() - texts.len();
    (texts, unread)
}
