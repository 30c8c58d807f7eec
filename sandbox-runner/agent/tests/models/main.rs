//! The agent against a scripted model, over HTTP, in all three protocols.

mod agent;
mod answers;
mod failures;
mod protocols;
mod relay;
#[path = "../../../../tests/models/scripted.rs"]
mod scripted;
mod settings;

use reflex_agent::{Agent, Error, Failure, Model, Settings, Tool, ToolOutput, Work, tool};
use reflex_schema::{Phase, SessionKind};
use schemars::JsonSchema;
use scripted::{KEY, KEY_VARIABLES, Scripted};
use serde::Deserialize;
use serde_json::{Value, json};

const INSTRUCTIONS: &str = "Do as you are asked.";

fn model_from(settings: &str) -> Model {
    let key = |name: &str| KEY_VARIABLES.contains(&name).then(|| KEY.to_owned());
    let settings = Settings::parse(settings, "models.toml", key).unwrap();
    settings.model(SessionKind::Learn, Phase::Generalize).unwrap().unwrap()
}

fn scripted(name: &str, steps: impl IntoIterator<Item = Value>) -> (Scripted, Model) {
    let script = Scripted::new(steps);
    let model = model_from(&script.settings(name));
    (script, model)
}

#[derive(Deserialize, JsonSchema)]
struct Echo {
    /// What to say back.
    text: String,
    times: Option<usize>,
}

fn echo() -> impl Tool {
    tool("echo", "Says it back.", |input: Echo, _| {
        Ok(ToolOutput::success(format!("<{}>", input.text).repeat(input.times.unwrap_or(1))))
    })
}

fn calls_echo(text: &str) -> Value {
    json!({ "calls": [{ "name": "echo", "input": { "text": text } }] })
}

fn says(answer: impl Into<Value>) -> Value {
    json!({ "say": answer.into() })
}

/// Runs a task with the echo tool.
fn run(model: &Model) -> (Result<String, Error>, Work) {
    let mut work = Work::on("The task");
    (Agent { tools: &[&echo()], ..Agent::new(model, INSTRUCTIONS) }.run(&mut work), work)
}

#[track_caller]
fn failure<T: std::fmt::Debug>(result: &Result<T, Error>) -> Failure {
    match result {
        Err(Error::Model { failure, .. }) => *failure,
        other => panic!("expected the model to fail, and got {other:?}"),
    }
}

fn outputs(work: &Work) -> Vec<&str> {
    let outputs = work.conversation.turns().flat_map(|turn| &turn.outputs);
    outputs.map(|output| output.content.text.as_str()).collect()
}

fn mentions(request: &Value, text: &str) -> bool {
    request.to_string().contains(text)
}
