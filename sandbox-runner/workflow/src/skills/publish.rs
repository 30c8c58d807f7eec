//! The Skill session: an approved text, or a retirement, becomes a branch and its pull request.

use anyhow::Result;
use reflex_rules::markdown::as_text;
use reflex_schema::{
    Delivery, Ending, Evidence, Phase, SessionKind, SkillChange, keep_issues_open,
};

use crate::timeline::{Finding, Timeline};
use crate::{Host, Push, Target, branches};

pub(crate) fn run(
    host: &dyn Host,
    target: &Target,
    session: &str,
    change: &SkillChange,
) -> Result<Ending> {
    let timeline = Timeline { host, kind: SessionKind::Skill };
    let (ending, is_pushed) = timeline.run(Phase::Remember, || {
        let finding = write(host, target, session, change)?;
        let ending = Ending::Completed { summary: finding.summary.clone(), published: None };
        let is_pushed = !finding.evidence.is_empty();
        Ok((finding, (ending, is_pushed)))
    })?;
    timeline.skip(Phase::Monitor, target.what_follows(is_pushed));
    Ok(ending)
}

fn write(host: &dyn Host, target: &Target, session: &str, change: &SkillChange) -> Result<Finding> {
    let (repo, SkillChange { name, file, account, .. }) = (&target.workspace.repo, change);
    let tree = repo.tree(target.trunk.as_str())?;
    let held = super::in_tree(repo, &tree)?.into_iter().find(|skill| skill.name == *name);
    let is_by_hand = held.as_ref().is_some_and(|held| !change.known.contains(&held.digest()));
    let verb = match (&held, file) {
        _ if held.as_ref().map(|held| &held.text) == file.as_ref() => {
            return Ok(Finding::not_run("The default branch is as it should be already"));
        }
        _ if is_by_hand && change.yields => {
            return Ok(Finding::not_run(format!("The repository keeps its own skill {name}")));
        }
        (None, _) => "Add",
        (Some(_), Some(_)) => "Revise",
        (Some(_), None) => "Retire",
    };

    let title = format!("{verb} the skill {name}");
    let id = branches::suffix(session);
    let branch = format!("reflex/skill-{name}-{id}");
    // An earlier turn may have pushed it, and been cut off before it could say so.
    let commit = match repo.tip(&branch)? {
        Some(pushed) => pushed,
        None => {
            let edited =
                repo.edit_tree(&tree, &super::edits(repo, &tree, name, file.as_deref())?)?;
            let (account, trailer) = (keep_issues_open(account), branches::trailer(session));
            let message = format!("{title}\n\n{account}\n\n{trailer}\n");
            let commit = repo.commit_tree(&edited, [&target.trunk], &message)?;
            let repository = &target.name;
            host.publish(&Push { repository, branch: &branch, commit: &commit, expected: None })?;
            commit
        }
    };
    let concerns = Vec::from_iter(
        (is_by_hand && file.is_some())
            .then(|| "It replaces a text that was written in git.".to_owned()),
    );
    let effect = if file.is_some() { "load this text" } else { "stop loading it" };
    let description = format!(
        "{}\n\nAgents {effect} once this is merged. Close any earlier pull request for this \
         skill.\n\n{}",
        as_text(account),
        concerns.concat(),
    );
    let summary = format!("{branch} is ready to merge");
    let delivery = Delivery { concerns, ..target.delivery(branch, &commit, title, description) };
    Ok(Finding::passed(summary, vec![Evidence::Delivery(delivery)]))
}
