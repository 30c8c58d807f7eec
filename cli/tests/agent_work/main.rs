//! What an agent can do in its sandbox, and the fresh-session proof, through the real binary.

#[path = "../../../tests/models/scripted.rs"]
mod scripted;
#[path = "../support/mod.rs"]
mod support;

mod fresh;
mod guidance;
mod tools;

use std::fs;
use std::process::Command;

use scripted::{KEY, Scripted};
use serde_json::{Value, json};
use support::{Project, Run};

/// A value that Reflex knows to be secret.
const SECRET: &str = "hunter2-hunter2-hunter2";

fn with_model(project: &Project, model: &Scripted, more_settings: &str, args: &[&str]) -> Run {
    support::run(model_command(project, model, more_settings).args(args), "")
}

fn model_command(project: &Project, model: &Scripted, more_settings: &str) -> Command {
    let path = project.outside("models.toml");
    let settings = model.settings("openai/gpt-5.6-sol");
    let phases = "use.build = { plan = 'none', review = 'none' }";
    fs::write(&path, format!("{settings}{phases}\n{more_settings}")).unwrap();
    let mut command = project.reflex_command();
    command.env_remove("REFLEX_MODEL").env("REFLEX_MODEL_SETTINGS", path);
    command.env("OPENAI_API_KEY", KEY).env("SHOP_TOKEN", SECRET);
    command
}

fn call(name: &str, input: Value) -> Value {
    json!({ "name": name, "input": input })
}

/// What a Build's agent was told, and what each of its `calls` gave.
struct Seen {
    instructions: String,
    outputs: Vec<String>,
}

fn build(project: &Project, calls: &[Value], more_args: &[&str]) -> Seen {
    let model = Scripted::new([json!({ "calls": calls }), json!({ "say": "Change it" })]);
    let run =
        with_model(project, &model, "budget.repairs = 0", &[&["run", "Do it"], more_args].concat());
    assert_ne!(run.code, Some(2), "{}", run.output());
    run.never_says(SECRET);
    let request = model.requests().pop().unwrap();
    assert!(!request.to_string().contains(SECRET));
    let items = request["input"].as_array().unwrap().iter();
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    Seen {
        instructions: text(&request["instructions"]),
        outputs: items.filter_map(|item| item.get("output")).map(text).collect(),
    }
}

fn project_of(files: &[(&str, &str)]) -> Project {
    let project = Project::new();
    for (path, content) in files {
        project.write(path, content);
    }
    project.commit("Start");
    project
}
