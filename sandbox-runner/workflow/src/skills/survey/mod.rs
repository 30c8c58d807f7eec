//! The Survey session: what a default branch shows about its own rules and skills. It runs none of
//! the repository's code, and changes nothing.

mod conflicts;
mod rules;
mod skills;

use anyhow::Result;
use reflex_agent::Settings;
use reflex_rules::Checker;
use reflex_schema::{Ending, Evidence, Observation, Phase, SessionKind};

use crate::timeline::{Finding, Timeline};
use crate::{Host, Target, count};

/// They go in one event, and the server keeps no more.
const MAX_OBSERVATIONS: usize = 200;

pub(crate) fn run(host: &dyn Host, target: &Target, models: &Settings) -> Result<Ending> {
    let (timeline, repo) = (Timeline { host, kind: SessionKind::Survey }, &target.workspace.repo);
    let (checker, skills, first) = timeline.run(Phase::Survey, || {
        let (tree, memory) = (repo.tree(target.trunk.as_str())?, target.workspace.memory()?);
        let (checker, skills) = (Checker::new(memory.rules())?, super::in_tree(repo, &tree)?);
        let files: Vec<_> = repo.entries(&tree, &[])?.into_iter().map(|it| it.path).collect();
        let found = [
            rules::overlaps(&memory, &checker, &files)?,
            skills::against_rules(&skills, &checker, &files),
            rules::suppressed(repo, &tree, &checker)?,
            rules::stale(&checker, &files),
            skills::stale(repo, &target.trunk, &skills, &files)?,
            skills::redundant(&skills),
        ];
        let (finding, number) = report(found.concat());
        Ok((finding, (checker, skills, number)))
    })?;
    let second = timeline.run(Phase::Contradictions, || {
        let unasked = |reason: &str| {
            // What an earlier survey's model found is out of date.
            let evidence = vec![Evidence::Observations { observations: Vec::new() }];
            Ok((Finding { evidence, ..Finding::not_run(reason) }, 0))
        };
        match models.model(SessionKind::Survey, Phase::Contradictions)? {
            _ if checker.rules().len() + skills.len() < 2 => unasked("There is nothing to compare"),
            None => unasked("No model is chosen, so wording was not compared"),
            Some(model) => Ok(report(conflicts::find(host, &model, checker.rules(), &skills)?)),
        }
    })?;
    let summary = format!(
        "{} about {} and {}",
        count(first + second, "observation"),
        count(checker.rules().len(), "rule"),
        count(skills.len(), "skill"),
    );
    Ok(Ending::Completed { summary, published: None })
}

fn report(mut observations: Vec<Observation>) -> (Finding, usize) {
    let mut summary = count(observations.len(), "observation");
    if observations.len() > MAX_OBSERVATIONS {
        observations.truncate(MAX_OBSERVATIONS);
        summary += &format!(", of which the first {MAX_OBSERVATIONS} are kept");
    }
    let number = observations.len();
    (Finding::passed(summary, vec![Evidence::Observations { observations }]), number)
}
