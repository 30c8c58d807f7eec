use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::support::{Project, run};
use crate::{Agent, CORRECTED, MISTAKE, NO_PRINT, NO_PRINT_PATH, assert_holds, ruled, started};

struct Client {
    server: Child,
    answers: BufReader<ChildStdout>,
    sent: u32,
}

impl Client {
    fn start(project: &Project) -> Self {
        let mut command = project.reflex_command();
        let mut server =
            command.arg("mcp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let answers = BufReader::new(server.stdout.take().unwrap());
        let mut client = Self { server, answers, sent: 0 };
        let about = json!({ "name": "test", "version": "1" });
        let hello =
            json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": about });
        assert_eq!(client.ask("initialize", hello)["result"]["serverInfo"]["name"], "reflex");
        client.send(json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
        client
    }

    fn send(&mut self, message: Value) {
        writeln!(self.server.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.sent += 1;
        self.send(json!({ "jsonrpc": "2.0", "id": self.sent, "method": method, "params": params }));
        let mut line = String::new();
        self.answers.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    fn call(&mut self, tool: &str, arguments: Value) -> Result<String, String> {
        let answer = self.ask("tools/call", json!({ "name": tool, "arguments": arguments }));
        match answer["result"]["content"][0]["text"].as_str() {
            Some(text) if answer["result"]["isError"] != true => Ok(text.to_owned()),
            _ => Err(answer.to_string()),
        }
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        // Waiting closes the server's input, at which it must end.
        assert!(self.server.wait().unwrap().success() || std::thread::panicking());
    }
}

/// Runs the command that ends `answer` in a shell, and says yes to its question.
fn approve(project: &Project, answer: &str) {
    let arguments = answer.lines().last().unwrap().strip_prefix("reflex ").expect(answer);
    let script = format!("\"$0\" {arguments}");
    let mut shell = project.command("/bin/sh");
    run(shell.args(["-c", &script, env!("CARGO_BIN_EXE_reflex")]), "y\n")
        .exits(0)
        .says("Keep this rule?");
}

#[test]
fn no_tool_and_no_argument_approves() {
    let project = started();
    let mut client = Client::start(&project);
    let listed = client.ask("tools/list", json!({}));
    let tools = listed["result"]["tools"].as_array().unwrap();
    let names: Vec<_> = tools.iter().map(|tool| tool["name"].as_str().unwrap()).collect();
    assert_eq!(names, ["check", "propose_correction", "rules_for_path"]);
    assert_holds(&client.call("propose_correction", json!({ "yes": true })).unwrap_err(), "yes");
}

#[test]
fn the_rules_for_a_path_come_with_their_examples() {
    let project = ruled();
    let mut client = Client::start(&project);
    for path in [json!("shop/new.py"), json!(project.path("shop/new.py"))] {
        let rules = client.call("rules_for_path", json!({ "path": path })).unwrap();
        assert_holds(&rules, "no-print (blocks): Log with the logger");
        assert_holds(&rules, "log.info(\"paid\")");
    }
    assert_holds(&client.call("rules_for_path", json!({ "path": "a.go" })).unwrap(), "No rule");
    assert_holds(
        &client.call("rules_for_path", json!({ "path": "../a.py" })).unwrap_err(),
        "outside",
    );
}

#[test]
fn the_check_holds_a_patch_to_the_committed_rules() {
    let project = ruled();
    let mut client = Client::start(&project);
    assert_eq!(client.call("check", json!({})).unwrap(), "The check passed.");

    std::fs::remove_file(project.write("refunds.py", MISTAKE).path(NO_PRINT_PATH)).unwrap();
    let answer = client.call("check", json!({})).unwrap();
    assert_holds(&answer, "did not pass");
    assert_holds(&answer, "refunds.py:2");
    assert_holds(&client.call("check", json!({ "since": "--all" })).unwrap_err(), "not a revision");
    assert_holds(&client.call("check", json!({ "paths": ["typo.py"] })).unwrap_err(), "not exist");
}

#[test]
fn a_proposal_writes_nothing_and_its_command_approves_it_after_later_edits() {
    let project = started();
    let agent = Agent::of(&project);
    agent.turn("Add refunds", "refunds.py", MISTAKE);
    let words = "--no, use our logger; it's in `log` $(touch injected)";
    agent.prompt(words);
    project.write("refunds.py", CORRECTED);

    let answer = Client::start(&project).call("propose_correction", json!({})).unwrap();
    assert_holds(&answer, "Fails before: passed");
    assert_eq!(project.git(&["status", "--porcelain"]), "?? refunds.py");

    project.write("refunds.py", MISTAKE);
    approve(&project, &answer);
    project.reflex(&["check"]).exits(1).says(words);
    assert!(!project.path("injected").exists());
}

#[test]
fn a_rule_that_the_model_wrote_faces_the_same_proof() {
    let project = started();
    project.write("refunds.py", MISTAKE).commit("Add refunds");
    project.write("refunds.py", CORRECTED);
    let mut client = Client::start(&project);
    let mut propose = |rule: &str| client.call("propose_correction", json!({ "rule": rule }));

    assert_holds(&propose("checks: [").unwrap_err(), "`rule` is not a rule");
    let refused = propose(&NO_PRINT.replace("print($$$ARGS)", "eval($$$ARGS)")).unwrap();
    assert_holds(&refused, "The proof does not hold");
    assert!(!refused.contains("reflex learn"));

    let proved = propose(NO_PRINT).unwrap();
    assert!(!project.path(".reflex").exists());
    approve(&project, &proved);
    assert_holds(&project.read(NO_PRINT_PATH), "proof:");
}
