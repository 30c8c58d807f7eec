//! `reflex run` with a scripted model over HTTP. The sandbox, git, ruff and pytest are real.

mod delivery;
mod follow_ups;
mod misbehaving;
mod plans;
#[path = "../../../tests/models/scripted.rs"]
mod scripted;
mod stopping;
#[path = "../support/mod.rs"]
mod support;

use std::process::Command;

use scripted::{KEY, KEY_VARIABLES, MODELS, Scripted};
use serde_json::{Value, json};
use support::{Project, Run};

const PRICE: &str = "def total(prices):\n    return sum(prices)\n";
const TEST: &str =
    "from price import total\n\n\ndef test_total():\n    assert total([1, 2]) == 3\n";
const DISCOUNT: &str = "def discount(price):\n    return price * 9 // 10\n";
const BROKEN_PRICE: &str = "def total(prices):\n    return 0\n";
const NO_PRINT: &str = "\
version: 1
id: no-print
statement: Log instead of printing.
rationale: Printed text never reaches the log.
checks:
  - {kind: forbidden_syntax, language: python, rule: {pattern: print($$$)}}
examples:
  bad: [{path: a.py, code: print(order)}]
  good: [{path: a.py, code: log.info(order)}]
";

fn shop() -> Project {
    let project = Project::new();
    project.write("price.py", PRICE).write("test_price.py", TEST);
    project.write("ruff.toml", "lint.select = ['F']\n").write("pytest.ini", "[pytest]\n");
    project.write(".gitignore", "__pycache__/\n.*_cache/\n");
    project.write("AGENTS.md", "Prices are whole cents.\n");
    project.write(".reflex/rules/no-print.yml", NO_PRINT).commit("Start");
    project
}

fn plans(size: &str, plan: &str) -> Value {
    json!({ "say": { "question": null, "size": size, "plan": plan } })
}

fn small_plan() -> Value {
    plans("small", "Add it beside the totals.")
}

fn calls(name: &str, input: Value) -> Value {
    json!({ "calls": [{ "name": name, "input": input }] })
}

fn writes(path: &str, content: &str) -> Value {
    calls("write_file", json!({ "path": path, "content": content }))
}

fn runs(command: &str) -> Value {
    calls("shell", json!({ "command": command }))
}

fn says(text: &str) -> Value {
    json!({ "say": text })
}

fn approves() -> Value {
    json!({ "say": { "findings": [] } })
}

/// Implement and Review, as they go when all is well.
fn adds_discount() -> [Value; 3] {
    [writes("discount.py", DISCOUNT), says("Add a discount\n\nIt rounds down."), approves()]
}

fn script(
    steps: impl IntoIterator<Item = Value>,
    more: impl IntoIterator<Item = Value>,
) -> Scripted {
    Scripted::new(steps.into_iter().chain(more))
}

/// `reflex run`, with `settings` as the user's model settings.
fn command(project: &Project, settings: &str, args: &[&str]) -> Command {
    std::fs::write(project.outside("models.toml"), settings).unwrap();
    let mut command = project.reflex_command();
    command.env_remove("REFLEX_MODEL").env("REFLEX_MODEL_SETTINGS", project.outside("models.toml"));
    command.envs(KEY_VARIABLES.map(|name| (name, KEY))).arg("run").args(args);
    command
}

fn run_with(project: &Project, settings: &str, args: &[&str], input: &str) -> Run {
    support::run(&mut command(project, settings, args), input)
}

fn run(project: &Project, script: &Scripted, args: &[&str]) -> Run {
    run_with(project, &script.settings(MODELS[0]), args, "")
}

/// Settings under which a red check is final.
fn without_repairs(script: &Scripted) -> String {
    script.settings(MODELS[0]) + "budget.repairs = 0\n"
}

fn branches(project: &Project) -> Vec<String> {
    let listed = project.git(&["branch", "--format=%(refname:short)", "--list", "reflex/*"]);
    listed.lines().map(str::to_owned).collect()
}

#[track_caller]
fn branch(project: &Project) -> String {
    let [only] = <[_; 1]>::try_from(branches(project)).unwrap();
    only
}

fn changed_files(project: &Project) -> String {
    project.git(&["diff", "--name-status", &format!("main...{}", branch(project))])
}

fn description(project: &Project) -> String {
    let branch = branch(project);
    project.read(&format!(".git/reflex/sessions/{}.md", branch.rsplit('-').next().unwrap()))
}

/// All that the model was sent in its request number `number`.
fn sent(script: &Scripted, number: usize) -> String {
    script.requests()[number].to_string()
}

#[track_caller]
fn has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "expected {part:?} in:\n{text}");
    }
}
