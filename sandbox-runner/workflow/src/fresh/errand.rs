//! A new agent at work, as one of two that are compared.

use anyhow::Result;
use reflex_agent::{Agent, Budget, Halt, Model, Spent, Work};
use reflex_git::Oid;
use reflex_schema::Phase;

use super::scripted;
use crate::bench::reporter::Reporter;
use crate::bench::tools::{self, Rights};
use crate::bench::{Bench, Start, guidance, implementer};
use crate::{Host, Workspace};

const INSTRUCTIONS: &str = include_str!("prompts/attempt.md");

pub(crate) struct Errand<'a> {
    pub host: &'a dyn Host,
    pub workspace: &'a Workspace,
    /// The repository's.
    pub name: &'a str,
    /// With none, the script plays.
    pub model: Option<&'a Model>,
}

impl Errand<'_> {
    pub fn agent(&self) -> &str {
        self.model.map_or(scripted::NAME, Model::name)
    }

    /// The files after the agent's work. Nothing that it is given depends on `phase`.
    pub fn run(&self, phase: Phase, tree: &Oid, work: &mut Work) -> Result<Oid> {
        let start = Start { name: self.name, workspace: self.workspace, base: tree, tree };
        let bench = Bench::open(&[start], self.model.and_then(Model::harness), self.host, phase)?;
        let reporter = Reporter::new(self.host, phase, self.agent(), work, &());
        let instructions = format!("{INSTRUCTIONS}{}", guidance::of(&bench)?);
        let tools = tools::of(&bench, &reporter, Rights::Write);
        let tools: Vec<_> = tools.iter().map(AsRef::as_ref).collect();
        let answer = match self.model {
            Some(model) => {
                let agent = Agent::new(model, &instructions);
                let budget = half_of(agent.budget);
                let agent = Agent { tools: &tools, supervisor: &reporter, budget, ..agent };
                implementer::run(&agent, &bench, &reporter, work)?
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
