//! A rollout's branch in one repository. It only ever gains commits, so what people push to it
//! stays, and a turn that is repeated adds nothing.

use anyhow::Result;
use reflex_git::Oid;
use reflex_rules::memory::{Memory, eval_path, rule_path};
use reflex_schema::{Evidence, Holding, RolloutGoal, RolloutOrder, Standing, keep_issues_open};

use super::description;
use super::position::Position;
use crate::branches::{self, catch_up, synced};
use crate::timeline::Finding;
use crate::{Host, Push, Target};

pub(super) fn write(
    host: &dyn Host,
    target: &Target,
    session: &str,
    order: &RolloutOrder,
    (on_trunk, position, standing): (Memory, &Position, &Standing),
) -> Result<Finding> {
    if order.goal == RolloutGoal::Preview {
        return Ok(Finding::not_run("Nothing is pushed before it is approved for this repository"));
    }
    let (repo, trunk, id) = (&target.workspace.repo, &target.trunk, &order.lesson.rule.id);
    let suffix = branches::suffix(session);
    let branch = format!("reflex/rule-{id}-{suffix}");
    let tip = repo.tip(&branch)?;
    let parent =
        tip.as_ref().map_or_else(|| Ok(trunk.clone()), |tip| catch_up(repo, tip, trunk))?;
    let tree = repo.tree(parent.as_str())?;
    let memory = if parent == *trunk { on_trunk } else { Memory::in_tree(repo, &tree)? };
    let push = |edited: &Oid, subject: &str| -> Result<Oid> {
        let account = keep_issues_open(&order.account);
        let message = format!("{subject}\n\n{account}\n\n{}\n", branches::trailer(session));
        let commit = match &tip {
            _ if *edited != tree => repo.commit_tree(edited, [&parent], &message)?,
            // Merging the default branch for its own sake would only start CI again.
            Some(tip) if repo.conflicts(tip, trunk)?.is_none() => tip.clone(),
            _ => parent.clone(),
        };
        let expected = tip.as_ref();
        if expected != Some(&commit) {
            host.publish(&Push {
                repository: &target.name,
                branch: &branch,
                commit: &commit,
                expected,
            })?;
        }
        Ok(commit)
    };

    let Some(change) = &position.change else {
        if memory.rule(id).ok() == position.held.as_ref() {
            return Ok(Finding::not_run(why_nothing(id, position)));
        }
        // What waits there is no longer approved, so merging it must change nothing.
        let restored = repo.take_from(&tree, trunk, &[rule_path(id), eval_path(id)])?;
        push(&synced(repo, &restored)?, &format!("Take back the change to rule {id}"))?;
        return Ok(Finding::passed(format!("The change on {branch} is taken back"), Vec::new()));
    };
    let plan = memory.plan(std::slice::from_ref(&change.lesson))?;
    let title = description::title(change);
    let commit = push(&repo.edit_tree(&tree, plan.edits())?, &title)?;
    let summary = format!("{branch} is ready to merge");
    let delivery =
        target.delivery(branch, &commit, title, description::body(order, change, standing));
    Ok(Finding::passed(summary, vec![Evidence::Delivery(delivery)]))
}

fn why_nothing(id: &str, position: &Position) -> String {
    match (position.holds, &position.twin) {
        (_, Some(twin)) => format!("The repository has the same checks as {twin}"),
        (Holding::Clash, _) => format!("The repository's own rule {id} differs, and is left alone"),
        _ => "The default branch needs no change".to_owned(),
    }
}
