//! The Rollout session: one repository's part in an organization-wide rule. Each turn reads the
//! default branch, and puts what that lacks on one branch. It runs none of the repository's code,
//! and none of the rule's.

mod branch;
mod description;
mod position;

use anyhow::{Context, Result, ensure};
use reflex_rules::{Checker, Scan, replay};
use reflex_schema::{
    Check, Ending, Eval, Evidence, FORMAT_VERSION, Holding, Phase, RolloutOrder, Rule, SessionKind,
    Standing,
};

use self::position::Position;
use crate::learn::elsewhere::quoted_matches;
use crate::timeline::{Finding, Timeline, count};
use crate::{Host, Target};

/// Reads the version that is to be promoted from its own repository's default branch.
pub(crate) fn read(host: &dyn Host, source: &Target, id: &str) -> Result<Ending> {
    Timeline { host, kind: SessionKind::Read }.run(Phase::Read, || {
        let memory = source.workspace.memory()?;
        let rule = memory.rule(id).ok().filter(|rule| rule.retired.is_none());
        let rule = rule.cloned().with_context(|| {
            format!(
                "{} has no rule {id} in force on its default branch. Merge it first",
                source.name
            )
        })?;
        // An executable test calls the source's own code, so it stays there.
        let cases = memory.eval(id)?.map(|eval| eval.cases).unwrap_or_default();
        let eval = Eval { version: FORMAT_VERSION, rule: id.into(), cases, test: None };
        ensure!(
            replay(&rule, &eval.cases)?.iter().all(|result| result.held),
            "rule {id} fails its own eval. Run `reflex eval {id}`, and mend it first"
        );
        let summary = format!("{id} as of {}", source.trunk.short());
        let evidence =
            Evidence::RuleFile { commit: source.trunk.to_string(), rule: Box::new(rule), eval };
        let finding = Finding::passed(&summary, vec![evidence]);
        Ok((finding, Ending::Completed { summary, published: None }))
    })
}

pub(crate) fn run(
    host: &dyn Host,
    target: &Target,
    session: &str,
    order: &RolloutOrder,
) -> Result<Ending> {
    let timeline = Timeline { host, kind: SessionKind::Rollout };
    let (memory, position, standing) = timeline.run(Phase::Matches, || {
        let memory = target.workspace.memory()?;
        let position = Position::of(&memory, order)?;
        let (finding, standing) = preview(target, order, &position)?;
        Ok((finding, (memory, position, standing)))
    })?;
    let (summary, is_delivered) = timeline.run(Phase::Remember, || {
        let finding = branch::write(host, target, session, order, (memory, &position, &standing))?;
        let outcome = (finding.summary.clone(), !finding.evidence.is_empty());
        Ok((finding, outcome))
    })?;
    timeline.skip(Phase::Monitor, target.what_follows(is_delivered));
    Ok(Ending::Completed { summary, published: None })
}

fn preview(
    target: &Target,
    order: &RolloutOrder,
    position: &Position,
) -> Result<(Finding, Standing)> {
    let repo = &target.workspace.repo;
    let tree = repo.tree(target.trunk.as_str())?;
    let rule = position::outside_exempt_paths(&order.lesson.rule, order);
    let checker = Checker::new(std::slice::from_ref(&rule))?;
    let report = Scan::everything(repo, Some(&tree)).run(&checker)?;
    let (matches, total) =
        quoted_matches(repo, &tree, &report.violations)?.remove(&rule.id).unwrap_or_default();

    let standing = Standing {
        commit: target.trunk.to_string(),
        holds: position.holds,
        lacks: position.change.as_ref().map(|change| change.step),
        matches: reads_files(&rule).then_some(total as u32),
        unread: report.unread.len() as u32,
    };
    let mut evidence = vec![Evidence::Standing(standing.clone())];
    let summary = match standing.matches {
        Some(total) => {
            evidence.push(Evidence::Matches { lesson: rule.id, matches, total });
            format!("It matches {} in existing code", count(total as usize, "place"))
        }
        None => "Only a change can break it, so there is nothing to match".to_owned(),
    };
    let finding = match position.holds {
        Holding::Clash => Finding::failed(format!("{summary}, and its id is taken"), evidence),
        _ => Finding::passed(summary, evidence),
    };
    Ok((finding, standing))
}

fn reads_files(rule: &Rule) -> bool {
    let needs_change = |check: &Check| {
        check.is_about_messages()
            || matches!(
                check,
                Check::Protected {} | Check::ChangeTogether { .. } | Check::Command { .. }
            )
    };
    !rule.checks.iter().all(needs_change)
}
