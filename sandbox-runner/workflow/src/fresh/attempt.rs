//! One new agent's first attempt at the task. It gets no checks and no second try.

use anyhow::{Result, bail};
use reflex_agent::{Agent, Budget, Halt, Model, Spent, Work};
use reflex_git::Oid;
use reflex_schema::{Attempt, Evidence, Outcome, Phase};

use super::{Request, control, scripted};
use crate::build::bench::{Bench, Start};
use crate::build::reporter::Reporter;
use crate::build::tools::{self, Rights};
use crate::build::{guidance, implementer, rules};
use crate::timeline::Finding;
use crate::{Host, Workspace, changes, count};

const INSTRUCTIONS: &str = include_str!("prompts/attempt.md");

/// What the two attempts have in common.
pub(super) struct Trial<'a> {
    pub host: &'a dyn Host,
    pub workspace: &'a Workspace,
    pub request: &'a Request<'a>,
    pub task: &'a str,
    /// With none, the script plays.
    pub model: Option<&'a Model>,
}

impl Trial<'_> {
    pub fn attempt(&self, phase: Phase, start: &Oid) -> Result<(Finding, Attempt)> {
        let (repo, memory) = (&self.workspace.repo, &self.request.tree);
        let end = self.work(phase, start)?;
        // Both are judged in the tree that has the rules, and whatever their commands need.
        let judged = match start == memory {
            true => end.clone(),
            false => control::carried_over(repo, start, &end, memory)?,
        };
        let rules::Ruling { check, mut breaches, suppressed, .. } =
            rules::check(self.workspace, (memory, &judged), None, &|| self.host.is_cancelled())?;
        if let Some(check) = check.filter(|check| check.outcome == Outcome::NotRun) {
            bail!("the attempt could not be checked against every rule: {}", check.summary);
        }
        // Silencing a rule is not keeping it.
        breaches.extend(suppressed);
        let attempt = Attempt {
            with_memory: phase == Phase::WithMemory,
            agent: self.agent().to_owned(),
            scripted: self.model.is_none(),
            files: changes::diffs(repo, start, &end)?.shown,
            breaches,
        };
        let summary = format!(
            "{} changed {}, with {}",
            attempt.agent,
            count(attempt.files.len(), "file"),
            count(attempt.breaches.len(), "violation")
        );
        Ok((Finding::passed(summary, vec![Evidence::Attempt(attempt.clone())]), attempt))
    }

    fn agent(&self) -> &str {
        self.model.map_or(scripted::NAME, Model::name)
    }

    /// The files after the agent's work. Nothing that it is given depends on `phase`.
    fn work(&self, phase: Phase, tree: &Oid) -> Result<Oid> {
        let start = Start { name: self.request.name, workspace: self.workspace, base: tree, tree };
        let bench = Bench::open(&[start], self.model.and_then(Model::harness), self.host, phase)?;
        let mut work = Work::on(self.task);
        let reporter = Reporter::new(self.host, phase, self.agent(), &work, &());
        let instructions = format!("{INSTRUCTIONS}{}", guidance::of(&bench)?);
        let tools = tools::of(&bench, &reporter, Rights::Write);
        let tools: Vec<_> = tools.iter().map(AsRef::as_ref).collect();
        let answer = match self.model {
            Some(model) => {
                let agent = Agent::new(model, &instructions);
                let budget = half_of(agent.budget);
                let agent = Agent { tools: &tools, supervisor: &reporter, budget, ..agent };
                implementer::run(&agent, &bench, &reporter, &mut work)?
            }
            None => {
                let halt = Halt::new(&reporter, &Budget::default(), &Spent::default());
                scripted::play(&instructions, &tools, &halt)?
            }
        };
        reporter.say(&bench.secrets().redact(&answer));
        Ok(bench.patches()?.swap_remove(0).tree)
    }
}

/// The two agents share the session's budget evenly.
fn half_of(budget: Budget) -> Budget {
    let mut half = budget;
    (half.turns, half.seconds) = (budget.turns.div_ceil(2), budget.seconds.div_ceil(2));
    (half.tokens, half.usd) = (budget.tokens.div_ceil(2), budget.usd / 2.0);
    half
}
