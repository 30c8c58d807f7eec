//! `reflex init`, `hook` and `mcp`, and a bare `reflex learn` after an agent's turns.

mod corrections;
mod hook;
mod init;
mod mcp;
#[path = "../support/mod.rs"]
mod support;

use serde_json::{Value, json};
use support::Project;

const NO_PRINT_PATH: &str = ".reflex/rules/no-print.yml";
const NO_PRINT: &str = "\
version: 1
id: no-print
statement: Log with the logger, not print
rationale: Printed lines never reach the log store
checks:
  - {kind: forbidden_syntax, language: python, rule: {pattern: print($$$ARGS)}}
examples:
  bad: [{path: app.py, code: 'print(\"paid\")'}]
  good: [{path: app.py, code: 'log.info(\"paid\")'}]
";

const MISTAKE: &str = "def refund(order):\n    print(\"refunding\", order)\n    return order\n";
const CORRECTED: &str =
    "def refund(order):\n    log.info(\"refunding\", order)\n    return order\n";

/// A repository with one commit and no rule.
fn started() -> Project {
    let project = Project::new();
    project.write("README.md", "A shop.\n").commit("Start");
    project
}

/// A repository that has committed the rule against `print`.
fn ruled() -> Project {
    let project = started();
    project.write(NO_PRINT_PATH, NO_PRINT).commit("Add a rule");
    project
}

/// Plays an agent's side of the hooks.
struct Agent<'a> {
    project: &'a Project,
    session: &'a str,
}

impl<'a> Agent<'a> {
    fn of(project: &'a Project) -> Self {
        Self { project, session: "one" }
    }

    #[track_caller]
    fn prompt(&self, words: &str) {
        // What this hook prints would be added to the model's prompt.
        assert_eq!(self.hook("prompt", json!({ "prompt": words })), Value::Null);
    }

    #[track_caller]
    fn stop(&self) -> Value {
        self.hook("stop", json!({ "stop_hook_active": false }))
    }

    #[track_caller]
    fn stop_again(&self) -> Value {
        self.hook("stop", json!({ "stop_hook_active": true }))
    }

    /// A turn that writes one file and is let go.
    #[track_caller]
    fn turn(&self, words: &str, path: &str, content: &str) {
        self.prompt(words);
        self.project.write(path, content);
        assert_eq!(self.stop(), Value::Null);
    }

    #[track_caller]
    fn hook(&self, kind: &str, mut event: Value) -> Value {
        event["session_id"] = self.session.into();
        event["cwd"] = self.project.root().to_str().into();
        let run = self.project.reflex_with_input(&["hook", kind], &event.to_string()).exits(0);
        if run.stdout.is_empty() { Value::Null } else { run.json() }
    }
}

#[track_caller]
fn assert_holds(text: &str, part: &str) {
    assert!(text.contains(part), "expected {part:?} in:\n{text}");
}
