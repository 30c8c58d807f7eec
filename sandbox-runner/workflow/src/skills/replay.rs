//! The Replay session: two new agents attempt a past Build's request, one with a skill and one
//! without it. Nothing is pushed.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use reflex_agent::{Error, Failure, Model, Settings, Work};
use reflex_git::{Oid, TreeEdit};
use reflex_sandbox::Secrets;
use reflex_schema::{
    CheckResult, Ending, Evidence, Message, OfferedSkill, Outcome, Phase, Replayed, SessionKind,
    SkillReplay,
};

use super::Skill;
use crate::baseline::Verify;
use crate::fresh::Errand;
use crate::timeline::{Finding, Timeline};
use crate::{Host, Target, Workspace, changes, ruling};

/// For each attempt's checks, unless the settings name a time.
const VERIFY_SECONDS: u32 = 10 * 60;

pub(crate) fn run(
    host: &dyn Host,
    target: &Target,
    session: &str,
    replay: &SkillReplay,
    models: &Settings,
) -> Result<Ending> {
    let repo = &target.workspace.repo;
    // A skill is there for Build, so Build's model tries it.
    let model = models.model(SessionKind::Build, Phase::Implement)?;
    let model = model.context("a replay needs Build's model, and the runner has none")?;
    let base = repo.tree(&replay.base).context("the Build's commit is gone from the repository")?;
    let edits = super::edits(repo, &base, &replay.name, None)?;
    let without = repo.edit_tree(&base, &edits)?;
    let with = repo.edit_tree(&without, &additions(target, replay, &without)?)?;
    let skill = super::in_tree(repo, &with)?.into_iter().find(|it| it.name == replay.name);
    let skill = skill.context("the default branch no longer has this skill")?;

    let text = Secrets::from_environment().redact(&replay.request.text);
    let request = Message { text, images: replay.request.images.clone() };
    let seconds = models.budget().verify_seconds.unwrap_or(VERIFY_SECONDS);
    let pair = Pair { host, target, model: &model, request, skill, seconds };
    // The second attempt finds warm caches, so chance decides which comes first.
    let is_with_first = super::lot(session, &replay.name).is_multiple_of(2);
    let (timeline, mut summaries) = (Timeline { host, kind: SessionKind::Replay }, Vec::new());
    for (phase, given) in
        [(Phase::FirstAttempt, is_with_first), (Phase::SecondAttempt, !is_with_first)]
    {
        let start = if given { &with } else { &without };
        summaries.push(timeline.run(phase, || pair.attempt(phase, start, given))?);
    }
    Ok(Ending::Completed { summary: summaries.join(". "), published: None })
}

/// The skill's folder as the default branch has it, with the approved SKILL.md if there is one.
fn additions(target: &Target, replay: &SkillReplay, onto: &Oid) -> Result<Vec<TreeEdit>> {
    let repo = &target.workspace.repo;
    let folder = format!("{}/{}", reflex_schema::SKILLS_DIR, replay.name);
    let mut entries = repo.entries(&repo.tree(target.trunk.as_str())?, &[&folder])?;
    entries.retain(|it| replay.file.is_none() || it.path.len() > folder.len());
    let mut edits = Vec::new();
    repo.read_blobs(
        entries.iter().map(|it| &it.oid),
        reflex_rules::MAX_FILE_BYTES,
        |at, bytes| {
            let entry = &entries[at];
            edits.push(TreeEdit { path: entry.path.clone(), content: Some((entry.kind, bytes)) });
        },
    )?;
    if let Some(file) = &replay.file {
        edits.extend(super::edits(repo, onto, &replay.name, Some(file))?);
    }
    Ok(edits)
}

struct Pair<'a> {
    host: &'a dyn Host,
    target: &'a Target,
    model: &'a Model,
    request: Message,
    skill: Skill,
    seconds: u32,
}

impl Pair<'_> {
    fn attempt(&self, phase: Phase, start: &Oid, given: bool) -> Result<(Finding, String)> {
        let Self { host, target, model, .. } = *self;
        let workspace = &target.workspace.as_of(start);
        let errand = Errand { host, workspace, name: &target.name, model: Some(model) };
        let mut work = Work::on(self.request.clone());
        let (end, checks, fault) = match errand.run(phase, start, &mut work) {
            Ok(end) if end == *start => (end, Vec::new(), Some("it changed nothing".to_owned())),
            Ok(end) => {
                let deadline = Instant::now() + Duration::from_secs(self.seconds.into());
                let checks = self.check(phase, workspace, start, &end, deadline)?;
                // A check with no result is no failure, but a change that hangs must not succeed.
                let is_late = Instant::now() >= deadline;
                let failed = checks.iter().filter(|it| !it.failed_on_base).find(|it| {
                    it.outcome == Outcome::Failed || (it.outcome == Outcome::NotRun && is_late)
                });
                let fault = failed.map(|check| format!("{} did not pass", check.name));
                (end, checks, fault)
            }
            // An agent that gets nowhere is a result. A provider that is down is not.
            Err(error) => match error.downcast_ref() {
                Some(Error::OverBudget(_) | Error::Model { failure: Failure::Repeating, .. }) => {
                    (start.clone(), Vec::new(), Some(error.to_string()))
                }
                _ => return Err(error),
            },
        };

        let (side, spent) = (if given { "With" } else { "Without" }, work.spent);
        let outcome = fault.as_deref().unwrap_or("no check failed");
        let summary = format!("{side} the skill: {outcome} ({spent})");
        let replayed = Replayed {
            skill: OfferedSkill {
                name: self.skill.name.clone(),
                digest: self.skill.digest(),
                given,
            },
            succeeded: fault.is_none(),
            tokens: spent.usage.total(),
            turns: spent.turns,
            duration_ms: spent.time.as_millis() as u64,
            usd: spent.usd(),
            files: changes::diffs(&workspace.repo, start, &end)?.shown,
        };
        let mut evidence = vec![Evidence::Replayed(replayed)];
        if !checks.is_empty() {
            let repository = target.name.clone();
            evidence.push(Evidence::Checks { repository, checks, breaches: Vec::new() });
        }
        let finding = if fault.is_none() { Finding::passed } else { Finding::failed };
        Ok((finding(summary.clone(), evidence), summary))
    }

    /// What a Build's Verify runs.
    fn check(
        &self,
        phase: Phase,
        workspace: &Workspace,
        base: &Oid,
        changed: &Oid,
        deadline: Instant,
    ) -> Result<Vec<CheckResult>> {
        let host = self.host;
        let timeline = Timeline { host, kind: SessionKind::Replay };
        let verify = Verify {
            workspace,
            base,
            changed,
            deadline,
            is_cancelled: &|| host.is_cancelled(),
            progress: &|message| timeline.progress(phase, message),
        };
        let mut checks = verify.run()?.checks;
        let must_stop = || host.is_cancelled() || Instant::now() >= deadline;
        checks.extend(ruling::check(workspace, (base, changed), None, &must_stop)?.check);
        host.may_go_on()?;
        Ok(checks)
    }
}
