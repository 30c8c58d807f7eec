//! What a default branch holds under a promoted rule's id, and what it should hold.

use anyhow::Result;
use reflex_rules::memory::Memory;
use reflex_rules::replay;
use reflex_schema::{
    Eval, EvalCase, Exemption, Expectation, Holding, Lesson, Level, RolloutGoal, RolloutOrder,
    RolloutStep, Rule,
};

/// These are stored in repositories, and tell a rollout's retirements from people's own.
const EXEMPT: &str = "This repository is exempt from the organization's rule.";
const ENDED: &str = "The organization has ended this rule.";

pub(super) struct Position {
    pub holds: Holding,
    /// The rule of that id, whoever wrote it.
    pub held: Option<Rule>,
    /// The id under which the repository has the same checks.
    pub twin: Option<String>,
    pub change: Option<Change>,
}

pub(super) struct Change {
    pub step: RolloutStep,
    pub lesson: Lesson,
}

impl Position {
    pub fn of(memory: &Memory, order: &RolloutOrder) -> Result<Self> {
        let promoted = &order.lesson;
        let held = memory.rule(&promoted.rule.id).ok();
        let twin = memory.same_as(&promoted.rule).filter(|_| held.is_none());
        let mut versions = [promoted].into_iter().chain(&order.earlier);
        let version = held.and_then(|held| versions.find(|it| is_version(held, &it.rule, order)));
        let holds = match (held, version) {
            (None, _) if twin.is_some() => Holding::Twin,
            (None, _) => Holding::Nothing,
            (Some(_), None) => Holding::Clash,
            (Some(held), _) if held.retired.is_some() => Holding::Retired,
            (_, Some(version)) if version != promoted => Holding::Earlier,
            (Some(held), _) if held.level == Level::Warn => Holding::Warn,
            _ => Holding::Block,
        };
        let change = match (holds, twin) {
            (_, Some(twin)) => beside(twin, order)?,
            (Holding::Clash, _) => None,
            _ => change(order, held.zip(version))?,
        };
        Ok(Self { holds, held: held.cloned(), twin: twin.map(|it| it.id.clone()), change })
    }
}

/// Whether `held` differs from `version` in nothing but what a rollout writes.
fn is_version(held: &Rule, version: &Rule, order: &RolloutOrder) -> bool {
    let (own, given) = (&held.scope.exclude, &version.scope.exclude);
    let was_exempt = |path: &String| order.exemptions.iter().any(|it| it.paths.contains(path));
    (&held.checks, &held.scope.include) == (&version.checks, &version.scope.include)
        && (&held.statement, &held.rationale) == (&version.statement, &version.rationale)
        && given.iter().all(|path| own.contains(path))
        && own.iter().all(|path| given.contains(path) || was_exempt(path))
        && matches!(held.retired.as_deref(), None | Some(EXEMPT | ENDED))
}

/// A twin stands in for the warning. Only one that blocks stands in for more.
fn beside(twin: &Rule, order: &RolloutOrder) -> Result<Option<Change>> {
    let lets_pass = twin.level == Level::Warn && !twin.checks.is_empty();
    if order.goal != RolloutGoal::Block || !lets_pass || is_exempt(order) {
        return Ok(None);
    }
    let lesson = fitted(&order.lesson, Level::Block, order)?;
    Ok(Some(Change { step: RolloutStep::Block, lesson }))
}

/// `found` is the rule as the repository has it, and the version that it is.
fn change(order: &RolloutOrder, found: Option<(&Rule, &Lesson)>) -> Result<Option<Change>> {
    let in_force = found.filter(|(held, _)| held.retired.is_none());
    let retire = |reason: &str| {
        in_force.map(|(held, version)| {
            let rule = Rule { retired: Some(reason.to_owned()), ..held.clone() };
            // With no cases, the eval's file is left as it is.
            let eval = Eval { cases: Vec::new(), ..version.eval.clone() };
            Change { step: RolloutStep::Retire, lesson: Lesson { rule, eval } }
        })
    };
    let (version, level) = match (order.goal, in_force) {
        (RolloutGoal::Preview | RolloutGoal::Leave, _) => return Ok(None),
        (RolloutGoal::Retire, _) => return Ok(retire(ENDED)),
        _ if is_exempt(order) => return Ok(retire(EXEMPT)),
        (RolloutGoal::Keep, _) => match found {
            Some((held, version)) if held.retired.as_deref() != Some(ENDED) => {
                (version, held.level)
            }
            _ => return Ok(None),
        },
        // A version warns before it blocks, unless it takes the place of one that blocks.
        (RolloutGoal::Block, Some((held, version)))
            if *version == order.lesson || held.level == Level::Block =>
        {
            (&order.lesson, Level::Block)
        }
        // What blocks is never weakened: an earlier version stays until this one may block.
        (_, Some((held, version))) if held.level == Level::Block => (version, Level::Block),
        _ => (&order.lesson, Level::Warn),
    };
    let lesson = fitted(version, level, order)?;
    let step = match (in_force, level) {
        (Some((held, _)), _) if *held == lesson.rule => return Ok(None),
        (Some((held, was)), _) if was == version && held.level == level => RolloutStep::Scope,
        (_, Level::Warn) => RolloutStep::Warn,
        (_, Level::Block) => RolloutStep::Block,
    };
    Ok(Some(Change { step, lesson }))
}

fn is_exempt(order: &RolloutOrder) -> bool {
    exemptions(order).any(|it| it.paths.is_empty())
}

/// Those that hold now.
pub(super) fn exemptions(order: &RolloutOrder) -> impl Iterator<Item = &Exemption> {
    order.exemptions.iter().filter(|it| it.ended_at.is_none())
}

pub(super) fn outside_exempt_paths(rule: &Rule, order: &RolloutOrder) -> Rule {
    let mut rule = rule.clone();
    for path in exemptions(order).flat_map(|it| &it.paths) {
        if !rule.scope.exclude.contains(path) {
            rule.scope.exclude.push(path.clone());
        }
    }
    rule
}

/// `version` for this repository. A case on an exempt path is left out, or `reflex eval` would fail.
fn fitted(version: &Lesson, level: Level, order: &RolloutOrder) -> Result<Lesson> {
    let mut rule = Rule { level, ..outside_exempt_paths(&version.rule, order) };
    let surviving = |cases: &[EvalCase]| -> Result<Vec<EvalCase>> {
        let results = replay(&rule, cases)?.into_iter().zip(replay(&version.rule, cases)?);
        Ok(results.filter(|(now, then)| now.held == then.held).map(|(now, _)| now.case).collect())
    };
    let eval = Eval { cases: surviving(&version.eval.cases)?, ..version.eval.clone() };
    let bad = version.rule.examples.bad.iter().cloned();
    let bad = bad.map(|example| EvalCase {
        name: String::new(),
        expect: Expectation::Violation,
        example,
    });
    let bad = surviving(&Vec::from_iter(bad))?;
    rule.examples.bad = bad.into_iter().map(|case| case.example).collect();
    Ok(Lesson { rule, eval })
}
