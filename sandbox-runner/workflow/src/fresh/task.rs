//! Having a model choose a task on which the rules bear.

use anyhow::Result;
use reflex_agent::{Agent, Model, Work};
use reflex_git::Oid;
use reflex_rules::describe_scope;
use reflex_rules::memory::is_memory_path;
use reflex_sandbox::Secrets;
use reflex_schema::{Phase, Room, Rule};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::bench::reporter::Reporter;
use crate::{Host, Workspace};

const INSTRUCTIONS: &str = include_str!("prompts/choose.md");
const SECTION_BYTES: usize = 16 << 10;

#[derive(Deserialize, JsonSchema)]
struct Chosen {
    /// What both agents will be asked, word for word.
    #[schemars(length(min = 20, max = 4000))]
    task: String,
}

pub(super) fn choose(
    host: &dyn Host,
    model: &Model,
    workspace: &Workspace,
    tree: &Oid,
    rules: &[&Rule],
) -> Result<String> {
    let mut rules = rules.to_vec();
    rules.sort_by_key(|rule| std::cmp::Reverse(rule.proof.as_ref().map(|proof| &proof.date)));
    let rules = rules.iter().map(|rule| {
        let origin = rule.examples.bad.first().map(|example| format!("; see {}", example.path));
        format!("- {} ({}{})\n", rule.statement, describe_scope(rule), origin.unwrap_or_default())
    });
    let mut files = workspace.repo.entries(tree, &[])?;
    files.retain(|file| !is_memory_path(&file.path));
    files.sort_by_key(|file| file.path.matches('/').count());
    let readme = workspace.repo.read_file(tree, "README.md")?.unwrap_or_default();
    let briefing = format!(
        "<rules newest=\"first\">\n{}</rules>\n<files>\n{}</files>\n<readme>\n{}</readme>",
        first_lines(rules),
        first_lines(files.iter().map(|file| format!("{}\n", file.path))),
        first_lines(String::from_utf8_lossy(&readme).lines().map(|line| format!("{line}\n"))),
    );

    let mut work = Work::on(Secrets::from_environment().redact(&briefing));
    let reporter = Reporter::new(host, Phase::ChooseTask, model.name(), &work, &());
    let agent = Agent { supervisor: &reporter, ..Agent::new(model, INSTRUCTIONS) };
    Ok(agent.ask::<Chosen>(&mut work)?.task)
}

fn first_lines(lines: impl Iterator<Item = String>) -> String {
    let mut room = Room(SECTION_BYTES);
    lines.take_while(|line| room.takes(line)).collect()
}
