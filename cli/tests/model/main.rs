//! `reflex learn` and `reflex rules add --draft` with a scripted model, which sometimes misbehaves.

mod drafts;
mod lessons;
mod privacy;
mod regression;
#[path = "../../../tests/models/scripted.rs"]
mod scripted;
#[path = "../support/mod.rs"]
mod support;

use scripted::{KEY, KEY_VARIABLES, MODELS, Scripted};
use serde_json::{Value, json};
use support::{Project, Run};

const AGENT: &str = "def with_tax(price):\n    return round(price * 1.25)\n";
const ACCEPTED: &str = "\
def with_tax(price):
    tax, rest = divmod(price, 4)
    if rest >= 2:
        tax += 1
    return price + tax
";
const NO_FLOATS: &str = "
- kind: forbidden_syntax
  language: python
  rule: {kind: float, inside: {pattern: round($$$), stopBy: end}}
";

/// A correction in which the structural learner finds nothing.
fn corrected() -> Project {
    correction("money.py", AGENT, ACCEPTED)
}

fn correction(path: &str, agent: &str, accepted: &str) -> Project {
    let project = Project::new();
    project.write("README.md", "A shop\n").commit("Start");
    project.write(path, agent).commit("Add tax");
    project.write(path, accepted);
    project
}

fn example(path: &str, code: &str) -> Value {
    json!({ "path": path, "code": code, "changed_with": [], "message": null })
}

fn assertions(checks: &str) -> Value {
    json!({
        "include": [], "exclude": [], "checks": checks,
        "bad": [example("fees.py", "fee = round(total * 0.03)\n")],
        "good": [example("fees.py", "fee = total * 3 // 100\n")],
    })
}

fn wording(id: &str) -> Value {
    json!({
        "id": id, "statement": "Keep money in whole cents.",
        "rationale": "Floats round half a cent to even.", "test": null,
    })
}

fn lesson(checks: &str) -> Value {
    json!({ "wording": wording("whole-cents"), "assertions": assertions(checks) })
}

fn proposes(lessons: &[Value]) -> Value {
    json!({ "say": { "rewordings": [], "lessons": lessons } })
}

/// Runs Reflex with `settings` as the user's model settings.
fn reflex(project: &Project, settings: &str, args: &[&str]) -> Run {
    std::fs::create_dir_all(project.outside("config/reflex")).unwrap();
    std::fs::write(project.outside("config/reflex/models.toml"), settings).unwrap();
    let mut command = project.reflex_command();
    command.env_remove("REFLEX_MODEL").env_remove("REFLEX_MODEL_SETTINGS");
    command.env("XDG_CONFIG_HOME", project.outside("config"));
    support::run(command.envs(KEY_VARIABLES.map(|name| (name, KEY))).args(args), "")
}

fn learn(project: &Project, script: &Scripted, options: &[&str]) -> Run {
    let args = [&["learn", "--yes", "--skip-baseline"], options].concat();
    reflex(project, &script.settings(MODELS[0]), &args)
}

/// The last thing that the model was told, in a request of the Responses protocol.
fn last_told(script: &Scripted) -> String {
    let request = script.requests().pop().unwrap();
    request["input"].as_array().unwrap().last().unwrap()["content"].as_str().unwrap().to_owned()
}
